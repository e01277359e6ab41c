/* Seeds from cells and bins, and the density threshold on them. */
#include "meanshift/seeds.h"

#include "base/memory.h"
#include "base/threads.h"
#include "points/grid.h"
#include "points/key_table.h"

/* A cell's entry: its corner, its weight, and the weighted offsets from the corner. */
static uint64_t *cell_of(struct key_table *cells, const double *point, double width)
{
    uint64_t key[GRID_DIMENSIONS_MAX];
    for (size_t j = 0; j < cells->key_words; j++)
        key[j] = word_of_double(grid_corner(point[j], width));
    return key_table_get(cells, key, cells->key_words);
}

static void word_add(uint64_t *word, double more)
{
    *word = word_of_double(double_of_word(*word) + more);
}

static struct key_table cells_fill(const struct point_set *points, double width,
                                   struct point_set *centres)
{
    size_t dimensions = points->dimensions;
    struct key_table cells = {.key_words = dimensions, .entry_words = 2 * dimensions + 1};
    for (size_t i = 0; i < points->count; i++) {
        const double *point = point_set_point(points, i);
        uint64_t *cell = cell_of(&cells, point, width), *sums = cell + dimensions;
        word_add(&sums[0], points->weights[i]);
        for (size_t j = 0; j < dimensions; j++)
            word_add(&sums[1 + j], points->weights[i] * (point[j] - double_of_word(cell[j])));
    }
    for (size_t i = 0; i < cells.count; i++) {
        const uint64_t *cell = key_table_at(&cells, i), *sums = cell + dimensions;
        double centre[GRID_DIMENSIONS_MAX], weight = double_of_word(sums[0]);
        for (size_t j = 0; j < dimensions; j++)
            centre[j] = double_of_word(cell[j]) + double_of_word(sums[1 + j]) / weight;
        point_set_add(centres, centre, weight);
    }
    return cells;
}

void seeds_by_cell(const struct point_set *points, double width, struct point_set *seeds)
{
    struct key_table cells = cells_fill(points, width, seeds);
    key_table_free(&cells);
}

/* Allows for rounding, so that decimal weights that add up to the threshold meet it. */
static bool threshold_is_met(struct threshold threshold, const double *at)
{
    return density_at(threshold.window, at, NULL) >= threshold.least * (1 - 1e-12);
}

struct testing {
    const struct point_set *candidates;
    struct threshold threshold;
    bool *passed;
};

static void candidate_test(void *context, unsigned worker, size_t index)
{
    (void)worker;
    const struct testing *job = context;
    job->passed[index] = threshold_is_met(job->threshold, point_set_point(job->candidates, index));
}

static bool *candidates_test(const struct point_set *candidates, struct threshold threshold)
{
    bool *passed = memory_new(candidates->count, sizeof *passed);
    threads_for(candidates->count, candidate_test,
                &(struct testing){candidates, threshold, passed});
    return passed;
}

void seeds_over(const struct point_set *candidates, struct threshold threshold,
                struct point_set *seeds)
{
    if (threshold.least == 0) {
        point_set_append(seeds, candidates);
        return;
    }
    bool *passed = candidates_test(candidates, threshold);
    for (size_t i = 0; i < candidates->count; i++)
        if (passed[i])
            point_set_add(seeds, point_set_point(candidates, i), candidates->weights[i]);
    free(passed);
}

void seeds_by_cell_over(const struct point_set *points, double width, struct threshold threshold,
                        struct point_set *seeds)
{
    struct point_set centres = {.dimensions = points->dimensions};
    struct key_table cells = cells_fill(points, width, &centres);
    /* A window this wide around a centre holds the window of every point in its cell. */
    struct density wider = *threshold.window;
    wider.kernel.bandwidth += width * sqrt((double)points->dimensions);
    bool *hopeful = candidates_test(&centres, (struct threshold){&wider, threshold.least});
    bool *passed = candidates_test(&centres, threshold);
    for (size_t i = 0; i < points->count; i++) {
        const double *point = point_set_point(points, i);
        size_t cell = key_table_index(&cells, cell_of(&cells, point, width));
        if (!passed[cell] && hopeful[cell] && threshold_is_met(threshold, point)) {
            passed[cell] = true;
            memcpy(point_set_point(&centres, cell), point, points->dimensions * sizeof *point);
        }
    }
    for (size_t i = 0; i < centres.count; i++)
        if (passed[i])
            point_set_add(seeds, point_set_point(&centres, i), centres.weights[i]);
    free(passed);
    free(hopeful);
    key_table_free(&cells);
    point_set_free(&centres);
}

static void bin_key(const double *point, size_t stride, size_t dimensions, double bandwidth,
                    uint64_t *key)
{
    for (size_t j = 0; j < dimensions; j++) {
        double value = point[j * stride], bin = rint(value / bandwidth);
        key[j] = word_of_double(fabs(bin) < 0x1p52 ? bin * bandwidth + 0.0 : value);
    }
}

/* `room` holds two keys. A node whose corners share a bin has all its points in it. */
static void bins_add(struct key_table *bins, const struct tree_node *node, double bandwidth,
                     uint64_t *room)
{
    size_t dimensions = bins->key_words;
    bin_key(node->box, 1, dimensions, bandwidth, room);
    bin_key(node->box + dimensions, 1, dimensions, bandwidth, room + dimensions);
    if (memcmp(room, room + dimensions, dimensions * sizeof *room) == 0) {
        key_table_get(bins, room, dimensions);
    } else if (node->left) {
        bins_add(bins, node->left, bandwidth, room);
        bins_add(bins, node->right, bandwidth, room);
    } else {
        for (size_t i = 0; i < node->count; i++) {
            bin_key(node->columns + i, node->padded, dimensions, bandwidth, room);
            key_table_get(bins, room, dimensions);
        }
    }
}

void seeds_by_bin(const struct point_tree *points, double bandwidth, struct point_set *seeds)
{
    size_t dimensions = points->dimensions;
    struct key_table bins = {.key_words = dimensions, .entry_words = dimensions};
    uint64_t room[2 * DIMENSIONS_MAX];
    bins_add(&bins, points->root, bandwidth, room);
    for (size_t i = 0; i < bins.count; i++) {
        double seed[DIMENSIONS_MAX];
        memcpy(seed, key_table_at(&bins, i), dimensions * sizeof *seed);
        point_set_add(seeds, seed, 1);
    }
    key_table_free(&bins);
}
