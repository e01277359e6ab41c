/*
 * The script that a proxy sends. The far side writes a NUL on stderr every second as its heartbeat,
 * and kills the command when it cannot. If stdin carries no data it is kept open, so that its end
 * shows a broken connection sooner. Both watchers end with the command, and spare its background
 * jobs.
 */
#include "launch/proxy.h"

#include "launch/connect.h"
#include "launch/shell.h"

int proxy_check(const struct job *job, struct error *error)
{
    /* Without a command, the table of clocks has a gap for it. */
    if ((job->flags & JOB_CLOCKS) && strcmp(job->command, ":") != 0)
        return error_set(error, "its clock cannot be measured");
    if (*job->sudo_user || (job->flags & JOB_COPY) ||
        ((job->flags & JOB_FILES) && strstr(job->command, "TBON_FILES")))
        return error_set(error,
                         "--sudo, copies and $TBON_FILES need a host that can run our programs");
    return 0;
}

void proxy_command_put(const struct run *run, const char *host, const struct branch *leaf,
                       struct buffer *out)
{
    const struct stream *stream = run->stream;
    struct buffer variables = {0}, script = {0}, remote = {0};
    run_variables(run, host, leaf, &variables);
    buffer_put_text(&script, "export");
    for (size_t at = 0; at < variables.length; at += strlen(variables.data + at) + 1) {
        buffer_put_u8(&script, ' ');
        shell_quote(&script, variables.data + at);
    }
    buffer_put_text(&script, "; printf '" TASK_MARKER "'; printf '" TASK_MARKER "' >&2; ");
    if (!(stream->job.flags & JOB_STDIN))
        buffer_put_text(&script, "exec 3<&0 < /dev/null; "
                                 "(read -r _ <&3; kill -9 0) > /dev/null 2>&1 & exec 3<&-; ");
    buffer_put_text(
        &script,
        "watchers=$!; (trap '' PIPE; while sleep 1 3>&-; kill -0 $$ && printf '\\000' >&3; do :; "
        "done; kill -9 0) 3>&2 > /dev/null 2>&1 & watchers=\"$watchers $!\"; ");
    if (*stream->job.shell)
        shell_quote(&script, stream->job.shell);
    else
        buffer_put_text(&script,
                        "$(command -v bash > /dev/null && echo bash --norc || echo /bin/sh)");
    buffer_put_text(&script, " -c ");
    shell_quote(&script, stream->job.command);
    /* ssh would give the status of a killed command as its own 255. */
    buffer_put_text(&script, "; status=$?; [ $status -gt 128 ] || kill $watchers; exit $status");
    shell_for_login(&remote, buffer_string(&script));
    connect_command(&stream->node->settings, stream->node->plan, buffer_string(&remote), out);
    buffer_free(&variables);
    buffer_free(&script);
    buffer_free(&remote);
}
