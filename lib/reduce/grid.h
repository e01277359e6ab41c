/* Intervals of equal width that begin at zero: the bins of hist and the intervals of align. */
#ifndef REDUCE_GRID_H
#define REDUCE_GRID_H

#include "base/number.h"

/* The width is a ratio, so that the edge after 0.2 by 0.1 is the same number as 0.3. */
struct grid {
    double numerator, denominator;
    int64_t whole_width; /* or 0, if the width is not a whole number */
};

/* Reads a positive width; that of a time may end in ms, s, m or h. */
bool grid_parse(const char *text, bool is_time, struct grid *grid);
/* The interval that holds a number. False if it is too far out for edges to be told apart. */
bool grid_index(const struct grid *grid, enum number_kind kind, const struct number *number,
                int64_t *index);

static inline double grid_edge(const struct grid *grid, int64_t index)
{
    return (double)index * grid->numerator / grid->denominator;
}

#endif
