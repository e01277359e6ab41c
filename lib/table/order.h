/*
 * The one order of values: numbers by value, then versions as `sort -V` has them, then other text
 * by its bytes, then missing values. Text that spells a finite number, a time, a quantity or money
 * counts as that number, and different spellings of one value go by their bytes.
 */
#pragma once

#include "table/batch.h"

enum sort_class { SORT_NUMBER = 1, SORT_VERSION, SORT_TEXT, SORT_MISSING };

/* A value's place in the order, as far as it is settled without comparing text. */
struct sort_key {
    uint64_t bits;   /* of the nearest double, or of the first bytes of SORT_TEXT */
    int32_t residue; /* the rounding_residue of an integer */
    enum sort_class class;
};

/* A NaN is missing. */
struct sort_key sort_key_of_double(double value);
struct sort_key sort_key_of_text(struct span text);
/* Arrays all have one key, of the class SORT_TEXT. */
struct sort_key sort_key_of_row(const struct column *column, size_t row);

static inline int sort_key_compare(struct sort_key a, struct sort_key b)
{
    if (a.class != b.class)
        return a.class < b.class ? -1 : 1;
    return a.bits != b.bits ? (a.bits < b.bits ? -1 : 1) : a.residue - b.residue;
}

/* Orders two texts as versions: runs of digits go by value, and ~ comes before all else. */
int version_compare(struct span a, struct span b);
/* Appends bytes that span_compare orders as version_compare does, ties aside. */
void version_put_sortable(struct buffer *out, struct span text);
/* Orders two texts, in full. */
int text_compare(struct span a, struct span b);

/*
 * Appends bytes that span_compare puts in the order of the texts, except that the empty text is
 * first. The bytes of several texts can follow each other.
 */
void text_put_sortable(struct buffer *out, struct span text);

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
