/* A run: one command on the leaves of a tree, from its options to its exit status. */
#pragma once

#include "cli/tables.h"
#include "cmd/spawn/client.h"

/* Which leaves get a row of stdin: none, all, the next in turn, or the one that a column names. */
enum partitioning { PARTITION_NOTHING, PARTITION_ALL, PARTITION_SPLIT, PARTITION_BY };

/* How the leaves' text is shown: as it comes; or at the end, as -b, --diff or --report do. */
enum display { DISPLAY_LINES, DISPLAY_CLASSES, DISPLAY_DIFFERENCES, DISPLAY_REPORT };

enum copying { COPY_NOTHING, COPY_OUT, COPY_BACK };

struct run_options {
    struct job job;                    /* what the nodes are told */
    struct tables tables;              /* how stdin is read, and the result written */
    const char *reducer, *down_filter; /* shell commands, or NULL */
    enum partitioning partitioning;
    const char *partition_column;
    const char **files;
    size_t file_count;
    const char *outdir, *stats_path, *failed_path;
    bool quotes, unlabelled; /* -q and -N */
    enum display display;
    enum copying copying;
    const char **paths; /* what is copied */
    size_t path_count;
    const char *destination, *shell, *sudo_user;
    bool unchecked;
    bool gives_worst_exit; /* -S */
    bool expects_records;  /* the command line suggests that the result is records */
    bool shows_clocks;     /* there is no command, and the result is the table of clocks */
};

/* Completes the job from the other options and the command's words. Exits if a file is unfit. */
void run_prepare(struct run_options *run, char *const *words, bool via_held_tree);
/*
 * Runs the job on the leaves in job.selected, and returns the exit status. If it is interrupted,
 * the process ends by that signal after reporting.
 */
int run_execute(struct run_options *run, struct client *client);
