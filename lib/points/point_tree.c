/*
 * Building a k-d tree. For many points the top splits are chosen from a sample, and one pass deals
 * the points into buckets, whose subtrees are built in parallel from copies that fit the cache.
 */
#include "points/point_tree.h"

#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/threads.h"

enum {
    SPLIT_SAMPLE = 24, /* points that are looked at to choose a split */
    DEPTH_BY_GAP =
        TREE_DEPTH_MAX - 32, /* below this, nodes are just halved, which bounds the depth */
    TOP_LEVELS_MAX = 8,
    BUCKET_WANTED = 2048,
    TOP_SAMPLE = 32, /* for each bucket */
    DEALT_PER_TASK = 16384,
};

struct building {
    const struct point_set *points;
    const double *sharpness;
    uint32_t *order;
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

/* Splits the longest side of a sample's box in the middle, which tends to be between clusters. */
static struct split split_choose(const struct point_set *points, const uint32_t *order,
                                 size_t count)
{
    size_t dimensions = points->dimensions, widest = 0;
    double low[DIMENSIONS_MAX], high[DIMENSIONS_MAX];
    low[0] = high[0] = 0;
    for (size_t i = 0; i < SPLIT_SAMPLE; i++) {
        const double *point = point_set_point(points, order[i * (count - 1) / (SPLIT_SAMPLE - 1)]);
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
static size_t split_apply(struct split split, const struct point_set *points, uint32_t *order,
                          size_t count)
{
    enum { BLOCK = 256 };
    const double *values = points->coordinates + split.dimension;
    size_t below = 0, stride = points->dimensions;
    for (size_t first = 0; first < count; first += BLOCK) {
        uint32_t places[BLOCK];
        size_t found = 0;
        for (size_t i = first; i < MIN(first + BLOCK, count); i++) {
            places[found] = (uint32_t)i;
            found += values[order[i] * stride] < split.at;
        }
        for (size_t i = 0; i < found; i++, below++) {
            uint32_t index = order[places[i]];
            order[places[i]] = order[below];
            order[below] = index;
        }
    }
    return below;
}

static void node_split(const struct building *building, struct tree_node *node, unsigned depth)
{
    if (node->count <= TREE_LEAF_MAX)
        return;
    uint32_t *order = building->order + node->first;
    size_t below = 0;
    if (depth < DEPTH_BY_GAP)
        below = split_apply(split_choose(building->points, order, node->count), building->points,
                            order, node->count);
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
    const struct point_set *points = building->points;
    size_t dimensions = points->dimensions;
    size_t padded = leaf->padded = (leaf->count + TREE_LANES - 1) / TREE_LANES * TREE_LANES;
    size_t column_count = dimensions + 1 + (building->sharpness != NULL);
    leaf->storage = memory_resize(NULL, column_count * padded + TREE_LANES, sizeof(double));
    leaf->columns = leaf->storage + (0 - (uintptr_t)leaf->storage / sizeof(double)) % TREE_LANES;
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

static uint32_t *order_new(size_t count)
{
    uint32_t *order = memory_resize(NULL, count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = (uint32_t)i;
    return order;
}

/* The top of a tree. Its splits and nodes are heaps from index 1, whose last level is buckets. */
struct top {
    struct building whole;
    unsigned levels;
    struct split splits[1 << TOP_LEVELS_MAX];
    struct tree_node *nodes[2 << TOP_LEVELS_MAX];
    uint8_t *buckets; /* of each point */
    size_t starts[(1 << TOP_LEVELS_MAX) + 1];
};

static void top_choose(struct top *top, size_t place, uint32_t *sample, size_t count)
{
    if (place >> top->levels || !count)
        return;
    top->splits[place] = split_choose(top->whole.points, sample, count);
    size_t below = split_apply(top->splits[place], top->whole.points, sample, count);
    top_choose(top, 2 * place, sample, below);
    top_choose(top, 2 * place + 1, sample + below, count - below);
}

/* Several points descend together, so that their chains of dependent loads overlap. */
static void buckets_find(void *context, unsigned worker, size_t task)
{
    (void)worker;
    enum { TOGETHER = 16 };
    struct top *top = context;
    const struct point_set *points = top->whole.points;
    size_t end = MIN((task + 1) * DEALT_PER_TASK, points->count);
    for (size_t first = task * DEALT_PER_TASK; first < end; first += TOGETHER) {
        size_t places[TOGETHER], count = MIN(TOGETHER, end - first);
        for (size_t i = 0; i < count; i++)
            places[i] = 1;
        for (unsigned level = 0; level < top->levels; level++)
            for (size_t i = 0; i < count; i++) {
                const struct split *split = &top->splits[places[i]];
                places[i] = 2 * places[i] +
                            (point_set_point(points, first + i)[split->dimension] >= split->at);
            }
        for (size_t i = 0; i < count; i++)
            top->buckets[first + i] = (uint8_t)(places[i] - ((size_t)1 << top->levels));
    }
}

static void top_deal(struct top *top)
{
    size_t count = top->whole.points->count, next[1 << TOP_LEVELS_MAX];
    top->buckets = memory_resize(NULL, count, 1);
    threads_for((count + DEALT_PER_TASK - 1) / DEALT_PER_TASK, buckets_find, top);
    for (size_t i = 0; i < count; i++)
        top->starts[top->buckets[i] + 1]++;
    for (size_t bucket = 0; bucket < COUNT_OF(next); bucket++)
        top->starts[bucket + 1] += next[bucket] = top->starts[bucket];
    for (size_t i = 0; i < count; i++)
        top->whole.order[next[top->buckets[i]]++] = (uint32_t)i;
    free(top->buckets);
}

static void subtree_shift(struct tree_node *node, size_t by)
{
    for (; node; node = node->right) {
        node->first += by;
        subtree_shift(node->left, by);
    }
}

static void bucket_build(void *context, unsigned worker, size_t bucket)
{
    (void)worker;
    struct top *top = context;
    const struct point_set *points = top->whole.points;
    size_t first = top->starts[bucket], count = top->starts[bucket + 1] - first;
    if (!count)
        return;
    uint32_t *indexes = top->whole.order + first;
    struct point_set copy = {.dimensions = points->dimensions};
    double *sharpness = top->whole.sharpness ? memory_new(count, sizeof *sharpness) : NULL;
    point_set_extend(&copy, count);
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < copy.dimensions; j++)
            point_set_point(&copy, i)[j] = point_set_point(points, indexes[i])[j];
        copy.weights[i] = points->weights[indexes[i]];
        if (sharpness)
            sharpness[i] = top->whole.sharpness[indexes[i]];
    }
    struct building building = {&copy, sharpness, order_new(count)};
    struct tree_node *root = node_new(&building, 0, count);
    subtree_build(&building, root, top->levels);
    subtree_shift(root, first);
    top->nodes[((size_t)1 << top->levels) + bucket] = root;
    for (size_t i = 0; i < count; i++)
        building.order[i] = indexes[building.order[i]];
    memcpy(indexes, building.order, count * sizeof *indexes);
    free(building.order);
    free(sharpness);
    point_set_free(&copy);
}

static struct tree_node *top_build(struct building whole)
{
    struct top top = {.whole = whole};
    size_t count = whole.points->count;
    while (top.levels < TOP_LEVELS_MAX && count >> top.levels > BUCKET_WANTED)
        top.levels++;
    size_t bucket_count = (size_t)1 << top.levels, sample_count = TOP_SAMPLE * bucket_count;
    uint64_t random = 0;
    for (size_t i = 0; i < sample_count; i++)
        whole.order[i] = (uint32_t)random_below(&random, count);
    top_choose(&top, 1, whole.order, sample_count);
    top_deal(&top);
    threads_for(bucket_count, bucket_build, &top);
    for (size_t place = bucket_count - 1; place > 0; place--) {
        struct tree_node *left = top.nodes[2 * place], *right = top.nodes[2 * place + 1];
        struct tree_node *node = left ? left : right;
        if (left && right) {
            node = node_new(&whole, left->first, left->count + right->count);
            node->left = left;
            node->right = right;
            node_join(node, whole.points->dimensions);
        }
        top.nodes[place] = node;
    }
    return top.nodes[1];
}

struct point_tree point_tree_new(const struct point_set *points, const double *sharpness)
{
    struct point_tree tree = {.dimensions = points->dimensions, .has_sharpness = sharpness != NULL};
    if (!points->count)
        return tree;
    struct building building = {points, sharpness, tree.order = order_new(points->count)};
    if (points->count >> 3 > BUCKET_WANTED) {
        tree.root = top_build(building);
        return tree;
    }
    tree.root = node_new(&building, 0, points->count);
    subtree_build(&building, tree.root, 0);
    return tree;
}

static void node_free(struct tree_node *node)
{
    if (!node)
        return;
    node_free(node->left);
    node_free(node->right);
    free(node->storage);
    free(node);
}

void point_tree_free(struct point_tree *tree)
{
    node_free(tree->root);
    free(tree->order);
    *tree = (struct point_tree){0};
}
