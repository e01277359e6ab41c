/*
 * Finds a place for a task by ejection chains: if it fits nowhere, other tasks make way for it.
 * To consolidate, it empties the nodes with the fewest tasks in this way, first without ejections.
 */
#include "place/moves.h"

#include <math.h>

#include "place/units.h"

enum { DEPTH_MAX = 2, EJECTED_MAX = 3, ENUMERATED_TASKS_MAX = 32, STEPS_FOR_NODE = 2000000 };

/* Where a task was before a change. */
struct undo {
    uint32_t task, node;
    uint64_t devices;
};

struct mover {
    const struct problem *problem;
    struct placement *placement;
    struct move_list *moves;
    struct budget *budget;
    struct surrogate surrogate;
    size_t moved;  /* running tasks that are not on their own node */
    bool may_open; /* tasks may go to empty nodes */
    bool *barred;  /* of each node: it is being emptied, or making room */
    bool has_ejected;
    struct undo *log;
    size_t log_count, log_capacity;
};

static bool task_has_moved(const struct placement *placement, uint32_t task)
{
    uint32_t home = placement->problem->tasks[task].running_on;
    return home != NONE && home != placement->node_of[task];
}

static void task_set(struct mover *mover, struct undo to)
{
    mover->moved -= task_has_moved(mover->placement, to.task);
    if (mover->placement->node_of[to.task] != NONE)
        placement_remove(mover->placement, to.task);
    if (to.node != NONE && to.devices)
        placement_add_on(mover->placement, to.task, to.node, to.devices);
    else if (to.node != NONE)
        placement_add(mover->placement, to.task, to.node);
    mover->moved += task_has_moved(mover->placement, to.task);
}

/* Puts a task on a node, or on NONE, in a way that can be undone. */
static void task_send(struct mover *mover, uint32_t task, uint32_t node)
{
    mover->log =
        memory_grow(mover->log, &mover->log_capacity, mover->log_count + 1, sizeof *mover->log);
    mover->log[mover->log_count++] = (struct undo){task, mover->placement->node_of[task],
                                                   placement_devices(mover->placement, task)};
    task_set(mover, (struct undo){task, node, 0});
}

static void log_undo(struct mover *mover, size_t count)
{
    while (mover->log_count > count)
        task_set(mover, mover->log[--mover->log_count]);
}

static double task_size(const struct mover *mover, uint32_t task)
{
    return surrogate_size(&mover->surrogate, problem_demand(mover->problem, task));
}

static bool node_may_receive(const struct mover *mover, uint32_t task, uint32_t node)
{
    return !mover->barred[node] && node != mover->problem->tasks[task].running_on &&
           (mover->may_open || !mix_is_empty(&mover->placement->mixes[node]));
}

/* The node with the least room that takes the task, or NONE. An empty node is the last choice. */
static uint32_t node_best(struct mover *mover, uint32_t task)
{
    const struct problem *problem = mover->problem;
    uint32_t best = NONE;
    double least = INFINITY;
    for (uint32_t node = 0; node < problem->node_count; node++) {
        if (!node_may_receive(mover, task, node) || !placement_fits(mover->placement, task, node))
            continue;
        double room = surrogate_size(&mover->surrogate, problem_capacity(problem, node)) -
                      surrogate_size(&mover->surrogate, placement_used(mover->placement, node)) +
                      mix_is_empty(&mover->placement->mixes[node]);
        if (room < least) {
            least = room;
            best = node;
        }
    }
    mover->budget->spent += problem->node_count;
    return best;
}

static bool task_settle(struct mover *mover, uint32_t task, int depth);

/* The node's task with the lowest number from `least` on, or NONE. Undoing reorders its list. */
static uint32_t resident_from(struct mover *mover, uint32_t node, uint32_t least)
{
    uint32_t found = NONE;
    for (uint32_t task = mover->placement->first[node]; task != NONE;
         task = mover->placement->next[task]) {
        found = task >= least && task < found ? task : found;
        mover->budget->spent++;
    }
    return found;
}

