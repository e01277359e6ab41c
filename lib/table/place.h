/* What `batch.place` points to: where each row stood in its input, and how it wrote numbers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What a comma or a point in a number may mean. All zeros: points are decimal, commas wrong. */
struct decimal_marks {
    bool commas;          /* 12,5 is a number */
    bool comma_may_group; /* 1,234 is ambiguous */
    bool point_may_group; /* 1.234 is ambiguous */
    char thousands;       /* the mark that other numbers show to separate thousands, or 0 */
    bool small_units;     /* 4.00m and 50.00g are sizes, and not minutes or grams */
};

struct place {
    bool is_text;            /* the numbers are of lines; otherwise, of rows of records */
    uint64_t first;          /* counted from 1 */
    const uint32_t *offsets; /* of each row from `first`; NULL if they are 0, 1, 2, ... */
    struct decimal_marks marks;
};

static inline uint64_t place_of_row(const struct place *place, size_t row)
{
    return place->first + (place->offsets ? place->offsets[row] : row);
}
