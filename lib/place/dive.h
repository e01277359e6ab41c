/*
 * A diving heuristic for plain bin packing: equal, empty nodes, one resource, and no rule for
 * streams in force. It fills nodes as the linear relaxation suggests, and backtracks when the
 * relaxation shows that the remaining tasks cannot fit.
 */
#pragma once

#include "place/budget.h"
#include "place/placement.h"

enum dive_result { DIVE_FOUND, DIVE_IMPOSSIBLE, DIVE_UNKNOWN };

struct dive;

/* Returns NULL if the problem is not plain bin packing, or its sizes are too many or too fine. */
struct dive *dive_new(const struct problem *problem);
void dive_free(struct dive *dive);

/* Within the budget's turn, tries to move all the tasks to the first `node_count` nodes. */
enum dive_result dive_search(struct dive *dive, struct placement *placement, size_t node_count,
                             struct budget *budget);
