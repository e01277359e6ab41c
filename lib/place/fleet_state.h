/* What the two searches for a cheaper fleet share. */
#pragma once

#include "base/map.h"
#include "place/fleet.h"

#define BILL_ROUNDING 1e-9

/* Open nodes without running tasks that are alike and have one price. */
struct node_kind {
    uint32_t node; /* the first of them */
    int64_t count, used, wanted;
    double trust;        /* the share of its capacity that the present trade expects to fill */
    uint32_t first_free; /* the start of its list of empty nodes, or NONE */
};

struct fleet {
    const struct problem *problem;
    const struct surrogate *surrogate;
    struct budget *budget;
    struct placement current, *best;
    double least; /* the bill of `best` */
    struct map kinds;
    uint32_t *kind_of; /* of each node, or NONE */
    uint32_t *used;    /* the nodes in use that have a kind */
    size_t used_count;
    double demand[RESOURCES_MAX], supply[RESOURCES_MAX], trusted[RESOURCES_MAX];
    uint64_t random;
};

static inline struct node_kind *kind_at(const struct fleet *fleet, size_t kind)
{
    return map_value(&fleet->kinds, kind);
}

/* Keeps the current placement, which has that bill, if it is the cheapest so far. */
static inline void fleet_record(struct fleet *fleet, double bill)
{
    if (bill >= fleet->least * (1 - BILL_ROUNDING))
        return;
    fleet->least = bill;
    placement_copy(fleet->best, &fleet->current);
    fleet->budget->spent += fleet->problem->task_count;
}

/* Anneals the current placement for the budget's turn. `used` and `demand` must be up to date. */
void fleet_anneal(struct fleet *fleet);
