/* Solves the knapsack problem for one node, by branch and bound. */
#include "place/knapsack.h"

#include <string.h>

#include "base/memory.h"

enum { TRIES_MAX = 500, STEPS_FOR_TRY = 2, STEPS_FOR_ITEM = 8 };

/* Added to each weight, so that a task that needs no resources has a finite density. */
#define WEIGHT_MIN 1e-12

struct branching {
    const struct knapsack *knapsack;
    const struct problem *problem;
    int64_t capacity;
    int64_t loads[KNAPSACK_ITEMS_MAX];
    double prices_from[KNAPSACK_ITEMS_MAX + 1]; /* the sum of the items from here on */
    struct selection best;
    int tries_left;
    uint32_t conflicts[KNAPSACK_ITEMS_MAX]; /* the items that each must be kept apart from */
    size_t device_count;
    int32_t *device_rooms; /* those of the branch being searched */
};

/* A state of the search: the node with some of the items added. */
struct branch {
    struct selection selection;
    struct mix mix;
    double weight_left;
    int64_t room[RESOURCES_MAX];
};

void knapsack_add(struct knapsack *knapsack, uint32_t task, double price, double weight)
{
    double density = price / (weight + WEIGHT_MIN);
    size_t at = knapsack->count++;
    for (; at > 0 && knapsack->items[at - 1].density < density; at--)
        knapsack->items[at] = knapsack->items[at - 1];
    knapsack->items[at] = (struct knapsack_item){task, price, weight, density};
}

/* Sets `to` to `from` plus one more item. Returns false if the item does not fit. */
static bool branch_extend(const struct branching *branching, const struct branch *from, size_t at,
                          struct branch *to)
{
    const struct problem *problem = branching->problem;
    const struct knapsack_item *item = &branching->knapsack->items[at];
    const int64_t *demand = problem_demand(problem, item->task);
    memcpy(to->room, from->room, sizeof to->room);
    to->room[0] -= demand[0];
    for (size_t r = 1; r < problem->resource_count; r++) {
        to->room[r] -= demand[r];
        if (to->room[r] < 0)
            return false;
    }
    to->mix = mix_with(from->mix, &problem->tasks[item->task]);
    to->selection =
        (struct selection){from->selection.price + item->price, from->selection.items | 1U << at};
    to->weight_left = from->weight_left - item->weight;
    return mix_fits(&to->mix, &problem->correction, branching->capacity - to->room[0],
                    branching->capacity);
}

static void branch_search(struct branching *branching, const struct branch *branch, size_t first);

/* Searches on from a branch whose last item is `at`, if that finds devices. */
static void branch_enter(struct branching *branching, const struct branch *branch, size_t at)
{
    const struct device_need *needs = branching->problem->devices.needs;
    if (!needs) {
        branch_search(branching, branch, at + 1);
        return;
    }
    struct device_need need = needs[branching->knapsack->items[at].task];
    uint64_t devices = devices_choose(branching->device_rooms, branching->device_count, need);
    if (need.count && !devices)
        return;
    devices_take(branching->device_rooms, devices, need.share);
    branch_search(branching, branch, at + 1);
    devices_take(branching->device_rooms, devices, -need.share);
}

static void branch_search(struct branching *branching, const struct branch *branch, size_t first)
{
    const struct knapsack *knapsack = branching->knapsack;
    if (branch->selection.price > branching->best.price)
        branching->best = branch->selection;
    for (size_t at = first; at < knapsack->count && branching->tries_left > 0; at++) {
        branching->tries_left--;
        if (branching->loads[at] > branch->room[0] ||
            branching->conflicts[at] & branch->selection.items)
            continue;
        double most =
            MIN(branching->prices_from[at], branch->weight_left * knapsack->items[at].density);
        if (branch->selection.price + most <= branching->best.price)
            return;
        struct branch next;
        if (branch_extend(branching, branch, at, &next))
            branch_enter(branching, &next, at);
    }
}

/* An item that the node refuses gets a load that never fits. */
static void rules_apply(struct branching *branching, const struct placement *placement,
                        uint32_t node)
{
    const struct knapsack *knapsack = branching->knapsack;
    const uint32_t *apart = branching->problem->apart;
    for (size_t at = 0; at < knapsack->count; at++) {
        uint32_t task = knapsack->items[at].task;
        if (!placement_fits(placement, task, node))
            branching->loads[at] = INT64_MAX;
        for (size_t other = 0; apart && apart[task] != NONE && other < at; other++)
            branching->conflicts[at] |=
                (uint32_t)(apart[knapsack->items[other].task] == apart[task]) << other;
    }
    if (!placement->device_rooms)
        return;
    branching->device_count = branching->problem->devices.counts[node];
    memcpy(branching->device_rooms, placement_device_rooms(placement, node),
           branching->device_count * sizeof(int32_t));
}

struct selection knapsack_choose(const struct knapsack *knapsack, const struct placement *placement,
                                 const struct surrogate *surrogate, uint32_t node, double to_beat,
                                 struct budget *budget)
{
    const struct problem *problem = placement->problem;
    const int64_t *capacity = problem_capacity(problem, node);
    int32_t device_rooms[DEVICES_MAX];
    struct branching branching = {.knapsack = knapsack,
                                  .device_rooms = device_rooms,
                                  .problem = problem,
                                  .capacity = capacity[0],
                                  .best = {to_beat, 0},
                                  .tries_left = TRIES_MAX};
    for (size_t at = knapsack->count; at-- > 0;) {
        branching.loads[at] = problem_demand(problem, knapsack->items[at].task)[0];
        branching.prices_from[at] = branching.prices_from[at + 1] + knapsack->items[at].price;
    }
    if (problem_has_task_rules(problem))
        rules_apply(&branching, placement, node);
    struct branch root = {.mix = placement->mixes[node]};
    for (size_t r = 0; r < problem->resource_count; r++)
        root.room[r] = capacity[r] - placement_used(placement, node)[r];
    root.weight_left = surrogate_size(surrogate, root.room) + KNAPSACK_ITEMS_MAX * WEIGHT_MIN;
    branch_search(&branching, &root, 0);
    budget->spent += STEPS_FOR_ITEM * (knapsack->count + 1) +
                     STEPS_FOR_TRY * (size_t)(TRIES_MAX - branching.tries_left);
    return branching.best;
}
