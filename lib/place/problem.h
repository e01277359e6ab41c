/* The tasks to be placed and the nodes. Both are identified by their index in the input. */
#pragma once

#include "base/buffer.h"
#include "place/correction.h"
#include "place/devices.h"

/* No node, no task or no service. */
#define NONE UINT32_MAX

/* Resource 0 is the processor load, to which the correction applies. The others just add up. */
enum { RESOURCES_MAX = 16 };

struct place_task {
    enum stream_type type;
    uint32_t streams; /* of video: 0 for a nil task */
    uint32_t service;
    uint32_t running_on;
};

struct problem {
    size_t task_count, node_count, service_count, resource_count;
    struct place_task *tasks;
    int64_t *demands;    /* a row of resources for each task */
    int64_t *capacities; /* and for each node */
    struct correction correction;

    /* Further rules. An array is NULL if the problem does not have its rule. */
    bool *closed;    /* of each node: it takes no new task */
    uint32_t *apart; /* of each task: a group of which a node may hold only one, or NONE */
    uint32_t *ranks; /* of each task: 0 for the highest priority; equal within a service */
    double *prices;  /* of each node; without them, each costs 1 */
    struct label_rule {
        /* Tasks, or nodes, of one class have the same labels. */
        uint32_t *task_classes, *node_classes;
        size_t node_class_count;
        bool *admits; /* a row of node classes for each task class */
    } labels;
    struct device_rule devices;
    bool lists_tasks; /* placements list the tasks of each node even if no rule needs that */
};

static inline bool problem_is_closed(const struct problem *problem, uint32_t node)
{
    return problem->closed && problem->closed[node];
}

static inline uint32_t problem_node_class(const struct problem *problem, uint32_t node)
{
    return problem->labels.admits ? problem->labels.node_classes[node] : 0;
}

/* Whether the task's labels allow it on the nodes of that class. */
static inline bool problem_admits(const struct problem *problem, uint32_t task, uint32_t class)
{
    const struct label_rule *labels = &problem->labels;
    return !labels->admits ||
           labels->admits[labels->task_classes[task] * labels->node_class_count + class];
}

static inline uint32_t problem_rank(const struct problem *problem, uint32_t task)
{
    return problem->ranks ? problem->ranks[task] : 0;
}

static inline double problem_price(const struct problem *problem, uint32_t node)
{
    return problem->prices ? problem->prices[node] : 1;
}

/* Whether some rule looks at more than the totals of a node's tasks. */
static inline bool problem_has_task_rules(const struct problem *problem)
{
    return problem->apart || problem->labels.admits || problem->devices.needs;
}

static inline const int64_t *problem_demand(const struct problem *problem, uint32_t task)
{
    return problem->demands + task * problem->resource_count;
}

static inline const int64_t *problem_capacity(const struct problem *problem, uint32_t node)
{
    return problem->capacities + node * problem->resource_count;
}

/* Whether two nodes can hold the same tasks, when both are open. */
bool problem_nodes_are_alike(const struct problem *problem, uint32_t a, uint32_t b);
/* Replaces the contents of `key` by bytes that are equal for nodes that are alike. */
void problem_node_key(const struct problem *problem, uint32_t node, struct buffer *key);
/* The most of a resource that any node has. */
int64_t problem_largest(const struct problem *problem, size_t resource);
/* Sorts the indexes i by descending amounts[i * stride] >= 0, stably. The caller frees them. */
uint32_t *amounts_descending(const int64_t *amounts, size_t stride, size_t count);
/* Every task, by descending demand for a resource and then in input order. The caller frees it. */
uint32_t *problem_tasks_descending(const struct problem *problem, size_t resource);
void problem_free(struct problem *problem);