/* Puts the task on the node in place of `count` tasks numbered from `least`, and settles those. */
static bool residents_eject(struct mover *mover, uint32_t task, uint32_t node, uint32_t least,
                            int count, int depth)
{
    for (uint32_t other = resident_from(mover, node, least);
         other != NONE && !budget_turn_is_over(mover->budget);
         other = resident_from(mover, node, other + 1)) {
        size_t mark = mover->log_count;
        task_send(mover, other, NONE);
        bool fits =
            mover->moved <= mover->moves->most && placement_fits(mover->placement, task, node);
        if (fits && count == 1)
            task_send(mover, task, node);
        if ((count == 1
                 ? fits
                 : !fits && residents_eject(mover, task, node, other + 1, count - 1, depth)) &&
            task_settle(mover, other, depth - 1))
            return true;
        log_undo(mover, mark);
        mover->budget->spent += 8;
    }
    return false;
}

/* Finds a node for a task that has none, by chains of at most `depth` ejections. */
static bool task_settle(struct mover *mover, uint32_t task, int depth)
{
    if (mover->moved > mover->moves->most)
        return false;
    uint32_t best = node_best(mover, task);
    if (best != NONE) {
        task_send(mover, task, best);
        return true;
    }
    for (int count = 1; depth > 0 && count <= (depth == DEPTH_MAX ? EJECTED_MAX : 1); count++)
        for (uint32_t node = 0; node < mover->problem->node_count; node++) {
            if (!node_may_receive(mover, task, node) || problem_is_closed(mover->problem, node))
                continue;
            mover->barred[node] = true;
            bool found = residents_eject(mover, task, node, 0, count, depth);
            mover->barred[node] = false;
            mover->has_ejected |= found;
            if (found || budget_turn_is_over(mover->budget))
                return found;
        }
    return false;
}

/* Moves a task to where `final` has it, if there is room now. */
static bool move_try(struct placement *now, const struct placement *final, uint32_t task)
{
    uint32_t node = final->node_of[task];
    uint64_t devices = placement_devices(final, task);
    if (!placement_fits_on(now, task, node, devices))
        return false;
    if (now->node_of[task] != NONE)
        placement_remove(now, task);
    placement_add_on(now, task, node, devices);
    return true;
}

bool moves_are_safe(const struct placement *placement, const uint32_t *order, size_t count)
{
    struct placement now;
    placement_start(&now, placement->problem);
    size_t done = 0;
    while (done < count && move_try(&now, placement, order[done]))
        done++;
    placement_free(&now);
    return done == count;
}

/* Orders the moves by making any that has room. Returns false, and changes nothing, at a deadlock.
 */
static bool moves_schedule(struct mover *mover)
{
    uint32_t *order = memory_new(mover->moved, sizeof *order);
    size_t count = 0, done = 0;
    for (uint32_t task = 0; task < mover->problem->task_count; task++)
        if (task_has_moved(mover->placement, task))
            order[count++] = task;
    struct placement now;
    placement_start(&now, mover->problem);
    for (size_t before = SIZE_MAX; done != before;) {
        before = done;
        for (size_t i = done; i < count; i++)
            if (move_try(&now, mover->placement, order[i])) {
                uint32_t task = order[i];
                order[i] = order[done];
                order[done++] = task;
            }
    }
    placement_free(&now);
    mover->budget->spent += 4 * (mover->problem->task_count + count);
    free(done == count ? mover->moves->order : order);
    if (done == count) {
        mover->moves->order = order;
        mover->moves->count = count;
    }
    return done == count;
}

/*
 * Settles all these tasks, or undoes everything since the last success. Until a task is ejected,
 * no node both gives and receives, so any order is safe.
 */
static bool tasks_settle(struct mover *mover, const uint32_t *tasks, size_t count, int depth)
{
    bool had_ejected = mover->has_ejected;
    mover->budget->turn_end =
        mover->budget->spent + STEPS_FOR_NODE + count * mover->problem->node_count;
    size_t settled = 0;
    while (settled < count && task_settle(mover, tasks[settled], depth))
        settled++;
    bool found = settled == count && (!mover->has_ejected || moves_schedule(mover));
    if (!found) {
        log_undo(mover, 0);
        mover->has_ejected = had_ejected;
    }
    mover->log_count = 0;
    return found;
}

