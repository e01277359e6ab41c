/* The dearest set of tasks for one node, by branch and bound. */
#include "place/knapsack.h"

#include <string.h>

#include "base/memory.h"

enum { TRIES_MOST = 500, STEPS_FOR_TRY = 2, STEPS_FOR_ITEM = 8 };

/* Keeps the density of a task that needs nothing finite. */
#define LEAST_BULK 1e-12

struct branching {
    const struct knapsack *knapsack;
    const struct problem *problem;
    int64_t capacity;
    int64_t loads[KNAPSACK_ITEMS_MOST];
    double prices_from[KNAPSACK_ITEMS_MOST + 1]; /* the sum of the items from here on */
    struct choice best;
    int tries_left;
};

/* A node with some of the items. */
struct branch {
    struct choice choice;
    struct mix mix;
    double bulk_left;
    int64_t room[RESOURCES_MOST];
};

void knapsack_add(struct knapsack *knapsack, uint32_t task, double price, double bulk)
{
    double density = price / (bulk + LEAST_BULK);
    size_t at = knapsack->count++;
    for (; at > 0 && knapsack->items[at - 1].density < density; at--)
        knapsack->items[at] = knapsack->items[at - 1];
    knapsack->items[at] = (struct knapsack_item){task, price, bulk, density};
}

/* Makes `to` of `from` and one more item, if that fits. */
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
    to->choice = (struct choice){from->choice.price + item->price, from->choice.items | 1U << at};
    to->bulk_left = from->bulk_left - item->bulk;
    return mix_fits(&to->mix, &problem->correction, branching->capacity - to->room[0],
                    branching->capacity);
}

static void branch_search(struct branching *branching, const struct branch *branch, size_t first)
{
    const struct knapsack *knapsack = branching->knapsack;
    if (branch->choice.price > branching->best.price)
        branching->best = branch->choice;
    for (size_t at = first; at < knapsack->count && branching->tries_left > 0; at++) {
        branching->tries_left--;
        if (branching->loads[at] > branch->room[0])
            continue;
        double most =
            MIN(branching->prices_from[at], branch->bulk_left * knapsack->items[at].density);
        if (branch->choice.price + most <= branching->best.price)
            return;
        struct branch next;
        if (branch_extend(branching, branch, at, &next))
            branch_search(branching, &next, at + 1);
    }
}

struct choice knapsack_choose(const struct knapsack *knapsack, const struct placement *placement,
                              const struct bulk *bulk, uint32_t node, double to_beat,
                              struct budget *budget)
{
    const struct problem *problem = placement->problem;
    const int64_t *capacity = problem_capacity(problem, node);
    struct branching branching = {.knapsack = knapsack,
                                  .problem = problem,
                                  .capacity = capacity[0],
                                  .best = {to_beat, 0},
                                  .tries_left = TRIES_MOST};
    for (size_t at = knapsack->count; at-- > 0;) {
        branching.loads[at] = problem_demand(problem, knapsack->items[at].task)[0];
        branching.prices_from[at] = branching.prices_from[at + 1] + knapsack->items[at].price;
    }
    struct branch root = {.mix = placement->mixes[node]};
    for (size_t r = 0; r < problem->resource_count; r++)
        root.room[r] = capacity[r] - placement_used(placement, node)[r];
    root.bulk_left = bulk_of(bulk, root.room) + KNAPSACK_ITEMS_MOST * LEAST_BULK;
    branch_search(&branching, &root, 0);
    budget->spent += STEPS_FOR_ITEM * (knapsack->count + 1) +
                     STEPS_FOR_TRY * (size_t)(TRIES_MOST - branching.tries_left);
    return branching.best;
}
