/* Principal axes by subspace iteration, and whitening by Gram and Schmidt's process. */
#include "points/principal.h"

#include <math.h>

#include "base/hash.h"
#include "base/memory.h"

enum { ITERATIONS = 16 };

/* No column is taken to have less than this share of the mean variance. */
#define VARIANCE_SHARE_MIN 1e-3

static double columns_product(const struct point_set *points, size_t a, size_t b)
{
    double sum = 0;
    for (size_t i = 0; i < points->count; i++)
        sum += point_set_point(points, i)[a] * point_set_point(points, i)[b];
    return sum;
}

static void column_add(struct point_set *points, size_t to, size_t from, double factor)
{
    for (size_t i = 0; i < points->count; i++)
        point_set_point(points, i)[to] += factor * point_set_point(points, i)[from];
}

static void column_multiply(struct point_set *points, size_t column, double factor)
{
    for (size_t i = 0; i < points->count; i++)
        point_set_point(points, i)[column] *= factor;
}

/* `ridge` is added to each column's sum of squares. The same steps are done to `others`. */
static void columns_orthonormalise(struct point_set *points, struct point_set *others, double ridge)
{
    for (size_t j = 0; j < points->dimensions; j++) {
        for (size_t before = 0; before < j; before++) {
            double overlap = columns_product(points, j, before);
            column_add(points, j, before, -overlap);
            column_add(others, j, before, -overlap);
        }
        double length = sqrt(columns_product(points, j, j) + ridge);
        column_multiply(points, j, length > 0 ? 1 / length : 1);
        column_multiply(others, j, length > 0 ? 1 / length : 1);
    }
}

void principal_whiten(struct point_set *residuals, struct point_set *points)
{
    double sum = 0;
    for (size_t j = 0; j < residuals->dimensions; j++)
        sum += columns_product(residuals, j, j);
    columns_orthonormalise(residuals, points,
                           VARIANCE_SHARE_MIN * sum / (double)residuals->dimensions);
}

/* `axes` has a row for each of the points' columns, and a column for each axis. */
static void scores_fill(const struct point_set *points, const double *mean,
                        const struct point_set *axes, struct point_set *scores)
{
    for (size_t i = 0; i < points->count; i++) {
        double *score = point_set_point(scores, i);
        memset(score, 0, axes->dimensions * sizeof *score);
        for (size_t j = 0; j < points->dimensions; j++) {
            double offset = point_set_point(points, i)[j] - mean[j];
            for (size_t a = 0; a < axes->dimensions; a++)
                score[a] += offset * point_set_point(axes, j)[a];
        }
        scores->weights[i] = 1;
    }
}

static void axes_fill(const struct point_set *points, const double *mean,
                      const struct point_set *scores, struct point_set *axes)
{
    memset(axes->coordinates, 0, axes->count * axes->dimensions * sizeof(double));
    for (size_t i = 0; i < points->count; i++)
        for (size_t j = 0; j < points->dimensions; j++) {
            double offset = point_set_point(points, i)[j] - mean[j];
            for (size_t a = 0; a < axes->dimensions; a++)
                point_set_point(axes, j)[a] += offset * point_set_point(scores, i)[a];
        }
    columns_orthonormalise(axes, &(struct point_set){0}, 0);
}

struct point_set principal_components(const struct point_set *points, size_t wanted)
{
    struct point_set axes = {.dimensions = wanted}, scores = {.dimensions = wanted};
    point_set_extend(&axes, points->dimensions);
    point_set_extend(&scores, points->count);
    double *mean = memory_new(points->dimensions, sizeof *mean);
    for (size_t i = 0; i < points->count; i++)
        for (size_t j = 0; j < points->dimensions; j++)
            mean[j] += point_set_point(points, i)[j] / (double)points->count;
    uint64_t random = 0;
    for (size_t i = 0; i < points->dimensions * wanted; i++)
        axes.coordinates[i] = random_unit(&random) - 0.5;
    for (unsigned round = 0; round < ITERATIONS; round++) {
        scores_fill(points, mean, &axes, &scores);
        axes_fill(points, mean, &scores, &axes);
    }
    scores_fill(points, mean, &axes, &scores);
    free(mean);
    point_set_free(&axes);
    return scores;
}
