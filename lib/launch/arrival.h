/*
 * What a process does when a parent has just reached it. If the node that the parent wants runs
 * here already, the process only carries bytes to it; if it ran and died, it is not started again.
 */
#ifndef LAUNCH_ARRIVAL_H
#define LAUNCH_ARRIVAL_H

#include "tree/settings.h"

struct arrival {
    struct buffer bytes; /* all that the parent has sent, the greeting first */
    struct hello hello;
    struct buffer path; /* of the socket on which the node would wait as an orphan */
    int listener;       /* or -1 */
};

/* Returns 1 if this process is to be the node, 0 if its work is over, or -1. */
int arrival_await(struct arrival *arrival, struct error *error);
void arrival_free(struct arrival *arrival);

#endif
