/* Weighted points in memory. A point set with only `dimensions` set is empty. */
#pragma once

#include <stddef.h>

enum { DIMENSIONS_MAX = 1024 };

/* Within these limits, the difference of two coordinates and any sum of weights are finite. */
#define COORDINATE_MAX 1e307
#define WEIGHT_MIN 1e-200
#define WEIGHT_MAX 1e200

struct point_set {
    size_t dimensions, count, capacity;
    double *coordinates; /* point after point */
    double *weights;
};

static inline double *point_set_point(const struct point_set *points, size_t index)
{
    return points->coordinates + index * points->dimensions;
}

static inline double distance_squared(const double *a, const double *b, size_t dimensions)
{
    double sum = 0;
    for (size_t j = 0; j < dimensions; j++)
        sum += (a[j] - b[j]) * (a[j] - b[j]);
    return sum;
}

/* Adds `more` points for the caller to fill, and returns the index of the first. */
size_t point_set_extend(struct point_set *points, size_t more);
void point_set_add(struct point_set *points, const double *point, double weight);
void point_set_append(struct point_set *points, const struct point_set *other);
/* The same, but frees the other set, and so may not need to copy it. */
void point_set_absorb(struct point_set *points, struct point_set *other);
/* A copy that has only the first so many coordinates. */
struct point_set point_set_columns(const struct point_set *points, size_t dimensions);
double point_set_weight(const struct point_set *points);
/* The median size of the coordinates that are not 0, judged from some of them; or 1. */
double point_set_magnitude(const struct point_set *points);
/* Multiplies the coordinates, holding them within COORDINATE_MAX. */
void point_set_scale(struct point_set *points, double factor);

/* Orders by the first coordinate in which the points differ. */
int point_compare(const double *a, const double *b, size_t dimensions);
enum point_set_order {
    ORDER_BY_POSITION,      /* ascending, then by weight */
    ORDER_HEAVIEST,         /* by descending weight, then ascending position */
    ORDER_HEAVIEST_HIGHEST, /* by descending weight, then descending position */
};
/* The indexes of the points in that order, for the caller to free. */
size_t *point_set_ranking(const struct point_set *points, enum point_set_order order);
void point_set_sort(struct point_set *points, enum point_set_order order);

/* A column's values in ascending order, for the caller to free. */
double *point_set_sorted_column(const struct point_set *points, size_t column);
/* Sorts at least one value, and returns the one that has that share of them below it. */
double doubles_quantile(double *values, size_t count, double share);

/* Leaves the point set empty and usable. */
void point_set_free(struct point_set *points);
