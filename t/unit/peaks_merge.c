/* What peaks-merge rests on: summaries that add exactly, and the merging of centres. */
#include <math.h>

#include "base/memory.h"
#include "check.h"
#include "meanshift/agglomerate.h"
#include "points/grid.h"
#include "points/moments.h"
#include "points/summary.h"

enum { TRIALS = 48, PARTS = 6, TEST_DIMENSIONS_MAX = 6 };

static uint64_t random_state;

static size_t below(size_t bound)
{
    return random_below(&random_state, bound);
}

/* With repeats, values on the edges of cells, and at times wild weights and far outliers. */
static struct point_set point_set_random(size_t dimensions, size_t count, bool wild)
{
    struct point_set points = {.dimensions = dimensions};
    double field = (double)(1 + below(60)), offset = below(3) ? -field / 2 : 1e9;
    for (size_t i = 0; i < count; i++) {
        double point[TEST_DIMENSIONS_MAX];
        for (size_t j = 0; j < dimensions; j++) {
            point[j] = offset + field * random_unit(&random_state);
            point[j] = below(4) ? point[j] : rint(point[j]);
        }
        if (i && !below(4))
            memcpy(point, point_set_point(&points, below(i)), dimensions * sizeof *point);
        if (wild && !below(100))
            point[0] = ldexp(offset, (int)below(900));
        point_set_add(&points, point,
                      wild ? ldexp(1 + random_unit(&random_state), (int)below(40) - 20) : 1);
    }
    return points;
}

static struct buffer summary_bytes(struct summary *summary)
{
    struct buffer bytes = {0};
    summary_settle(summary);
    for (size_t i = 0; i < summary_item_count(summary); i++)
        summary_put_item(summary, i, &bytes);
    return bytes;
}

/* In memory, as between threads, or as bytes, as between hosts. */
static void summary_move(struct summary *to, struct summary *from)
{
    if (below(2)) {
        summary_merge(to, from);
    } else {
        struct buffer bytes = summary_bytes(from);
        struct cursor items = cursor_of((struct span){bytes.data, bytes.length});
        while (items.left)
            summary_take_item(to, &items);
        CHECK(!items.failed, "its own bytes were refused");
        buffer_free(&bytes);
        summary_free(from);
    }
}

static struct summary summary_by_parts(const struct summary *empty, const struct point_set *points)
{
    struct summary parts[PARTS];
    for (size_t i = 0; i < PARTS; i++)
        parts[i] = *empty;
    for (size_t end = points->count, count; end > 0; end -= count) {
        count = 1 + below(MIN(end, points->count / 8 + 1));
        struct point_set batch = {points->dimensions, count, count,
                                  point_set_point(points, end - count),
                                  points->weights + end - count};
        summary_add(&parts[below(1 + below(PARTS))], &batch);
    }
    for (size_t last = PARTS - 1; last > 0; last--)
        summary_move(&parts[below(last)], &parts[last]);
    return parts[0];
}

static double point_set_mean(const struct point_set *points, size_t dimension)
{
    double sum = 0, origin = points->coordinates[dimension];
    for (size_t i = 0; i < points->count; i++)
        sum += points->weights[i] * (point_set_point(points, i)[dimension] - origin);
    return origin + sum / point_set_weight(points);
}

static void summary_check(size_t dimensions, size_t count, bool wild)
{
    struct point_set points = point_set_random(dimensions, count, wild),
                     kept = {.dimensions = dimensions};
    bool grid = dimensions <= GRID_DIMENSIONS_MAX;
    size_t sample_size = 1 + below(count);
    bool stratified = below(4);
    struct summary whole = grid ? summary_grid(dimensions, grid_width(0.1 + (double)below(99) / 50))
                           : stratified ? summary_stratified(dimensions, sample_size)
                                        : summary_sample(dimensions, sample_size);
    struct summary merged = summary_by_parts(&whole, &points);
    summary_add(&whole, &points);
    struct buffer expected = summary_bytes(&whole), found = summary_bytes(&merged);
    CHECK(found.data && expected.data && found.length == expected.length &&
              memcmp(found.data, expected.data, found.length) == 0,
          "the parts do not add up to the whole");
    summary_point_set(&merged, &kept);
    CHECK(fabs(point_set_weight(&kept) / point_set_weight(&points) - 1) < 1e-9, "weight was lost");
    CHECK(grid || kept.count <= sample_size + whole.strata.most, "%zu points in a sample",
          kept.count);
    for (size_t j = wild; grid && j < dimensions; j++)
        CHECK(fabs(point_set_mean(&kept, j) - point_set_mean(&points, j)) < 1e-6,
              "the mean has moved");
    buffer_free(&expected);
    buffer_free(&found);
    summary_free(&whole);
    summary_free(&merged);
    point_set_free(&kept);
    point_set_free(&points);
}

/* Points that come one at a time never reach the tally. Every other one is the same, to fill a
 * slot. */
