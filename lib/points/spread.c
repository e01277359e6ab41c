/* Measures of the spread of columns. */
#include "points/spread.h"

#include <math.h>

#include "base/memory.h"

enum { PROBES = 2048 };

/* Sums are taken over shares of the weight and of the range, so that none overflows. */
static double column_deviation(const struct point_set *points, size_t column, double total)
{
    double origin = point_set_point(points, 0)[column], range = 0, mean = 0, variance = 0;
    for (size_t i = 0; i < points->count; i++)
        range = fmax(range, fabs(point_set_point(points, i)[column] - origin));
    if (range == 0)
        return 0;
    for (size_t i = 0; i < points->count; i++)
        mean +=
            points->weights[i] / total * ((point_set_point(points, i)[column] - origin) / range);
    for (size_t i = 0; i < points->count; i++) {
        double offset = (point_set_point(points, i)[column] - origin) / range - mean;
        variance += points->weights[i] / total * offset * offset;
    }
    return sqrt(variance) * range;
}

double *spread_deviations(const struct point_set *points)
{
    double *deviations = memory_new(points->dimensions, sizeof *deviations);
    double total = point_set_weight(points);
    for (size_t j = 0; points->count && j < points->dimensions; j++)
        deviations[j] = column_deviation(points, j, total);
    return deviations;
}

double spread_local(const struct point_set *points, size_t column, size_t parts)
{
    struct point_set first = *points;
    first.count = MIN(points->count, PROBES);
    size_t run = MAX(first.count / parts, 1);
    if (first.count <= run)
        return 0;
    double *values = point_set_sorted_column(&first, column);
    for (size_t i = 0; i + run < first.count; i++)
        values[i] = values[i + run] - values[i];
    double spread = doubles_quantile(values, first.count - run, 0.5);
    free(values);
    return spread;
}

double spread_usual(const struct point_set *points)
{
    double usual = 0;
    for (size_t j = 0; j < points->dimensions; j++)
        usual = fmax(usual, spread_local(points, j, 2));
    return usual;
}
