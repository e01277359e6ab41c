/* Modified Best Fit Descending, and its counterpart that balances the load. */
#include "place/greedy.h"

#include "base/map.h"
#include "base/radix.h"

struct greedy {
    struct placement *placement;
    struct node_index *index;
    uint32_t *order; /* the tasks to place */
    size_t count;
    const struct placement *hints; /* may be NULL */
    /* Links empty nodes of equal capacity. Only the first is indexed, until it gets a task. */
    uint32_t *next_equal;
    uint32_t *first_of_service, *next_in_service; /* in the order of placing */
};

static void tasks_order(struct greedy *greedy, enum strategy strategy)
{
    const struct problem *problem = greedy->placement->problem;
    uint32_t *descending = problem_tasks_descending(problem, 0);
    greedy->order = memory_new(greedy->placement->unplaced_count, sizeof *greedy->order);
    bool hd_first = strategy == STRATEGY_BALANCE;
    for (int early = hd_first; early >= 0; early--)
        for (size_t i = 0; i < problem->task_count; i++) {
            uint32_t task = descending[i];
            if (greedy->placement->node_of[task] == NONE &&
                early == (hd_first && problem->tasks[task].type == STREAM_HD))
                greedy->order[greedy->count++] = task;
        }
    free(descending);
}

static uint32_t task_hint(const struct greedy *greedy, uint32_t task)
{
    return greedy->hints ? greedy->hints->node_of[task] : NONE;
}

/* Within a rank, tasks with a hint come first, and otherwise the order is kept. */
static void tasks_order_by_rank(struct greedy *greedy)
{
    struct radix_item *items = memory_new(greedy->count, sizeof *items);
    for (size_t i = 0; i < greedy->count; i++) {
        uint32_t task = greedy->order[i];
        uint64_t rank = problem_rank(greedy->placement->problem, task);
        items[i] = (struct radix_item){2 * rank + (task_hint(greedy, task) == NONE), task};
    }
    radix_sort(items, greedy->count);
    for (size_t i = 0; i < greedy->count; i++)
        greedy->order[i] = (uint32_t)items[i].index;
    free(items);
}

static void nodes_consider(struct greedy *greedy)
{
    const struct problem *problem = greedy->placement->problem;
    struct map sizes = {.value_size = sizeof(uint32_t)}; /* from a kind of node to its last */
    struct buffer key = {0};
    greedy->next_equal = memory_new(problem->node_count, sizeof *greedy->next_equal);
    for (uint32_t node = 0; node < problem->node_count; node++) {
        greedy->next_equal[node] = NONE;
        if (problem_is_closed(problem, node))
            continue;
        if (greedy->hints || !mix_is_empty(&greedy->placement->mixes[node])) {
            node_index_consider(greedy->index, node);
            continue;
        }
        size_t known = sizes.count;
        problem_node_key(problem, node, &key);
        uint32_t *last = map_get(&sizes, buffer_span(&key));
        if (sizes.count > known)
            node_index_consider(greedy->index, node);
        else
            greedy->next_equal[*last] = node;
        *last = node;
    }
    map_free(&sizes);
    buffer_free(&key);
}

static bool task_place(struct greedy *greedy, uint32_t task)
{
    uint32_t node = task_hint(greedy, task);
    uint64_t devices = node == NONE ? 0 : placement_devices(greedy->hints, task);
    if (node != NONE && placement_fits_on(greedy->placement, task, node, devices)) {
        node_index_place_on(greedy->index, task, node, devices);
        return true;
    }
    node = node_index_find(greedy->index, task);
    if (node == NONE)
        return false;
    node_index_place(greedy->index, task, node);
    if (greedy->next_equal[node] != NONE)
        node_index_consider(greedy->index, greedy->next_equal[node]);
    greedy->next_equal[node] = NONE;
    return true;
}

static void tasks_place(struct greedy *greedy)
{
    enum { AHEAD = 8 };
    const struct problem *problem = greedy->placement->problem;
    for (size_t i = 0; i < greedy->count; i++) {
        uint32_t coming = greedy->order[MIN(i + AHEAD, greedy->count - 1)];
        __builtin_prefetch(&problem->tasks[coming]);
        __builtin_prefetch(problem_demand(problem, coming));
        __builtin_prefetch(&greedy->placement->node_of[coming]);
        task_place(greedy, greedy->order[i]);
    }
}

