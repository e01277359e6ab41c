/* A depth-first search over the patterns of the linear relaxation, with restarts. */
#include "place/dive.h"

#include "base/hash.h"
#include "base/memory.h"
#include "place/relaxation.h"

enum { BRANCHES_MAX = 3, DEAD_ENDS_MAX = 5 };
#define CHANCE 0.3
#define ROUNDING 1e-4

/* A number of nodes that are all filled with the same pattern. */
struct filling {
    struct pattern pattern;
    uint32_t nodes;
};

struct dive {
    uint32_t *tasks; /* by descending load */
    struct item_set items;
    struct relaxation *relaxation;
    struct filling *filled; /* the current path of the search */
    size_t filled_count, filled_capacity;
    struct budget *budget;
    int dead_ends_left; /* before the search starts again from the top */
    uint64_t random;
};

static int64_t divisor_common(int64_t a, int64_t b)
{
    return b ? divisor_common(b, a % b) : a;
}

static bool problem_is_plain(const struct problem *problem)
{
    if (problem->resource_count > 1 || problem->closed || problem_has_task_rules(problem) ||
        problem->correction.factors[STREAM_PAL])
        return false;
    for (size_t task = 0; task < problem->task_count; task++)
        if (problem->tasks[task].type == STREAM_HD || problem->tasks[task].running_on != NONE ||
            problem->demands[task] > problem->capacities[0])
            return false;
    for (size_t node = 1; node < problem->node_count; node++)
        if (problem->capacities[node] != problem->capacities[0])
            return false;
    return true;
}

static bool items_count(struct item_set *items, const struct problem *problem,
                        const uint32_t *tasks)
{
    int64_t unit = 0;
    for (size_t task = 0; task < problem->task_count; task++)
        unit = divisor_common(problem->demands[task], unit);
    if (unit == 0 || problem->capacities[0] / unit > UINT32_MAX)
        return false;
    items->capacity = (uint32_t)(problem->capacities[0] / unit);
    for (size_t i = 0; i < problem->task_count && problem->demands[tasks[i]] > 0; i++) {
        if (i == 0 || problem->demands[tasks[i]] != problem->demands[tasks[i - 1]]) {
            if (items->size_count == SIZES_MAX)
                return false;
            items->sizes[items->size_count++] = (uint32_t)(problem->demands[tasks[i]] / unit);
        }
        items->counts[items->size_count - 1]++;
    }
    return true;
}

struct dive *dive_new(const struct problem *problem)
{
    if (!problem_is_plain(problem))
        return NULL;
    struct dive *dive = memory_new(1, sizeof *dive);
    dive->tasks = problem_tasks_descending(problem, 0);
    if (items_count(&dive->items, problem, dive->tasks))
        dive->relaxation = relaxation_new(&dive->items);
    if (dive->relaxation)
        return dive;
    dive_free(dive);
    return NULL;
}

void dive_free(struct dive *dive)
{
    if (!dive)
        return;
    free(dive->tasks);
    if (dive->relaxation)
        relaxation_free(dive->relaxation);
    free(dive->filled);
    free(dive);
}

static void nodes_fill(struct dive *dive, const struct filling *filling)
{
    const struct pattern *pattern = &filling->pattern;
    for (size_t i = 0; i < pattern->part_count; i++)
        dive->items.counts[pattern->parts[i].size] -= filling->nodes * pattern->parts[i].count;
    dive->filled =
        memory_grow(dive->filled, &dive->filled_capacity, dive->filled_count + 1, sizeof *filling);
    dive->filled[dive->filled_count++] = *filling;
}

static void nodes_unfill(struct dive *dive)
{
    const struct filling *filling = &dive->filled[--dive->filled_count];
    const struct pattern *pattern = &filling->pattern;
    for (size_t i = 0; i < pattern->part_count; i++)
        dive->items.counts[pattern->parts[i].size] += filling->nodes * pattern->parts[i].count;
}

