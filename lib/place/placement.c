/* Which task is on which node, and the rules for what a node may hold. */
#include "place/placement.h"

#include "base/memory.h"

static void lists_start(struct placement *placement)
{
    const struct problem *problem = placement->problem;
    placement->first = memory_new(problem->node_count, sizeof(uint32_t));
    placement->next = memory_new(problem->task_count, sizeof(uint32_t));
    placement->previous = memory_new(problem->task_count, sizeof(uint32_t));
    for (size_t node = 0; node < problem->node_count; node++)
        placement->first[node] = NONE;
}

/* Adds the running tasks: those whose devices are known, and then the others, the largest first. */
static void devices_start(struct placement *placement)
{
    const struct problem *problem = placement->problem;
    const struct device_rule *devices = &problem->devices;
    placement->devices_of = memory_new(problem->task_count, sizeof(uint64_t));
    placement->device_rooms = memory_new(problem->node_count * devices->most, sizeof(int32_t));
    for (uint32_t node = 0; node < problem->node_count; node++)
        for (size_t d = 0; d < devices->counts[node]; d++)
            placement_device_rooms(placement, node)[d] = DEVICE_WHOLE;
    for (uint32_t task = 0; task < problem->task_count; task++)
        if (problem->tasks[task].running_on != NONE && devices->running_on[task])
            placement_add_on(placement, task, problem->tasks[task].running_on,
                             devices->running_on[task]);
    uint32_t *order = problem_tasks_descending(problem, devices->resource);
    for (const uint32_t *task = order; task < order + problem->task_count; task++)
        if (problem->tasks[*task].running_on != NONE && !devices->running_on[*task])
            placement_add(placement, *task, problem->tasks[*task].running_on);
    free(order);
}

void placement_start(struct placement *placement, const struct problem *problem)
{
    *placement = (struct placement){
        .problem = problem,
        .unplaced_count = problem->task_count,
        .node_of = memory_new(problem->task_count, sizeof(uint32_t)),
        .mixes = memory_new(problem->node_count, sizeof(struct mix)),
        .used = memory_new(problem->node_count * problem->resource_count, sizeof(int64_t)),
    };
    if (problem->lists_tasks || problem->prices || problem_has_task_rules(problem))
        lists_start(placement);
    if (problem->devices.needs) {
        devices_start(placement);
        for (uint32_t task = 0; task < problem->task_count; task++)
            placement->node_of[task] = problem->tasks[task].running_on;
        return;
    }
    for (uint32_t task = 0; task < problem->task_count; task++) {
        placement->node_of[task] = NONE;
        if (problem->tasks[task].running_on != NONE)
            placement_add(placement, task, problem->tasks[task].running_on);
    }
}

void placement_free(struct placement *placement)
{
    free(placement->node_of);
    free(placement->mixes);
    free(placement->used);
    free(placement->first);
    free(placement->next);
    free(placement->previous);
    free(placement->devices_of);
    free(placement->device_rooms);
}

/* Returns 0 if the task needs no device, or finds no room. */
static uint64_t devices_find(const struct placement *placement, uint32_t task, uint32_t node)
{
    const struct device_rule *devices = &placement->problem->devices;
    return devices->needs ? devices_choose(placement_device_rooms(placement, node),
                                           devices->counts[node], devices->needs[task])
                          : 0;
}

void placement_add(struct placement *placement, uint32_t task, uint32_t node)
{
    placement_add_on(placement, task, node, devices_find(placement, task, node));
}

static void task_link(struct placement *placement, uint32_t task, uint32_t node, uint64_t devices)
{
    uint32_t next = placement->next[task] = placement->first[node];
    placement->previous[task] = NONE;
    placement->first[node] = task;
    if (next != NONE)
        placement->previous[next] = task;
    if (!devices)
        return;
    placement->devices_of[task] = devices;
    devices_take(placement_device_rooms(placement, node), devices,
                 placement->problem->devices.needs[task].share);
}

static void task_unlink(struct placement *placement, uint32_t task, uint32_t node)
{
    uint32_t next = placement->next[task], previous = placement->previous[task];
    *(previous == NONE ? &placement->first[node] : &placement->next[previous]) = next;
    if (next != NONE)
        placement->previous[next] = previous;
    if (!placement_devices(placement, task))
        return;
    devices_take(placement_device_rooms(placement, node), placement->devices_of[task],
                 -placement->problem->devices.needs[task].share);
    placement->devices_of[task] = 0;
}

void placement_add_on(struct placement *placement, uint32_t task, uint32_t node, uint64_t devices)
{
    const struct problem *problem = placement->problem;
    if (placement->first)
        task_link(placement, task, node, devices);
    for (size_t r = 0; r < problem->resource_count; r++)
        placement->used[node * problem->resource_count + r] += problem_demand(problem, task)[r];
    placement->mixes[node] = mix_with(placement->mixes[node], &problem->tasks[task]);
    placement->node_of[task] = node;
    placement->unplaced_count--;
}

void placement_remove(struct placement *placement, uint32_t task)
{
    const struct problem *problem = placement->problem;
    uint32_t node = placement->node_of[task];
    if (placement->first)
        task_unlink(placement, task, node);
    for (size_t r = 0; r < problem->resource_count; r++)
        placement->used[node * problem->resource_count + r] -= problem_demand(problem, task)[r];
    placement->mixes[node].tasks[problem->tasks[task].type]--;
    placement->mixes[node].streams -= problem->tasks[task].streams;
    placement->node_of[task] = NONE;
    placement->unplaced_count++;
}

void placement_assign(struct placement *placement, const uint32_t *node_of)
{
    for (uint32_t task = 0; task < placement->problem->task_count; task++) {
        if (placement->node_of[task] == node_of[task])
            continue;
        if (placement->node_of[task] != NONE)
            placement_remove(placement, task);
        if (node_of[task] != NONE)
            placement_add(placement, task, node_of[task]);
    }
}

