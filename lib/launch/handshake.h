/*
 * What a process does when a parent has just started it. If the node that the parent wants already
 * runs here, the process only carries bytes to it. If it ran and died, it is not started again.
 */
#pragma once

#include "tree/settings.h"

enum { MARK_COUNT = 2 };

struct handshake {
    struct buffer bytes; /* all that the parent has sent, the greeting first */
    struct hello hello;
    double round_trip;               /* how long the greeting took to come */
    struct buffer marks[MARK_COUNT]; /* the paths of the files that show that the node has run */
    int listener;                    /* on which later parents find the node, or -1 */
};

/* Returns 1 if this process is to be the node, 0 if its work is over, or -1. */
int handshake_await(struct handshake *handshake, struct error *error);
/* Removes the marks of a node that no parent will look for again. */
void handshake_unmark(const struct handshake *handshake);
void handshake_free(struct handshake *handshake);
