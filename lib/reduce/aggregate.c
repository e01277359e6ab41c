/* The aggregates of fixed size: counts, exact totals and extremes. */
#include "reduce/aggregate.h"

#include <ctype.h>
#include <math.h>

#include "table/order.h"

static void count_add_rows(const struct addends *addends)
{
    for (size_t i = 0, count = addends->count, offset = addends->offset; i < count; i++)
        ++*(uint64_t *)(addends->groups[i] + offset);
}

static void count_add_text(void *cell, struct span text)
{
    (void)text;
    ++*(uint64_t *)cell;
}

static void count_encode(void *cell, struct buffer *out)
{
    buffer_put_varint(out, *(uint64_t *)cell);
}

static int count_merge(void *cell, struct cursor *cursor, struct error *error)
{
    (void)error;
    *(uint64_t *)cell += cursor_bounded(cursor, INT64_MAX - *(uint64_t *)cell);
    return 0;
}

const struct aggregate row_count_aggregate = {.size = sizeof(uint64_t),
                                              .add_numbers = count_add_rows,
                                              .encode = count_encode,
                                              .merge = count_merge};
const struct aggregate value_count_aggregate = {.size = sizeof(uint64_t),
                                                .add_text = count_add_text,
                                                .encode = count_encode,
                                                .merge = count_merge};

static int na_add(const struct operand_rows *rows, struct error *error)
{
    (void)error;
    for (size_t i = 0; operand_has_type(&rows->first, COLUMN_TEXT) && i < rows->count; i++) {
        struct span text = column_text(rows->first.column, rows->rows[i]);
        if (text.length != 2 || !isupper((unsigned char)text.data[0]) ||
            !isupper((unsigned char)text.data[1]))
            continue;
        struct na_count *na = (struct na_count *)(rows->groups[i] + rows->offset);
        bool is_na = span_equal(text, span_of("NA"));
        na->count += is_na;
        na->has_codes |= !is_na;
    }
    return 0;
}

static bool na_is_wide(const void *cell)
{
    return ((const struct na_count *)cell)->has_codes;
}

static void na_widen(void *cell)
{
    ((struct na_count *)cell)->has_codes = true;
}

static void na_encode(void *cell, struct buffer *out)
{
    const struct na_count *na = cell;
    buffer_put_varint(out, 2 * na->count + na->has_codes);
}

static int na_merge(void *cell, struct cursor *cursor, struct error *error)
{
    (void)error;
    struct na_count *na = cell;
    uint64_t both = cursor_varint(cursor);
    na->count += both / 2;
    na->has_codes |= both % 2;
    return 0;
}

const struct aggregate na_aggregate = {.size = sizeof(struct na_count),
                                       .add_rows = na_add,
                                       .is_wide = na_is_wide,
                                       .widen = na_widen,
                                       .encode = na_encode,
                                       .merge = na_merge};

static void total_add(const struct addends *addends)
{
    const struct addends in = *addends;
    for (size_t i = 0; i < in.count; i++) {
        struct total *total = (struct total *)(in.groups[i] + in.offset);
        total->counted += TOTAL_ONE;
        if (in.integers) {
            exact_sum_add_int(&total->sum, in.integers[i]);
        } else {
            total->counted |= TOTAL_FLOAT;
            exact_sum_add(&total->sum, in.reals[i]);
        }
    }
}

static void squares_add(const struct addends *addends)
{
    for (size_t i = 0; i < addends->count; i++) {
        struct exact_sum *sum = (struct exact_sum *)(addends->groups[i] + addends->offset);
        if (addends->integers)
            sum_add_integer_product(sum, addends->integers[i], addends->integers[i]);
        else
            exact_sum_add_product(sum, addends->reals[i], addends->reals[i]);
    }
}

static void sum_encode(void *cell, struct buffer *out)
{
    exact_sum_encode(cell, out);
}

static int sum_merge(void *cell, struct cursor *cursor, struct error *error)
{
    (void)error;
    exact_sum_add_encoded(cell, cursor);
    return 0;
}

