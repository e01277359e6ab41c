/* Weighs each resource by the share of the cluster's supply that the tasks ask for. */
#include "place/surrogate.h"

#include <math.h>

#include "base/memory.h"

static double column_total(const int64_t *amounts, size_t stride, size_t count)
{
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += (double)amounts[i * stride];
    return total;
}

/* The fourth power favours the scarcest resource, because the others seldom limit a node. */
static double scarcity(double demand, double supply)
{
    double share = demand / fmax(supply, 1);
    return share * share * share * share;
}

struct surrogate surrogate_make(const struct problem *problem)
{
    size_t count = problem->resource_count;
    struct surrogate surrogate = {.resource_count = count};
    double total = 0, streams = 0;
    for (size_t r = 0; r < count; r++) {
        surrogate.weights[r] =
            scarcity(column_total(problem->demands + r, count, problem->task_count),
                     column_total(problem->capacities + r, count, problem->node_count));
        total += surrogate.weights[r];
    }
    for (size_t r = 0; r < count && total > 0; r++)
        surrogate.weights[r] /= total * fmax((double)problem_largest(problem, r), 1);
    for (size_t task = 0; task < problem->task_count; task++)
        streams += problem->tasks[task].type == STREAM_PAL ? problem->tasks[task].streams : 0;
    double last = problem->correction.last[STREAM_PAL];
    if (problem->correction.factors[STREAM_PAL] && streams > 0) {
        double weight = scarcity(streams, last * (double)problem->node_count);
        surrogate.per_pal_stream = weight / (weight + total) / last;
    }
    return surrogate;
}

uint32_t *surrogate_nodes_descending(const struct surrogate *surrogate,
                                     const struct problem *problem)
{
    int64_t *sizes = memory_new(problem->node_count, sizeof *sizes);
    for (uint32_t node = 0; node < problem->node_count; node++)
        sizes[node] =
            (int64_t)(surrogate_size(surrogate, problem_capacity(problem, node)) * AMOUNT_MAX);
    uint32_t *order = amounts_descending(sizes, 1, problem->node_count);
    free(sizes);
    return order;
}
