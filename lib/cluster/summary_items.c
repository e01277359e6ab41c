/* A summary's entries as bytes; peaks-merge(1) has the layout. */
#include "cluster/grid.h"
#include "cluster/summary_entry.h"

enum {
    CLASS_MOST = 700, /* beyond the class of any weight that is allowed */
    /* A weight sum leaves room for its moments. */
    WEIGHT_BITS = 128 - OFFSET_BITS - 2,
};

static void wide_put(struct buffer *out, wide value)
{
    for (; value >> 64; value >>= 7)
        buffer_put_u8(out, (uint8_t)(value | 0x80));
    buffer_put_varint(out, (uint64_t)value);
}

static wide wide_take(struct cursor *cursor)
{
    wide value = 0;
    for (unsigned shift = 0; shift < 128; shift += 7) {
        uint8_t byte = cursor_u8(cursor);
        value |= (wide)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor_fail(cursor);
    return 0;
}

size_t summary_item_count(const struct summary *summary)
{
    return summary->entries.count + summary->totals.count;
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
        wide_put(out, sum_get(sums, s) >> zeros);
}

void summary_put_item(const struct summary *summary, size_t index, struct buffer *out)
{
    bool is_total = index >= summary->entries.count;
    const struct key_table *table = is_total ? &summary->totals : &summary->entries;
    const uint64_t *entry = key_table_at(table, is_total ? index - summary->entries.count : index);
    size_t dimensions = table->key_words - 1;
    int64_t class = (int64_t)entry[dimensions];
    buffer_put_varint(out, (uint64_t)(class < 0 ? -2 * class - 1 : 2 * class) << 1 | is_total);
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
        if (!(fabs(double_of_word(key[j])) <= COORDINATE_MOST))
            cursor_fail(cursor);
    }
}

/* The weight is positive, and the centre lies in or near its cell. */
static void sums_take(struct cursor *cursor, wide *sums, size_t count)
{
    unsigned zeros = (unsigned)cursor_bounded(cursor, 63);
    sums[0] = wide_take(cursor) << zeros;
    if (sums[0] >> WEIGHT_POINT == 0 || sums[0] >> WEIGHT_BITS)
        cursor_fail(cursor);
    for (size_t s = 1; s < count; s++) {
        sums[s] = wide_take(cursor) << zeros;
        if (sums[s] >> (OFFSET_BITS + 1) > sums[0])
            cursor_fail(cursor);
    }
}

void summary_take_item(struct summary *summary, struct cursor *cursor)
{
    uint64_t key[DIMENSIONS_MOST + 1], tag = cursor_bounded(cursor, 4 * CLASS_MOST);
    bool is_total = tag & 1;
    struct key_table *table = is_total ? &summary->totals : &summary->entries;
    if (!is_total)
        position_take(summary, cursor, key);
    key[table->key_words - 1] = tag & 2 ? ~(tag >> 2) : tag >> 2;
    wide more[1 + GRID_DIMENSIONS_MOST];
    size_t count = entry_sum_count(table);
    sums_take(cursor, more, count);
    if (cursor->failed)
        return;
    uint64_t *sums = is_total ? key_table_get(table, key, 1) + 1 : summary_admit(summary, key);
    if (!sums)
        return;
    for (size_t s = 0; s < count; s++)
        sum_add(sums, s, more[s]);
    if (sum_get(sums, 0) >> WEIGHT_BITS)
        cursor_fail(cursor);
}