static bool items_are_packed(const struct item_set *items)
{
    for (size_t size = 0; size < items->size_count; size++)
        if (items->counts[size])
            return false;
    return true;
}

/* Picks the solution's patterns with the largest amounts, with some noise. Returns their count. */
static size_t branches_pick(struct dive *dive, struct filling *branches)
{
    double scores[BRANCHES_MAX + 1];
    size_t count = 0;
    for (size_t term = 0; term < dive->items.size_count; term++) {
        double amount = 0;
        const struct pattern *pattern = relaxation_term(dive->relaxation, term, &amount);
        uint32_t in_stock = amount > ROUNDING ? pattern_multiplicity(pattern, &dive->items) : 0;
        if (!in_stock)
            continue;
        double score = amount * (1 + CHANCE * random_unit(&dive->random));
        size_t at = count;
        for (; at > 0 && scores[at - 1] < score; at--) {
            scores[at] = scores[at - 1];
            branches[at] = branches[at - 1];
        }
        scores[at] = score;
        branches[at] =
            (struct filling){*pattern, MIN(MAX((uint32_t)(amount + ROUNDING), 1), in_stock)};
        count = MIN(count + 1, BRANCHES_MAX);
    }
    return count;
}

/* Fills nodes as the relaxation's solution suggests, recursively. A failure undoes its filling. */
static bool solution_follow(struct dive *dive, size_t nodes_left)
{
    struct filling branches[BRANCHES_MAX + 1];
    size_t count = branches_pick(dive, branches);
    for (size_t i = 0; i < count && dive->dead_ends_left > 0; i++) {
        if (branches[i].nodes > nodes_left || budget_turn_is_over(dive->budget))
            continue;
        size_t left = nodes_left - branches[i].nodes;
        nodes_fill(dive, &branches[i]);
        if (items_are_packed(&dive->items))
            return true;
        if (relaxation_solve(dive->relaxation, left, dive->budget) != RELAXATION_WITHIN)
            dive->dead_ends_left--;
        else if (solution_follow(dive, left))
            return true;
        nodes_unfill(dive);
    }
    return false;
}

/* Assigns tasks to the filled nodes and restores the item counts. Tasks of size 0 go to node 0. */
static void tasks_deal(struct dive *dive, struct placement *placement)
{
    uint32_t *node_of = memory_new(placement->problem->task_count, sizeof *node_of);
    size_t filled_count = dive->filled_count, next[SIZES_MAX] = {0};
    while (dive->filled_count)
        nodes_unfill(dive);
    for (size_t size = 1; size < dive->items.size_count; size++)
        next[size] = next[size - 1] + dive->items.counts[size - 1];
    uint32_t node = 0;
    for (const struct filling *at = dive->filled; at < dive->filled + filled_count; at++)
        for (size_t copy = 0; copy < at->nodes; copy++, node++)
            for (size_t i = 0; i < at->pattern.part_count; i++)
                for (size_t task = 0; task < at->pattern.parts[i].count; task++)
                    node_of[dive->tasks[next[at->pattern.parts[i].size]++]] = node;
    placement_assign(placement, node_of);
    free(node_of);
}

enum dive_result dive_search(struct dive *dive, struct placement *placement, size_t node_count,
                             struct budget *budget)
{
    dive->budget = budget;
    while (!budget_turn_is_over(budget)) {
        enum relaxation_result outcome = relaxation_solve(dive->relaxation, node_count, budget);
        if (outcome != RELAXATION_WITHIN)
            return outcome == RELAXATION_OVER ? DIVE_IMPOSSIBLE : DIVE_UNKNOWN;
        dive->dead_ends_left = DEAD_ENDS_MAX;
        if (solution_follow(dive, node_count)) {
            tasks_deal(dive, placement);
            return DIVE_FOUND;
        }
    }
    return DIVE_UNKNOWN;
}
