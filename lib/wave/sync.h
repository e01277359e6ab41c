/* When a node releases a wave. */
#pragma once

#include "base/error.h"

/* All zeros is SYNC_ALL. */
struct sync_policy {
    enum sync_kind {
        SYNC_ALL,     /* when every child that has not ended has given its part */
        SYNC_TIMEOUT, /* or `seconds` after the first part came */
        SYNC_NONE,    /* each part at once, by itself */
    } kind;
    double seconds;
};

/* Reads all, timeout:MS or none. */
int sync_parse(const char *text, struct sync_policy *policy, struct error *error);

/*
 * The time at which a wave whose first part came at `first_at` goes without the rest, or INFINITY.
 * A node of height 1 has only leaves; each level above waits longer than the one below it.
 */
double sync_deadline(const struct sync_policy *policy, double first_at, unsigned height);