void placement_copy(struct placement *placement, const struct placement *from)
{
    for (uint32_t task = 0; task < placement->problem->task_count; task++) {
        uint64_t devices = placement_devices(from, task);
        if (placement->node_of[task] == from->node_of[task] &&
            placement_devices(placement, task) == devices)
            continue;
        if (placement->node_of[task] != NONE)
            placement_remove(placement, task);
        if (from->node_of[task] != NONE)
            placement_add_on(placement, task, from->node_of[task], devices);
    }
}

void placement_relocate(struct placement *placement, const uint32_t *moved_to)
{
    for (uint32_t task = 0; task < placement->problem->task_count; task++) {
        uint32_t node = placement->node_of[task];
        if (node == NONE || moved_to[node] == node)
            continue;
        uint64_t devices = placement_devices(placement, task);
        placement_remove(placement, task);
        placement_add_on(placement, task, moved_to[node], devices);
    }
}

static const int64_t nothing[RESOURCES_MAX];

/* Whether the node's capacities suffice for this mix, whose demands are `used` plus `more`. */
static bool node_holds(const struct problem *problem, uint32_t node, const struct mix *mix,
                       const int64_t *used, const int64_t *more)
{
    const int64_t *capacity = problem_capacity(problem, node);
    for (size_t r = 0; r < problem->resource_count; r++)
        if (used[r] + more[r] > capacity[r])
            return false;
    return mix_fits(mix, &problem->correction, used[0] + more[0], capacity[0]);
}

bool placement_keeps_apart(const struct placement *placement, uint32_t task, uint32_t node)
{
    const uint32_t *apart = placement->problem->apart;
    if (!apart || apart[task] == NONE)
        return true;
    for (uint32_t other = placement->first[node]; other != NONE; other = placement->next[other])
        if (apart[other] == apart[task] && other != task)
            return false;
    return true;
}

bool placement_has_devices(const struct placement *placement, uint32_t task, uint32_t node)
{
    const struct device_need *needs = placement->problem->devices.needs;
    return !needs || !needs[task].count || devices_find(placement, task, node);
}

/* Running tasks may overload a device, or find none. */
static bool devices_are_sound(const struct placement *placement, uint32_t node)
{
    const struct device_rule *devices = &placement->problem->devices;
    if (!devices->needs)
        return true;
    for (size_t d = 0; d < devices->most; d++)
        if (placement_device_rooms(placement, node)[d] < 0)
            return false;
    for (uint32_t task = placement->first[node]; task != NONE; task = placement->next[task])
        if (devices->needs[task].count && !placement->devices_of[task])
            return false;
    return true;
}

bool placement_fits(const struct placement *placement, uint32_t task, uint32_t node)
{
    const struct problem *problem = placement->problem;
    struct mix mix = mix_with(placement->mixes[node], &problem->tasks[task]);
    return node_holds(problem, node, &mix, placement_used(placement, node),
                      problem_demand(problem, task)) &&
           !problem_is_closed(problem, node) &&
           problem_admits(problem, task, problem_node_class(problem, node)) &&
           placement_has_devices(placement, task, node) &&
           placement_keeps_apart(placement, task, node) && devices_are_sound(placement, node);
}

bool placement_fits_on(const struct placement *placement, uint32_t task, uint32_t node,
                       uint64_t devices)
{
    for (; devices; devices &= devices - 1)
        if (placement_device_rooms(placement, node)[__builtin_ctzll(devices)] <
            placement->problem->devices.needs[task].share)
            return false;
    return placement_fits(placement, task, node);
}

bool placement_could_move(const struct placement *placement, uint32_t from, uint32_t to)
{
    const struct problem *problem = placement->problem;
    if (!node_holds(problem, to, &placement->mixes[from], placement_used(placement, from), nothing))
        return false;
    if (!problem_has_task_rules(problem))
        return true;
    for (uint32_t task = placement->first[from]; task != NONE; task = placement->next[task]) {
        uint64_t devices = placement_devices(placement, task);
        if (!problem_admits(problem, task, problem_node_class(problem, to)) ||
            !placement_keeps_apart(placement, task, from) ||
            (devices && DEVICES_MAX - __builtin_clzll(devices) > problem->devices.counts[to]))
            return false;
    }
    return devices_are_sound(placement, from);
}

bool placement_is_sound(const struct placement *placement, uint32_t node)
{
    return node_holds(placement->problem, node, &placement->mixes[node],
                      placement_used(placement, node), nothing) &&
           devices_are_sound(placement, node);
}

int64_t placement_predicted(const struct placement *placement, uint32_t node)
{
    const struct mix *mix = &placement->mixes[node];
    int64_t load = placement_used(placement, node)[0], predicted = load;
    /* Running tasks may have put both types of video here. */
    for (enum stream_type type = STREAM_PAL; type < STREAM_NIL; type++) {
        if (!mix->tasks[type])
            continue;
        struct factor factor =
            correction_factor(&placement->problem->correction, type, mix->streams);
        int64_t corrected = factor_apply(factor, load);
        predicted = MAX(predicted, corrected);
    }
    return predicted;
}

size_t placement_nodes_used(const struct placement *placement)
{
    size_t count = 0;
    for (size_t node = 0; node < placement->problem->node_count; node++)
        count += !mix_is_empty(&placement->mixes[node]);
    return count;
}

double placement_bill(const struct placement *placement)
{
    double bill = 0;
    for (uint32_t node = 0; node < placement->problem->node_count; node++)
        if (!mix_is_empty(&placement->mixes[node]))
            bill += problem_price(placement->problem, node);
    return bill;
}
