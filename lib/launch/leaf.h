/* A leaf: the user's command, the reducer that reads it, and what counts of what they write. */
#ifndef LAUNCH_LEAF_H
#define LAUNCH_LEAF_H

#include "launch/run.h"

/* Set `run` and `branch`, and leave the rest zero. */
struct leaf {
    struct run *run;
    struct branch *branch;
    char *name;
    bool running;
    struct task command, reducer;
    struct supply feed; /* from the one to the other */
    struct shortcut shortcut;
    struct cutter cutter;
    struct lines lines;
    struct usage usage;
    double started_at;
    double cut_off_at; /* when the tasks are killed, once that is decided; otherwise 0 */
    bool timed_out, spoiled, silent;
};

void leaf_start(struct leaf *leaf);
/* Returns whether it gave the state machine anything new to do. */
bool leaf_step(struct leaf *leaf);
void leaf_stop(struct leaf *leaf);

/* For a stream whose leaves must all run at once, when there are too few descriptors for that. */
void leaves_break_starved(struct run *run);

#endif
