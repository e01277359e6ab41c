/* Questions about a placement problem as a whole. */
#include "place/problem.h"

#include "base/memory.h"
#include "base/radix.h"

bool problem_nodes_are_alike(const struct problem *problem, uint32_t a, uint32_t b)
{
    return problem_node_class(problem, a) == problem_node_class(problem, b) &&
           memcmp(problem_capacity(problem, a), problem_capacity(problem, b),
                  problem->resource_count * sizeof(int64_t)) == 0;
}

void problem_node_key(const struct problem *problem, uint32_t node, struct buffer *key)
{
    key->length = 0;
    buffer_put(key, problem_capacity(problem, node), problem->resource_count * sizeof(int64_t));
    if (problem->labels.admits)
        buffer_put_u32(key, problem_node_class(problem, node));
}

int64_t problem_largest(const struct problem *problem, size_t resource)
{
    int64_t largest = 0;
    for (uint32_t node = 0; node < problem->node_count; node++)
        largest = MAX(largest, problem_capacity(problem, node)[resource]);
    return largest;
}

uint32_t *amounts_descending(const int64_t *amounts, size_t stride, size_t count)
{
    struct radix_item *items = memory_new(count, sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i] = (struct radix_item){~(uint64_t)amounts[i * stride], i};
    radix_sort(items, count);
    uint32_t *order = memory_new(count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = (uint32_t)items[i].index;
    free(items);
    return order;
}

uint32_t *problem_tasks_descending(const struct problem *problem, size_t resource)
{
    return amounts_descending(problem->demands + resource, problem->resource_count,
                              problem->task_count);
}

void problem_free(struct problem *problem)
{
    free(problem->tasks);
    free(problem->demands);
    free(problem->capacities);
    free(problem->closed);
    free(problem->apart);
    free(problem->ranks);
    free(problem->prices);
    free(problem->labels.task_classes);
    free(problem->labels.node_classes);
    free(problem->labels.admits);
    free(problem->devices.needs);
    free(problem->devices.running_on);
    free(problem->devices.counts);
    correction_free(&problem->correction);
}
