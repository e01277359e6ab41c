/* Adding to the three parts of each sum, and joining them when it is read. */
#include "points/moments.h"

#include "base/memory.h"
#include "points/key_table.h"
#include "points/simd.h"

/* No sum of terms up to this size can overflow a double. */
#define TERM_MAX 1e280

static size_t lane_count(size_t dimensions)
{
    return (dimensions / TREE_LANES + 1) * TREE_LANES;
}

size_t moments_size(size_t dimensions)
{
    return sizeof(struct moments) + 2 * lane_count(dimensions) * sizeof(double);
}

static struct exact_sum *moments_exact(struct moments *moments, size_t dimensions)
{
    if (!moments->exact)
        moments->exact = memory_new(dimensions + 1, sizeof *moments->exact);
    return moments->exact;
}

static void parts_add(struct moments *moments, size_t dimensions, const double *terms)
{
    size_t lanes = lane_count(dimensions);
    double rests[DIMENSIONS_MAX + TREE_LANES];
    if (simd_current()->accumulate(terms, lanes, moments->parts, moments->parts + lanes, rests))
        for (size_t s = 0; s <= dimensions; s++)
            if (rests[s] != 0)
                exact_sum_add(&moments_exact(moments, dimensions)[s], rests[s]);
}

void moments_add(struct moments *moments, size_t dimensions, const double *point, double weight)
{
    uint64_t beyond = 0;
#pragma GCC unroll 4
    for (size_t j = 0; j < dimensions; j++)
        beyond |= word_of_double(TERM_MAX) - (word_of_double(point[j]) & INT64_MAX);
    if (weight != 1 || beyond >> 63) {
        struct exact_sum *exact = moments_exact(moments, dimensions);
        for (size_t j = 0; j < dimensions; j++)
            exact_sum_add_product(&exact[j], weight, point[j]);
        exact_sum_add(&exact[dimensions], weight);
        return;
    }
    double terms[DIMENSIONS_MAX + TREE_LANES];
    memcpy(terms, point, dimensions * sizeof *terms);
    memcpy(terms + dimensions, (double[TREE_LANES]){1}, TREE_LANES * sizeof *terms);
    parts_add(moments, dimensions, terms);
}

/* The whole of one sum, which the caller frees. */
static struct exact_sum moments_total(const struct moments *moments, size_t dimensions,
                                      size_t index)
{
    struct exact_sum total = {0};
    if (moments->exact)
        exact_sum_merge(&total, &moments->exact[index]);
    exact_sum_add(&total, moments->parts[index]);
    exact_sum_add(&total, moments->parts[lane_count(dimensions) + index]);
    return total;
}

double moments_value(const struct moments *moments, size_t dimensions, size_t index)
{
    if (!moments->exact)
        return moments->parts[index] + moments->parts[lane_count(dimensions) + index];
    struct exact_sum total = moments_total(moments, dimensions, index);
    double value = exact_sum_value(&total);
    exact_sum_free(&total);
    return value;
}

void moments_free(struct moments *moments, size_t dimensions)
{
    for (size_t s = 0; moments->exact && s <= dimensions; s++)
        exact_sum_free(&moments->exact[s]);
    free(moments->exact);
    moments->exact = NULL;
}

void moments_merge(struct moments *moments, size_t dimensions, struct moments *other)
{
    parts_add(moments, dimensions, other->parts);
    parts_add(moments, dimensions, other->parts + lane_count(dimensions));
    for (size_t s = 0; other->exact && s <= dimensions; s++)
        exact_sum_merge(&moments_exact(moments, dimensions)[s], &other->exact[s]);
    moments_free(other, dimensions);
}

void moments_encode(const struct moments *moments, size_t dimensions, struct buffer *out)
{
    for (size_t s = 0; s <= dimensions; s++) {
        struct exact_sum total = moments_total(moments, dimensions, s ? s - 1 : dimensions);
        exact_sum_encode(&total, out);
        exact_sum_free(&total);
    }
}

void moments_add_encoded(struct moments *moments, size_t dimensions, struct cursor *cursor)
{
    for (size_t s = 0; s <= dimensions; s++)
        exact_sum_add_encoded(&moments_exact(moments, dimensions)[s ? s - 1 : dimensions], cursor);
}
