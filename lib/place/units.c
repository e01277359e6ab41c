/* Sorts the tasks that are left out into units. */
#include "place/units.h"

struct member {
    uint32_t rank, task;
    uint64_t unit;
    double unit_size, size; /* a unit's size is the mean of its tasks' */
};

static int member_compare(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    if (a->unit_size != b->unit_size)
        return a->unit_size < b->unit_size ? -1 : 1;
    if (a->unit != b->unit)
        return a->unit < b->unit ? -1 : 1;
    if (a->size != b->size)
        return a->size > b->size ? -1 : 1;
    return a->task < b->task ? -1 : 1;
}

static struct member *members_list(const struct placement *placement,
                                   const struct surrogate *surrogate)
{
    const struct problem *problem = placement->problem;
    struct member *members = memory_new(placement->unplaced_count, sizeof *members), *end = members;
    struct {
        double size, count;
    } *services = memory_new(problem->service_count, sizeof *services);
    for (uint32_t task = 0; task < problem->task_count; task++) {
        if (placement->node_of[task] != NONE)
            continue;
        uint32_t service = problem->tasks[task].service;
        double size = surrogate_size(surrogate, problem_demand(problem, task));
        *end++ =
            (struct member){problem_rank(problem, task), task,
                            service == NONE ? problem->service_count + task : service, size, size};
        if (service != NONE) {
            services[service].size += size;
            services[service].count++;
        }
    }
    for (struct member *member = members; member < end; member++)
        if (member->unit < problem->service_count)
            member->unit_size = services[member->unit].size / services[member->unit].count;
    free(services);
    return members;
}

struct unit_list units_list(const struct placement *placement, const struct surrogate *surrogate)
{
    size_t count = placement->unplaced_count;
    struct member *members = members_list(placement, surrogate);
    qsort(members, count, sizeof *members, member_compare);
    struct unit_list units = {0, memory_new(count + 1, sizeof(size_t)),
                              memory_new(count, sizeof(uint32_t))};
    for (size_t i = 0; i < count; i++) {
        units.count += i == 0 || members[i].unit != members[i - 1].unit;
        units.tasks[i] = members[i].task;
        units.starts[units.count] = i + 1;
    }
    free(members);
    return units;
}

void units_free(struct unit_list *units)
{
    free(units->starts);
    free(units->tasks);
}
