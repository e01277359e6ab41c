/* The fewest moves for a small problem, by iterative deepening. */
#include "place/moves.h"

#include <math.h>

#include "base/hash.h"
#include "base/map.h"
#include "place/bound.h"

enum { STEPS_FOR_TRY = 4, STEPS_FOR_STATE = 200 };

#define ROUNDING 1e-9

struct enumeration {
    const struct problem *problem;
    struct placement *best, now;
    struct move_list *moves;
    struct budget *budget;
    uint32_t *waiting; /* the tasks to place once the moves are made, the largest first */
    size_t waiting_count;
    uint32_t *path;
    size_t length, depth; /* the moves made, and those to make */
    struct map seen;      /* hashes of the states reached at this depth */
    bool reached_depth;
    double best_bill; /* infinite while the best placement lacks some waiting task */
};

/* Whether a placement with that bill and `depth` moves would be better than the best. */
static bool bill_improves(const struct enumeration *search, double bill)
{
    if (isinf(search->best_bill))
        return true;
    bool shorter = search->depth < search->moves->count;
    if (!search->moves->consolidates)
        return shorter;
    return shorter ? bill <= search->best_bill * (1 + ROUNDING)
                   : bill < search->best_bill * (1 - ROUNDING);
}

/* Of empty nodes in a row that are alike, only the first is worth trying. */
static bool node_takes(struct enumeration *search, uint32_t task, uint32_t node)
{
    const struct problem *problem = search->problem;
    const struct mix *mixes = search->now.mixes;
    search->budget->spent += STEPS_FOR_TRY;
    bool repeats = node && mix_is_empty(&mixes[node]) && mix_is_empty(&mixes[node - 1]) &&
                   !problem_is_closed(problem, node - 1) &&
                   problem_nodes_are_alike(problem, node, node - 1) &&
                   problem_price(problem, node) == problem_price(problem, node - 1);
    return !repeats && placement_fits(&search->now, task, node);
}

static void waiting_place(struct enumeration *search, size_t placed)
{
    double bill = placement_bill(&search->now);
    search->budget->spent += search->problem->node_count;
    if (placed == search->waiting_count && bill_improves(search, bill)) {
        search->best_bill = bill;
        placement_copy(search->best, &search->now);
        free(search->moves->order);
        search->moves->order = memory_copy(search->path, search->depth * sizeof *search->path);
        search->moves->count = search->depth;
    }
    for (uint32_t node = 0; placed < search->waiting_count && node < search->problem->node_count &&
                            bill_improves(search, bill) && !budget_is_spent(search->budget);
         node++)
        if (node_takes(search, search->waiting[placed], node)) {
            placement_add(&search->now, search->waiting[placed], node);
            waiting_place(search, placed + 1);
            placement_remove(&search->now, search->waiting[placed]);
        }
}

static void moves_extend(struct enumeration *search, uint64_t hash)
{
    const struct problem *problem = search->problem;
    size_t known = search->seen.count;
    search->budget->spent += STEPS_FOR_STATE;
    if (map_add(&search->seen, MAP_KEY(hash)) < known || budget_is_spent(search->budget))
        return;
    if (search->length == search->depth) {
        search->reached_depth = true;
        waiting_place(search, 0);
        return;
    }
    for (uint32_t task = 0; task < problem->task_count; task++) {
        uint32_t home = problem->tasks[task].running_on;
        if (home == NONE || search->now.node_of[task] != home)
            continue;
        uint64_t devices = placement_devices(&search->now, task);
        for (uint32_t node = 0; node < problem->node_count; node++) {
            if (node == home || !node_takes(search, task, node))
                continue;
            placement_remove(&search->now, task);
            placement_add(&search->now, task, node);
            search->path[search->length++] = task;
            moves_extend(search, hash ^ hash_mix(((uint64_t)task << 32 | node) + HASH_GOLDEN));
            search->length--;
            placement_remove(&search->now, task);
            placement_add_on(&search->now, task, home, devices);
        }
    }
}

/* The tasks to place are all those that do not run, or else those that the best has placed. */
static void depths_search(struct enumeration *search, bool of_all)
{
    const struct problem *problem = search->problem;
    search->waiting = problem_tasks_descending(problem, 0);
    search->waiting_count = 0;
    for (size_t i = 0; i < problem->task_count; i++) {
        uint32_t task = search->waiting[i];
        if (problem->tasks[task].running_on == NONE &&
            (of_all || search->best->node_of[task] != NONE))
            search->waiting[search->waiting_count++] = task;
    }
    search->best_bill = of_all ? INFINITY : placement_bill(search->best);
    double least = problem->prices ? 0 : (double)bound_nodes_moving(search->best, of_all);
    search->reached_depth = least <= (double)problem->node_count;
    for (search->depth = 0; search->depth <= search->moves->most && search->reached_depth &&
                            bill_improves(search, least);
         search->depth++) {
        search->reached_depth = false;
        moves_extend(search, 0);
        map_free(&search->seen);
    }
    free(search->waiting);
}

void moves_enumerate(struct placement *placement, struct move_list *moves, struct budget *budget)
{
    struct enumeration search = {.problem = placement->problem,
                                 .best = placement,
                                 .moves = moves,
                                 .budget = budget,
                                 .path =
                                     memory_new(placement->problem->task_count, sizeof(uint32_t))};
    placement_start(&search.now, placement->problem);
    uint64_t limit = budget_narrow(budget, 0.5);
    if (placement->unplaced_count)
        depths_search(&search, true);
    budget_widen(budget, limit);
    depths_search(&search, false);
    placement_free(&search.now);
    free(search.path);
}
