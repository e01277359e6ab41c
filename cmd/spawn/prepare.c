/* From the options of a run to the job that the nodes are told: command, reducer and flags. */
#include <unistd.h>

#include "cmd/spawn/down.h"
#include "cmd/spawn/pipefail.h"
#include "cmd/spawn/transfer.h"
#include "launch/shell.h"

/* Without words, the command is the shell's ":", which does nothing. */
static char *command_join(char *const *words, bool quotes)
{
    struct buffer command = {0};
    for (char *const *word = words; *word; word++) {
        buffer_put(&command, " ", word > words);
        if (quotes)
            shell_quote(&command, *word);
        else
            buffer_put_text(&command, *word);
    }
    buffer_put(&command, ":", !*words);
    return buffer_string(&command);
}

static bool names_our_program(const char *command)
{
    return strstr(command, "tbon") || strstr(command, "meanshift") || strstr(command, "peaks-");
}

void run_prepare(struct run_options *run, char *const *words, bool via_held_tree)
{
    struct job *job = &run->job;
    if (!run->partitioning && (run->down_filter || (job->flags & JOB_LOOP)))
        run->partitioning = PARTITION_ALL;
    /* If rows are partitioned, the partitioner runs the filter first, and the nodes do not. */
    bool nodes_filter = run->down_filter && run->partitioning == PARTITION_ALL;
    run->shows_clocks = !*words && (job->flags & JOB_CLOCKS);
    job->command = run->copying ? transfer_command(run) : command_join(words, run->quotes);
    job->shell = memory_string(run->copying ? "/bin/sh" : run->shell ? run->shell : "");
    job->sudo_user = memory_string(run->sudo_user ? run->sudo_user : "");
    job->flags |= run->copying ? JOB_COPY | JOB_STDIN | JOB_RAW : 0;
    /* A host that has every file then leaves the run at once, and is sent no more. */
    if (run->copying)
        job->sync.kind = SYNC_NONE;
    job->reducer = pipefail_wrap(run->reducer ? run->reducer : "");
    job->down_filter = pipefail_wrap(nodes_filter ? run->down_filter : "");
    job->directory = via_held_tree ? getcwd(NULL, 0) : NULL;
    if (!job->directory)
        job->directory = memory_string("");
    job->flags |= (run->partitioning ? JOB_STDIN : 0) | (run->file_count ? JOB_FILES : 0) |
                  (run->outdir ? JOB_RAW : 0) | (isatty(STDERR_FILENO) ? JOB_PROGRESS : 0) |
                  (run->stats_path || run->shows_clocks ? JOB_STATS : 0);
    /* What cat joins is to stay byte for byte, and needs no check. */
    if (run->reducer && !run->unchecked && strcmp(run->reducer, "cat") != 0)
        job->flags |= JOB_CHECKED;
    run->expects_records = !run->copying && !run->display &&
                           (run->tables.format_name || (job->flags & JOB_LOOP) ||
                            names_our_program(run->reducer ? run->reducer : job->command));
    down_check_files(run);
}
