/* Weighted points in memory. A cloud with only `dimensions` set is empty. */
#ifndef CLUSTER_CLOUD_H
#define CLUSTER_CLOUD_H

#include <stddef.h>

enum { DIMENSIONS_MOST = 1024 };

/* The difference of two coordinates, and any sum of weights, is finite. */
#define COORDINATE_MOST 1e307
#define WEIGHT_LEAST 1e-200
#define WEIGHT_MOST 1e200

struct cloud {
    size_t dimensions, count, capacity;
    double *coordinates; /* point after point */
    double *weights;
};

static inline double *cloud_point(const struct cloud *cloud, size_t index)
{
    return cloud->coordinates + index * cloud->dimensions;
}

static inline double distance_squared(const double *a, const double *b, size_t dimensions)
{
    double sum = 0;
    for (size_t j = 0; j < dimensions; j++)
        sum += (a[j] - b[j]) * (a[j] - b[j]);
    return sum;
}

/* Adds `more` points for the caller to fill, and returns the index of the first. */
size_t cloud_extend(struct cloud *cloud, size_t more);
void cloud_add(struct cloud *cloud, const double *point, double weight);
void cloud_append(struct cloud *cloud, const struct cloud *other);
double cloud_weight(const struct cloud *cloud);
/* The median size of the coordinates that are not 0, judged from some of them; or 1. */
double cloud_magnitude(const struct cloud *cloud);
/* Multiplies the coordinates, holding them within COORDINATE_MOST. */
void cloud_scale(struct cloud *cloud, double factor);

/* Orders by the first coordinate in which the points differ. */
int point_compare(const double *a, const double *b, size_t dimensions);
enum cloud_order {
    ORDER_BY_POSITION,      /* ascending, then by weight */
    ORDER_HEAVIEST,         /* by descending weight, then ascending position */
    ORDER_HEAVIEST_HIGHEST, /* by descending weight, then descending position */
};
/* The indexes of the points in that order, for the caller to free. */
size_t *cloud_ranking(const struct cloud *cloud, enum cloud_order order);
void cloud_sort(struct cloud *cloud, enum cloud_order order);

/* Leaves the cloud empty and usable. */
void cloud_free(struct cloud *cloud);

#endif
