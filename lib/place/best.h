/* The search for a placement on fewer nodes than MBFD needs, under the same rules. */
#pragma once

#include "place/budget.h"
#include "place/placement.h"

/*
 * Places the tasks with greedy_place, then searches until it reaches a lower bound or spends the
 * budget. Returns that bound, for the tasks that it placed. If it cannot place them all and
 * `partial` is set, it packs as many tasks as it can, in whole services and by priority. If the
 * nodes have prices, it lowers the bill instead of their number.
 */
size_t best_place(struct placement *placement, bool partial, struct budget *budget);
