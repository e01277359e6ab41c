/*
 * Cells that are 2^e wide have their edges a third of that from the multiples of 2^e, to one side
 * if e is even and to the other if it is odd. So each is two cells of the next finer grid, and yet
 * no number, not even 0, lies on an edge at every level.
 */
#include "points/strata.h"

#include <math.h>

#include "base/memory.h"

/* Widths go from 2^-EXPONENT_MAX to 2^EXPONENT_MAX, at which one cell holds any coordinate. */
enum { EXPONENT_MAX = 1022 };

static double *stratum_point(const struct strata *strata, uint64_t *entry)
{
    return (void *)(entry + strata->dimensions);
}

/* The weight, and then the moment along each dimension. */
static struct exact_sum *stratum_sums(const struct strata *strata, uint64_t *entry)
{
    return (void *)(entry + 2 * strata->dimensions);
}

static size_t level_max(const struct strata *strata)
{
    return 2 * (size_t)EXPONENT_MAX * strata->dimensions;
}

/* The multiple of the width that lies in the coordinate's cell. Every step is exact. */
static inline double cell_mark(double coordinate, int exponent)
{
    double cells = coordinate * double_of_word((uint64_t)(1023 - exponent) << 52);
    if (!(fabs(cells) < 0x1p52))
        return coordinate + 0.0;
    int64_t whole = (int64_t)cells;
    double rest = cells - (double)whole;
    whole +=
        (rest > (exponent & 1 ? 1.0 / 3 : 2.0 / 3)) - (rest < (exponent & 1 ? -2.0 / 3 : -1.0 / 3));
    return (double)whole * double_of_word((uint64_t)(1023 + exponent) << 52);
}

static void cell_key(size_t dimensions, size_t level, const double *point, uint64_t *key)
{
    int exponent = (int)((uint32_t)level / (uint32_t)dimensions) - EXPONENT_MAX;
    size_t wider = (uint32_t)level % (uint32_t)dimensions;
    for (size_t j = 0; j < wider; j++)
        key[j] = word_of_double(cell_mark(point[j], exponent + 1));
    for (size_t j = wider; j < dimensions; j++)
        key[j] = word_of_double(cell_mark(point[j], exponent));
}

struct strata strata_new(size_t dimensions, size_t most)
{
    size_t sum_words = (dimensions + 1) * sizeof(struct exact_sum) / sizeof(uint64_t);
    return (struct strata){
        dimensions, most,
        .cells = {.key_words = dimensions, .entry_words = 2 * dimensions + sum_words}};
}

void strata_free(struct strata *strata)
{
    for (size_t i = 0; i < strata->cells.count; i++)
        for (size_t s = 0; s <= strata->dimensions; s++)
            exact_sum_free(&stratum_sums(strata, key_table_at(&strata->cells, i))[s]);
    key_table_free(&strata->cells);
    strata->level = 0;
}

/* Notes a point in its stratum, and returns the sums of that. */
static struct exact_sum *stratum_visit(struct strata *strata, const double *point)
{
    size_t dimensions = strata->dimensions, count = strata->cells.count;
    uint64_t key[DIMENSIONS_MAX];
    cell_key(dimensions, strata->level, point, key);
    uint64_t *entry = key_table_get(&strata->cells, key, dimensions);
    double *lowest = stratum_point(strata, entry);
    if (strata->cells.count > count ||
        (point[0] <= lowest[0] && point_compare(point, lowest, dimensions) < 0))
        for (size_t j = 0; j < dimensions; j++)
            lowest[j] = point[j] + 0.0;
    return stratum_sums(strata, entry);
}

static void stratum_join(struct strata *strata, uint64_t *entry)
{
    struct exact_sum *sums = stratum_visit(strata, stratum_point(strata, entry));
    for (size_t s = 0; s <= strata->dimensions; s++)
        exact_sum_merge(&sums[s], &stratum_sums(strata, entry)[s]);
}

/* Makes the cells anew at that level, in the order of their lowest points. */
static void strata_rebuild(struct strata *strata, size_t level)
{
    struct strata old = *strata;
    struct point_set lowest = {.dimensions = old.dimensions};
    for (size_t i = 0; i < old.cells.count; i++)
        point_set_add(&lowest, stratum_point(&old, key_table_at(&old.cells, i)), 1);
    size_t *ranking = point_set_ranking(&lowest, ORDER_BY_POSITION);
    *strata = strata_new(old.dimensions, old.most);
    strata->level = level;
    for (size_t i = 0; i < old.cells.count; i++)
        stratum_join(strata, key_table_at(&old.cells, ranking[i]));
    free(ranking);
    point_set_free(&lowest);
    strata_free(&old);
}

