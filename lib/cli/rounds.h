/* A program's use of the driver of rounds, with its input and output. Failures exit. */
#pragma once

#include "cli/tables.h"
#include "rounds/rounds.h"

/* Comes before the data is read: refuses a command line that cannot work at a leaf. */
void rounds_check_usage(const struct tables *tables, size_t path_count);
/*
 * Runs alone, or as a leaf under tbon-spawn --loop. Returns whether this is the process that should
 * warn about the result, which in a tree is true of just one leaf.
 */
bool rounds_run(struct rounds *rounds, struct tables *tables);
/* Runs as the reducer, on the files or stdin. */
void rounds_run_reducer(struct rounds *rounds, struct tables *tables, char *const *paths,
                        size_t path_count);
