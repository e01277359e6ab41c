/* Searches of a point tree that keep the best so far in a heap, with the furthest on top. */
#include "points/neighbours.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/threads.h"
#include "points/simd.h"

enum { POINTS_PER_TASK = 128 };

/* A key has the bits of a squared distance above an index, so that keys sort as neighbours do. */
struct heap_search {
    const struct point_tree *tree;
    const double *at;
    size_t own, width;
    double bound; /* no point further than this can enter the heap */
    uint64_t keys[NEIGHBOURS_MAX + 1];
};

static uint64_t key_of(double squared, uint32_t index)
{
    float held = (float)MAX(FLT_MIN, MIN(squared, FLT_MAX));
    uint32_t bits;
    memcpy(&bits, &held, sizeof bits);
    return (uint64_t)bits << 32 | index;
}

static struct neighbour neighbour_of(uint64_t key)
{
    struct neighbour neighbour = {.index = (uint32_t)key};
    uint32_t bits = (uint32_t)(key >> 32);
    memcpy(&neighbour.squared, &bits, sizeof bits);
    return neighbour;
}

/* keys[count] must be 0. */
static void heap_replace_top(uint64_t *keys, size_t count, uint64_t key)
{
    size_t place = 0;
    for (size_t child = 1; child < count; place = child, child = 2 * child + 1) {
        child += keys[child + 1] > keys[child];
        if (keys[child] <= key)
            break;
        keys[place] = keys[child];
    }
    keys[place] = key;
}

static void leaf_offer(struct heap_search *search, const struct tree_node *leaf)
{
    double squared[TREE_LEAF_MAX];
    const uint32_t *order = search->tree->order + leaf->first;
    simd_current()->distances(leaf, search->tree->dimensions, search->at, squared);
    for (size_t i = 0; i < leaf->count; i++) {
        if (squared[i] > search->bound || order[i] == search->own)
            continue;
        uint64_t key = key_of(squared[i], order[i]);
        if (key < search->keys[0])
            heap_replace_top(search->keys, search->width, key);
    }
    float furthest = neighbour_of(search->keys[0]).squared;
    if (furthest < FLT_MAX)
        search->bound = MIN(search->bound, furthest * (1 + 0x1p-22));
}

static void node_offer(struct heap_search *search, const struct tree_node *node)
{
    if (!node->left) {
        leaf_offer(search, node);
        return;
    }
    double left = tree_node_gap(node->left, search->at, search->tree->dimensions);
    double right = tree_node_gap(node->right, search->at, search->tree->dimensions);
    if (MIN(left, right) <= search->bound)
        node_offer(search, left <= right ? node->left : node->right);
    if (MAX(left, right) <= search->bound)
        node_offer(search, left <= right ? node->right : node->left);
}

struct listing {
    const struct point_set *points;
    struct point_tree tree;
    const struct neighbours *neighbours;
};

static void list_fill(const struct listing *job, size_t point)
{
    size_t width = job->neighbours->width;
    struct heap_search search = {&job->tree, point_set_point(job->points, point), point, width,
                                 .bound = INFINITY};
    for (size_t i = 0; i < width; i++)
        search.keys[i] = key_of(INFINITY, NEIGHBOUR_NONE);
    node_offer(&search, job->tree.root);
    for (size_t left = width; left--;) {
        neighbours_of(job->neighbours, point)[left] = neighbour_of(search.keys[0]);
        uint64_t last = search.keys[left];
        search.keys[left] = 0;
        heap_replace_top(search.keys, left, last);
    }
}

/* Points are taken in the tree's order, for the cache. A list that ends in zeros is unfinished. */
static void task_fill(void *context, unsigned worker, size_t task)
{
    (void)worker;
    const struct listing *job = context;
    size_t end = MIN((task + 1) * POINTS_PER_TASK, job->points->count);
    for (size_t i = task * POINTS_PER_TASK; i < end; i++)
        if (neighbours_of(job->neighbours, job->tree.order[i])[job->neighbours->width - 1]
                .squared == 0)
            list_fill(job, job->tree.order[i]);
}

static struct neighbours neighbours_new(size_t count, size_t wanted)
{
    size_t width = count ? MIN(MIN(wanted, NEIGHBOURS_MAX), count - 1) : 0;
    return (struct neighbours){count, width, memory_new(count, width * sizeof(struct neighbour))};
}

static void lists_finish(const struct neighbours *neighbours, const struct point_set *points)
{
    if (!neighbours->width)
        return;
    struct listing job = {points, point_tree_new(points, NULL), neighbours};
    threads_for((points->count + POINTS_PER_TASK - 1) / POINTS_PER_TASK, task_fill, &job);
    point_tree_free(&job.tree);
}

struct neighbours neighbours_find(const struct point_set *points, size_t wanted)
{
    struct neighbours neighbours = neighbours_new(points->count, wanted);
    lists_finish(&neighbours, points);
    return neighbours;
}

struct neighbours neighbours_within(const struct neighbours *whole, const uint32_t *places,
                                    const struct point_set *part)
{
    struct neighbours neighbours = neighbours_new(part->count, whole->width);
    for (size_t i = 0; i < whole->count; i++) {
        const struct neighbour *from = neighbours_of(whole, i);
        for (size_t j = 0, kept = 0;
             places[i] != NEIGHBOUR_NONE && j < whole->width && kept < neighbours.width; j++)
            if (places[from[j].index] != NEIGHBOUR_NONE)
                neighbours_of(&neighbours, places[i])[kept++] =
                    (struct neighbour){places[from[j].index], from[j].squared};
    }
    lists_finish(&neighbours, part);
    return neighbours;
}

void neighbours_free(struct neighbours *neighbours)
{
    free(neighbours->lists);
    *neighbours = (struct neighbours){0};
}