static void tally_check(size_t dimensions, size_t count, double width)
{
    struct point_set points = point_set_random(dimensions, count, false);
    for (size_t i = 0; i < count; i++) {
        double *point = point_set_point(&points, i);
        for (size_t j = 0; j < dimensions; j++)
            point[j] = i % 2       ? -1.5
                       : below(50) ? fmod(point[j], 30)
                                   : ldexp(-point[j], (int)below(70));
        points.weights[i] = below(50) ? 1 : 2.5;
    }
    struct summary quick = summary_grid(dimensions, grid_width(width)), plain = quick;
    summary_add(&quick, &points);
    CHECK(quick.tally, "no tally was begun");
    for (size_t i = 0; i < count; i++)
        summary_add(&plain, &(struct point_set){dimensions, 1, 1, point_set_point(&points, i),
                                                points.weights + i});
    struct buffer expected = summary_bytes(&plain), found = summary_bytes(&quick);
    CHECK(span_equal(buffer_span(&found), buffer_span(&expected)), "the tally changes the summary");
    buffer_free(&expected);
    buffer_free(&found);
    summary_free(&plain);
    summary_free(&quick);
    point_set_free(&points);
}

/* Terms that two doubles cannot hold cancel, and leave the least of them. */
static void moments_check(void)
{
    static const double terms[] = {1e-200, 1, 1e200, 1e100, 1e307, -1e100, -1e200, -1e307, -1};
    struct moments *moments = memory_new(1, moments_size(1));
    for (size_t i = 0; i < 32 * COUNT_OF(terms); i++)
        moments_add(moments, 1, &terms[i / 32], 1);
    CHECK(moments_value(moments, 1, 0) == 32 * terms[0], "the moment is not exact");
    moments_free(moments, 1);
    free(moments);
}

static void plain_merge_once(struct point_set *centres, enum linkage linkage)
{
    size_t kept = 0, gone = 1, dimensions = centres->dimensions;
    double least = INFINITY, *sizes = centres->weights;
    for (size_t a = 0; a < centres->count; a++)
        for (size_t b = a + 1; b < centres->count; b++) {
            double cost = distance_squared(point_set_point(centres, a), point_set_point(centres, b),
                                           dimensions);
            if (linkage == LINKAGE_WARD)
                cost *= sizes[a] * sizes[b] / (sizes[a] + sizes[b]);
            if (cost < least)
                least = cost, kept = a, gone = b;
        }
    double *centre = point_set_point(centres, kept), *other = point_set_point(centres, gone);
    for (size_t j = 0; j < dimensions; j++)
        centre[j] =
            (centre[j] * sizes[kept] + other[j] * sizes[gone]) / (sizes[kept] + sizes[gone]);
    sizes[kept] += sizes[gone];
    sizes[gone] = sizes[--centres->count];
    memmove(other, point_set_point(centres, centres->count), dimensions * sizeof *other);
}

static void agglomerate_check(size_t dimensions, size_t count, enum linkage linkage)
{
    struct point_set expected = {.dimensions = dimensions};
    struct peaks found = {expected, memory_new(count, sizeof(double))};
    for (size_t i = 0; i < count; i++) {
        double point[TEST_DIMENSIONS_MAX];
        for (size_t j = 0; j < dimensions; j++)
            point[j] = random_unit(&random_state);
        found.sizes[i] = (double)(1 + below(50));
        point_set_add(&expected, point, found.sizes[i]);
        point_set_add(&found.points, point, 1);
    }
    size_t wanted = 1 + below(count);
    while (expected.count > wanted)
        plain_merge_once(&expected, linkage);
    point_set_sort(&expected, ORDER_HEAVIEST);
    agglomerate(&found, wanted, linkage);
    CHECK(found.points.count == wanted, "%zu clusters, not %zu", found.points.count, wanted);
    for (size_t i = 0; i < wanted; i++)
        CHECK(found.sizes[i] == expected.weights[i] &&
                  distance_squared(point_set_point(&found.points, i), point_set_point(&expected, i),
                                   dimensions) < 1e-24,
              "cluster %zu differs", i);
    peaks_free(&found);
    point_set_free(&expected);
}

/* An argument is a number of trials. */
int main(int argc, char **argv)
{
    long trials = argc > 1 ? strtol(argv[1], NULL, 10) : TRIALS;
    moments_check();
    tally_check(1, 600000, 0.01);
    tally_check(2, 60000, 2);
    tally_check(3, 60000, 0.3);
    for (long trial = 0; trial < trials; trial++) {
        fprintf(stderr, "seed %ld\r", trial);
        random_state = hash_mix((uint64_t)trial);
        size_t dimensions = 1 + below(TEST_DIMENSIONS_MAX);
        summary_check(dimensions, 1 + below(trial % 2 ? 40000 : 100), below(2));
        agglomerate_check(dimensions, 1 + below(80), below(2) ? LINKAGE_WARD : LINKAGE_CENTROID);
    }
    return 0;
}
