/* Alternates local search and diving, in ever longer turns, to beat the best placement so far. */
#include "place/best.h"

#include "base/memory.h"
#include "place/admission.h"
#include "place/bound.h"
#include "place/dive.h"
#include "place/fleet.h"
#include "place/greedy.h"
#include "place/local_search.h"
#include "place/moves.h"

enum { FIRST_TURN_STEPS = 2000000, DIVE_TURNS = 4, ENUMERATED_TASKS_MAX = 16 };
/* Far from the lower bound, several nodes are closed at once for as long as that succeeds. */
enum { STRIDES_IN_GAP = 2, PASSES_FOR_STRIDE = 16, STALLS_MAX = 4 };

struct search {
    const struct problem *problem;
    struct placement *best;
    struct budget *budget;
    struct surrogate surrogate;
    uint32_t *nodes; /* the largest first */
    struct local_search *local;
    struct dive *dive;
    size_t bound, stride, stride_max, stalls;
    size_t aim; /* the local search's target number of nodes, or 0 */
};

/* The largest empty node that can take the task, or NONE. Nodes before `first` are all in use. */
static uint32_t node_open(struct search *search, const struct placement *placement, uint32_t task,
                          size_t *first)
{
    size_t count = search->problem->node_count;
    while (*first < count && !mix_is_empty(&placement->mixes[search->nodes[*first]]))
        ++*first;
    for (size_t i = *first; i < count && !budget_is_spent(search->budget); i++) {
        uint32_t node = search->nodes[i];
        if (mix_is_empty(&placement->mixes[node]) && placement_fits(placement, task, node))
            return node;
        search->budget->spent++;
    }
    return NONE;
}

/* MBFD opens the smallest node that fits. This opens the largest, and keeps the better result. */
static void large_nodes_try(struct search *search)
{
    const struct problem *problem = search->problem;
    struct placement trial;
    placement_start(&trial, problem);
    struct node_index *index = node_index_new(&trial, STRATEGY_CONCENTRATE);
    for (uint32_t node = 0; node < problem->node_count; node++)
        if (!mix_is_empty(&trial.mixes[node]))
            node_index_consider(index, node);
    uint32_t *order = problem_tasks_descending(problem, 0);
    for (size_t i = 0, first = 0; i < problem->task_count; i++) {
        uint32_t task = order[i];
        if (trial.node_of[task] != NONE)
            continue;
        uint32_t node = node_index_find(index, task);
        if (node == NONE) {
            node = node_open(search, &trial, task, &first);
            if (node == NONE)
                break;
            node_index_consider(index, node);
        }
        node_index_place(index, task, node);
    }
    if (!trial.unplaced_count &&
        (search->best->unplaced_count || placement_bill(&trial) <= placement_bill(search->best)))
        placement_copy(search->best, &trial);
    free(order);
    node_index_free(index);
    placement_free(&trial);
}

/* Moves the tasks of each node to the largest, and first, empty node, if they fit there. */
static void nodes_promote(struct search *search)
{
    const struct problem *problem = search->problem;
    struct placement *best = search->best;
    uint32_t *moved_to = memory_new(problem->node_count, sizeof *moved_to);
    bool *taken = memory_new(problem->node_count, sizeof *taken);
    struct placement moved;
    placement_start(&moved, problem);
    for (size_t i = 0, first = 0; i < problem->node_count; i++) {
        uint32_t node = search->nodes[i];
        if (mix_is_empty(&best->mixes[node]))
            continue;
        while (first < i &&
               (taken[search->nodes[first]] || problem_is_closed(problem, search->nodes[first])))
            first++;
        bool moves = mix_is_empty(&moved.mixes[node]) &&
                     placement_could_move(best, node, search->nodes[first]);
        moved_to[node] = moves ? search->nodes[first] : node;
        taken[moved_to[node]] = true;
    }
    placement_relocate(best, moved_to);
    placement_free(&moved);
    free(taken);
    free(moved_to);
}

/* The node count to improve on. While required tasks are unplaced, it is one more than exist. */
static size_t nodes_to_beat(const struct search *search, bool of_all)
{
    return of_all && search->best->unplaced_count ? search->problem->node_count + 1
                                                  : placement_nodes_used(search->best);
}

/* Puts what is still in the pool on further nodes, and keeps the result if it is the best yet. */
static bool pool_salvage(struct search *search)
{
    const struct problem *problem = search->problem;
    struct placement trial;
    placement_start(&trial, problem);
    placement_copy(&trial, local_search_state(search->local));
    greedy_place(&trial, STRATEGY_CONCENTRATE, false);
    bool better =
        !trial.unplaced_count && placement_nodes_used(&trial) < placement_nodes_used(search->best);
    if (better)
        placement_copy(search->best, &trial);
    placement_free(&trial);
    search->budget->spent += 8 * problem->task_count + 8 * problem->node_count;
    return better;
}

