/* Finding the grid that values were rounded to, and drawing copies of points. */
#include "meanshift/resample.h"

#include <math.h>
#include <stdbool.h>

#include "base/hash.h"
#include "base/memory.h"
#include "points/neighbours.h"

enum {
    EQUAL_GAPS_MIN = 3, /* a column with fewer equal gaps between its values is on no grid */
    FEW_POINTS = 32,    /* fewer distinct points than this are no sample of a density */
    HEAVY_RATIO = 10,   /* a point of this many times the usual weight is a mode by itself */
    PROBES = 64,
};

/* The step between a column's values, if most gaps are equal; 0 if not; infinite if it is constant.
 */
static double column_step(const struct point_set *points, size_t column)
{
    double *values = point_set_sorted_column(points, column), step = INFINITY;
    size_t count = 0, equal = 0;
    for (size_t i = 1; i < points->count; i++)
        if (values[i] > values[i - 1])
            values[count++] = values[i] - values[i - 1];
    if (count)
        step = doubles_quantile(values, count, 0.5);
    for (size_t i = 0; i < count; i++)
        equal += fabs(values[i] - step) <= step / 100;
    free(values);
    return !count || (equal >= EQUAL_GAPS_MIN && 2 * equal >= count) ? step : 0;
}

/* The median distance from a point to the nearest other, judged from some of them. */
static double spacing_measure(const struct point_set *points)
{
    double nearest[PROBES];
    size_t count = MIN(points->count, PROBES);
    for (size_t i = 0; i < count; i++) {
        nearest[i] = INFINITY;
        for (size_t other = 0; other < points->count; other++) {
            double squared = distance_squared(point_set_point(points, i),
                                              point_set_point(points, other), points->dimensions);
            if (squared > 0)
                nearest[i] = MIN(nearest[i], squared);
        }
    }
    return sqrt(doubles_quantile(nearest, count, 0.5));
}

/*
 * Sets the width over which each column is to be spread. Returns whether the points fill a grid
 * and repeat, so that their weights are a histogram. A grid without repeats is left as it is,
 * unless one column is so coarse that the points lie in stripes.
 */
static bool widths_choose(const struct point_set *points, bool repeats, double *widths)
{
    bool any = false, filled = true;
    for (size_t j = 0; j < points->dimensions; j++) {
        widths[j] = column_step(points, j);
        any |= widths[j] > 0 && isfinite(widths[j]);
    }
    double spacing = any ? spacing_measure(points) : INFINITY;
    for (size_t j = 0; j < points->dimensions; j++)
        filled &= 1.5 * widths[j] >= spacing;
    bool histogram = any && filled && repeats;
    for (size_t j = 0; j < points->dimensions; j++)
        if (isinf(widths[j]) || !(histogram || widths[j] > 2 * spacing))
            widths[j] = 0;
    return histogram;
}

/* How many copies each point deserves, which need not be a whole number. */
static double *copies_choose(const struct point_set *points, size_t most, double *widths)
{
    double *copies = memory_copy(points->weights, points->count * sizeof *copies);
    double least = doubles_quantile(copies, points->count, 0), sum = 0;
    double usual = doubles_quantile(copies, points->count, 0.9);
    bool repeats = point_set_weight(points) > 1.1 * least * (double)points->count || least >= 2;
    bool counted = widths_choose(points, repeats, widths) || points->count < FEW_POINTS;
    for (size_t i = 0; i < points->count; i++) {
        double share = fmin(points->weights[i] / (counted ? fmin(least, 1) : usual), 1e100);
        /* Copies beyond those that fill a list of neighbours would show nothing more. */
        sum += copies[i] = counted               ? share
                           : share < HEAVY_RATIO ? fmin(share, 1)
                                                 : fmin(share, 4 * NEIGHBOURS_MAX);
    }
    for (size_t i = 0; sum > (double)most && i < points->count; i++)
        copies[i] *= (double)most / sum;
    return copies;
}

struct point_set resample(const struct point_set *points, size_t most)
{
    double widths[DIMENSIONS_MAX], *copies = copies_choose(points, most, widths);
    struct point_set sample = {.dimensions = points->dimensions};
    uint64_t random = 0;
    for (size_t i = 0; i < points->count; i++) {
        size_t count = (size_t)(copies[i] + random_unit(&random));
        for (count += !count && !sample.count && i + 1 == points->count; count; count--) {
            point_set_add(&sample, point_set_point(points, i), 1);
            double *copy = point_set_point(&sample, sample.count - 1);
            for (size_t j = 0; j < points->dimensions; j++) {
                copy[j] += widths[j] > 0 ? widths[j] * (random_unit(&random) - 0.5) : 0;
                copy[j] = MAX(-SAMPLE_COORDINATE_MAX, MIN(copy[j], SAMPLE_COORDINATE_MAX));
            }
        }
    }
    free(copies);
    return sample;
}

size_t resample_affordable(size_t dimensions, double operations)
{
    return (size_t)sqrt(operations / (double)dimensions);
}
