/* The command that reaches a host. Options are only ever added to make ssh do less. */
#include "launch/remote_shell.h"

#include "launch/copy.h"
#include "launch/route.h"
#include "launch/shell.h"
#include "launch/slurm.h"
#include "launch/ssh_config.h"

/* What srun says once the job has had MaxStepCount steps. */
#define STEP_LIMIT "Step limit reached"

static const char *rsh_of(const struct settings *settings)
{
    return *settings->rsh ? settings->rsh : "ssh";
}

static bool is_simple_command(const char *rsh)
{
    for (const char *at = rsh; (at = strpbrk(at, ";&|(\n'\"")); at++)
        if (!strchr("'\"", *at) || !(at = strchr(at + 1, *at)))
            return false;
    return true;
}

static const char *word_end(const char *at)
{
    for (char quote = 0; *at && (quote || *at != ' '); at++) {
        if (*at == '\\' && quote != '\'' && at[1])
            at++;
        else if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '\'' || *at == '"'))
            quote = *at;
    }
    return at;
}

/* In `ssh gateway ssh`, the first ssh has a host already, and our options would be misplaced. */
static bool words_are_options(const char *at)
{
    static const char take_values[] = "BbcDEeFIiJLlmOoPpQRSWw";
    while (*(at += strspn(at, " "))) {
        const char *end = word_end(at);
        if (*at != '-')
            return false;
        bool takes_next = at + strcspn(at, take_values) + 1 == end;
        at = takes_next ? word_end(end + strspn(end, " ")) : end;
    }
    return true;
}

/* The end of the word that names ssh, as in `env A=b /usr/bin/ssh -4`, or NULL. */
static const char *ssh_word_end(const char *rsh)
{
    for (const char *at = rsh; *at && is_simple_command(rsh); at += strspn(at, " ")) {
        const char *end = word_end(at), *name = end - MIN(end - at, 3);
        if (end - name == 3 && memcmp(name, "ssh", 3) == 0 && (name == at || name[-1] == '/'))
            return words_are_options(end) ? end : NULL;
        at = end;
    }
    return NULL;
}

/* A topology file may put every node on this machine. */
static bool needs_no_login(const struct settings *settings, const struct plan *root)
{
    struct buffer name = {0};
    bool all_here = root->kind == PLAN_SHAPE && !*settings->rsh && !*settings->user;
    for (size_t i = 1; all_here && i < hostlist_count(root->hosts); i++)
        all_here = span_equal(hostlist_get(root->hosts, i, &name), span_of("localhost"));
    buffer_free(&name);
    return all_here;
}

/* Our options go after the user's, so the mark that ends those must go. */
static void end_of_options_remove(struct settings *settings)
{
    static struct buffer shorter;
    struct span rsh = span_trim(span_of(settings->rsh));
    if (rsh.length < 3 || memcmp(rsh.data + rsh.length - 3, " --", 3) != 0)
        return;
    buffer_put(&shorter, rsh.data, rsh.length - 3);
    settings->rsh = buffer_string(&shorter);
}

void remote_shell_identify(struct settings *settings, const struct plan *root)
{
    size_t count = hostlist_count(root->hosts);
    if (settings->slurm) {
        static struct buffer options;
        slurm_options(&options);
        settings->rsh = buffer_string(&options);
    }
    if (settings->slurm || count == 0 || needs_no_login(settings, root) ||
        !ssh_word_end(rsh_of(settings)))
        return;
    end_of_options_remove(settings);
    struct buffer destination = {0};
    route_destination(settings, root, count - 1, &destination);
    settings->is_openssh = ssh_config_load(rsh_of(settings), buffer_string(&destination));
    buffer_free(&destination);
    if (settings->is_openssh)
        routes_prepare(settings, root);
}

/* Without a terminal, ssh would try empty passwords. sshpass gives it a terminal of its own. */
static bool ssh_can_ask(const struct settings *settings)
{
    if (strstr(settings->rsh, "sshpass"))
        return true;
    return !settings->is_remote &&
           (settings->has_terminal || getenv("SSH_ASKPASS") || getenv("DISPLAY"));
}

