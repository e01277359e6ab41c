/* Private directories that last as long as a run, and are removed even after a crash. */
#pragma once

#include "base/error.h"

/* All zeros is none. */
struct scratch {
    char *path;
    int lock; /* While this is open, no sweep removes the directory. */
};

/* Makes one in `parent`, which it first sweeps. */
int scratch_make(struct scratch *scratch, const char *parent, struct error *error);
void scratch_remove(struct scratch *scratch);
/* Removes those in `parent` that this user made on this host, and whose node has gone. */
void scratch_sweep(const char *parent);
