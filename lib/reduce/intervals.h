/* Intervals of equal width that begin at zero: the bins of hist and the intervals of align. */
#pragma once

#include "base/number.h"

/* The width is a ratio, so that the edge after 0.2 by 0.1 is the same number as 0.3. */
struct intervals {
    double numerator, denominator;
    int64_t whole_width; /* or 0, if the width is not a whole number */
};

/* Reads a positive width; that of a time may end in ms, s, m or h. */
bool intervals_parse(const char *text, bool is_time, struct intervals *intervals);
/* The interval that holds a number. False if it is too far out for edges to be told apart. */
bool intervals_index(const struct intervals *intervals, enum number_kind kind,
                     const struct number *number, int64_t *index);

static inline double intervals_edge(const struct intervals *intervals, int64_t index)
{
    return (double)index * intervals->numerator / intervals->denominator;
}
