/*
 * Nodes with the same stream type and count get the same factor from a task, so they share a
 * bucket: a treap ordered by room, which is the load that a node could still take. If capacities
 * differ, that order depends on the factor, so each kind of task has its own view of the buckets.
 */
#include "place/node_index.h"

#include <math.h>

#include "base/map.h"
#include "place/treap.h"

/* Coarser than amounts, so that equal shares tie although their loads were rounded. */
#define SHARE_UNITS 1e12

/* A type and a count of streams, which is 0 if the type's factor does not depend on it. */
struct kind {
    uint32_t type, streams;
};

/* The non-empty buckets of one set of nodes (PAL, HD or NIL), by count of streams and class. */
struct bucket_list {
    struct bucket {
        uint32_t streams, class, treap;
    } * buckets;
    size_t count, capacity;
};

struct view {
    struct kind kind;
    int64_t min_load; /* the smallest of its tasks; nodes with less room are left out */
    struct bucket_list sets[STREAM_TYPES];
};

struct node_index {
    struct placement *placement;
    const struct problem *problem;
    enum strategy strategy;
    bool equal_capacities;              /* if so, all tasks share the view of a nil task */
    struct map views;                   /* from a kind of task to its struct view */
    int64_t *load_limits[STREAM_TYPES]; /* of equal nodes: the most load, by streams */
    struct treap_pool pool;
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

/* Gives the factor of a node after it takes a task. Returns false if the rules forbid that. */
static inline bool kinds_combine(const struct problem *problem, struct kind node, struct kind task,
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
    const struct place_task *about = &index->problem->tasks[task];
    if (index->equal_capacities)
        return (struct kind){STREAM_NIL, 0};
    return kind_of(index->problem, about->type, about->streams);
}

static void views_make(struct node_index *index)
{
    const struct problem *problem = index->problem;
    for (uint32_t task = 0; task < problem->task_count; task++) {
        if (problem->tasks[task].running_on != NONE)
            continue;
        struct kind kind = view_kind(index, task);
        int64_t load = problem_demand(problem, task)[0];
        size_t known = index->views.count;
        struct view *view = known && index->equal_capacities
                                ? map_value(&index->views, 0)
                                : map_get(&index->views, MAP_KEY(kind));
        if (index->views.count > known)
            *view = (struct view){.kind = kind, .min_load = load};
        view->min_load = MIN(view->min_load, load);
    }
}

static void load_limits_make(struct node_index *index)
{
    const struct correction *correction = &index->problem->correction;
    for (enum stream_type set = STREAM_PAL; set < STREAM_TYPES; set++) {
        index->load_limits[set] = memory_new(correction->last[set] + 1, sizeof(int64_t));
        for (uint32_t streams = 0; streams <= correction->last[set]; streams++)
            index->load_limits[set][streams] = factor_limit(
                correction_factor(correction, set, streams), index->problem->capacities[0]);
    }
}

/* The largest sum of loads that one of equal nodes may have with those streams. */
static int64_t load_limit(const struct node_index *index, uint32_t set, uint32_t streams)
{
    return index->load_limits[set][MIN(streams, index->problem->correction.last[set])];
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
    index->pool.dimensions = problem->resource_count - (strategy == STRATEGY_CONCENTRATE);
    index->views.value_size = sizeof(struct view);
    views_make(index);
    if (index->equal_capacities)
        load_limits_make(index);
    return index;
}

void node_index_free(struct node_index *index)
{
    for (size_t i = 0; i < index->views.count; i++) {
        struct view *view = map_value(&index->views, i);
        for (size_t set = 0; set < STREAM_TYPES; set++)
            free(view->sets[set].buckets);
    }
    for (size_t set = 0; set < STREAM_TYPES; set++)
        free(index->load_limits[set]);
    map_free(&index->views);
    treap_pool_free(&index->pool);
    free(index);
}

static struct bucket *bucket_get(struct bucket_list *list, uint32_t streams, uint32_t class)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->buckets[i].streams == streams && list->buckets[i].class == class)
            return &list->buckets[i];
    list->buckets =
        memory_grow(list->buckets, &list->capacity, list->count + 1, sizeof *list->buckets);
    list->buckets[list->count] = (struct bucket){streams, class, 0};
    return &list->buckets[list->count++];
}

static int64_t node_share(const struct node_index *index, uint32_t node)
{
    int64_t capacity = problem_capacity(index->problem, node)[0];
    int64_t predicted = placement_predicted(index->placement, node);
    return llround((double)predicted / (double)MAX(capacity, 1) * SHARE_UNITS);
}

