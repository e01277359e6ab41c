/*
 * The keys of groups. A key is the text of its columns, each but the last after a varint length.
 * Grouping goes by that text alone, so it is the same on every leaf.
 */
#ifndef REDUCE_KEY_H
#define REDUCE_KEY_H

#include "base/cursor.h"
#include "base/number.h"

static inline void key_put_part(struct buffer *key, struct span part, bool is_last)
{
    if (is_last)
        buffer_put(key, part.data, part.length);
    else
        buffer_put_span(key, part);
}

static inline struct span key_take_part(struct cursor *key, bool is_last)
{
    return is_last ? cursor_take(key, key->left) : cursor_span(key);
}

/* The part at `index` of a key with `part_count` of them. */
struct span key_part(struct span key, size_t index, size_t part_count);

/*
 * Appends bytes that span_compare puts in the order of the parts: empty first, then numbers by
 * value, then text by its bytes. Those of several parts can follow each other.
 */
void key_put_order(struct buffer *out, struct span part);

/* An integer that orders as the double does. Both zeros give 0, and every NaN gives ORDINAL_NAN. */
#define ORDINAL_NAN INT64_C(0x7ff8000000000000)

static inline int64_t ordinal_of(double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return __builtin_isnan(value) ? ORDINAL_NAN : bits < 0 ? -(bits & INT64_MAX) : bits;
}

static inline double ordinal_value(int64_t ordinal)
{
    uint64_t bits = ordinal < 0 ? -(uint64_t)ordinal | UINT64_C(1) << 63 : (uint64_t)ordinal;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* What an integer has beyond the double nearest it; it orders integers that share that double. */
static inline int64_t rounding_residue(int64_t integer)
{
    double nearest = (double)integer;
    return nearest == 0x1p63 ? integer - INT64_MAX - 1 : integer - (int64_t)nearest;
}

#endif
