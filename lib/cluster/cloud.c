/* Weighted points in memory. */
#include "cluster/cloud.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

size_t cloud_extend(struct cloud *cloud, size_t more)
{
    size_t first = cloud->count;
    cloud->count += more;
    if (cloud->count > cloud->capacity || !cloud->weights) {
        cloud->capacity = MAX(cloud->count, 2 * cloud->capacity) + 1;
        cloud->weights = memory_resize(cloud->weights, cloud->capacity, sizeof(double));
        cloud->coordinates = memory_resize(cloud->coordinates, cloud->capacity,
                                           MAX(cloud->dimensions, 1) * sizeof(double));
    }
    return first;
}

void cloud_add(struct cloud *cloud, const double *point, double weight)
{
    size_t index = cloud_extend(cloud, 1);
    memcpy(cloud_point(cloud, index), point, cloud->dimensions * sizeof *point);
    cloud->weights[index] = weight;
}

void cloud_append(struct cloud *cloud, const struct cloud *other)
{
    if (!other->count)
        return;
    size_t first = cloud_extend(cloud, other->count);
    memcpy(cloud_point(cloud, first), other->coordinates,
           other->count * other->dimensions * sizeof(double));
    memcpy(cloud->weights + first, other->weights, other->count * sizeof(double));
}

double cloud_weight(const struct cloud *cloud)
{
    double sum = 0;
    for (size_t i = 0; i < cloud->count; i++)
        sum += cloud->weights[i];
    return sum;
}

double cloud_magnitude(const struct cloud *cloud)
{
    struct cloud sizes = {.dimensions = 1};
    for (size_t i = 0; i < cloud->count; i += 1 + cloud->count / 100) {
        double size = 0;
        for (size_t j = 0; j < cloud->dimensions; j++)
            size = fmax(size, fabs(cloud_point(cloud, i)[j]));
        if (size > 0)
            cloud_add(&sizes, &size, 1);
    }
    cloud_sort(&sizes, ORDER_BY_POSITION);
    double median = sizes.count ? sizes.coordinates[(sizes.count - 1) / 2] : 1;
    cloud_free(&sizes);
    return median;
}

void cloud_scale(struct cloud *cloud, double factor)
{
    for (size_t i = 0; factor != 1 && i < cloud->count * cloud->dimensions; i++)
        cloud->coordinates[i] =
            fmax(-COORDINATE_MOST, fmin(cloud->coordinates[i] * factor, COORDINATE_MOST));
}

int point_compare(const double *a, const double *b, size_t dimensions)
{
    for (size_t j = 0; j < dimensions; j++)
        if (a[j] != b[j])
            return a[j] < b[j] ? -1 : 1;
    return 0;
}

struct sorting {
    const struct cloud *cloud;
    enum cloud_order order;
};

static int index_compare(const void *left, const void *right, void *context)
{
    const struct sorting *sorting = context;
    const struct cloud *cloud = sorting->cloud;
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    int by_weight = point_compare(&cloud->weights[b], &cloud->weights[a], 1);
    if (by_weight && sorting->order != ORDER_BY_POSITION)
        return by_weight;
    int by_position =
        point_compare(cloud_point(cloud, a), cloud_point(cloud, b), cloud->dimensions);
    if (by_position)
        return sorting->order == ORDER_HEAVIEST_HIGHEST ? -by_position : by_position;
    return by_weight ? by_weight : (a > b) - (a < b);
}

size_t *cloud_ranking(const struct cloud *cloud, enum cloud_order order)
{
    size_t *ranking = memory_new(cloud->count, sizeof *ranking);
    for (size_t i = 0; i < cloud->count; i++)
        ranking[i] = i;
    qsort_r(ranking, cloud->count, sizeof *ranking, index_compare, &(struct sorting){cloud, order});
    return ranking;
}

void cloud_sort(struct cloud *cloud, enum cloud_order order)
{
    size_t *ranking = cloud_ranking(cloud, order);
    struct cloud sorted = {.dimensions = cloud->dimensions};
    for (size_t i = 0; i < cloud->count; i++)
        cloud_add(&sorted, cloud_point(cloud, ranking[i]), cloud->weights[ranking[i]]);
    free(ranking);
    cloud_free(cloud);
    *cloud = sorted;
}

void cloud_free(struct cloud *cloud)
{
    free(cloud->coordinates);
    free(cloud->weights);
    *cloud = (struct cloud){.dimensions = cloud->dimensions};
}
