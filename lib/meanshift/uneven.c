/* The widest column is compared with the others as a whole, locally, and within its own modes. */
#include "meanshift/uneven.h"

#include <math.h>

#include "base/memory.h"
#include "meanshift/clusters.h"
#include "points/spread.h"

/* Columns are uneven if their deviations and their local spreads differ by these factors. */
#define DEVIATION_RATIO 10
#define LOCAL_RATIO 4
/* This share of normal values is within one standard deviation. */
#define WITHIN_ONE_DEVIATION 0.68

enum { PARTS = 16, PROBES = 4096 };

/*
 * The deviation of a column from the peaks of the clusters that it has by itself. It is judged by a
 * quantile, since a few clusters that were not told apart would swamp a mean.
 */
static double deviation_within_modes(const struct point_set *points, size_t column,
                                     double deviation)
{
    struct point_set values = {.dimensions = 1};
    size_t count = MIN(points->count, PROBES);
    for (size_t i = 0; i < count; i++) {
        const double *point = point_set_point(points, i * points->count / count);
        double value = (point[column] - points->coordinates[column]) / deviation;
        point_set_add(&values, &value, 1);
    }
    struct clusters clusters = clusters_find(&values, 0);
    uint32_t *labels = memory_new(count, sizeof *labels);
    clusters_label(&clusters, &values, labels);
    double *squares = memory_new(count, sizeof *squares);
    for (size_t i = 0; i < count; i++)
        squares[i] = distance_squared(point_set_point(&values, i),
                                      point_set_point(&clusters.peaks.points, labels[i]), 1);
    double within = sqrt(doubles_quantile(squares, count, WITHIN_ONE_DEVIATION));
    free(squares);
    free(labels);
    clusters_free(&clusters);
    point_set_free(&values);
    return within * deviation;
}

bool columns_are_uneven(const struct point_set *points, const double *deviations)
{
    size_t widest = 0;
    double *locals = memory_new(points->dimensions, sizeof *locals), narrowest = INFINITY;
    for (size_t j = 0; j < points->dimensions; j++) {
        locals[j] = spread_local(points, j, PARTS);
        widest = locals[j] > locals[widest] ? j : widest;
    }
    for (size_t j = 0; j < points->dimensions; j++)
        if (locals[j] > 0 && locals[widest] > LOCAL_RATIO * locals[j] &&
            deviations[widest] > DEVIATION_RATIO * deviations[j])
            narrowest = fmin(narrowest, deviations[j]);
    free(locals);
    return isfinite(narrowest) &&
           deviation_within_modes(points, widest, deviations[widest]) > LOCAL_RATIO * narrowest;
}
