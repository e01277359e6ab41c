/*
 * Nodes of one set with one count of streams get the same factor from a task, so they share a
 * shelf, ordered by their room: the load that they could still take. If capacities differ, that
 * order depends on the factor, and so each kind of task has its own view of the shelves.
 */
#include "place/node_index.h"

#include <math.h>

#include "place/names.h"
#include "place/shelf.h"

/* Coarser than amounts, so that equal shares tie although their loads were rounded. */
#define SHARE_UNITS 1e12

/* A type and a count of streams, which is 0 if the type's factor does not depend on it. */
struct kind {
    uint32_t type, streams;
};

/* The shelves of one set that hold a node. */
struct rack {
    struct rack_shelf {
        uint32_t streams, shelf;
    } * shelves;
    size_t count, capacity;
};

struct view {
    struct kind kind;
    int64_t least_load; /* of its tasks: nodes with less room are left out */
    struct rack racks[STREAM_TYPES];
};

struct node_index {
    struct placement *placement;
    const struct problem *problem;
    enum strategy strategy;
    bool equal_capacities; /* then the one view is that of a nil task */
    struct names kinds;    /* numbers the views */
    struct view *views;
    size_t view_capacity;
    struct shelves shelves;
};

/* The sets that a task of each type tries, in order, ending with NIL. */
static const enum stream_type sets_tried[STREAM_TYPES][STREAM_TYPES] = {
    [STREAM_PAL] = {STREAM_PAL, STREAM_NIL},
    [STREAM_HD] = {STREAM_NIL},
    [STREAM_NIL] = {STREAM_HD, STREAM_PAL, STREAM_NIL},
};

static struct kind kind_of(const struct problem *problem, enum stream_type type, uint64_t streams)
{
    const struct correction *correction = &problem->correction;
    uint32_t beyond = correction->last[type] + 1;
    return (struct kind){type, correction->factors[type] ? (uint32_t)MIN(streams, beyond) : 0};
}

/* The factor of a node after it takes a task. False if it may not. */
static bool kinds_combine(const struct problem *problem, struct kind node, struct kind task,
                          struct factor *factor)
{
    if (node.type != STREAM_NIL && task.type != STREAM_NIL &&
        (node.type == STREAM_HD || task.type == STREAM_HD))
        return false;
    enum stream_type set = task.type == STREAM_NIL ? node.type : task.type;
    *factor = correction_factor(&problem->correction, set, node.streams + task.streams);
    return correction_covers(&problem->correction, set, node.streams + task.streams);
}

static struct kind view_kind(const struct node_index *index, uint32_t task)
{
    const struct task *about = &index->problem->tasks[task];
    if (index->equal_capacities)
        return (struct kind){STREAM_NIL, 0};
    return kind_of(index->problem, about->type, about->streams);
}

static struct span kind_name(const struct kind *kind)
{
    return (struct span){(const char *)kind, sizeof *kind};
}

static void views_make(struct node_index *index)
{
    const struct problem *problem = index->problem;
    for (uint32_t task = 0; task < problem->task_count; task++) {
        if (problem->tasks[task].running_on != NONE)
            continue;
        struct kind kind = view_kind(index, task);
        int64_t load = problem_demand(problem, task)[0];
        size_t known = index->kinds.count;
        uint32_t at = names_add(&index->kinds, kind_name(&kind));
        if (at == known) {
            index->views =
                memory_grow(index->views, &index->view_capacity, known + 1, sizeof *index->views);
            index->views[at] = (struct view){.kind = kind, .least_load = load};
        }
        index->views[at].least_load = MIN(index->views[at].least_load, load);
    }
}

struct node_index *node_index_new(struct placement *placement, enum strategy strategy)
{
    const struct problem *problem = placement->problem;
    struct node_index *index = memory_new(1, sizeof *index);
    *index = (struct node_index){
        .placement = placement, .problem = problem, .strategy = strategy, .equal_capacities = true};
    for (uint32_t node = 1; node < problem->node_count; node++)
        index->equal_capacities &= problem_capacity(problem, node)[0] == problem->capacities[0];
    /* When concentrating, the room for load is the key, and needs no dimension. */
    index->shelves.dimensions = problem->resource_count - (strategy == STRATEGY_CONCENTRATE);
    views_make(index);
    return index;
}

void node_index_free(struct node_index *index)
{
    for (size_t view = 0; view < index->kinds.count; view++)
        for (size_t set = 0; set < STREAM_TYPES; set++)
            free(index->views[view].racks[set].shelves);
    free(index->views);
    names_free(&index->kinds);
    shelves_free(&index->shelves);
    free(index);
}

