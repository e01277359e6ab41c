/* The processes of one stream at one node: its leaves, its reducer and its downward filter. */
#ifndef LAUNCH_RUN_H
#define LAUNCH_RUN_H

#include "launch/shortcut.h"
#include "launch/site.h"
#include "launch/task.h"

struct run {
    struct site *site;
    struct stream *stream;
    struct leaf *leaves;
    size_t leaf_count, started_count, ended_count;
    bool starved; /* leaves are waiting for others to free descriptors */
    struct junction junction;
    struct task reducer, down_filter;
    double cpu; /* of those two, less this process's when the stream began */
    int file;   /* the one that is arriving, or -1 */
};

/* The node's stream_begin, stream_end, stream_file and stream_cpu. */
void run_begin(void *site, struct stream *stream);
void run_end(void *site, struct stream *stream);
void run_file(void *site, struct stream *stream, struct span piece);
double run_cpu(void *site, struct stream *stream);

/* Returns whether it gave the state machine anything new to do. */
bool run_step(struct run *run);

/* Starts a task with the stream's environment. `leaf` is NULL for the node's own tasks. */
int run_task_start(struct run *run, struct task *task, const char *command,
                   const struct branch *leaf, bool with_stdin, struct error *error);

/* The rest of a plain command that would run this very file as `name`; otherwise NULL. */
const char *run_own_arguments(const struct run *run, const char *command, const char *name);

/* Appends the TBON_ variables that say where a task is, each as NAME=VALUE and a NUL. */
void run_variables(const struct run *run, const char *host, const struct branch *leaf,
                   struct buffer *out);

/* The start of a DOWN_FILE piece; some of the file's bytes follow. */
void run_file_describe(struct buffer *out, const char *name, bool executable, bool last);
/* Removes what has come of a file that is not whole. */
void run_file_abandon(struct run *run);

#endif
