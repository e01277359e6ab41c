/*
 * Simulated annealing on the bill. A step empties a few nodes, and packs their tasks again, one
 * node after another, each time on the kind whose knapsack holds the most for its price.
 */
#include "place/fleet_state.h"

#include <math.h>

#include "base/hash.h"

enum { EMPTIED_MAX = 5, KINDS_TRIED_MAX = 8 };

/* The first temperature, as a share of the mean price of a node. */
#define HEAT 0.03
/* By how much the prices of tasks, and of nodes, are raised at random. */
#define TASK_NOISE 1.2
#define NODE_NOISE 0.1

struct regrouping {
    struct fleet *fleet;
    uint32_t *next_free; /* links the empty nodes of each kind */
    struct surrogate worths;
    struct knapsack pool;
    size_t task_count, emptied_count, filled_count;
    struct origin_of {
        uint32_t task, node;
        uint64_t devices;
    } origins[KNAPSACK_ITEMS_MAX];
    uint32_t emptied[EMPTIED_MAX], filled[KNAPSACK_ITEMS_MAX];
};

static void node_release(struct regrouping *step, uint32_t node)
{
    struct node_kind *kind = kind_at(step->fleet, step->fleet->kind_of[node]);
    step->next_free[node] = kind->first_free;
    kind->first_free = node;
}

/* The node must be the first that is free of its kind. */
static void node_acquire(struct regrouping *step, uint32_t node)
{
    kind_at(step->fleet, step->fleet->kind_of[node])->first_free = step->next_free[node];
}

/* Empties some nodes into the pool, where tasks get random prices. Returns the nodes' price. */
static double nodes_empty(struct regrouping *step)
{
    struct fleet *fleet = step->fleet;
    struct placement *current = &fleet->current;
    double saved = 0, noise = TASK_NOISE * random_unit(&fleet->random);
    for (size_t r = 0; r < fleet->problem->resource_count; r++)
        step->worths.weights[r] = random_unit(&fleet->random) / fmax(fleet->demand[r], 1);
    step->pool.count = step->task_count = step->emptied_count = step->filled_count = 0;
    for (uint64_t n = 2 + random_below(&fleet->random, EMPTIED_MAX - 1); n > 0 && fleet->used_count;
         n--) {
        uint32_t *at = &fleet->used[random_below(&fleet->random, fleet->used_count)], node = *at;
        if (step->task_count + mix_count(&current->mixes[node]) > KNAPSACK_ITEMS_MAX)
            break;
        *at = fleet->used[--fleet->used_count];
        for (uint32_t task; (task = current->first[node]) != NONE;
             placement_remove(current, task)) {
            double size = surrogate_size(&step->worths, problem_demand(fleet->problem, task));
            step->origins[step->task_count++] =
                (struct origin_of){task, node, placement_devices(current, task)};
            knapsack_add(&step->pool, task,
                         (size + 1e-9) * (1 + noise * random_unit(&fleet->random)), size);
        }
        node_release(step, step->emptied[step->emptied_count++] = node);
        saved += fleet->problem->prices[node];
    }
    fleet->budget->spent += 8 * (step->task_count + 1);
    return saved;
}

/* Fills one node that costs at most `allowed` from the pool. Returns it, or NONE. */
static uint32_t node_fill(struct regrouping *step, double allowed)
{
    struct fleet *fleet = step->fleet;
    uint32_t best = NONE;
    struct selection chosen = {0, 0};
    double best_yield = 0;
    for (size_t i = 0; i < MIN(fleet->kinds.count, KINDS_TRIED_MAX + step->emptied_count); i++) {
        size_t kind = fleet->kinds.count <= KINDS_TRIED_MAX + step->emptied_count ? i
                      : i < step->emptied_count ? fleet->kind_of[step->emptied[i]]
                                                : random_below(&fleet->random, fleet->kinds.count);
        uint32_t node = kind_at(fleet, kind)->first_free;
        if (node == NONE || fleet->problem->prices[node] > allowed)
            continue;
        double price =
            (fleet->problem->prices[node] + 1e-12) * (1 + NODE_NOISE * random_unit(&fleet->random));
        struct selection selection = knapsack_choose(&step->pool, &fleet->current, &step->worths,
                                                     node, best_yield * price, fleet->budget);
        if (selection.items) {
            best = node;
            chosen = selection;
            best_yield = selection.price / price;
        }
    }
    size_t kept = 0;
    for (size_t at = 0; at < step->pool.count; at++)
        if (chosen.items >> at & 1)
            placement_add(&fleet->current, step->pool.items[at].task, best);
        else
            step->pool.items[kept++] = step->pool.items[at];
    step->pool.count = kept;
    if (best != NONE)
        node_acquire(step, step->filled[step->filled_count++] = best);
    return best;
}

static void step_undo(struct regrouping *step)
{
    struct fleet *fleet = step->fleet;
    for (const struct origin_of *at = step->origins; at < step->origins + step->task_count; at++) {
        if (fleet->current.node_of[at->task] != NONE)
            placement_remove(&fleet->current, at->task);
        placement_add_on(&fleet->current, at->task, at->node, at->devices);
    }
    while (step->filled_count)
        node_release(step, step->filled[--step->filled_count]);
    while (step->emptied_count)
        node_acquire(step, fleet->used[fleet->used_count++] = step->emptied[--step->emptied_count]);
}

/* Takes a step that raises the bill by at most `rise`, or none. Returns the change of the bill. */
static double step_take(struct regrouping *step, double rise)
{
    struct fleet *fleet = step->fleet;
    double change = -nodes_empty(step);
    while (step->pool.count) {
        uint32_t node = node_fill(step, rise - change);
        if (node == NONE) {
            step_undo(step);
            return 0;
        }
        change += fleet->problem->prices[node];
    }
    for (size_t i = 0; i < step->filled_count; i++)
        fleet->used[fleet->used_count++] = step->filled[i];
    return change;
}

void fleet_anneal(struct fleet *fleet)
{
    const struct problem *problem = fleet->problem;
    struct budget *budget = fleet->budget;
    struct regrouping step = {.fleet = fleet,
                              .next_free = memory_new(problem->node_count, sizeof(uint32_t)),
                              .worths.resource_count = problem->resource_count};
    for (size_t kind = 0; kind < fleet->kinds.count; kind++)
        kind_at(fleet, kind)->first_free = NONE;
    for (uint32_t node = (uint32_t)problem->node_count; node-- > 0;)
        if (fleet->kind_of[node] != NONE && mix_is_empty(&fleet->current.mixes[node]))
            node_release(&step, node);
    double bill = placement_bill(&fleet->current),
           length = (double)(budget->turn_end - budget->spent);
    double heat = HEAT * bill / (double)placement_nodes_used(&fleet->current);
    while (!budget_turn_is_over(budget)) {
        /* The square of a random share has a long tail, as the usual logarithm does. */
        double chance = random_unit(&fleet->random),
               left = (double)(budget->turn_end - budget->spent) / length;
        bill += step_take(&step, bill * BILL_ROUNDING + 3 * heat * left * chance * chance);
        fleet_record(fleet, bill);
    }
    free(step.next_free);
}
