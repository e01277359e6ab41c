/* The units in which tasks are placed or left out: whole services, and tasks that have none. */
#pragma once

#include "place/placement.h"
#include "place/surrogate.h"

/* Unit u has tasks[starts[u]] up to tasks[starts[u + 1]], the largest first. */
struct unit_list {
    size_t count;
    size_t *starts;
    uint32_t *tasks;
};

/* The units of the tasks that `placement` leaves out, by priority and then the smallest first. */
struct unit_list units_list(const struct placement *placement, const struct surrogate *surrogate);
void units_free(struct unit_list *units);
