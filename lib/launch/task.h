/* One command, reducer or filter of a stream: its process, its three pipes, and how it ends. */
#pragma once

#include "launch/loop.h"
#include "launch/process.h"
#include "tree/stream.h"

/* A longer line arrives in pieces, each under the leaf's name, and the leaf fails. */
enum { LINE_BYTES_MAX = 64 << 20 };

/* Text on its way up as notes of whole lines. */
struct lines {
    struct stream *stream;
    enum item_kind kind;
    const char *name;
    struct buffer partial;
    uint32_t rank; /* of the leaf that writes it, or UINT32_MAX */
    bool broken;   /* some line was too long to go whole */
};

void lines_put(struct lines *lines, struct span bytes);
/* Ends the last line, if it is open. */
void lines_finish(struct lines *lines);

/* A remote shell writes this first on stdout and stderr, so that login banners can be dropped. */
#define TASK_MARKER "@tbon-begins\n"

struct tap {
    struct watch watch;
    const char *awaited; /* what has yet to come of the marker, or NULL */
    int spare;           /* another descriptor of the pipe, for a job that still holds it; or -1 */
    size_t left;         /* how much more is to be read */
};

static inline bool tap_awaits_marker(const struct tap *tap)
{
    return tap->awaited && *tap->awaited;
}

/* Set the first group of members, and leave the rest zero. */
struct task {
    enum task_role { TASK_COMMAND, TASK_LEAF_REDUCER, TASK_NODE_REDUCER, TASK_FILTER } role;
    void *owner;
    bool (*wants)(void *owner); /* whether its output can be taken now; NULL if always */
    void (*output)(void *owner, struct span bytes);
    struct lines errors;
    bool marked; /* its output begins after TASK_MARKER, and a NUL on its stderr is a heartbeat */
    /* Set for a command under sudo. It is shown stderr first, and returns what is the command's. */
    struct span (*sudo_hear)(void *owner, struct span bytes);
    bool disowns; /* if it exits by itself, what it leaves in the background goes on running */

    size_t read_max; /* the most to read at a time, or 0 */
    /* If set, output goes straight there while nothing else need see it; `passed` counts it. */
    struct watch *onward;
    uint64_t *passed;

    struct process *process;
    struct watch in;
    struct tap out, err;
    double heard_at; /* when it last wrote, or was last not being read */
    double linger_until;
    size_t lingered;
    ino_t in_inode; /* of the pipe to its stdin, or 0 */
    unsigned filter_lingers;
    bool filter_cut; /* output was still on its way through a filter when we stopped waiting */
    bool winding_down;
};

int task_start(struct task *task, const struct process_setup *setup, struct error *error);
/* Writes what fits, and closes stdin after a closed queue. Returns how many bytes to drop. */
uint64_t task_feed(struct task *task, const struct stdin_queue *feed);
/* Signals its process group, unless that is a background job which it has left running. */
void task_signal(struct task *task, int signal_number);
/* Returns whether it has exited and all its output has been taken. */
bool task_step(struct task *task);
/* Ends it if it runs, and releases all that it holds. */
void task_stop(struct task *task);
