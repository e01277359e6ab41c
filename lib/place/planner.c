/* Runs the algorithm and the moves, and runs them again with nodes reserved until enough are spare.
 */
#include "place/planner.h"

#include "place/best.h"
#include "place/bound.h"
#include "place/greedy.h"
#include "place/spare.h"
#include "place/surrogate.h"

enum { RESERVATIONS_MAX = 64 };

static void placement_restart(struct placement *placement)
{
    placement_free(placement);
    placement_start(placement, placement->problem);
}

/* Priorities change the paper's order only if that leaves some task out. */
static void greedy_run(struct placement *placement, const struct place_options *options)
{
    greedy_place(placement, options->strategy, options->partial);
    if (!placement->unplaced_count || !placement->problem->ranks)
        return;
    placement_restart(placement);
    greedy_place_by_rank(placement, options->strategy, NULL);
}

static void tasks_place(struct place_outcome *outcome, const struct problem *problem,
                        const struct place_options *options, struct budget *budget)
{
    struct placement *placement = &outcome->placement;
    *outcome = (struct place_outcome){.moves = {options->consolidates, options->max_moves, NULL, 0},
                                      .unprotected = NONE};
    placement_start(placement, problem);
    if (!options->searches)
        greedy_run(placement, options);
    /* A better packing is preferred to moving a running task. */
    if (options->searches || (options->may_move && placement->unplaced_count)) {
        uint64_t limit = options->may_move ? budget_narrow(budget, 0.5) : budget->limit;
        placement_restart(placement);
        outcome->bound = best_place(placement, options->partial, budget);
        budget_widen(budget, limit);
    }
    if (options->consolidates || (options->may_move && placement->unplaced_count)) {
        moves_search(placement, &outcome->moves, budget);
        outcome->bound = 0;
    }
}

/* Closes the largest nodes without running tasks that could take this one's. False if none can. */
static bool nodes_reserve(struct problem *reserved, const struct placement *placement,
                          uint32_t node, size_t count)
{
    struct surrogate surrogate = surrogate_make(reserved);
    uint32_t *nodes = surrogate_nodes_descending(&surrogate, reserved);
    struct placement running;
    placement_start(&running, reserved);
    size_t found = 0;
    for (const uint32_t *other = nodes; other < nodes + reserved->node_count; other++)
        found += reserved->closed[*other] && !problem_is_closed(placement->problem, *other) &&
                 placement_could_move(placement, node, *other);
    size_t before = found;
    for (const uint32_t *other = nodes; other < nodes + reserved->node_count && found < count;
         other++)
        if (!reserved->closed[*other] && mix_is_empty(&running.mixes[*other]) &&
            placement_could_move(placement, node, *other)) {
            reserved->closed[*other] = true;
            found++;
        }
    placement_free(&running);
    free(nodes);
    return found > before;
}

/* Places the tasks without the reserved nodes, and checks the result with them. */
static void attempt_run(struct place_outcome *outcome, const struct problem *problem,
                        const struct problem *reserved, const struct place_options *options,
                        struct budget *budget)
{
    uint64_t limit = budget_narrow(budget, 0.5);
    tasks_place(outcome, reserved, options, budget);
    budget_widen(budget, limit);
    outcome->placement.problem = problem;
    outcome->bound = 0;
    outcome->spare = memory_new(problem->node_count, sizeof *outcome->spare);
    outcome->unprotected = spare_check(&outcome->placement, options->deaths, outcome->spare);
}

static bool outcome_is_whole(const struct place_outcome *outcome)
{
    return outcome->unprotected == NONE && !outcome->placement.unplaced_count;
}

/* Where no node can stay empty, the room may still suffice if it is spread over them all. */
static void balance_try(struct place_outcome *outcome, const struct problem *problem,
                        struct place_options options, struct budget *budget)
{
    struct place_outcome balanced;
    options.searches = options.consolidates = false;
    options.strategy = STRATEGY_BALANCE;
    attempt_run(&balanced, problem, problem, &options, budget);
    bool better = outcome_is_whole(&balanced);
    planner_free(better ? outcome : &balanced);
    if (better)
        *outcome = balanced;
}

void planner_run(struct place_outcome *outcome, const struct problem *problem,
                 const struct place_options *options, struct budget *budget)
{
    if (!options->deaths) {
        tasks_place(outcome, problem, options, budget);
        return;
    }
    struct problem reserved = *problem;
    reserved.closed = memory_new(problem->node_count, sizeof *reserved.closed);
    for (uint32_t node = 0; node < problem->node_count; node++)
        reserved.closed[node] = problem_is_closed(problem, node);
    attempt_run(outcome, problem, problem, options, budget);
    for (int round = 0;
         round < RESERVATIONS_MAX && outcome->unprotected != NONE &&
         nodes_reserve(&reserved, &outcome->placement, outcome->unprotected, options->deaths);
         round++) {
        struct place_outcome next;
        attempt_run(&next, problem, &reserved, options, budget);
        bool usable = options->partial || !next.placement.unplaced_count;
        planner_free(usable ? outcome : &next);
        if (!usable)
            break;
        *outcome = next;
    }
    if (!outcome_is_whole(outcome))
        balance_try(outcome, problem, *options, budget);
    free(reserved.closed);
}

size_t planner_bound(const struct place_outcome *outcome, const struct place_options *options)
{
    const struct placement *placement = &outcome->placement;
    if (outcome->bound)
        return outcome->bound;
    size_t bound = options->consolidates || outcome->moves.count
                       ? bound_nodes_moving(placement, false)
                       : bound_nodes(placement, false);
    /* The nodes that survive must hold all the tasks. */
    size_t surviving = options->deaths && bound ? bound_nodes_moving(placement, false) : 0;
    return surviving ? MAX(bound, surviving + options->deaths) : bound;
}

void planner_free(struct place_outcome *outcome)
{
    placement_free(&outcome->placement);
    free(outcome->moves.order);
    free(outcome->spare);
}
