/* The sketch behind percentiles. It depends on the values alone, not on their order. */
#include "reduce/quantiles.h"

#include <math.h>

#include "table/order.h"

/* A bucket's values agree in their leading bit and the 6 after it. */
enum { KEPT_BITS = 7, DOUBLE_BITS = 53 };
enum { FLAG_BUCKETED = 1, FLAG_FRACTION = 2 };

/* How many ordinals the bucket of this magnitude has. Subnormal values have shorter mantissas. */
static uint64_t bucket_size(uint64_t magnitude)
{
    int bits = MIN(64 - __builtin_clzll(magnitude | 1), DOUBLE_BITS);
    return UINT64_C(1) << MAX(bits - KEPT_BITS, 0);
}

static uint64_t magnitude_of(int64_t ordinal)
{
    return ordinal < 0 ? -(uint64_t)ordinal : (uint64_t)ordinal;
}

static int64_t bucket_of(int64_t ordinal)
{
    uint64_t magnitude = magnitude_of(ordinal), edge = magnitude & -bucket_size(magnitude);
    return (int64_t)(ordinal < 0 ? -edge : edge);
}

static void quantiles_coarsen(struct quantiles *quantiles)
{
    struct counter_map exact = quantiles->counts;
    quantiles->counts = (struct counter_map){0};
    quantiles->is_bucketed = true;
    for (size_t i = 0; i < exact.slot_count; i++)
        if (exact.entries[i].count)
            counter_map_add(&quantiles->counts, bucket_of(exact.entries[i].key),
                            exact.entries[i].count);
    counter_map_release(&exact);
}

static void range_include(struct quantiles *quantiles, int64_t min, int64_t max)
{
    quantiles->min = quantiles->count ? MIN(quantiles->min, min) : min;
    quantiles->max = quantiles->count ? MAX(quantiles->max, max) : max;
}

static inline void quantiles_count(struct quantiles *quantiles, int64_t ordinal, uint64_t count)
{
    quantiles->count += count;
    counter_map_add(&quantiles->counts, quantiles->is_bucketed ? bucket_of(ordinal) : ordinal,
                    count);
    if (!quantiles->is_bucketed && quantiles->counts.size > QUANTILES_EXACT_MAX)
        quantiles_coarsen(quantiles);
}

static void quantiles_add(const struct addends *addends)
{
    for (size_t i = 0; i < addends->count; i++) {
        struct quantiles *quantiles = (struct quantiles *)(addends->groups[i] + addends->offset);
        double value = addends->integers ? (double)addends->integers[i] : addends->reals[i];
        if (!addends->integers && !quantiles->has_fraction)
            quantiles->has_fraction = value != floor(value);
        int64_t ordinal = ordinal_of(value);
        range_include(quantiles, ordinal, ordinal);
        quantiles_count(quantiles, ordinal, 1);
    }
}

/* The middle of a bucket; but one that can hold only one of the values stands for that. */
static double bucket_value(const struct quantiles *quantiles, int64_t bucket)
{
    uint64_t edge = magnitude_of(bucket);
    double near = ordinal_value((int64_t)edge);
    if (isinf(near) || (!quantiles->has_fraction && near < (1 << KEPT_BITS)))
        return ordinal_value(bucket);
    uint64_t middle = edge + bucket_size(edge) / 2;
    int64_t ordinal = (int64_t)(bucket < 0 ? -middle : middle);
    return ordinal_value(MIN(MAX(ordinal, quantiles->min), quantiles->max));
}

double quantiles_at(struct quantiles *quantiles, uint64_t rank)
{
    if (quantiles->max == ORDINAL_NAN)
        return NAN;
    if (rank == 1 || rank == quantiles->count)
        return ordinal_value(rank == 1 ? quantiles->min : quantiles->max);
    counter_map_sort(&quantiles->counts);
    const struct counter_map_entry *entry = quantiles->counts.entries;
    for (; entry->count < rank; entry++)
        rank -= entry->count;
    return quantiles->is_bucketed ? bucket_value(quantiles, entry->key) : ordinal_value(entry->key);
}

/* Steps between keys end in many zero bits, which are counted and not written. */
static void step_encode(uint64_t step, struct buffer *out)
{
    int zeros = step ? __builtin_ctzll(step) : 0;
    buffer_put_u8(out, (uint8_t)zeros);
    buffer_put_varint(out, step >> zeros);
}

static uint64_t step_decode(struct cursor *cursor)
{
    uint64_t zeros = cursor_bounded(cursor, 63);
    return cursor_varint(cursor) << zeros;
}

static void quantiles_encode(void *cell, struct buffer *out)
{
    struct quantiles *quantiles = cell;
    struct counter_map *counts = &quantiles->counts;
    buffer_put_varint(out, counts->size);
    if (counts->size == 0)
        return;
    buffer_put_u8(out, (uint8_t)(quantiles->is_bucketed * FLAG_BUCKETED |
                                 quantiles->has_fraction * FLAG_FRACTION));
    step_encode((uint64_t)quantiles->min, out);
    step_encode((uint64_t)quantiles->max, out);
    counter_map_sort(counts);
    uint64_t last = 0;
    for (size_t i = 0; i < counts->size; i++) {
        step_encode((uint64_t)counts->entries[i].key - last, out);
        buffer_put_varint(out, counts->entries[i].count - 1);
        last = (uint64_t)counts->entries[i].key;
    }
}

static int quantiles_merge(void *cell, struct cursor *cursor, struct error *error)
{
    (void)error;
    struct quantiles *quantiles = cell;
    size_t size = cursor_count(cursor);
    if (size == 0)
        return 0;
    uint64_t flags = cursor_bounded(cursor, FLAG_BUCKETED | FLAG_FRACTION), key = 0;
    if (flags & FLAG_BUCKETED && !quantiles->is_bucketed)
        quantiles_coarsen(quantiles);
    quantiles->has_fraction |= (flags & FLAG_FRACTION) != 0;
    int64_t min = (int64_t)step_decode(cursor);
    range_include(quantiles, min, (int64_t)step_decode(cursor));
    for (; size > 0 && !cursor->failed; size--) {
        key += step_decode(cursor);
        uint64_t count = cursor_varint(cursor);
        if (quantiles->count >= INT64_MAX || count >= INT64_MAX - quantiles->count)
            cursor_fail(cursor);
        else
            quantiles_count(quantiles, (int64_t)key, count + 1);
    }
    return 0;
}

static void quantiles_release(void *cell)
{
    counter_map_release(&((struct quantiles *)cell)->counts);
}

const struct aggregate quantiles_aggregate = {.size = sizeof(struct quantiles),
                                              .add_numbers = quantiles_add,
                                              .encode = quantiles_encode,
                                              .merge = quantiles_merge,
                                              .release = quantiles_release};
