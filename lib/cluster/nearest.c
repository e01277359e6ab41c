/* Searches by distance in a point tree. */
#include "cluster/nearest.h"

#include <math.h>

#include "base/memory.h"
#include "base/threads.h"
#include "cluster/lanes.h"

enum { POINTS_PER_TASK = 4096 };

struct query {
    const struct point_tree *tree;
    const struct lanes *lanes;
    const double *at;
};

/* The least distance first and its owner after, since neither loop then needs a branch. */
static void leaf_search(const struct query *query, const struct tree_node *leaf,
                        struct nearest *best)
{
    double squared[TREE_LEAF_MOST], even = best->squared, odd = even;
    query->lanes->distances(leaf, query->tree->dimensions, query->at, squared);
    for (size_t i = 0; i < leaf->count; i += 2) {
        even = MIN(even, squared[i]);
        odd = MIN(odd, squared[i + 1]);
    }
    double least = MIN(even, odd);
    const uint32_t *order = query->tree->order + leaf->first;
    uint32_t index = least < best->squared ? UINT32_MAX : (uint32_t)best->index;
    for (size_t i = 0; i < leaf->count; i++) {
        uint32_t candidate = order[i] | (0U - (squared[i] > least));
        index = MIN(index, candidate);
    }
    *best = (struct nearest){index, least};
}

static void node_search(const struct query *query, const struct tree_node *node,
                        struct nearest *best)
{
    if (!node->left) {
        leaf_search(query, node, best);
        return;
    }
    double left = tree_node_gap(node->left, query->at, query->tree->dimensions);
    double right = tree_node_gap(node->right, query->at, query->tree->dimensions);
    if (MIN(left, right) <= best->squared)
        node_search(query, left <= right ? node->left : node->right, best);
    if (MAX(left, right) <= best->squared)
        node_search(query, left <= right ? node->right : node->left, best);
}

struct nearest nearest_find(const struct point_tree *tree, const double *to)
{
    struct nearest best = {UINT32_MAX, INFINITY};
    node_search(&(struct query){tree, lanes_current(), to}, tree->root, &best);
    return best;
}

struct assignment {
    const struct point_tree *tree;
    const struct cloud *points;
    uint32_t *indexes;
};

static void task_assign(void *context, unsigned worker, size_t task)
{
    (void)worker;
    const struct assignment *job = context;
    size_t end = MIN((task + 1) * POINTS_PER_TASK, job->points->count);
    for (size_t i = task * POINTS_PER_TASK; i < end; i++)
        job->indexes[i] = (uint32_t)nearest_find(job->tree, cloud_point(job->points, i)).index;
}

void nearest_find_all(const struct point_tree *tree, const struct cloud *points, uint32_t *indexes)
{
    threads_for((points->count + POINTS_PER_TASK - 1) / POINTS_PER_TASK, task_assign,
                &(struct assignment){tree, points, indexes});
}

static void node_visit(const struct query *query, const struct tree_node *node, double most,
                       void (*visit)(void *context, size_t index), void *context)
{
    if (!node || tree_node_gap(node, query->at, query->tree->dimensions) > most)
        return;
    if (node->left) {
        node_visit(query, node->left, most, visit, context);
        node_visit(query, node->right, most, visit, context);
        return;
    }
    double squared[TREE_LEAF_MOST];
    query->lanes->distances(node, query->tree->dimensions, query->at, squared);
    for (size_t i = 0; i < node->count; i++)
        if (squared[i] <= most)
            visit(context, query->tree->order[node->first + i]);
}

void nearest_visit_within(const struct point_tree *tree, const double *of, double squared,
                          void (*visit)(void *context, size_t index), void *context)
{
    node_visit(&(struct query){tree, lanes_current(), of}, tree->root, squared, visit, context);
}
