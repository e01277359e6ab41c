/*
 * Cells that are 2^e wide have their edges a third of that from the multiples of 2^e, to one side
 * if e is even and to the other if it is odd. So each is two cells of the next finer grid, and yet
 * no number, not even 0, lies on an edge at every level.
 */
#include "points/strata.h"

#include <math.h>

#include "base/memory.h"
#include "base/threads.h"
#include "points/moments.h"
#include "points/simd.h"

/* Widths go from 2^-EXPONENT_MAX to 2^EXPONENT_MAX, at which one cell holds any coordinate. */
enum { EXPONENT_MAX = 1022 };
enum { KEY_ROOM = DIMENSIONS_MAX + TREE_LANES, POINTS_PER_TASK = 2048 };

static double *stratum_point(const struct strata *strata, uint64_t *entry)
{
    return (void *)(entry + strata->dimensions);
}

static struct moments *stratum_moments(const struct strata *strata, uint64_t *entry)
{
    return (void *)(entry + 2 * strata->dimensions);
}

static size_t level_max(const struct strata *strata)
{
    return 2 * (size_t)EXPONENT_MAX * strata->dimensions;
}

/* A key has the multiples of the widths that lie in the cell. It needs room for KEY_ROOM words. */
static void cell_key(size_t dimensions, size_t level, const double *point, uint64_t *key)
{
    int exponent = (int)((uint32_t)level / (uint32_t)dimensions) - EXPONENT_MAX;
    size_t wider = (uint32_t)level % (uint32_t)dimensions;
    double padded[KEY_ROOM];
    memset(padded + dimensions, 0, TREE_LANES * sizeof *padded);
    memcpy(padded, point, dimensions * sizeof *padded);
    const struct simd *simd = simd_current();
    simd->mark(padded, wider, exponent + 1, key);
    simd->mark(padded + wider, dimensions - wider, exponent, key + wider);
}

struct strata strata_new(size_t dimensions, size_t most)
{
    size_t entry_words = 2 * dimensions + moments_size(dimensions) / sizeof(uint64_t);
    return (struct strata){
        dimensions, most,
        .cells = {.key_words = dimensions, .entry_words = entry_words, .keeps_hashes = true}};
}

void strata_free(struct strata *strata)
{
    for (size_t i = 0; i < strata->cells.count; i++)
        moments_free(stratum_moments(strata, key_table_at(&strata->cells, i)), strata->dimensions);
    key_table_free(&strata->cells);
    strata->level = 0;
}

/* Notes a point in its stratum, and returns the moments of that. */
static struct moments *stratum_visit(struct strata *strata, const double *point)
{
    size_t dimensions = strata->dimensions, count = strata->cells.count;
    uint64_t key[KEY_ROOM];
    cell_key(dimensions, strata->level, point, key);
    uint64_t *entry = key_table_get(&strata->cells, key, dimensions);
    double *lowest = stratum_point(strata, entry);
    if (strata->cells.count > count ||
        (point[0] <= lowest[0] && point_compare(point, lowest, dimensions) < 0))
        for (size_t j = 0; j < dimensions; j++)
            lowest[j] = point[j] + 0.0;
    return stratum_moments(strata, entry);
}

static void stratum_join(struct strata *strata, uint64_t *entry)
{
    moments_merge(stratum_visit(strata, stratum_point(strata, entry)), strata->dimensions,
                  stratum_moments(strata, entry));
}

static void strata_coarsen(struct strata *strata, size_t level)
{
    if (level <= strata->level)
        return;
    strata->level = level;
    size_t size = strata->cells.entry_words * sizeof(uint64_t);
    uint64_t *entry = memory_resize(NULL, 1, size);
    for (size_t i = 0, count = key_table_restart(&strata->cells); i < count; i++)
        stratum_join(strata, memcpy(entry, key_table_at(&strata->cells, i), size));
    free(entry);
}

