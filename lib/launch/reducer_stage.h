/*
 * A reducer of a leaf or of a node, in either of its forms. A plain tbon-reduce begins inside the
 * node. Any other is a process, and so is that one, for good, from the first wave that it declines.
 */
#pragma once

#include "launch/in_node.h"
#include "launch/task.h"

struct run;

/* Set the first group of members, and leave the rest zero. */
struct reducer_stage {
    struct run *run;
    const struct branch *leaf; /* NULL for the node's own reducer */
    struct task task;          /* Its `output` gets the answers of both forms. */
    /* If set, takes a wave that the node's reducer may as well have unreduced. */
    void (*pass)(void *owner, uint64_t number, struct span tables, struct span rows);

    enum reducer_form { REDUCER_NONE, REDUCER_IN_NODE, REDUCER_PROCESS } form;
    struct in_node_reducer in_node;
    struct stdin_queue feed; /* what the process has yet to read */
    uint64_t repeated_end;   /* The process's answers to waves before this one are to be dropped. */
};

/* The functions that return int fail only if a process cannot be started. */
int reducer_stage_start(struct reducer_stage *stage, struct error *error);
/* Takes all the bytes. */
int reducer_stage_write(struct reducer_stage *stage, struct span bytes, struct error *error);
/* Takes what it has room for, and sets `taken` to that. A closed queue closes the input. */
int reducer_stage_drain(struct reducer_stage *stage, const struct stdin_queue *queue,
                        uint64_t *taken, struct error *error);
/* Ends the input. */
int reducer_stage_close(struct reducer_stage *stage, struct error *error);
/* Returns whether it has ended, and all its output has been taken. */
bool reducer_stage_step(struct reducer_stage *stage);
void reducer_stage_stop(struct reducer_stage *stage);
