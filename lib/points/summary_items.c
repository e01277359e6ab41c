/* A summary's entries as bytes; tbon-records(5) has the layout. */
#include "points/summary_entry.h"

enum {
    CLASS_MAX = 700, /* beyond the class of any weight that is allowed */
    /* A weight sum has at most so many bits, so that its moments fit in 128. */
    WEIGHT_BITS = 128 - OFFSET_BITS - 3,
    /* An item's tag holds its class and its kind: the grid's halvings, or one of these. */
    KIND_IN_STRATA = 1, /* a sampled point whose weight the strata hold too */
    KIND_STRATUM = 6,
    KIND_TOTAL = 7,
    KIND_BITS = 3,
};

static void uint128_put(struct buffer *out, uint128 value)
{
    for (; value >> 64; value >>= 7)
        buffer_put_u8(out, (uint8_t)(value | 0x80));
    buffer_put_varint(out, (uint64_t)value);
}

static uint128 uint128_take(struct cursor *cursor)
{
    uint128 value = 0;
    for (unsigned shift = 0; shift < 128; shift += 7) {
        uint8_t byte = cursor_u8(cursor);
        value |= (uint128)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor_fail(cursor);
    return 0;
}

size_t summary_item_count(const struct summary *summary)
{
    return summary->entries.count + summary->totals.count + summary->strata.cells.count;
}

/* The zero bits that all the sums end in are left out: with whole weights that is most of them. */
static void sums_put(const uint64_t *sums, size_t count, struct buffer *out)
{
    uint64_t low_bits = (uint64_t)1 << 63;
    for (size_t s = 0; s < count; s++)
        low_bits |= (uint64_t)sum_get(sums, s);
    int zeros = __builtin_ctzll(low_bits);
    buffer_put_u8(out, (uint8_t)zeros);
    for (size_t s = 0; s < count; s++)
        uint128_put(out, sum_get(sums, s) >> zeros);
}

void summary_put_item(const struct summary *summary, size_t index, struct buffer *out)
{
    if (index >= summary->entries.count + summary->totals.count) {
        buffer_put_varint(out, KIND_STRATUM);
        strata_put(&summary->strata, index - summary->entries.count - summary->totals.count, out);
        return;
    }
    bool is_total = index >= summary->entries.count;
    const struct key_table *table = is_total ? &summary->totals : &summary->entries;
    const uint64_t *entry = key_table_at(table, is_total ? index - summary->entries.count : index);
    size_t dimensions = table->key_words - 1;
    int64_t class = (int64_t)entry[dimensions];
    uint64_t zigzag = (uint64_t)(class < 0 ? -2 * class - 1 : 2 * class);
    buffer_put_varint(out, zigzag << KIND_BITS | (is_total              ? KIND_TOTAL
                                                  : summary->stratified ? KIND_IN_STRATA
                                                                        : summary->halvings));
    for (size_t j = 0; j < dimensions; j++)
        if (summary->sample_size)
            buffer_put_u64(out, entry[j]);
        else
            buffer_put_varint(out, __builtin_bswap64(entry[j]));
    sums_put(entry + table->key_words, entry_sum_count(table), out);
}

static void position_take(const struct summary *summary, struct cursor *cursor, uint64_t *key)
{
    for (size_t j = 0; j < summary->dimensions; j++) {
        key[j] =
            summary->sample_size ? cursor_u64(cursor) : __builtin_bswap64(cursor_varint(cursor));
        if (!(fabs(double_of_word(key[j])) <= COORDINATE_MAX))
            cursor_fail(cursor);
    }
}

/* Fails the cursor unless the weight is positive and the centre lies in or near its cell. */
static void sums_take(struct cursor *cursor, uint64_t *sums, size_t count)
{
    unsigned zeros = (unsigned)cursor_bounded(cursor, 63);
    memset(sums, 0, count * sizeof(uint128));
    for (size_t s = 0; s < count; s++)
        sum_add(sums, s, uint128_take(cursor) << zeros);
    uint128 weight = sum_get(sums, 0);
    if (weight >> WEIGHT_POINT == 0 || weight >> WEIGHT_BITS)
        cursor_fail(cursor);
    for (size_t s = 1; s < count; s++)
        if (sum_get(sums, s) >> (OFFSET_BITS + 1) > weight)
            cursor_fail(cursor);
}

void summary_take_item(struct summary *summary, struct cursor *cursor)
{
    uint64_t entry[DIMENSIONS_MAX + 3], tag = cursor_bounded(cursor, 2 * CLASS_MAX << KIND_BITS);
    uint64_t zigzag = tag >> KIND_BITS;
    unsigned kind = tag & ((1 << KIND_BITS) - 1);
    if (kind == KIND_STRATUM && !summary->strata.most) {
        cursor_fail(cursor);
        return;
    }
    if (kind == KIND_STRATUM) {
        summary_stratify(summary);
        strata_take(&summary->strata, cursor);
        return;
    }
    const struct key_table *table = kind == KIND_TOTAL ? &summary->totals : &summary->entries;
    if (kind != KIND_TOTAL)
        position_take(summary, cursor, entry);
    entry[table->key_words - 1] = zigzag & 1 ? ~(zigzag >> 1) : zigzag >> 1;
    sums_take(cursor, entry + table->key_words, entry_sum_count(table));
    if (cursor->failed)
        return;
    uint128 weight = kind == KIND_TOTAL
                         ? summary_add_total(summary, entry)
                         : summary_add_entry(summary, entry, kind, kind == KIND_IN_STRATA);
    if (weight >> WEIGHT_BITS)
        cursor_fail(cursor);
}
