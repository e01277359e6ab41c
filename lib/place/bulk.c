/* Weighs each resource by the share of the cluster's supply that the tasks ask for. */
#include "place/bulk.h"

#include <math.h>

#include "base/memory.h"
#include "place/ranking.h"

static double column_total(const int64_t *amounts, size_t stride, size_t count)
{
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += (double)amounts[i * stride];
    return total;
}

/* A resource that is somewhat less scarce than another seldom decides anything. */
static double scarcity(double demand, double supply)
{
    double share = demand / fmax(supply, 1);
    return share * share * share * share;
}

struct bulk bulk_weigh(const struct problem *problem)
{
    size_t count = problem->resource_count;
    struct bulk bulk = {.resource_count = count};
    double total = 0, streams = 0;
    for (size_t r = 0; r < count; r++) {
        bulk.weights[r] =
            scarcity(column_total(problem->demands + r, count, problem->task_count),
                     column_total(problem->capacities + r, count, problem->node_count));
        total += bulk.weights[r];
    }
    for (size_t r = 0; r < count && total > 0; r++)
        bulk.weights[r] /= total * fmax((double)problem_largest(problem, r), 1);
    for (size_t task = 0; task < problem->task_count; task++)
        streams += problem->tasks[task].type == STREAM_PAL ? problem->tasks[task].streams : 0;
    double last = problem->correction.last[STREAM_PAL];
    if (problem->correction.factors[STREAM_PAL] && streams > 0) {
        double weight = scarcity(streams, last * (double)problem->node_count);
        bulk.per_pal_stream = weight / (weight + total) / last;
    }
    return bulk;
}

uint32_t *bulk_nodes_descending(const struct bulk *bulk, const struct problem *problem)
{
    int64_t *sizes = memory_new(problem->node_count, sizeof *sizes);
    for (uint32_t node = 0; node < problem->node_count; node++)
        sizes[node] = (int64_t)(bulk_of(bulk, problem_capacity(problem, node)) * AMOUNT_MOST);
    uint32_t *order = ranking_descending(sizes, 1, problem->node_count);
    free(sizes);
    return order;
}
