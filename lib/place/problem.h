/* What is to be placed, and where it may go. Tasks and nodes are known by their place in the input.
 */
#ifndef PLACE_PROBLEM_H
#define PLACE_PROBLEM_H

#include "place/correction.h"

/* No node, no task or no service. */
#define NONE UINT32_MAX

/* Resource 0 is the processor load, to which the correction applies. The others just add up. */
enum { RESOURCES_MOST = 16 };

struct task {
    enum stream_type type;
    uint32_t streams; /* of video: 0 for a nil task */
    uint32_t service;
    uint32_t running_on;
};

struct problem {
    size_t task_count, node_count, service_count, resource_count;
    struct task *tasks;
    int64_t *demands;    /* a row of resources for each task */
    int64_t *capacities; /* and for each node */
    struct correction correction;
};

static inline const int64_t *problem_demand(const struct problem *problem, uint32_t task)
{
    return problem->demands + task * problem->resource_count;
}

static inline const int64_t *problem_capacity(const struct problem *problem, uint32_t node)
{
    return problem->capacities + node * problem->resource_count;
}

/* The most of a resource that any node has. */
int64_t problem_largest(const struct problem *problem, size_t resource);
/* Every task, by descending demand for a resource and then in input order. The caller frees it. */
uint32_t *problem_tasks_descending(const struct problem *problem, size_t resource);
void problem_free(struct problem *problem);

#endif