static bool level_fits(const struct strata *strata, size_t level)
{
    struct key_table seen = {.key_words = strata->dimensions, .entry_words = strata->dimensions};
    uint64_t key[KEY_ROOM];
    seen.keeps_hashes = true;
    key_table_reserve(&seen, MIN(strata->cells.count, strata->most + 1));
    for (size_t i = 0; i < strata->cells.count && seen.count <= strata->most; i++) {
        cell_key(strata->dimensions, level, stratum_point(strata, key_table_at(&strata->cells, i)),
                 key);
        key_table_get(&seen, key, strata->dimensions);
    }
    bool fits = seen.count <= strata->most;
    key_table_free(&seen);
    return fits;
}

static void strata_fit(struct strata *strata)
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
    strata_coarsen(strata, high);
}

/* The order is that of the lowest points. */
void strata_settle(struct strata *strata)
{
    strata_fit(strata);
    size_t count = strata->cells.count;
    struct point_set lowest = {.dimensions = strata->dimensions};
    for (size_t i = 0; i < count; i++)
        point_set_add(&lowest, stratum_point(strata, key_table_at(&strata->cells, i)), 1);
    size_t *ranking = point_set_ranking(&lowest, ORDER_BY_POSITION);
    struct radix_item *order = memory_new(count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i].index = ranking[i];
    key_table_arrange(&strata->cells, order, count);
    key_table_reserve(&strata->cells, count);
    free(order);
    free(ranking);
    point_set_free(&lowest);
}

static void strata_bound(struct strata *strata)
{
    if (strata->cells.count > 2 * strata->most)
        strata_fit(strata);
}

void strata_add(struct strata *strata, const double *point, double weight)
{
    moments_add(stratum_visit(strata, point), strata->dimensions, point, weight);
    strata_bound(strata);
}

void strata_merge(struct strata *strata, struct strata *other)
{
    strata_coarsen(strata, other->level);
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
        const struct moments *moments = stratum_moments(strata, entry);
        double weight = moments_value(moments, strata->dimensions, strata->dimensions);
        for (size_t j = 0; j < strata->dimensions; j++) {
            centre[j] = moments_value(moments, strata->dimensions, j) / weight;
            if (!(fabs(centre[j]) <= COORDINATE_MAX))
                centre[j] = stratum_point(strata, entry)[j];
        }
        point_set_add(points, centre, weight);
    }
}

struct finding {
    const struct strata *strata;
    const struct point_set *points;
    size_t *homes;
};

static void task_find(void *context, unsigned worker, size_t task)
{
    (void)worker;
    const struct finding *job = context;
    const struct strata *strata = job->strata;
    uint64_t key[KEY_ROOM];
    for (size_t i = task * POINTS_PER_TASK;
         i < MIN((task + 1) * POINTS_PER_TASK, job->points->count); i++) {
        cell_key(strata->dimensions, strata->level, point_set_point(job->points, i), key);
        const uint64_t *entry = key_table_find(&strata->cells, key, strata->dimensions);
        job->homes[i] = entry ? key_table_index(&strata->cells, entry) : strata->cells.count;
    }
}

size_t *strata_find_all(const struct strata *strata, const struct point_set *points)
{
    struct finding job = {strata, points, memory_new(points->count, sizeof(size_t))};
    threads_for((points->count + POINTS_PER_TASK - 1) / POINTS_PER_TASK, task_find, &job);
    return job.homes;
}

void strata_put(const struct strata *strata, size_t index, struct buffer *out)
{
    uint64_t *entry = key_table_at(&strata->cells, index);
    buffer_put_varint(out, strata->level);
    buffer_put(out, stratum_point(strata, entry), strata->dimensions * sizeof(double));
    moments_encode(stratum_moments(strata, entry), strata->dimensions, out);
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
    strata_coarsen(strata, level);
    struct moments *moments = stratum_visit(strata, point);
    moments_add_encoded(moments, strata->dimensions, cursor);
    double weight = moments_value(moments, strata->dimensions, strata->dimensions);
    if (!(weight >= WEIGHT_MIN && isfinite(weight)))
        cursor_fail(cursor);
    strata_bound(strata);
}
