/* Questions about a placement problem as a whole. */
#include "place/problem.h"

#include "base/memory.h"
#include "place/ranking.h"

int64_t problem_largest(const struct problem *problem, size_t resource)
{
    int64_t largest = 0;
    for (uint32_t node = 0; node < problem->node_count; node++)
        largest = MAX(largest, problem_capacity(problem, node)[resource]);
    return largest;
}

uint32_t *problem_tasks_descending(const struct problem *problem, size_t resource)
{
    return ranking_descending(problem->demands + resource, problem->resource_count,
                              problem->task_count);
}

void problem_free(struct problem *problem)
{
    free(problem->tasks);
    free(problem->demands);
    free(problem->capacities);
    correction_free(&problem->correction);
}
