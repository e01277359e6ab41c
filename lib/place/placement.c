/* Which task is on which node, and the rules for what a node may hold. */
#include "place/placement.h"

#include "base/memory.h"

void placement_start(struct placement *placement, const struct problem *problem)
{
    *placement = (struct placement){
        .problem = problem,
        .unplaced_count = problem->task_count,
        .node_of = memory_new(problem->task_count, sizeof(uint32_t)),
        .mixes = memory_new(problem->node_count, sizeof(struct mix)),
        .used = memory_new(problem->node_count * problem->resource_count, sizeof(int64_t)),
    };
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
}

void placement_add(struct placement *placement, uint32_t task, uint32_t node)
{
    const struct problem *problem = placement->problem;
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

static bool node_holds(const struct placement *placement, uint32_t node, const struct mix *mix,
                       const int64_t *more)
{
    const struct problem *problem = placement->problem;
    const int64_t *used = placement_used(placement, node);
    const int64_t *capacity = problem_capacity(problem, node);
    for (size_t r = 0; r < problem->resource_count; r++)
        if (used[r] + more[r] > capacity[r])
            return false;
    return mix_fits(mix, &problem->correction, used[0] + more[0], capacity[0]);
}

bool placement_fits(const struct placement *placement, uint32_t task, uint32_t node)
{
    struct mix mix = mix_with(placement->mixes[node], &placement->problem->tasks[task]);
    return node_holds(placement, node, &mix, problem_demand(placement->problem, task));
}

bool placement_could_move(const struct placement *placement, uint32_t from, uint32_t to)
{
    return node_holds(placement, to, &placement->mixes[from], placement_used(placement, from));
}

bool placement_is_sound(const struct placement *placement, uint32_t node)
{
    static const int64_t nothing[RESOURCES_MOST];
    return node_holds(placement, node, &placement->mixes[node], nothing);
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
