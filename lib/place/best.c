/* Gives the two searches turns of growing length, each aiming under the best placement so far. */
#include "place/best.h"

#include "base/memory.h"
#include "place/bound.h"
#include "place/dive.h"
#include "place/greedy.h"
#include "place/refill.h"

enum { FIRST_TURN_STEPS = 2000000, DIVE_TURNS = 4 };
/* Far from the bound several nodes are closed at once, as long as that goes on gaining. */
enum { STRIDES_IN_GAP = 2, PASSES_FOR_STRIDE = 16, STALLS_MOST = 4 };

struct search {
    const struct problem *problem;
    struct placement *best;
    struct budget *budget;
    struct bulk bulk;
    uint32_t *nodes; /* the largest first */
    struct refill *refill;
    struct dive *dive;
    size_t bound, stride, stride_most, stalls;
    size_t aim; /* the number of nodes that refill is at work on, or 0 */
};

/* The largest empty node that can take the task, or NONE. None before `first` is empty. */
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

/* MBFD takes the smallest empty node that will do. This takes the largest, and keeps the better. */
static void large_nodes_try(struct search *search)
{
    const struct problem *problem = search->problem;
    struct placement trial;
    placement_start(&trial, problem);
    struct node_index *index = node_index_new(&trial, STRATEGY_CONCENTRATE);
    for (uint32_t node = 0; node < problem->node_count; node++)
        if (!mix_is_empty(&trial.mixes[node]))
            node_index_offer(index, node);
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
            node_index_offer(index, node);
        }
        node_index_place(index, task, node);
    }
    if (!trial.unplaced_count &&
        (search->best->unplaced_count ||
         placement_nodes_used(&trial) <= placement_nodes_used(search->best)))
        placement_assign(search->best, trial.node_of);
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
        while (first < i && taken[search->nodes[first]])
            first++;
        bool moves = mix_is_empty(&moved.mixes[node]) &&
                     placement_could_move(best, node, search->nodes[first]);
        moved_to[node] = moves ? search->nodes[first] : node;
        taken[moved_to[node]] = true;
    }
    for (uint32_t task = 0; task < problem->task_count; task++)
        moved.node_of[task] = best->node_of[task] == NONE ? NONE : moved_to[best->node_of[task]];
    placement_assign(best, moved.node_of);
    placement_free(&moved);
    free(taken);
    free(moved_to);
}

/* The nodes to get under: more than there are, while tasks that should be placed are not. */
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
    placement_assign(&trial, refill_state(search->refill));
    greedy_place(&trial, STRATEGY_CONCENTRATE, false);
    bool better =
        !trial.unplaced_count && placement_nodes_used(&trial) < placement_nodes_used(search->best);
    if (better)
        placement_assign(search->best, trial.node_of);
    placement_free(&trial);
    search->budget->spent += 8 * problem->task_count + 8 * problem->node_count;
    return better;
}

static void refill_take_turn(struct search *search, bool of_all)
{
    for (size_t held = nodes_to_beat(search, of_all);
         held > search->bound && !budget_turn_is_over(search->budget);
         held = nodes_to_beat(search, of_all)) {
        if (search->aim == 0 || search->aim >= held) {
            size_t stride = MIN((held - search->bound) / STRIDES_IN_GAP, search->stride_most);
            search->stride = held > search->problem->node_count ? 1 : MAX(stride, 1);
            search->aim = held - search->stride;
            search->stalls = 0;
            refill_aim(search->refill, search->best, search->aim, of_all, search->budget);
        }
        bool far = held - search->aim > 1;
        const uint32_t *found =
            refill_search(search->refill, far ? PASSES_FOR_STRIDE : SIZE_MAX, search->budget);
        if (found) {
            placement_assign(search->best, found);
        } else if (far && of_all && pool_salvage(search)) {
            search->stalls = 0;
        } else if (far && !budget_turn_is_over(search->budget) && ++search->stalls >= STALLS_MOST) {
            search->stride_most = search->stride / 2;
            search->aim = 0;
        }
    }
}

static void dive_take_turn(struct search *search)
{
    for (size_t held = nodes_to_beat(search, true); held > search->bound;
         held = nodes_to_beat(search, true)) {
        size_t aim = (search->bound + held - 1) / 2;
        enum dived outcome = dive_search(search->dive, search->best, aim, search->budget);
        if (outcome == DIVED_UNKNOWN)
            return;
        if (outcome == DIVED_IMPOSSIBLE)
            search->bound = aim + 1;
    }
}

/* For all the tasks, or for those placed now. */
static void search_run(struct search *search, bool of_all)
{
    struct budget *budget = search->budget;
    search->bound = bound_nodes(search->best, of_all);
    search->stride_most = SIZE_MAX;
    search->aim = 0;
    for (uint64_t turn = FIRST_TURN_STEPS;
         nodes_to_beat(search, of_all) > search->bound && !budget_is_spent(budget);
         turn += turn / 2) {
        budget->turn_end = budget->spent + turn;
        refill_take_turn(search, of_all);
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
        node_index_offer(index, node);
    bool could = true;
    for (uint32_t task = 0; task < problem->task_count && could; task++)
        could = search->best->node_of[task] != NONE || node_index_find(index, task) != NONE;
    node_index_free(index);
    placement_free(&running);
    return could;
}

size_t best_place(struct placement *placement, bool partial, struct budget *budget)
{
    const struct problem *problem = placement->problem;
    struct search search = {
        .problem = problem, .best = placement, .budget = budget, .bulk = bulk_weigh(problem)};
    search.nodes = bulk_nodes_descending(&search.bulk, problem);
    search.refill = refill_new(problem, &search.bulk, search.nodes);
    search.dive = dive_new(problem);
    greedy_place(placement, STRATEGY_CONCENTRATE, partial);
    large_nodes_try(&search);
    if (!placement->unplaced_count || unplaced_could_fit(&search))
        search_run(&search, true);
    if (placement->unplaced_count && partial) {
        search_run(&search, false);
        greedy_place(placement, STRATEGY_CONCENTRATE, true);
    }
    if (placement->unplaced_count)
        search.bound = bound_nodes(placement, false);
    nodes_promote(&search);
    dive_free(search.dive);
    refill_free(search.refill);
    free(search.nodes);
    return search.bound;
}
