/* From lists of neighbours to depths, basins and saddles. */
#include "meanshift/terrain.h"

#include <float.h>
#include <math.h>

#include "base/memory.h"
#include "base/radix.h"
#include "points/key_table.h"
#include "points/stable_math.h"

/* Saddles are sought among so many times k neighbours. */
enum { EDGE_REACH = 4 };

/* The root mean square of the smaller half of standard normal values. */
#define SMALLER_HALF_RMS 0.378
/* Even a perfect lattice is given this share of the noise of random points. */
#define DISPERSION_MIN 0.3
/* Repeated points would give any growth at all. */
#define GROWTH_MAX 4.0

static double *radii_measure(const struct neighbours *neighbours, size_t k)
{
    double *radii = memory_new(neighbours->count, sizeof *radii);
    for (size_t i = 0; i < neighbours->count; i++) {
        for (size_t j = 0; j < k; j++)
            radii[i] += neighbours_of(neighbours, i)[j].squared;
        radii[i] /= (double)k;
    }
    return radii;
}

/* In d dimensions, the log distance rises by 1 / (j d) on average from neighbour j to the next. */
static void growths_measure(struct terrain *terrain, const struct neighbours *neighbours,
                            size_t dimensions)
{
    size_t half = (terrain->k + 1) / 2;
    double rise = 0, sum = 0;
    for (size_t j = half; j < terrain->k; j++)
        rise += 1 / (double)j;
    for (size_t i = 0; i < terrain->count; i++) {
        const struct neighbour *list = neighbours_of(neighbours, i);
        double ratio = (double)list[terrain->k - 1].squared / list[half - 1].squared;
        sum += terrain->growths[i] = fmin(stable_log(ratio) / 2 / rise, GROWTH_MAX);
    }
    terrain->mean_growth = fmax(sum / (double)terrain->count, 1 / (double)dimensions);
}

/* Compares each point with its k-th neighbour. The larger differences may be real, and are left
 * out. */
static double noise_measure(const struct terrain *terrain, const struct neighbours *neighbours)
{
    struct radix_item *squares = memory_new(terrain->count, sizeof *squares);
    size_t count = 0;
    for (size_t i = 0; i < terrain->count; i++) {
        struct neighbour other = neighbours_of(neighbours, i)[terrain->k - 1];
        double difference = terrain->depths[i] - terrain->depths[other.index];
        if (other.squared > FLT_MIN)
            squares[count++].key = word_of_double(difference * difference);
    }
    radix_sort(squares, count);
    size_t half = count / 2;
    double sum = 0, of_random = 1 / sqrt((double)terrain->k);
    for (size_t i = 0; i < half; i++)
        sum += double_of_word(squares[i].key);
    free(squares);
    if (!half)
        return of_random;
    double seen = sqrt(sum / (double)half) / SMALLER_HALF_RMS / terrain->mean_growth;
    /* Random points show more of it with each dimension, and few points may show less by chance. */
    seen *= sqrt(sqrt(terrain->mean_growth)) * (1 + 2 * sqrt((double)terrain->k / (double)count));
    return fmax(DISPERSION_MIN * of_random, fmin(seen, of_random));
}

/* Each point follows its nearest denser neighbour, unless that lies beyond its radius. */
static void basins_find(struct terrain *terrain, const struct neighbours *neighbours,
                        const double *radii)
{
    for (uint32_t i = 0; i < terrain->count; i++) {
        const struct neighbour *list = neighbours_of(neighbours, i);
        terrain->modes[i] = i;
        for (size_t j = 0; j < terrain->k && list[j].squared <= radii[i] && terrain->modes[i] == i;
             j++)
            if (terrain_is_denser(terrain, list[j].index, i))
                terrain->modes[i] = list[j].index;
    }
    for (uint32_t i = 0; i < terrain->count; i++)
        terrain->modes[i] = forest_root(terrain->modes, i);
}

/* An entry has a pair of modes, and the squared radius and the ends of the best edge between them.
 */
static struct key_table borders_find(const struct terrain *terrain,
                                     const struct neighbours *neighbours, const double *radii)
{
    struct key_table borders = {.key_words = 1, .entry_words = 3};
    size_t reach = MIN(neighbours->width, EDGE_REACH * terrain->k);
    for (size_t i = 0; i < terrain->count; i++)
        for (size_t j = 0; j < reach; j++) {
            struct neighbour other = neighbours_of(neighbours, i)[j];
            uint64_t own = terrain->modes[i], foreign = terrain->modes[other.index];
            if (own == foreign)
                continue;
            uint64_t pair = MIN(own, foreign) << 32 | MAX(own, foreign);
            uint64_t *border = key_table_get(&borders, &pair, 1);
            double wider = MAX(radii[i], radii[other.index]);
            uint64_t radius = word_of_double(MAX(wider, other.squared));
            if (!border[1] || radius < border[1]) {
                border[1] = radius;
                border[2] = (uint64_t)i << 32 | other.index;
            }
        }
    return borders;
}

static void saddles_find(struct terrain *terrain, const struct neighbours *neighbours,
                         const double *radii)
{
    struct key_table borders = borders_find(terrain, neighbours, radii);
    struct radix_item *order = memory_new(borders.count, sizeof *order);
    for (size_t i = 0; i < borders.count; i++)
        order[i] = (struct radix_item){key_table_at(&borders, i)[1], i};
    radix_sort(order, borders.count);
    terrain->saddle_count = borders.count;
    terrain->saddles = memory_new(borders.count, sizeof *terrain->saddles);
    for (size_t i = 0; i < borders.count; i++) {
        const uint64_t *border = key_table_at(&borders, order[i].index);
        terrain->saddles[i] = (struct saddle){{(uint32_t)(border[2] >> 32), (uint32_t)border[2]},
                                              stable_log(double_of_word(border[1])) / 2};
    }
    free(order);
    key_table_free(&borders);
}

struct terrain terrain_new(const struct neighbours *neighbours, size_t k, size_t dimensions)
{
    size_t count = neighbours->count;
    struct terrain terrain = {k, count, .depths = memory_new(count, sizeof(double)),
                              .growths = memory_new(count, sizeof(double)),
                              .modes = memory_new(count, sizeof(uint32_t))};
    double *radii = radii_measure(neighbours, k);
    for (size_t i = 0; i < count; i++)
        terrain.depths[i] = stable_log(radii[i]) / 2;
    growths_measure(&terrain, neighbours, dimensions);
    terrain.noise = noise_measure(&terrain, neighbours);
    basins_find(&terrain, neighbours, radii);
    saddles_find(&terrain, neighbours, radii);
    free(radii);
    return terrain;
}

struct terrain terrain_of_points(const struct point_set *points, size_t k)
{
    struct neighbours neighbours = neighbours_find(points, k);
    struct terrain terrain = terrain_new(&neighbours, k, points->dimensions);
    neighbours_free(&neighbours);
    return terrain;
}

void terrain_free(struct terrain *terrain)
{
    free(terrain->depths);
    free(terrain->growths);
    free(terrain->modes);
    free(terrain->saddles);
}

size_t forest_number(uint32_t *parents, size_t count)
{
    uint32_t *numbers = memory_new(count, sizeof *numbers), trees = 0;
    for (uint32_t i = 0; i < count; i++) {
        parents[i] = forest_root(parents, i);
        numbers[i] = parents[i] == i ? trees++ : 0;
    }
    for (size_t i = 0; i < count; i++)
        parents[i] = numbers[parents[i]];
    free(numbers);
    return trees;
}
