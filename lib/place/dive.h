/*
 * The search for plain problems: equal, empty nodes and one resource, with no rule for streams at
 * work. It fills nodes as the linear relaxation suggests, and backs up when that shows a dead end.
 */
#ifndef PLACE_DIVE_H
#define PLACE_DIVE_H

#include "place/budget.h"
#include "place/placement.h"

enum dived { DIVED_FOUND, DIVED_IMPOSSIBLE, DIVED_UNKNOWN };

struct dive;

/* For the tasks of a problem; NULL if it is not plain, or has too many or too fine sizes. */
struct dive *dive_new(const struct problem *problem);
void dive_free(struct dive *dive);

/* Within the budget's turn, tries to move all the tasks to the first `node_count` nodes. */
enum dived dive_search(struct dive *dive, struct placement *placement, size_t node_count,
                       struct budget *budget);

#endif
