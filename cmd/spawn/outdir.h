/* The folder of --outdir, with a file for each leaf's stdout. Failures exit. */
#pragma once

#include "cmd/spawn/client.h"

/* Makes the folder, and removes the files that earlier runs left in it for these leaves. */
void outdir_start(const char *folder, const struct plan *plan, const struct rank_set *ranks);
/* Appends an item's body to a leaf's file. */
void outdir_put(const char *folder, const struct plan *plan, uint32_t rank,
                const struct spool *lane, const struct item *item);
