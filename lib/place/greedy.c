/* Modified Best Fit Descending, and its counterpart that balances the load. */
#include "place/greedy.h"

#include "place/names.h"

struct greedy {
    struct placement *placement;
    struct node_index *index;
    uint32_t *order; /* the tasks to place */
    size_t count;
    /* Of empty nodes that are alike only the first can be chosen, so the next waits its turn. */
    uint32_t *twins;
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

static void nodes_offer(struct greedy *greedy)
{
    const struct problem *problem = greedy->placement->problem;
    struct names sizes = {0};
    uint32_t *last_of_size = memory_new(problem->node_count, sizeof *last_of_size);
    greedy->twins = memory_new(problem->node_count, sizeof *greedy->twins);
    for (uint32_t node = 0; node < problem->node_count; node++) {
        greedy->twins[node] = NONE;
        if (!mix_is_empty(&greedy->placement->mixes[node])) {
            node_index_offer(greedy->index, node);
            continue;
        }
        size_t known = sizes.count;
        uint32_t size =
            names_add(&sizes, (struct span){(const char *)problem_capacity(problem, node),
                                            problem->resource_count * sizeof(int64_t)});
        if (size == known)
            node_index_offer(greedy->index, node);
        else
            greedy->twins[last_of_size[size]] = node;
        last_of_size[size] = node;
    }
    free(last_of_size);
    names_free(&sizes);
}

static bool task_place(struct greedy *greedy, uint32_t task)
{
    uint32_t node = node_index_find(greedy->index, task);
    if (node == NONE)
        return false;
    node_index_place(greedy->index, task, node);
    if (greedy->twins[node] != NONE)
        node_index_offer(greedy->index, greedy->twins[node]);
    greedy->twins[node] = NONE;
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

/* Places a task, or withdraws those of its service that came before it. */
static bool member_place(struct greedy *greedy, uint32_t task)
{
    if (task_place(greedy, task))
        return true;
    for (uint32_t at = service_first(greedy, task); at != task; at = greedy->next_in_service[at])
        node_index_withdraw(greedy->index, at);
    return false;
}

static void services_place(struct greedy *greedy)
{
    const uint32_t *node_of = greedy->placement->node_of;
    services_link(greedy);
    for (size_t i = 0; i < greedy->count; i++) {
        uint32_t task = greedy->order[i], first = service_first(greedy, task);
        if (task == first || node_of[first] != NONE)
            member_place(greedy, task);
    }
    for (size_t i = 0; i < greedy->count; i++) {
        uint32_t task = greedy->order[i];
        if (task == service_first(greedy, task) && node_of[task] == NONE)
            while (task != NONE && member_place(greedy, task))
                task = greedy->next_in_service[task];
    }
    free(greedy->first_of_service);
    free(greedy->next_in_service);
}

void greedy_place(struct placement *placement, enum strategy strategy, bool whole_services)
{
    struct greedy greedy = {.placement = placement, .index = node_index_new(placement, strategy)};
    tasks_order(&greedy, strategy);
    nodes_offer(&greedy);
    if (whole_services && placement->problem->service_count)
        services_place(&greedy);
    else
        tasks_place(&greedy);
    node_index_free(greedy.index);
    free(greedy.order);
    free(greedy.twins);
}
