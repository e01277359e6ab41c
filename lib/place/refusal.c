/* Finds the plainest reason why a task has no node. */
#include "place/refusal.h"

#include "base/memory.h"
#include "place/node_index.h"

struct vacancy {
    int64_t largest[RESOURCES_MOST];
    /* For each type, over the nodes whose set it may use; -1 if there is none. */
    int64_t room[STREAM_TYPES][RESOURCES_MOST];
};

static void vacancy_measure(struct vacancy *vacancy, const struct placement *placement)
{
    const struct problem *problem = placement->problem;
    for (size_t r = 0; r < problem->resource_count; r++)
        vacancy->largest[r] = problem_largest(problem, r);
    for (enum stream_type type = STREAM_PAL; type < STREAM_TYPES; type++) {
        int64_t *room = vacancy->room[type];
        for (size_t r = 0; r < problem->resource_count; r++)
            room[r] = -1;
        for (uint32_t node = 0; node < problem->node_count; node++) {
            struct mix mix = mix_with(placement->mixes[node], &(struct task){.type = type});
            for (size_t r = 0; r < problem->resource_count && !mix_clashes(&mix); r++) {
                int64_t left =
                    problem_capacity(problem, node)[r] - placement_used(placement, node)[r];
                room[r] = MAX(room[r], MAX(left, 0));
            }
        }
    }
}

static struct refusal refusal_find(const struct problem *problem, const struct vacancy *vacancy,
                                   uint32_t task)
{
    const struct task *about = &problem->tasks[task];
    const struct correction *correction = &problem->correction;
    const int64_t *demand = problem_demand(problem, task), *room = vacancy->room[about->type];
    for (size_t r = 0; r < problem->resource_count; r++)
        if (demand[r] > vacancy->largest[r])
            return (struct refusal){REFUSED_TOO_LARGE, r, demand[r], vacancy->largest[r]};
    if (!correction_covers(correction, about->type, about->streams))
        return (struct refusal){REFUSED_TOO_MANY_STREAMS, 0, about->streams,
                                correction->last[about->type]};
    int64_t alone =
        factor_apply(correction_factor(correction, about->type, about->streams), demand[0]);
    if (alone > vacancy->largest[0])
        return (struct refusal){REFUSED_TOO_LARGE_CORRECTED, 0, alone, vacancy->largest[0]};
    if (room[0] < 0)
        return (struct refusal){.cause = REFUSED_NO_SET};
    for (size_t r = 0; r < problem->resource_count; r++)
        if (demand[r] > room[r])
            return (struct refusal){REFUSED_NO_ROOM, r, demand[r], room[r]};
    return (struct refusal){.cause = problem->resource_count == 1 ? REFUSED_BY_CORRECTION
                                                                  : REFUSED_NO_ROOM_FOR_ALL};
}

void refusals_explain(struct placement *placement,
                      void (*tell)(void *context, uint32_t task, const struct refusal *refusal),
                      void *context)
{
    const struct problem *problem = placement->problem;
    struct vacancy vacancy = {0};
    vacancy_measure(&vacancy, placement);
    struct node_index *index = node_index_new(placement, STRATEGY_CONCENTRATE);
    for (uint32_t node = 0; node < problem->node_count && problem->service_count; node++)
        node_index_offer(index, node);
    for (uint32_t task = 0; task < problem->task_count; task++) {
        if (placement->node_of[task] != NONE)
            continue;
        struct refusal refusal = {.cause = REFUSED_WITH_SERVICE};
        if (problem->tasks[task].service == NONE || node_index_find(index, task) == NONE)
            refusal = refusal_find(problem, &vacancy, task);
        tell(context, task, &refusal);
    }
    node_index_free(index);
}