static void services_link(struct greedy *greedy)
{
    const struct problem *problem = greedy->placement->problem;
    greedy->first_of_service = memory_new(problem->service_count, sizeof(uint32_t));
    greedy->next_in_service = memory_new(problem->task_count, sizeof(uint32_t));
    for (size_t service = 0; service < problem->service_count; service++)
        greedy->first_of_service[service] = NONE;
    for (size_t i = greedy->count; i-- > 0;) {
        uint32_t task = greedy->order[i], service = problem->tasks[task].service;
        greedy->next_in_service[task] = service == NONE ? NONE : greedy->first_of_service[service];
        if (service != NONE)
            greedy->first_of_service[service] = task;
    }
}

/* A task without a service is a service of its own. */
static uint32_t service_first(const struct greedy *greedy, uint32_t task)
{
    uint32_t service = greedy->placement->problem->tasks[task].service;
    return service == NONE ? task : greedy->first_of_service[service];
}

/* Places a task. If it does not fit, withdraws the earlier tasks of its service. */
static bool member_place(struct greedy *greedy, uint32_t task)
{
    if (task_place(greedy, task))
        return true;
    for (uint32_t at = service_first(greedy, task); at != task; at = greedy->next_in_service[at])
        node_index_withdraw(greedy->index, at);
    return false;
}

/* Places the tasks from `start` to `end` of the order, which must be whole services. */
static void services_place_some(struct greedy *greedy, size_t start, size_t end)
{
    const uint32_t *node_of = greedy->placement->node_of;
    for (size_t i = start; i < end; i++) {
        uint32_t task = greedy->order[i], first = service_first(greedy, task);
        if (task == first || node_of[first] != NONE)
            member_place(greedy, task);
    }
    for (size_t i = start; i < end; i++) {
        uint32_t task = greedy->order[i];
        if (task == service_first(greedy, task) && node_of[task] == NONE)
            while (task != NONE && member_place(greedy, task))
                task = greedy->next_in_service[task];
    }
}

static void services_place(struct greedy *greedy, bool by_rank)
{
    const struct problem *problem = greedy->placement->problem;
    services_link(greedy);
    for (size_t start = 0, end = 0; start < greedy->count; start = end) {
        uint32_t rank = problem_rank(problem, greedy->order[start]);
        while (end < greedy->count &&
               (!by_rank || problem_rank(problem, greedy->order[end]) == rank))
            end++;
        services_place_some(greedy, start, end);
    }
    free(greedy->first_of_service);
    free(greedy->next_in_service);
}

static struct greedy greedy_start(struct placement *placement, enum strategy strategy,
                                  const struct placement *hints)
{
    struct greedy greedy = {
        .placement = placement, .index = node_index_new(placement, strategy), .hints = hints};
    nodes_consider(&greedy);
    return greedy;
}

static void greedy_free(struct greedy *greedy)
{
    node_index_free(greedy->index);
    free(greedy->order);
    free(greedy->next_equal);
}

void greedy_place(struct placement *placement, enum strategy strategy, bool whole_services)
{
    struct greedy greedy = greedy_start(placement, strategy, NULL);
    tasks_order(&greedy, strategy);
    if (whole_services && placement->problem->service_count)
        services_place(&greedy, false);
    else
        tasks_place(&greedy);
    greedy_free(&greedy);
}

void greedy_place_by_rank(struct placement *placement, enum strategy strategy,
                          const struct placement *hints)
{
    struct greedy greedy = greedy_start(placement, strategy, hints);
    tasks_order(&greedy, strategy);
    tasks_order_by_rank(&greedy);
    services_place(&greedy, true);
    greedy_free(&greedy);
}

bool greedy_place_these(struct placement *placement, const uint32_t *tasks, size_t count)
{
    struct greedy greedy = greedy_start(placement, STRATEGY_CONCENTRATE, NULL);
    size_t placed = 0;
    while (placed < count && task_place(&greedy, tasks[placed]))
        placed++;
    greedy_free(&greedy);
    return placed == count;
}
