/* Building a k-d tree: the top a level at a time, and then its subtrees, all in parallel. */
#include "cluster/point_tree.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/threads.h"

enum {
    SPLIT_SAMPLE = 24,  /* points that are looked at to choose a split */
    DEPTH_BY_GAP = 160, /* below this, nodes are just halved, which bounds the depth */
    TOP_LEVELS = 5,
    PARALLEL_LEAST = 20000,
};

struct building {
    const struct cloud *points;
    const double *sharpness;
    uint32_t *order;
    /* The top of the tree as a heap, from index 1; NULL under a leaf. */
    struct tree_node *top[2 << TOP_LEVELS];
    unsigned level;
};

static struct tree_node *node_new(const struct building *building, size_t first, size_t count)
{
    size_t box_size = 3 * building->points->dimensions * sizeof(double);
    struct tree_node *node = memory_new(1, sizeof *node + box_size);
    node->first = first;
    node->count = count;
    return node;
}

struct split {
    size_t dimension;
    double at;
};

/* The middle of the longest side of a sample's box, which tends to fall between clusters. */
static struct split split_choose(const struct building *building, struct tree_node *node)
{
    size_t dimensions = building->points->dimensions, widest = 0;
    double *low = node->box, *high = low + dimensions;
    for (size_t i = 0; i < SPLIT_SAMPLE; i++) {
        size_t place = node->first + i * (node->count - 1) / (SPLIT_SAMPLE - 1);
        const double *point = cloud_point(building->points, building->order[place]);
        for (size_t j = 0; j < dimensions; j++) {
            low[j] = i && low[j] < point[j] ? low[j] : point[j];
            high[j] = i && high[j] > point[j] ? high[j] : point[j];
        }
    }
    for (size_t j = 1; j < dimensions; j++)
        if (high[j] - low[j] > high[widest] - low[widest])
            widest = j;
    return (struct split){widest, low[widest] + (high[widest] - low[widest]) / 2};
}

/* Moves the points below the split to the front, without a branch, and counts them. */
static size_t node_partition(const struct building *building, const struct tree_node *node,
                             struct split split)
{
    uint32_t *order = building->order + node->first;
    const double *values = building->points->coordinates + split.dimension;
    size_t below = 0, stride = building->points->dimensions;
    for (size_t i = 0, count = node->count; i < count; i++) {
        uint32_t index = order[i];
        order[i] = order[below];
        order[below] = index;
        below += values[index * stride] < split.at;
    }
    return below;
}

static void node_split(const struct building *building, struct tree_node *node, unsigned depth)
{
    if (node->count <= TREE_LEAF_MOST)
        return;
    size_t below = 0;
    if (depth < DEPTH_BY_GAP)
        below = node_partition(building, node, split_choose(building, node));
    if (below == 0 || below == node->count)
        below = node->count / 2;
    node->left = node_new(building, node->first, below);
    node->right = node_new(building, node->first + below, node->count - below);
}

static void column_fill(double *column, const struct tree_node *leaf, const uint32_t *order,
                        const double *values, size_t stride)
{
    for (size_t i = 0; i < leaf->count; i++)
        column[i] = values[order[leaf->first + i] * stride];
    for (size_t i = leaf->count; i < leaf->padded; i++)
        column[i] = column[0];
}

static void leaf_measure(struct tree_node *leaf, size_t dimensions)
{
    const double *weights = leaf->columns + dimensions * leaf->padded;
    for (size_t i = 0; i < leaf->count; i++)
        leaf->weight += weights[i];
    for (size_t j = 0; j < dimensions; j++) {
        const double *column = leaf->columns + j * leaf->padded;
        double low = column[0], high = column[0], moment = 0;
        for (size_t i = 1; i < leaf->count; i++) {
            low = MIN(low, column[i]);
            high = MAX(high, column[i]);
        }
        for (size_t i = 0; i < leaf->count; i++)
            moment += weights[i] * (column[i] - low);
        leaf->box[j] = low;
        leaf->box[dimensions + j] = high;
        leaf->box[2 * dimensions + j] = moment;
    }
}

