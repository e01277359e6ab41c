/* A lower bound on the number of nodes that a placement needs. */
#pragma once

#include "place/placement.h"

/*
 * The bound for the tasks that `placement` has placed, or for all of them if `of_all`. A result
 * above the number of nodes proves that they cannot be placed.
 */
size_t bound_nodes(const struct placement *placement, bool of_all);
/* The same, if running tasks may move. */
size_t bound_nodes_moving(const struct placement *placement, bool of_all);