static void room_make(struct mover *mover)
{
    struct unit_list units = units_list(mover->placement, &mover->surrogate);
    mover->may_open = true;
    for (size_t unit = 0; unit < units.count && !budget_is_spent(mover->budget); unit++) {
        size_t start = units.starts[unit], count = units.starts[unit + 1] - start;
        for (int depth = 1; depth <= DEPTH_MAX; depth++)
            if (tasks_settle(mover, units.tasks + start, count, depth))
                break;
    }
    mover->may_open = false;
    units_free(&units);
}

static void node_empty(struct mover *mover, uint32_t node, int depth)
{
    size_t count = mix_count(&mover->placement->mixes[node]);
    uint32_t *tasks = memory_new(count, sizeof *tasks);
    int64_t *sizes = memory_new(count, sizeof *sizes);
    for (size_t i = 0; i < count; i++) {
        tasks[i] = mover->placement->first[node];
        sizes[i] = (int64_t)(fmin(task_size(mover, tasks[i]), 1) * AMOUNT_MAX);
        task_send(mover, tasks[i], NONE);
    }
    uint32_t *order = amounts_descending(sizes, 1, count);
    for (size_t i = 0; i < count; i++)
        order[i] = tasks[order[i]];
    tasks_settle(mover, order, count, depth);
    free(order);
    free(sizes);
    free(tasks);
}

/* The nodes by the price that emptying them saves, for each move and for the room that it takes. */
static uint32_t *nodes_by_gain(const struct mover *mover)
{
    const struct problem *problem = mover->problem;
    int64_t *gains = memory_new(problem->node_count, sizeof *gains);
    double per_task = 0;
    for (uint32_t task = 0; task < problem->task_count; task++)
        per_task += fmin(task_size(mover, task), 1) / (double)problem->task_count;
    bool moves_are_scarce = mover->moves->most < problem->task_count;
    for (uint32_t node = 0; node < problem->node_count; node++) {
        double effort = surrogate_size(&mover->surrogate, placement_used(mover->placement, node));
        effort +=
            (double)mix_count(&mover->placement->mixes[node]) * (moves_are_scarce ? 1 : per_task);
        /* The bits of a float that is not negative sort as it does. */
        double gain = problem_price(problem, node) / (effort + 1e-9);
        memcpy(&gains[node], &gain, sizeof gain);
    }
    uint32_t *order = amounts_descending(gains, 1, problem->node_count);
    free(gains);
    return order;
}

static void nodes_empty(struct mover *mover)
{
    for (int depth = 0; depth <= DEPTH_MAX; depth++) {
        uint32_t *order = nodes_by_gain(mover);
        for (size_t i = 0; i < mover->problem->node_count && !budget_is_spent(mover->budget); i++)
            if (!mix_is_empty(&mover->placement->mixes[order[i]]) &&
                problem_price(mover->problem, order[i]) > 0)
                node_empty(mover, order[i], depth);
        free(order);
    }
}

void moves_search(struct placement *placement, struct move_list *moves, struct budget *budget)
{
    const struct problem *problem = placement->problem;
    struct mover mover = {.problem = problem,
                          .placement = placement,
                          .moves = moves,
                          .budget = budget,
                          .surrogate = surrogate_make(problem),
                          .barred = memory_new(problem->node_count, sizeof(bool))};
    bool is_small = problem->task_count <= ENUMERATED_TASKS_MAX;
    uint64_t limit = is_small ? budget_narrow(budget, 0.5) : budget->limit;
    room_make(&mover);
    if (moves->consolidates)
        nodes_empty(&mover);
    if (!mover.has_ejected)
        moves_schedule(&mover);
    budget_widen(budget, limit);
    free(mover.barred);
    free(mover.log);
    if (is_small)
        moves_enumerate(placement, moves, budget);
}