static void local_search_take_turn(struct search *search, bool of_all)
{
    for (size_t held = nodes_to_beat(search, of_all);
         held > search->bound && !budget_turn_is_over(search->budget);
         held = nodes_to_beat(search, of_all)) {
        if (search->aim == 0 || search->aim >= held) {
            size_t stride = MIN((held - search->bound) / STRIDES_IN_GAP, search->stride_max);
            search->stride = held > search->problem->node_count ? 1 : MAX(stride, 1);
            search->aim = held - search->stride;
            search->stalls = 0;
            local_search_aim(search->local, search->best, search->aim, search->budget);
            for (uint32_t task = 0; of_all && task < search->problem->task_count; task++)
                if (search->best->node_of[task] == NONE)
                    local_search_take(search->local, task);
        }
        bool far = held - search->aim > 1;
        if (local_search_run(search->local, far ? PASSES_FOR_STRIDE : SIZE_MAX, search->budget)) {
            placement_copy(search->best, local_search_state(search->local));
        } else if (far && of_all && pool_salvage(search)) {
            search->stalls = 0;
        } else if (far && !budget_turn_is_over(search->budget) && ++search->stalls >= STALLS_MAX) {
            search->stride_max = search->stride / 2;
            search->aim = 0;
        }
    }
}

static void dive_take_turn(struct search *search)
{
    for (size_t held = nodes_to_beat(search, true); held > search->bound;
         held = nodes_to_beat(search, true)) {
        size_t aim = (search->bound + held - 1) / 2;
        enum dive_result outcome = dive_search(search->dive, search->best, aim, search->budget);
        if (outcome == DIVE_UNKNOWN)
            return;
        if (outcome == DIVE_IMPOSSIBLE)
            search->bound = aim + 1;
    }
}

enum goal {
    GOAL_ALL_PLACED,     /* on any number of nodes */
    GOAL_FEWEST_FOR_ALL, /* the fewest nodes for all the tasks */
    GOAL_FEWEST,         /* the fewest nodes for the tasks that are now placed */
};

static void search_run(struct search *search, enum goal goal)
{
    struct budget *budget = search->budget;
    bool of_all = goal != GOAL_FEWEST;
    search->bound = bound_nodes(search->best, of_all);
    if (goal == GOAL_ALL_PLACED)
        search->bound = MAX(search->bound, search->problem->node_count);
    search->stride_max = SIZE_MAX;
    search->aim = 0;
    for (uint64_t turn = FIRST_TURN_STEPS;
         nodes_to_beat(search, of_all) > search->bound && !budget_is_spent(budget);
         turn += turn / 2) {
        budget->turn_end = budget->spent + turn;
        local_search_take_turn(search, of_all);
        budget->turn_end = budget->spent + DIVE_TURNS * turn;
        if (search->dive && of_all)
            dive_take_turn(search);
    }
}

/* False if some task is known to fit on no node, whatever else is placed. */
static bool unplaced_could_fit(struct search *search)
{
    const struct problem *problem = search->problem;
    struct placement running;
    placement_start(&running, problem);
    struct node_index *index = node_index_new(&running, STRATEGY_CONCENTRATE);
    for (uint32_t node = 0; node < problem->node_count; node++)
        node_index_consider(index, node);
    bool could = true;
    for (uint32_t task = 0; task < problem->task_count && could; task++)
        could = search->best->node_of[task] != NONE || node_index_find(index, task) != NONE;
    node_index_free(index);
    placement_free(&running);
    return could;
}

/* With prices or task rules the bounds are weak, so a small problem is first tried in every way. */
static void small_enumerate(struct search *search)
{
    const struct problem *problem = search->problem;
    if (problem->task_count > ENUMERATED_TASKS_MAX ||
        !(problem->prices || problem_has_task_rules(problem)))
        return;
    struct move_list none = {.consolidates = true};
    uint64_t limit = budget_narrow(search->budget, 0.25);
    moves_enumerate(search->best, &none, search->budget);
    budget_widen(search->budget, limit);
    free(none.order);
}

/* Places more of the tasks that are left out: all of them if it can. */
static void unplaced_admit(struct search *search, bool partial)
{
    struct budget *budget = search->budget;
    uint64_t limit = partial ? budget_narrow(budget, 1.0 / 3) : budget->limit;
    if (unplaced_could_fit(search))
        search_run(search, GOAL_ALL_PLACED);
    budget_widen(budget, limit);
    if (!partial || !search->best->unplaced_count)
        return;
    limit = budget_narrow(budget, 0.75);
    admission_search(search->best, search->local, &search->surrogate, budget);
    budget_widen(budget, limit);
}

size_t best_place(struct placement *placement, bool partial, struct budget *budget)
{
    const struct problem *problem = placement->problem;
    struct search search = {.problem = problem,
                            .best = placement,
                            .budget = budget,
                            .surrogate = surrogate_make(problem)};
    search.nodes = surrogate_nodes_descending(&search.surrogate, problem);
    search.local = local_search_new(problem, &search.surrogate, search.nodes);
    search.dive = dive_new(problem);
    greedy_place(placement, STRATEGY_CONCENTRATE, partial);
    large_nodes_try(&search);
    small_enumerate(&search);
    if (placement->unplaced_count)
        unplaced_admit(&search, partial);
    bool usable = partial || !placement->unplaced_count;
    if (usable && problem->prices)
        fleet_search(placement, search.local, &search.surrogate, budget);
    else if (usable)
        search_run(&search, placement->unplaced_count ? GOAL_FEWEST : GOAL_FEWEST_FOR_ALL);
    bool lacks_some = placement->unplaced_count;
    if (lacks_some && partial)
        admission_complete(placement);
    if (lacks_some || problem->prices)
        search.bound = bound_nodes(placement, false);
    if (!lacks_some && !problem->prices)
        nodes_promote(&search);
    dive_free(search.dive);
    local_search_free(search.local);
    free(search.nodes);
    return search.bound;
}