/* Adds the node to its bucket in every view, or removes it. */
static void node_link(struct node_index *index, uint32_t node, bool linked)
{
    const struct problem *problem = index->problem;
    const struct mix *mix = &index->placement->mixes[node];
    const int64_t *capacity = problem_capacity(problem, node);
    const int64_t *used = placement_used(index->placement, node);
    if (problem_is_closed(problem, node))
        return;
    int64_t room[RESOURCES_MAX];
    for (size_t r = 1; r < problem->resource_count; r++)
        room[r] = capacity[r] - used[r];
    struct kind kind = kind_of(problem, mix_set(mix), mix->streams);
    bool balancing = index->strategy == STRATEGY_BALANCE;
    for (size_t i = 0; i < index->views.count && !mix_clashes(mix); i++) {
        struct view *view = map_value(&index->views, i);
        struct factor factor;
        if (!kinds_combine(problem, kind, view->kind, &factor))
            continue;
        room[0] = (index->equal_capacities ? load_limit(index, kind.type, kind.streams)
                                           : factor_limit(factor, capacity[0])) -
                  used[0];
        if (room[0] < view->min_load)
            continue;
        struct treap_item item = {balancing ? node_share(index, node) : room[0], node};
        struct bucket_list *list = &view->sets[kind.type];
        struct bucket *at = bucket_get(list, kind.streams, problem_node_class(problem, node));
        at->treap = linked ? treap_insert(&index->pool, at->treap, item, room + !balancing)
                           : treap_remove(&index->pool, at->treap, item);
        if (!at->treap)
            *at = list->buckets[--list->count];
    }
}

void node_index_consider(struct node_index *index, uint32_t node)
{
    node_link(index, node, true);
}

void node_index_place(struct node_index *index, uint32_t task, uint32_t node)
{
    node_link(index, node, false);
    placement_add(index->placement, task, node);
    node_link(index, node, true);
}

void node_index_place_on(struct node_index *index, uint32_t task, uint32_t node, uint64_t devices)
{
    node_link(index, node, false);
    placement_add_on(index->placement, task, node, devices);
    node_link(index, node, true);
}

void node_index_withdraw(struct node_index *index, uint32_t task)
{
    uint32_t node = index->placement->node_of[task];
    node_link(index, node, false);
    placement_remove(index->placement, task);
    node_link(index, node, true);
}

/* A task, and what a node must have for it. */
struct candidate {
    const struct placement *placement;
    uint32_t task;
    struct kind kind;
    int64_t load, needed[RESOURCES_MAX];
    struct treap_query query;
};

static bool candidate_fits(const void *context, uint32_t node)
{
    const struct candidate *candidate = context;
    return placement_fits(candidate->placement, candidate->task, node);
}

/*
 * Replaces `best` if the bucket has a better node for the task. The key that is compared is the
 * node's share in use when balancing, and otherwise the capacity that would be left.
 */
static void bucket_search(const struct node_index *index, enum stream_type set,
                          const struct bucket *bucket, struct candidate *candidate,
                          struct treap_item *best)
{
    const struct problem *problem = index->problem;
    struct kind kind = candidate->kind;
    struct factor factor;
    if (!problem_admits(problem, candidate->task, bucket->class) ||
        !kinds_combine(problem, (struct kind){set, bucket->streams}, kind, &factor))
        return;
    candidate->needed[0] = candidate->load;
    /* The treap's rooms are for the nodes' present factor. */
    if (index->equal_capacities && kind.type != STREAM_NIL)
        candidate->needed[0] += load_limit(index, set, bucket->streams) -
                                load_limit(index, kind.type, bucket->streams + kind.streams);
    bool balancing = index->strategy == STRATEGY_BALANCE;
    candidate->query.min_key = balancing ? 0 : candidate->needed[0];
    const struct treap_item *found = treap_find(&index->pool, bucket->treap, &candidate->query);
    if (!found)
        return;
    struct treap_item item = *found;
    if (!balancing)
        item.key =
            problem_capacity(problem, item.node)[0] -
            factor_apply(factor, placement_used(index->placement, item.node)[0] + candidate->load);
    if (treap_item_before(item, *best))
        *best = item;
}

uint32_t node_index_find(const struct node_index *index, uint32_t task)
{
    const struct problem *problem = index->problem;
    const struct place_task *about = &problem->tasks[task];
    struct kind kind = view_kind(index, task);
    const struct view *view = map_value(
        &index->views, index->equal_capacities ? 0 : map_find(&index->views, MAP_KEY(kind)));
    struct candidate candidate;
    candidate.placement = index->placement;
    candidate.task = task;
    candidate.kind = kind_of(problem, about->type, about->streams);
    candidate.load = problem_demand(problem, task)[0];
    for (size_t r = 1; r < problem->resource_count; r++)
        candidate.needed[r] = problem_demand(problem, task)[r];
    candidate.query = (struct treap_query){
        0, candidate.needed + (index->strategy == STRATEGY_CONCENTRATE),
        problem->apart || problem->devices.needs ? candidate_fits : NULL, &candidate};
    struct treap_item best = {INT64_MAX, NONE};
    for (const enum stream_type *set = sets_tried[about->type];; set++) {
        const struct bucket_list *list = &view->sets[*set];
        for (size_t i = 0; i < list->count; i++)
            bucket_search(index, *set, &list->buckets[i], &candidate, &best);
        if (*set == STREAM_NIL || (best.node != NONE && index->strategy == STRATEGY_CONCENTRATE))
            return best.node;
    }
}