static void sum_release(void *cell)
{
    struct exact_sum *sum = cell;
    if (sum->spill)
        exact_sum_free(sum);
}

static bool total_is_float(const void *cell)
{
    return ((const struct total *)cell)->counted & TOTAL_FLOAT;
}

static void total_widen(void *cell)
{
    ((struct total *)cell)->counted |= TOTAL_FLOAT;
}

static void total_encode(void *cell, struct buffer *out)
{
    struct total *total = cell;
    buffer_put_varint(out, total->counted);
    exact_sum_encode(&total->sum, out);
}

static int total_merge(void *cell, struct cursor *cursor, struct error *error)
{
    struct total *total = cell;
    uint64_t counted = cursor_varint(cursor);
    total->counted = (total->counted + counted / TOTAL_ONE * TOTAL_ONE) | (counted & TOTAL_FLOAT);
    return sum_merge(&total->sum, cursor, error);
}

const struct aggregate total_aggregate = {.size = sizeof(struct total),
                                          .add_numbers = total_add,
                                          .is_wide = total_is_float,
                                          .widen = total_widen,
                                          .encode = total_encode,
                                          .merge = total_merge,
                                          .release = sum_release};
const struct aggregate squares_aggregate = {.size = sizeof(struct exact_sum),
                                            .add_numbers = squares_add,
                                            .encode = sum_encode,
                                            .merge = sum_merge,
                                            .release = sum_release};

static void extremes_widen(void *cell)
{
    struct extremes *extremes = cell;
    if (extremes->kind == EXTREMES_INT)
        *extremes = (struct extremes){EXTREMES_FLOAT, ordinal_of((double)extremes->min),
                                      ordinal_of((double)extremes->max)};
}

static inline void extremes_include(struct extremes *extremes, struct extremes other)
{
    if (extremes->kind == EXTREMES_NONE) {
        *extremes = other;
        return;
    }
    if (extremes->kind != other.kind) {
        extremes_widen(extremes);
        extremes_widen(&other);
    }
    extremes->min = MIN(extremes->min, other.min);
    extremes->max = MAX(extremes->max, other.max);
}

static void extremes_add(const struct addends *addends)
{
    enum extremes_kind kind = addends->integers ? EXTREMES_INT : EXTREMES_FLOAT;
    for (size_t i = 0; i < addends->count; i++) {
        int64_t value = addends->integers ? addends->integers[i] : ordinal_of(addends->reals[i]);
        extremes_include((struct extremes *)(addends->groups[i] + addends->offset),
                         (struct extremes){kind, value, value});
    }
}

static bool extremes_is_float(const void *cell)
{
    return ((const struct extremes *)cell)->kind == EXTREMES_FLOAT;
}

static void extremes_encode(void *cell, struct buffer *out)
{
    const struct extremes *extremes = cell;
    buffer_put_u8(out, (uint8_t)extremes->kind);
    if (extremes->kind != EXTREMES_NONE) {
        buffer_put_u64(out, (uint64_t)extremes->min);
        buffer_put_u64(out, (uint64_t)extremes->max);
    }
}

static int extremes_merge(void *cell, struct cursor *cursor, struct error *error)
{
    (void)error;
    struct extremes other = {.kind = (enum extremes_kind)cursor_bounded(cursor, EXTREMES_FLOAT)};
    if (other.kind != EXTREMES_NONE) {
        other.min = (int64_t)cursor_u64(cursor);
        other.max = (int64_t)cursor_u64(cursor);
        extremes_include(cell, other);
    }
    return 0;
}

double extremes_float(const struct extremes *extremes, bool is_max)
{
    if (extremes->max == ORDINAL_NAN)
        return NAN;
    return ordinal_value(is_max ? extremes->max : extremes->min);
}

const struct aggregate extremes_aggregate = {.size = sizeof(struct extremes),
                                             .add_numbers = extremes_add,
                                             .is_wide = extremes_is_float,
                                             .widen = extremes_widen,
                                             .encode = extremes_encode,
                                             .merge = extremes_merge};
