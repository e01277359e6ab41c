/* Finds the plainest reason why a task has no node. */
#include "place/refusal.h"

#include "base/map.h"
#include "place/node_index.h"

/* What the nodes have that the labels of some class of tasks allow. */
struct vacancy {
    bool measured, has_match, has_open;
    int64_t largest[RESOURCES_MAX];
    /* The most room on any node that a task of each type may use; -1 if there is no such node. */
    int64_t room[STREAM_TYPES][RESOURCES_MAX];
};

static void vacancy_measure(struct vacancy *vacancy, const struct placement *placement,
                            uint32_t task)
{
    const struct problem *problem = placement->problem;
    vacancy->measured = true;
    memset(vacancy->room, -1, sizeof vacancy->room);
    for (uint32_t node = 0; node < problem->node_count; node++) {
        if (!problem_admits(problem, task, problem_node_class(problem, node)))
            continue;
        vacancy->has_match = true;
        if (problem_is_closed(problem, node))
            continue;
        vacancy->has_open = true;
        const int64_t *capacity = problem_capacity(problem, node);
        for (size_t r = 0; r < problem->resource_count; r++)
            vacancy->largest[r] = MAX(vacancy->largest[r], capacity[r]);
        for (enum stream_type type = STREAM_PAL; type < STREAM_TYPES; type++) {
            struct mix mix = mix_with(placement->mixes[node], &(struct place_task){.type = type});
            for (size_t r = 0; r < problem->resource_count && !mix_clashes(&mix); r++) {
                int64_t left = capacity[r] - placement_used(placement, node)[r];
                vacancy->room[type][r] = MAX(vacancy->room[type][r], MAX(left, 0));
            }
        }
    }
}

static struct task_refusal refusal_find(const struct problem *problem,
                                        const struct vacancy *vacancy, uint32_t task)
{
    const struct place_task *about = &problem->tasks[task];
    const struct correction *correction = &problem->correction;
    const int64_t *demand = problem_demand(problem, task), *room = vacancy->room[about->type];
    if (!vacancy->has_open)
        return (struct task_refusal){.cause = vacancy->has_match ? REFUSED_ALL_CLOSED
                                                                 : REFUSED_NO_MATCH};
    for (size_t r = 0; r < problem->resource_count; r++)
        if (demand[r] > vacancy->largest[r])
            return (struct task_refusal){REFUSED_TOO_LARGE, r, demand[r], vacancy->largest[r]};
    if (!correction_covers(correction, about->type, about->streams))
        return (struct task_refusal){REFUSED_TOO_MANY_STREAMS, 0, about->streams,
                                     correction->last[about->type]};
    int64_t alone =
        factor_apply(correction_factor(correction, about->type, about->streams), demand[0]);
    if (alone > vacancy->largest[0])
        return (struct task_refusal){REFUSED_TOO_LARGE_CORRECTED, 0, alone, vacancy->largest[0]};
    if (room[0] < 0)
        return (struct task_refusal){.cause = REFUSED_NO_SET};
    for (size_t r = 0; r < problem->resource_count; r++)
        if (demand[r] > room[r])
            return (struct task_refusal){REFUSED_NO_ROOM, r, demand[r], room[r]};
    return (struct task_refusal){.cause = problem->resource_count == 1 ? REFUSED_BY_CORRECTION
                                                                       : REFUSED_NO_ROOM_FOR_ALL};
}

/* Blames --apart or the devices if some node would take the task without those two rules. */
static void rules_blame(const struct placement *placement, const struct node_index *without_rules,
                        uint32_t task, struct task_refusal *refusal)
{
    uint32_t node = node_index_find(without_rules, task);
    if (node != NONE && !placement_keeps_apart(placement, task, node))
        *refusal = (struct task_refusal){.cause = REFUSED_NOT_APART};
    else if (node != NONE && !placement_has_devices(placement, task, node))
        *refusal =
            (struct task_refusal){REFUSED_NO_DEVICE, placement->problem->devices.resource, 0, 0};
}

static struct node_index *index_of_all(struct placement *placement)
{
    struct node_index *index = node_index_new(placement, STRATEGY_CONCENTRATE);
    for (uint32_t node = 0; node < placement->problem->node_count; node++)
        node_index_consider(index, node);
    return index;
}

void refusals_explain(struct placement *placement,
                      void (*tell)(void *context, uint32_t task,
                                   const struct task_refusal *refusal),
                      void *context)
{
    const struct problem *problem = placement->problem;
    struct problem relaxed = *problem;
    relaxed.apart = NULL;
    relaxed.devices = (struct device_rule){0};
    struct placement view = *placement;
    view.problem = &relaxed;
    struct node_index *index = index_of_all(placement), *without_rules = index_of_all(&view);
    struct map vacancies = {.value_size = sizeof(struct vacancy)};
    for (uint32_t task = 0; task < problem->task_count; task++) {
        if (placement->node_of[task] != NONE)
            continue;
        uint32_t class = problem->labels.admits ? problem->labels.task_classes[task] : 0;
        struct vacancy *vacancy = map_get(&vacancies, MAP_KEY(class));
        if (!vacancy->measured)
            vacancy_measure(vacancy, placement, task);
        struct task_refusal refusal = {.cause = REFUSED_WITH_SERVICE};
        if (problem->tasks[task].service == NONE || node_index_find(index, task) == NONE) {
            refusal = refusal_find(problem, vacancy, task);
            rules_blame(placement, without_rules, task, &refusal);
        }
        tell(context, task, &refusal);
    }
    map_free(&vacancies);
    node_index_free(without_rules);
    node_index_free(index);
}
