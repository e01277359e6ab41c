/*
 * Values that are kept as they were written. A column of them is shown as numbers only if nothing
 * is lost by it: 200 is a number, and 007 and 1.10 are not.
 */
#pragma once

#include <stdatomic.h>

#include "base/number.h"
#include "table/order.h"

#define VERSIONS_FAULT                                                                             \
    "column %s has both numbers and versions, so the order of 1.9 and 1.10 is ambiguous"

/* What the values of a column have shown. The traits of several values are ORed. */
enum written_trait {
    WRITTEN_VALUE = 1,
    WRITTEN_NO_INT = 2,
    WRITTEN_NO_FLOAT = 4,
    WRITTEN_TEXT = WRITTEN_VALUE | WRITTEN_NO_INT | WRITTEN_NO_FLOAT,
};

/* Adds a value's traits to those known. An empty value has none. */
unsigned written_traits_add(unsigned traits, struct span text, struct buffer *scratch);
enum column_type written_type(unsigned traits);

/* Threads share the traits of a column, which seldom change. */
static inline void traits_include(atomic_uint *known, unsigned traits)
{
    if (traits & ~atomic_load_explicit(known, memory_order_relaxed))
        *known |= traits;
}

/* Empty, - or NA. */
static inline bool written_is_missing(struct span text)
{
    struct number number;
    return text.length == 0 || (text.length <= 2 && (*text.data == '-' || *text.data == 'N') &&
                                number_parse(text, &number) == NUMBER_MISSING);
}

/* Reads the commonest numbers quickly: up to 15 digits, with no sign and no zero before them. */
static inline bool written_small_integer(struct span text, int64_t *value)
{
    if (text.length - 1 >= 15 || (*text.data == '0' && text.length > 1))
        return false;
    int64_t sum = 0;
    for (size_t i = 0; i < text.length; i++) {
        unsigned digit = (unsigned char)text.data[i] - (unsigned)'0';
        if (digit > 9)
            return false;
        sum = sum * 10 + digit;
    }
    *value = sum;
    return true;
}

/* The same for those with a point among the digits, which one division rounds correctly. */
static inline bool written_small_decimal(struct span text, double *value)
{
    static const double powers[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
    if (text.length - 3 > 13 || (*text.data == '0' && text.data[1] != '.'))
        return false;
    int64_t sum = 0;
    size_t point = 0;
    for (size_t i = 0; i < text.length; i++) {
        unsigned digit = (unsigned char)text.data[i] - (unsigned)'0';
        if (digit <= 9)
            sum = sum * 10 + digit;
        else if (text.data[i] != '.' || point || i == 0 || i + 1 == text.length)
            return false;
        else
            point = i;
    }
    *value = (double)sum / powers[point ? text.length - 1 - point : 0];
    return point > 0;
}

/* As sort_key_of_double, for a value of 0 or more. */
static inline struct sort_key sort_key_of_magnitude(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (struct sort_key){bits | UINT64_C(1) << 63, 0, SORT_NUMBER};
}

/* As sort_key_of_text. */
static inline struct sort_key written_sort_key(struct span text)
{
    int64_t integer;
    double real;
    if (written_small_integer(text, &integer))
        return sort_key_of_magnitude((double)integer);
    return written_small_decimal(text, &real) ? sort_key_of_magnitude(real)
                                              : sort_key_of_text(text);
}
