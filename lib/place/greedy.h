/* Modified Best Fit Descending, and its counterpart that balances the load. */
#pragma once

#include "place/node_index.h"

/*
 * Places each unplaced task that fits, by descending load. Balancing takes the hd tasks first,
 * while there still are nodes without video.
 *
 * With `whole_services`, when a task does not fit, the other tasks of its service are withdrawn,
 * except those already running. Refused tasks are then tried once more in the freed room.
 */
void greedy_place(struct placement *placement, enum strategy strategy, bool whole_services);

/*
 * The same with whole services, but by priority first, so that no task takes the room of a higher
 * one. If `hints` is given, a task goes where that placement has it for as long as it fits there.
 */
void greedy_place_by_rank(struct placement *placement, enum strategy strategy,
                          const struct placement *hints);

/* Places those tasks in that order. Returns false at the first that does not fit. */
bool greedy_place_these(struct placement *placement, const uint32_t *tasks, size_t count);
