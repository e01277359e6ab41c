/* A number of nodes that no placement can do without. */
#ifndef PLACE_BOUND_H
#define PLACE_BOUND_H

#include "place/placement.h"

/*
 * For the tasks that `placement` has placed, or for all of them if `of_all`. It is over the
 * number of nodes if that shows that they cannot be placed.
 */
size_t bound_nodes(const struct placement *placement, bool of_all);

#endif
