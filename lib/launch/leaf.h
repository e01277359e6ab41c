/* A leaf: the user's command, the reducer that reads it, and what counts of what they write. */
#pragma once

#include "launch/sudo.h"

enum leaf_state {
    LEAF_WAITING,
    LEAF_RUNNING,
    LEAF_CUT_OFF, /* Whatever still runs at `cut_off_at` is killed. */
    LEAF_STOPPED,
};

/* Set `run` and `branch`, and leave the rest zero. */
struct leaf {
    struct run *run;
    struct branch *branch;
    char *name;
    enum leaf_state state;
    struct task command;
    struct reducer_stage reducer;
    struct sudo_dialogue sudo;
    struct cutter cutter;
    struct lines lines;
    struct usage usage;
    double started_at, cut_off_at;
    double held_since, stalled; /* when its output began to wait, or 0; the sum of long waits */
    enum state verdict;         /* Unless it is STATE_OK, it overrules the command's exit status. */
    bool spoiled;               /* Further output is thrown away. */
    bool reducer_died;          /* It failed before the command had ended. */
};

void leaf_start(struct leaf *leaf);
/* Ends a leaf that has not started. */
void leaf_skip(struct leaf *leaf);
/* Returns whether it gave the state machine anything new to do. */
bool leaf_step(struct leaf *leaf);
void leaf_stop(struct leaf *leaf);

/* Breaks a stream whose leaves must all run at once, when there are too few descriptors. */
void leaves_break_starved(struct run *run);
