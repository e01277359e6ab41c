/* The search for a placement on fewer nodes than MBFD needs, under the same rules. */
#ifndef PLACE_BEST_H
#define PLACE_BEST_H

#include "place/budget.h"
#include "place/placement.h"

/*
 * Places the tasks, starting as greedy_place does, and goes on until it has reached a lower bound
 * or spent the budget. Returns that bound, for the tasks that it placed. If it cannot place all
 * and `partial` is set, it packs those that it can, service by service.
 */
size_t best_place(struct placement *placement, bool partial, struct budget *budget);

#endif