static bool level_fits(const struct strata *strata, size_t level)
{
    struct key_table seen = {.key_words = strata->dimensions, .entry_words = strata->dimensions};
    uint64_t key[DIMENSIONS_MAX];
    for (size_t i = 0; i < strata->cells.count && seen.count <= strata->most; i++) {
        cell_key(strata->dimensions, level, stratum_point(strata, key_table_at(&strata->cells, i)),
                 key);
        key_table_get(&seen, key, strata->dimensions);
    }
    bool fits = seen.count <= strata->most;
    key_table_free(&seen);
    return fits;
}

void strata_settle(struct strata *strata)
{
    size_t low = strata->level, high = low;
    for (size_t step = strata->level ? 1 : level_max(strata);
         high < level_max(strata) && !level_fits(strata, high); step *= 2) {
        low = high + 1;
        high = MIN(high + step, level_max(strata));
    }
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (level_fits(strata, middle))
            high = middle;
        else
            low = middle + 1;
    }
    strata_rebuild(strata, high);
}

static void strata_bound(struct strata *strata)
{
    if (strata->cells.count > 2 * strata->most)
        strata_settle(strata);
}

void strata_add(struct strata *strata, const double *point, double weight)
{
    struct exact_sum *sums = stratum_visit(strata, point);
    exact_sum_add(&sums[0], weight);
    for (size_t j = 0; j < strata->dimensions; j++)
        if (weight == 1)
            exact_sum_add(&sums[1 + j], point[j]);
        else
            exact_sum_add_product(&sums[1 + j], weight, point[j]);
    strata_bound(strata);
}

void strata_merge(struct strata *strata, struct strata *other)
{
    if (other->level > strata->level)
        strata_rebuild(strata, other->level);
    for (size_t i = 0; i < other->cells.count; i++)
        stratum_join(strata, key_table_at(&other->cells, i));
    strata_bound(strata);
    strata_free(other);
}

void strata_point_set(const struct strata *strata, struct point_set *points)
{
    double centre[DIMENSIONS_MAX];
    for (size_t i = 0; i < strata->cells.count; i++) {
        uint64_t *entry = key_table_at(&strata->cells, i);
        const struct exact_sum *sums = stratum_sums(strata, entry);
        double weight = exact_sum_value(&sums[0]);
        for (size_t j = 0; j < strata->dimensions; j++) {
            centre[j] = exact_sum_value(&sums[1 + j]) / weight;
            if (!(fabs(centre[j]) <= COORDINATE_MAX))
                centre[j] = stratum_point(strata, entry)[j];
        }
        point_set_add(points, centre, weight);
    }
}

size_t strata_find(const struct strata *strata, const double *point)
{
    uint64_t key[DIMENSIONS_MAX];
    cell_key(strata->dimensions, strata->level, point, key);
    const uint64_t *entry = key_table_find(&strata->cells, key, strata->dimensions);
    return entry ? key_table_index(&strata->cells, entry) : SIZE_MAX;
}

void strata_put(const struct strata *strata, size_t index, struct buffer *out)
{
    uint64_t *entry = key_table_at(&strata->cells, index);
    buffer_put_varint(out, strata->level);
    buffer_put(out, stratum_point(strata, entry), strata->dimensions * sizeof(double));
    for (size_t s = 0; s <= strata->dimensions; s++)
        exact_sum_encode(&stratum_sums(strata, entry)[s], out);
}

void strata_take(struct strata *strata, struct cursor *cursor)
{
    size_t level = (size_t)cursor_bounded(cursor, level_max(strata));
    double point[DIMENSIONS_MAX] = {0};
    for (size_t j = 0; j < strata->dimensions; j++)
        if (!(fabs(point[j] = cursor_double(cursor)) <= COORDINATE_MAX))
            cursor_fail(cursor);
    if (cursor->failed || !strata->dimensions)
        return;
    if (level > strata->level)
        strata_rebuild(strata, level);
    struct exact_sum *sums = stratum_visit(strata, point);
    for (size_t s = 0; s <= strata->dimensions; s++)
        exact_sum_add_encoded(&sums[s], cursor);
    double weight = exact_sum_value(&sums[0]);
    if (!(weight >= WEIGHT_MIN && isfinite(weight)))
        cursor_fail(cursor);
    strata_bound(strata);
}
