/* Weighted points in memory. */
#include "points/point_set.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/radix.h"
#include "points/key_table.h"

size_t point_set_extend(struct point_set *points, size_t more)
{
    size_t first = points->count;
    points->count += more;
    if (points->count > points->capacity || !points->weights) {
        points->capacity = MAX(points->count, 2 * points->capacity) + 1;
        points->weights = memory_resize(points->weights, points->capacity, sizeof(double));
        points->coordinates = memory_resize(points->coordinates, points->capacity,
                                            MAX(points->dimensions, 1) * sizeof(double));
    }
    return first;
}

void point_set_add(struct point_set *points, const double *point, double weight)
{
    size_t index = point_set_extend(points, 1);
    memcpy(point_set_point(points, index), point, points->dimensions * sizeof *point);
    points->weights[index] = weight;
}

void point_set_append(struct point_set *points, const struct point_set *other)
{
    if (!other->count)
        return;
    size_t first = point_set_extend(points, other->count);
    memcpy(point_set_point(points, first), other->coordinates,
           other->count * other->dimensions * sizeof(double));
    memcpy(points->weights + first, other->weights, other->count * sizeof(double));
}

void point_set_absorb(struct point_set *points, struct point_set *other)
{
    if (points->count) {
        point_set_append(points, other);
    } else {
        struct point_set none = *points;
        *points = *other;
        *other = none;
    }
    point_set_free(other);
}

struct point_set point_set_columns(const struct point_set *points, size_t dimensions)
{
    struct point_set copy = {.dimensions = dimensions};
    for (size_t i = 0; i < points->count; i++)
        point_set_add(&copy, point_set_point(points, i), points->weights[i]);
    return copy;
}

double point_set_weight(const struct point_set *points)
{
    double sum = 0;
    for (size_t i = 0; i < points->count; i++)
        sum += points->weights[i];
    return sum;
}

double point_set_magnitude(const struct point_set *points)
{
    struct point_set sizes = {.dimensions = 1};
    for (size_t i = 0; i < points->count; i += 1 + points->count / 100) {
        double size = 0;
        for (size_t j = 0; j < points->dimensions; j++)
            size = fmax(size, fabs(point_set_point(points, i)[j]));
        if (size > 0)
            point_set_add(&sizes, &size, 1);
    }
    point_set_sort(&sizes, ORDER_BY_POSITION);
    double median = sizes.count ? sizes.coordinates[(sizes.count - 1) / 2] : 1;
    point_set_free(&sizes);
    return median;
}

void point_set_scale(struct point_set *points, double factor)
{
    for (size_t i = 0; factor != 1 && i < points->count * points->dimensions; i++)
        points->coordinates[i] =
            fmax(-COORDINATE_MAX, fmin(points->coordinates[i] * factor, COORDINATE_MAX));
}

int point_compare(const double *a, const double *b, size_t dimensions)
{
    for (size_t j = 0; j < dimensions; j++)
        if (a[j] != b[j])
            return a[j] < b[j] ? -1 : 1;
    return 0;
}

struct sorting {
    const struct point_set *points;
    enum point_set_order order;
};

static int index_compare(const void *left, const void *right, void *context)
{
    const struct sorting *sorting = context;
    const struct point_set *points = sorting->points;
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    int by_weight = point_compare(&points->weights[b], &points->weights[a], 1);
    if (by_weight && sorting->order != ORDER_BY_POSITION)
        return by_weight;
    int by_position =
        point_compare(point_set_point(points, a), point_set_point(points, b), points->dimensions);
    if (by_position)
        return sorting->order == ORDER_HEAVIEST_HIGHEST ? -by_position : by_position;
    return by_weight ? by_weight : (a > b) - (a < b);
}

size_t *point_set_ranking(const struct point_set *points, enum point_set_order order)
{
    size_t *ranking = memory_new(points->count, sizeof *ranking);
    for (size_t i = 0; i < points->count; i++)
        ranking[i] = i;
    qsort_r(ranking, points->count, sizeof *ranking, index_compare,
            &(struct sorting){points, order});
    return ranking;
}

void point_set_sort(struct point_set *points, enum point_set_order order)
{
    size_t *ranking = point_set_ranking(points, order);
    struct point_set sorted = {.dimensions = points->dimensions};
    for (size_t i = 0; i < points->count; i++)
        point_set_add(&sorted, point_set_point(points, ranking[i]), points->weights[ranking[i]]);
    free(ranking);
    point_set_free(points);
    *points = sorted;
}

/* Flipping these bits of a double makes words that sort as the numbers do. */
static uint64_t order_mask(bool negative)
{
    return negative ? UINT64_MAX : (uint64_t)1 << 63;
}

static void doubles_sort(double *values, size_t count)
{
    struct radix_item *items = memory_new(count, sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i].key = word_of_double(values[i]) ^ order_mask(signbit(values[i]));
    radix_sort(items, count);
    for (size_t i = 0; i < count; i++)
        values[i] = double_of_word(items[i].key ^ order_mask(!(items[i].key >> 63)));
    free(items);
}

double *point_set_sorted_column(const struct point_set *points, size_t column)
{
    double *values = memory_new(points->count, sizeof *values);
    for (size_t i = 0; i < points->count; i++)
        values[i] = point_set_point(points, i)[column];
    doubles_sort(values, points->count);
    return values;
}

double doubles_quantile(double *values, size_t count, double share)
{
    doubles_sort(values, count);
    return values[MIN((size_t)(share * (double)count), count - 1)];
}

void point_set_free(struct point_set *points)
{
    free(points->coordinates);
    free(points->weights);
    *points = (struct point_set){.dimensions = points->dimensions};
}
