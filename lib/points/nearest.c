/* Searches by distance in a point tree. */
#include "points/nearest.h"

#include <math.h>

#include "base/memory.h"
#include "base/threads.h"
#include "points/simd.h"

enum { POINTS_PER_TASK = 4096, CANDIDATES_MAX = 64 };

struct query {
    const struct point_tree *tree;
    const struct simd *simd;
    const double *at;
};

/* Finds the least distance and then its point, in two loops, so that neither needs a branch. */
static void leaf_search(const struct query *query, const struct tree_node *leaf,
                        struct nearest *best)
{
    double squared[TREE_LEAF_MAX], even = best->squared, odd = even;
    query->simd->distances(leaf, query->tree->dimensions, query->at, squared);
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
    node_search(&(struct query){tree, simd_current(), to}, tree->root, &best);
    return best;
}

struct assignment {
    const struct point_tree *tree;
    const struct point_set *points;
    uint32_t *indexes;
};

static void task_assign(void *context, unsigned worker, size_t task)
{
    (void)worker;
    const struct assignment *job = context;
    size_t end = MIN((task + 1) * POINTS_PER_TASK, job->points->count);
    for (size_t i = task * POINTS_PER_TASK; i < end; i++)
        job->indexes[i] = (uint32_t)nearest_find(job->tree, point_set_point(job->points, i)).index;
}

void nearest_find_all(const struct point_tree *tree, const struct point_set *points,
                      uint32_t *indexes)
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
    double squared[TREE_LEAF_MAX];
    query->simd->distances(node, query->tree->dimensions, query->at, squared);
    for (size_t i = 0; i < node->count; i++)
        if (squared[i] <= most)
            visit(context, query->tree->order[node->first + i]);
}

void nearest_visit_within(const struct point_tree *tree, const double *of, double squared,
                          void (*visit)(void *context, size_t index), void *context)
{
    node_visit(&(struct query){tree, simd_current(), of}, tree->root, squared, visit, context);
}

struct weighing {
    const struct point_set *centres;
    struct point_tree tree; /* of the centres */
    const struct tree_node **leaves;
    size_t leaf_count, leaf_capacity;
    uint32_t *owners; /* of the points, in their tree's order */
};

static void leaves_list(struct weighing *job, const struct tree_node *node)
{
    for (; node->left; node = node->right)
        leaves_list(job, node->left);
    job->leaves = memory_grow((void *)job->leaves, &job->leaf_capacity, job->leaf_count + 1,
                              sizeof(struct tree_node *));
    job->leaves[job->leaf_count++] = node;
}

/* The centres that may be nearest to some point of a leaf; counting stops past the limit. */
struct candidates {
    size_t count;
    uint32_t indexes[CANDIDATES_MAX];
};

static void candidate_note(void *context, size_t index)
{
    struct candidates *candidates = context;
    if (candidates->count++ < CANDIDATES_MAX)
        candidates->indexes[candidates->count - 1] = (uint32_t)index;
}

static void candidates_compare(const struct weighing *job, const struct tree_node *leaf,
                               const struct candidates *candidates, uint32_t *owners)
{
    double least[TREE_LEAF_MAX], squared[TREE_LEAF_MAX];
    size_t count = leaf->count;
    for (size_t r = 0; r < candidates->count; r++) {
        uint32_t candidate = candidates->indexes[r];
        simd_current()->distances(leaf, job->tree.dimensions,
                                  point_set_point(job->centres, candidate), squared);
        for (size_t i = 0; i < count; i++)
            if (!r || squared[i] < least[i] || (squared[i] == least[i] && candidate < owners[i])) {
                least[i] = squared[i];
                owners[i] = candidate;
            }
    }
}

static void leaf_assign(void *context, unsigned worker, size_t index)
{
    (void)worker;
    const struct weighing *job = context;
    const struct tree_node *leaf = job->leaves[index];
    size_t dimensions = job->tree.dimensions;
    const double *low = leaf->box, *high = low + dimensions;
    double at[DIMENSIONS_MAX];
    for (size_t j = 0; j < dimensions; j++)
        at[j] = low[j] + (high[j] - low[j]) / 2;
    double radius = sqrt(tree_node_farthest(leaf, at, dimensions));
    double reach = (sqrt(nearest_find(&job->tree, at).squared) + 2 * radius) * (1 + 1e-9);
    struct candidates candidates = {0};
    nearest_visit_within(&job->tree, at, reach * reach, candidate_note, &candidates);
    uint32_t *owners = job->owners + leaf->first;
    if (candidates.count && candidates.count <= CANDIDATES_MAX) {
        candidates_compare(job, leaf, &candidates, owners);
        return;
    }
    for (size_t i = 0; i < leaf->count; i++) {
        for (size_t j = 0; j < dimensions; j++)
            at[j] = leaf->columns[j * leaf->padded + i];
        owners[i] = (uint32_t)nearest_find(&job->tree, at).index;
    }
}

double *nearest_weigh(const struct point_set *centres, const struct point_tree *points)
{
    double *sizes = memory_new(centres->count, sizeof *sizes);
    if (!centres->count || !points->root)
        return sizes;
    struct weighing job = {.centres = centres,
                           .tree = point_tree_new(centres, NULL),
                           .owners = memory_resize(NULL, points->root->count, sizeof(uint32_t))};
    leaves_list(&job, points->root);
    threads_for(job.leaf_count, leaf_assign, &job);
    for (size_t l = 0; l < job.leaf_count; l++) {
        const struct tree_node *leaf = job.leaves[l];
        const double *weights = leaf->columns + points->dimensions * leaf->padded;
        for (size_t i = 0; i < leaf->count; i++)
            sizes[job.owners[leaf->first + i]] += weights[i];
    }
    free((void *)job.leaves);
    free(job.owners);
    point_tree_free(&job.tree);
    return sizes;
}
