/* Summing a kernel's window over a point tree. */
#include "meanshift/density.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/threads.h"
#include "points/key_table.h"
#include "points/simd.h"
#include "points/stable_math.h"

struct density density_new(const struct point_set *points, struct kernel kernel)
{
    return (struct density){kernel, point_tree_new(points, NULL)};
}

void density_free(struct density *density)
{
    point_tree_free(&density->tree);
}

SPECIALISED void node_add_whole(const struct window *window, const struct tree_node *node,
                                size_t dimensions)
{
    const double *low = node->box, *moments = low + 2 * dimensions;
    for (size_t j = 0; j < dimensions; j++)
        window->sums[j][0] += moments[j] + node->weight * (low[j] - window->anchor[j]);
    window->sums[dimensions][0] += node->weight;
}

/* Leaves are summed several at a time, after the cache has been asked for them. */
SPECIALISED void tree_add(const struct window *window, const struct tree_node *root,
                          size_t dimensions)
{
    enum { LEAVES_TOGETHER = 16 };
    const struct tree_node *waiting[TREE_DEPTH_MAX + 1], *leaves[LEAVES_TOGETHER];
    const struct simd *simd = simd_current();
    bool even = window->shape == KERNEL_FLAT && !window->has_sharpness;
    size_t waiting_count = root != NULL, leaf_count = 0;
    waiting[0] = root;
    while (waiting_count) {
        const struct tree_node *node = waiting[--waiting_count];
        if (tree_node_gap(node, window->centre, dimensions) * node->least_sharpness >
            window->reach_squared)
            continue;
        if (even && tree_node_farthest(node, window->centre, dimensions) <= window->reach_squared) {
            node_add_whole(window, node, dimensions);
        } else if (node->left) {
            __builtin_prefetch(node->right->box);
            waiting[waiting_count++] = node->right;
            waiting[waiting_count++] = node->left;
        } else {
            __builtin_prefetch(node->columns);
            leaves[leaf_count++] = node;
        }
        if (leaf_count == LEAVES_TOGETHER) {
            simd->add_pulls(window, leaves, leaf_count);
            leaf_count = 0;
        }
    }
    if (leaf_count)
        simd->add_pulls(window, leaves, leaf_count);
}

static double lanes_sum(const double *lanes)
{
    return ((lanes[0] + lanes[1]) + (lanes[2] + lanes[3])) +
           ((lanes[4] + lanes[5]) + (lanes[6] + lanes[7]));
}

double density_at(const struct density *density, const double *at, double *mean)
{
    size_t dimensions = density->tree.dimensions;
    double bandwidth = density->kernel.bandwidth, reach = kernel_reach(density->kernel);
    /*
     * Sums are taken from the window's centre, so that no offset costs precision. A flat window
     * near the origin is summed from there, so that its mean of whole numbers is correctly rounded.
     */
    double anchor[DIMENSIONS_MAX], near = density->kernel.shape == KERNEL_FLAT ? 0x1p16 * reach : 0;
    for (size_t j = 0; j < dimensions; j++)
        anchor[j] = fabs(at[j]) < near ? 0 : at[j];
    _Alignas(64) double sums[DIMENSIONS_MAX + 1][TREE_LANES];
    memset(sums, 0, (dimensions + 1) * sizeof sums[0]);
    struct window window = {.shape = density->kernel.shape,
                            .dimensions = dimensions,
                            .has_sharpness = density->tree.has_sharpness,
                            .reach_squared = reach * reach,
                            .inverse_squared = 1 / (bandwidth * bandwidth),
                            .centre = at,
                            .anchor = anchor,
                            .sums = sums};
    if (dimensions == 2)
        tree_add(&window, density->tree.root, 2);
    else if (dimensions == 3)
        tree_add(&window, density->tree.root, 3);
    else
        tree_add(&window, density->tree.root, dimensions);
    double total = lanes_sum(sums[dimensions]);
    if (!(total > 0))
        return 0;
    for (size_t j = 0; mean && j < dimensions; j++)
        mean[j] = anchor[j] + lanes_sum(sums[j]) / total;
    return total;
}

struct piloting {
    const struct point_set *points;
    const struct density *pilot;
    double *logs;
};

static void pilot_measure(void *context, unsigned worker, size_t index)
{
    (void)worker;
    const struct piloting *piloting = context;
    const double *point = point_set_point(piloting->points, index);
    piloting->logs[index] = stable_log(density_at(piloting->pilot, point, NULL));
}

struct density density_adaptive(const struct point_set *points, const struct density *pilot)
{
    double *logs = memory_new(points->count, sizeof *logs), mean_log = 0;
    threads_for(points->count, pilot_measure, &(struct piloting){points, pilot, logs});
    double total = point_set_weight(points), log_most = stable_log(8 * 8);
    for (size_t i = 0; i < points->count; i++)
        mean_log += points->weights[i] / total * logs[i];

    struct point_set reweighted = *points;
    reweighted.weights = memory_new(points->count, sizeof(double));
    double *sharpness = memory_new(points->count, sizeof *sharpness);
    for (size_t i = 0; i < points->count; i++) {
        double log_sharpness = fmax(-log_most, fmin(logs[i] - mean_log, log_most));
        sharpness[i] = stable_exp(log_sharpness);
        reweighted.weights[i] =
            points->weights[i] * stable_exp(log_sharpness * (double)(points->dimensions + 2) / 2);
    }
    struct density density = {pilot->kernel, point_tree_new(&reweighted, sharpness)};
    free(reweighted.weights);
    free(sharpness);
    free(logs);
    return density;
}
