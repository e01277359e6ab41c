/* One command, reducer or filter of a stream: its process, its three pipes, and how it winds down.
 */
#ifndef LAUNCH_TASK_H
#define LAUNCH_TASK_H

#include "launch/loop.h"
#include "launch/process.h"
#include "tree/stream.h"

/* A longer line arrives in pieces, each under the leaf's name. */
enum { LINE_BYTES_MOST = 64 << 20 };

/* Text on its way up as notes of whole lines. */
struct lines {
    struct stream *stream;
    enum item_kind kind;
    const char *name;
    struct buffer partial;
};

void lines_put(struct lines *lines, struct span bytes);
/* Ends the last line, if it is open. */
void lines_finish(struct lines *lines);

/* What a remote shell is made to write first on stdout and stderr, so that chatter can be dropped.
 */
#define TASK_MARKER "@tbon-begins\n"

struct tap {
    struct watch watch;
    const char *awaited; /* what has yet to come of the marker, or NULL */
    size_t left;         /* how much more is to be read */
};

/* Set the first group of members, and leave the rest zero. */
struct task {
    void *owner;
    bool (*wants)(void *owner); /* whether its output can be taken now; NULL if always */
    void (*output)(void *owner, struct span bytes);
    struct lines errors;
    bool marked; /* its output begins after TASK_MARKER, and a NUL on its stderr is a heartbeat */

    size_t bite; /* the most to read at a time, or 0 */
    /* If set, output goes straight there while nothing else need see it; `passed` counts it. */
    struct watch *onward;
    uint64_t *passed;

    struct process *process;
    struct watch in;
    struct tap out, err;
    double heard_at; /* or when it was last kept from speaking */
    double linger_until;
    size_t lingered;
    bool winding_down;
};

int task_start(struct task *task, const struct process_setup *setup, struct error *error);
/* Writes what it will take, and closes its stdin after a closed feed. Returns whether any went. */
bool task_feed(struct task *task, struct supply *feed);
/* Returns whether it has exited and all its output has been taken. */
bool task_step(struct task *task);
/* Ends it if it runs, and releases all that it holds. */
void task_stop(struct task *task);

#endif