static struct rack_shelf *rack_find(struct rack *rack, uint32_t streams)
{
    for (size_t i = 0; i < rack->count; i++)
        if (rack->shelves[i].streams == streams)
            return &rack->shelves[i];
    rack->shelves =
        memory_grow(rack->shelves, &rack->capacity, rack->count + 1, sizeof *rack->shelves);
    rack->shelves[rack->count] = (struct rack_shelf){streams, 0};
    return &rack->shelves[rack->count++];
}

static int64_t node_share(const struct node_index *index, uint32_t node)
{
    int64_t capacity = problem_capacity(index->problem, node)[0];
    int64_t predicted = placement_predicted(index->placement, node);
    return llround((double)predicted / (double)MAX(capacity, 1) * SHARE_UNITS);
}

/* Puts the node on its shelf in every view, or takes it off. */
static void node_shelve(struct node_index *index, uint32_t node, bool on)
{
    const struct problem *problem = index->problem;
    const struct mix *mix = &index->placement->mixes[node];
    const int64_t *capacity = problem_capacity(problem, node);
    const int64_t *used = placement_used(index->placement, node);
    int64_t room[RESOURCES_MOST];
    for (size_t r = 1; r < problem->resource_count; r++)
        room[r] = capacity[r] - used[r];
    struct kind kind = kind_of(problem, mix_set(mix), mix->streams);
    bool balancing = index->strategy == STRATEGY_BALANCE;
    for (size_t i = 0; i < index->kinds.count && !mix_clashes(mix); i++) {
        struct view *view = &index->views[i];
        struct factor factor;
        if (!kinds_combine(problem, kind, view->kind, &factor))
            continue;
        room[0] = factor_limit(factor, capacity[0]) - used[0];
        if (room[0] < view->least_load)
            continue;
        struct shelf_item item = {balancing ? node_share(index, node) : room[0], node};
        struct rack *rack = &view->racks[kind.type];
        struct rack_shelf *at = rack_find(rack, kind.streams);
        at->shelf = on ? shelf_insert(&index->shelves, at->shelf, item, room + !balancing)
                       : shelf_remove(&index->shelves, at->shelf, item);
        if (!at->shelf)
            *at = rack->shelves[--rack->count];
    }
}

void node_index_offer(struct node_index *index, uint32_t node)
{
    node_shelve(index, node, true);
}

void node_index_place(struct node_index *index, uint32_t task, uint32_t node)
{
    node_shelve(index, node, false);
    placement_add(index->placement, task, node);
    node_shelve(index, node, true);
}

void node_index_withdraw(struct node_index *index, uint32_t task)
{
    uint32_t node = index->placement->node_of[task];
    node_shelve(index, node, false);
    placement_remove(index->placement, task);
    node_shelve(index, node, true);
}

/* Improves `best` from one shelf. Its key is the node's share, or the capacity that would be left.
 */
static void shelf_consider(const struct node_index *index, enum stream_type set,
                           const struct rack_shelf *shelf, uint32_t task, struct shelf_item *best)
{
    const struct problem *problem = index->problem;
    const struct task *about = &problem->tasks[task];
    const int64_t *demand = problem_demand(problem, task);
    struct factor factor;
    if (!kinds_combine(problem, (struct kind){set, shelf->streams},
                       kind_of(problem, about->type, about->streams), &factor))
        return;
    int64_t needed[RESOURCES_MOST] = {demand[0]};
    for (size_t r = 1; r < problem->resource_count; r++)
        needed[r] = demand[r];
    if (index->equal_capacities && about->type != STREAM_NIL) {
        /* The shelf's rooms are for the nodes' present factor. */
        struct factor present = correction_factor(&problem->correction, set, shelf->streams);
        needed[0] += factor_limit(present, problem->capacities[0]) -
                     factor_limit(factor, problem->capacities[0]);
    }
    bool balancing = index->strategy == STRATEGY_BALANCE;
    const struct shelf_item *found =
        shelf_find(&index->shelves, shelf->shelf, balancing ? 0 : needed[0], needed + !balancing);
    if (!found)
        return;
    struct shelf_item item = *found;
    if (!balancing)
        item.key = problem_capacity(problem, item.node)[0] -
                   factor_apply(factor, placement_used(index->placement, item.node)[0] + demand[0]);
    if (shelf_item_before(item, *best))
        *best = item;
}

uint32_t node_index_find(const struct node_index *index, uint32_t task)
{
    struct kind kind = view_kind(index, task);
    const struct view *view = &index->views[names_find(&index->kinds, kind_name(&kind))];
    struct shelf_item best = {INT64_MAX, NONE};
    for (const enum stream_type *set = sets_tried[index->problem->tasks[task].type];; set++) {
        const struct rack *rack = &view->racks[*set];
        for (size_t i = 0; i < rack->count; i++)
            shelf_consider(index, *set, &rack->shelves[i], task, &best);
        if (*set == STREAM_NIL || (best.node != NONE && index->strategy == STRATEGY_CONCENTRATE))
            return best.node;
    }
}
