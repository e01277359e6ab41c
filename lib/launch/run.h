/* The processes of one stream at one node: its leaves, its reducer and its downward filter. */
#pragma once

#include <sys/stat.h>

#include "launch/node_process.h"
#include "launch/recheck.h"
#include "launch/reducer_stage.h"
#include "launch/scratch.h"

struct run {
    struct node_process *owner;
    struct stream *stream;
    struct leaf *leaves;
    size_t leaf_count, started_count, ended_count;
    bool starved; /* leaves are waiting for others to free descriptors */
    bool reduction_known;
    struct plain_reduction *reduction; /* NULL unless the reducer can run inside the node */
    struct reducer_stage reducer;
    struct task down_filter;
    struct recheck recheck;
    double answer_due_at; /* under --timeout, when the reducer must have done more; or 0 */
    uint64_t answered;    /* how far it had come when that was set */
    double cpu;           /* that of those two tasks, less this process's when the stream began */
    int file;             /* the one that is arriving, or -1 */
    struct file_set *files;
    bool files_settled;
    struct scratch
        sudo_copies; /* of our programs and the files, where another user can read them */
};

/* The node's stream_begin, stream_end, stream_file and stream_cpu. */
void *run_begin(void *context, struct stream *stream);
void run_end(struct stream *stream);
void run_file(struct stream *stream, struct span piece);
double run_cpu(struct stream *stream);

/* Returns whether it gave the state machine anything new to do. */
bool run_step(struct run *run);

/* Starts a task with the stream's environment. `leaf` is NULL for the node's own tasks. */
int run_task_start(struct run *run, struct task *task, const char *command,
                   const struct branch *leaf, bool with_stdin, struct error *error);

/* Whether the command is plain and would run this executable as `name`. If so, puts its words. */
bool run_own_words(const struct run *run, const char *command, const char *name,
                   struct buffer *words);

/* Appends the TBON_ variables that say where a task is, each as NAME=VALUE and a NUL. */
void run_variables(const struct run *run, const char *host, const struct branch *leaf,
                   struct buffer *out);

/* Appends the header of a DOWN_FILE piece. The caller appends some of the file's bytes. */
void run_file_describe(struct buffer *out, const char *name, const struct stat *status, bool last);
/* Is called once all the run's files have come, before any of its tasks starts. */
void run_files_settle(struct run *run);
/* The directory of the files that the run sees, or NULL. */
const char *run_files_path(const struct run *run);
void run_files_release(struct run *run);
