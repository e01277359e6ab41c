/* A depth-first search over the patterns of the linear relaxation, with restarts. */
#include "place/dive.h"

#include "base/hash.h"
#include "base/memory.h"
#include "place/relaxation.h"

enum { BRANCHES_MOST = 3, DEAD_ENDS_MOST = 5 };
#define CHANCE 0.3
#define ROUNDING 1e-4

/* Some nodes with one pattern. */
struct filling {
    struct pattern pattern;
    uint32_t nodes;
};

struct dive {
    uint32_t *tasks; /* by descending load */
    struct stock stock;
    struct relaxation *relaxation;
    struct filling *filled; /* so far */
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
    if (problem->resource_count > 1 || problem->correction.factors[STREAM_PAL])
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

static bool stock_count(struct stock *stock, const struct problem *problem, const uint32_t *tasks)
{
    int64_t unit = 0;
    for (size_t task = 0; task < problem->task_count; task++)
        unit = divisor_common(problem->demands[task], unit);
    if (unit == 0 || problem->capacities[0] / unit > UINT32_MAX)
        return false;
    stock->capacity = (uint32_t)(problem->capacities[0] / unit);
    for (size_t i = 0; i < problem->task_count && problem->demands[tasks[i]] > 0; i++) {
        if (i == 0 || problem->demands[tasks[i]] != problem->demands[tasks[i - 1]]) {
            if (stock->size_count == SIZES_MOST)
                return false;
            stock->sizes[stock->size_count++] = (uint32_t)(problem->demands[tasks[i]] / unit);
        }
        stock->counts[stock->size_count - 1]++;
    }
    return true;
}

struct dive *dive_new(const struct problem *problem)
{
    if (!problem_is_plain(problem))
        return NULL;
    struct dive *dive = memory_new(1, sizeof *dive);
    dive->tasks = problem_tasks_descending(problem, 0);
    if (stock_count(&dive->stock, problem, dive->tasks))
        dive->relaxation = relaxation_new(&dive->stock);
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
        dive->stock.counts[pattern->parts[i].size] -= filling->nodes * pattern->parts[i].count;
    dive->filled =
        memory_grow(dive->filled, &dive->filled_capacity, dive->filled_count + 1, sizeof *filling);
    dive->filled[dive->filled_count++] = *filling;
}

static void nodes_unfill(struct dive *dive)
{
    const struct filling *filling = &dive->filled[--dive->filled_count];
    const struct pattern *pattern = &filling->pattern;
    for (size_t i = 0; i < pattern->part_count; i++)
        dive->stock.counts[pattern->parts[i].size] += filling->nodes * pattern->parts[i].count;
}

static bool stock_is_empty(const struct stock *stock)
{
    for (size_t size = 0; size < stock->size_count; size++)
        if (stock->counts[size])
            return false;
    return true;
}

/* The terms of the solution with the largest amounts, give or take chance. Returns how many. */
static size_t branches_pick(struct dive *dive, struct filling *branches)
{
    double scores[BRANCHES_MOST + 1];
    size_t count = 0;
    for (size_t term = 0; term < dive->stock.size_count; term++) {
        double amount = 0;
        const struct pattern *pattern = relaxation_term(dive->relaxation, term, &amount);
        uint32_t in_stock = amount > ROUNDING ? pattern_in_stock(pattern, &dive->stock) : 0;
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
        count = MIN(count + 1, BRANCHES_MOST);
    }
    return count;
}

/* Fills nodes from the relaxation's solution on. They stay filled only on success. */
static bool solution_follow(struct dive *dive, size_t nodes_left)
{
    struct filling branches[BRANCHES_MOST + 1];
    size_t count = branches_pick(dive, branches);
    for (size_t i = 0; i < count && dive->dead_ends_left > 0; i++) {
        if (branches[i].nodes > nodes_left || budget_turn_is_over(dive->budget))
            continue;
        size_t left = nodes_left - branches[i].nodes;
        nodes_fill(dive, &branches[i]);
        if (stock_is_empty(&dive->stock))
            return true;
        if (relaxation_solve(dive->relaxation, left, dive->budget) != RELAXED_WITHIN)
            dive->dead_ends_left--;
        else if (solution_follow(dive, left))
            return true;
        nodes_unfill(dive);
    }
    return false;
}

/* Deals the tasks out to the filled nodes, and restores the stock. Idle tasks go to the first. */
static void tasks_deal(struct dive *dive, struct placement *placement)
{
    uint32_t *node_of = memory_new(placement->problem->task_count, sizeof *node_of);
    size_t filled_count = dive->filled_count, next[SIZES_MOST] = {0};
    while (dive->filled_count)
        nodes_unfill(dive);
    for (size_t size = 1; size < dive->stock.size_count; size++)
        next[size] = next[size - 1] + dive->stock.counts[size - 1];
    uint32_t node = 0;
    for (const struct filling *at = dive->filled; at < dive->filled + filled_count; at++)
        for (size_t copy = 0; copy < at->nodes; copy++, node++)
            for (size_t i = 0; i < at->pattern.part_count; i++)
                for (size_t task = 0; task < at->pattern.parts[i].count; task++)
                    node_of[dive->tasks[next[at->pattern.parts[i].size]++]] = node;
    placement_assign(placement, node_of);
    free(node_of);
}

enum dived dive_search(struct dive *dive, struct placement *placement, size_t node_count,
                       struct budget *budget)
{
    dive->budget = budget;
    while (!budget_turn_is_over(budget)) {
        enum relaxed outcome = relaxation_solve(dive->relaxation, node_count, budget);
        if (outcome != RELAXED_WITHIN)
            return outcome == RELAXED_OVER ? DIVED_IMPOSSIBLE : DIVED_UNKNOWN;
        dive->dead_ends_left = DEAD_ENDS_MOST;
        if (solution_follow(dive, node_count)) {
            tasks_deal(dive, placement);
            return DIVED_FOUND;
        }
    }
    return DIVED_UNKNOWN;
}