static void leaf_fill(const struct building *building, struct tree_node *leaf)
{
    const struct cloud *points = building->points;
    size_t dimensions = points->dimensions;
    size_t padded = leaf->padded = (leaf->count + TREE_LANES - 1) / TREE_LANES * TREE_LANES;
    size_t column_count = dimensions + 1 + (building->sharpness != NULL);
    leaf->columns = memory_resize(NULL, column_count * padded, sizeof(double));
    for (size_t j = 0; j < dimensions; j++)
        column_fill(leaf->columns + j * padded, leaf, building->order, points->coordinates + j,
                    dimensions);
    double *weights = leaf->columns + dimensions * padded, *sharpness = weights + padded;
    column_fill(weights, leaf, building->order, points->weights, 1);
    memset(weights + leaf->count, 0, (padded - leaf->count) * sizeof *weights);
    leaf_measure(leaf, dimensions);
    leaf->least_sharpness = 1;
    if (!building->sharpness)
        return;
    column_fill(sharpness, leaf, building->order, building->sharpness, 1);
    for (size_t i = 0; i < leaf->count; i++)
        leaf->least_sharpness = MIN(leaf->least_sharpness, sharpness[i]);
}

static void node_join(struct tree_node *node, size_t dimensions)
{
    const struct tree_node *left = node->left, *right = node->right;
    node->weight = left->weight + right->weight;
    node->least_sharpness = MIN(left->least_sharpness, right->least_sharpness);
    for (size_t low = 0; low < dimensions; low++) {
        size_t high = dimensions + low, moment = dimensions + high;
        node->box[low] = MIN(left->box[low], right->box[low]);
        node->box[high] = MAX(left->box[high], right->box[high]);
        node->box[moment] = left->box[moment] + left->weight * (left->box[low] - node->box[low]) +
                            right->box[moment] + right->weight * (right->box[low] - node->box[low]);
    }
}

static void subtree_build(const struct building *building, struct tree_node *node, unsigned depth)
{
    node_split(building, node, depth);
    if (!node->left) {
        leaf_fill(building, node);
        return;
    }
    subtree_build(building, node->left, depth + 1);
    subtree_build(building, node->right, depth + 1);
    node_join(node, building->points->dimensions);
}

static void top_build(void *context, unsigned worker, size_t index)
{
    (void)worker;
    struct building *building = context;
    size_t place = ((size_t)1 << building->level) + index;
    struct tree_node *node = building->top[place];
    if (!node)
        return;
    if (building->level == TOP_LEVELS || node->count < PARALLEL_LEAST / 8) {
        subtree_build(building, node, building->level);
        return;
    }
    node_split(building, node, building->level);
    building->top[2 * place] = node->left;
    building->top[2 * place + 1] = node->right;
}

struct point_tree point_tree_new(const struct cloud *points, const double *sharpness)
{
    struct point_tree tree = {.dimensions = points->dimensions, .has_sharpness = sharpness != NULL};
    if (!points->count)
        return tree;
    tree.order = memory_resize(NULL, points->count, sizeof *tree.order);
    for (size_t i = 0; i < points->count; i++)
        tree.order[i] = (uint32_t)i;
    struct building building = {.points = points, .sharpness = sharpness, .order = tree.order};
    building.top[1] = tree.root = node_new(&building, 0, points->count);
    if (points->count < PARALLEL_LEAST) {
        subtree_build(&building, tree.root, 0);
        return tree;
    }
    for (; building.level <= TOP_LEVELS; building.level++)
        threads_for((size_t)1 << building.level, top_build, &building);
    for (size_t place = (1 << TOP_LEVELS) - 1; place > 0; place--)
        if (building.top[2 * place])
            node_join(building.top[place], tree.dimensions);
    return tree;
}

static void node_free(struct tree_node *node)
{
    if (!node)
        return;
    node_free(node->left);
    node_free(node->right);
    free(node->columns);
    free(node);
}

void point_tree_free(struct point_tree *tree)
{
    node_free(tree->root);
    free(tree->order);
    *tree = (struct point_tree){0};
}