/* Of two settings ssh takes the first, but of two flags the last. */
static void ssh_put(const struct settings *settings, const struct plan *plan, bool starts_node,
                    struct buffer *out)
{
    const char *rsh = rsh_of(settings), *rest = ssh_word_end(rsh);
    buffer_put(out, rsh, (size_t)(rest - rsh));
    if (!ssh_can_ask(settings))
        buffer_put_text(out, " -oBatchMode=yes");
    if (settings->is_remote)
        route_put_target(plan, out);
    /* As a master in the foreground, our ssh would take the user's other sessions with it. */
    if (settings->is_remote || !route_persists(plan))
        buffer_put_text(out, " -oControlMaster=no");
    /* What ssh says decides whether to try again. It is shown only after a failure. */
    if (starts_node)
        buffer_put_text(out, " -oLogLevel=VERBOSE");
    const char *quiet = starts_node ? strstr(rest, " -q") : NULL;
    if (quiet && (quiet[3] == ' ' || quiet[3] == '\0')) {
        buffer_put(out, rest, (size_t)(quiet - rest));
        rest = quiet + 3;
    }
    buffer_put_text(out, rest);
    if (settings->is_remote)
        route_put_proxy(plan, out);
    buffer_put_text(out, " -T");
}

void connect_command(const struct settings *settings, const struct plan *plan, const char *remote,
                     struct buffer *out)
{
    const char *rsh = rsh_of(settings);
    bool is_openssh = settings->is_openssh && ssh_word_end(rsh);
    struct buffer destination = {0};
    route_destination(settings, plan, 0, &destination);
    if (is_openssh && settings->is_remote)
        route_put_checks(settings, plan, rsh, out);
    if (settings->slurm) {
        slurm_command(settings->rsh, buffer_string(&destination), out);
    } else {
        /* A signal must reach the remote shell itself, where that is one simple command. */
        if (is_simple_command(rsh) && !memchr(rsh, '=', strcspn(rsh, " ")))
            buffer_put_text(out, "exec ");
        if (is_openssh)
            ssh_put(settings, plan, strcmp(remote, REMOTE_SH) == 0, out);
        else
            buffer_put_text(out, rsh);
        buffer_put_u8(out, ' ');
        shell_quote(out, buffer_string(&destination));
    }
    buffer_put_u8(out, ' ');
    shell_quote(out, remote);
    buffer_free(&destination);
}

static bool has_any(struct span text, const char *const *signs)
{
    for (; *signs; signs++)
        if (memmem(text.data, text.length, *signs, strlen(*signs)))
            return true;
    return false;
}

enum refusal remote_shell_refusal(const char *said)
{
    static const char *const final[] = {"Permission denied",
                                        "Host key verification",
                                        "Could not resolve",
                                        "authentication failures",
                                        ROUTE_DIFFERS,
                                        STEP_LIMIT,
                                        NULL};
    /* A jump host that cannot go on also looks like a server that has closed the connection. */
    static const char *const down[] = {"open failed", "connect to host", NULL};
    static const char *const busy[] = {"exchange_identification", "banner exchange", NULL};
    if (has_any(span_of(said), final))
        return REFUSAL_FINAL;
    return has_any(span_of(said), busy) && !has_any(span_of(said), down) ? REFUSAL_BUSY
                                                                         : REFUSAL_UNCLEAR;
}

void remote_shell_reason(const char *said, struct buffer *out)
{
    static const char *const routine[] = {
        "Authenticated ", "Transferred: ", "Bytes per second: ", "Permanently added",
        COPY_MARKER,      "OpenSSH_",      "stdio forwarding",   NULL};
    /* These follow from another failure, so the line before them is given too. */
    static const char *const vague[] = {"Connection closed", "exchange_identification", NULL};
    if (strstr(said, STEP_LIMIT)) {
        buffer_put_text(out, "the job has used up its steps (MaxStepCount): "
                             "runs on a tree kept with --hold take none");
        return;
    }
    struct span cause = {0}, effect = {0};
    for (const char *at = said; *at; at += strspn(at, "\r\n")) {
        struct span line = span_trim((struct span){at, strcspn(at, "\r\n")});
        at += strcspn(at, "\r\n");
        if (line.length == 0 || has_any(line, routine))
            continue;
        effect = has_any(line, vague) ? line : (struct span){0};
        if (!effect.length)
            cause = line;
    }
    buffer_put(out, cause.data, cause.length);
    buffer_put_text(out, cause.length && effect.length ? "; " : "");
    buffer_put(out, effect.data, effect.length);
}
