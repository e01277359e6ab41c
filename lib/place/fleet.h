/* The search for the cheapest set of nodes that holds the tasks. */
#pragma once

#include "place/local_search.h"

/* Moves the placed tasks to cheaper nodes, until the budget is spent or the bill cannot fall. */
void fleet_search(struct placement *best, struct local_search *local,
                  const struct surrogate *surrogate, struct budget *budget);

/* No placement of the same tasks has a lower bill than this. */
double fleet_bound(const struct placement *placement);
