/* The grid that all hosts share: which cell a coordinate falls in. */
#pragma once

#include <math.h>
#include <stdint.h>

/* No grid is used in more dimensions than this, because few points would share a cell. */
enum { GRID_DIMENSIONS_MAX = 3 };

/* Rounds a width down to five significant bits, so that its multiples are exact. */
static inline double grid_width(double wanted)
{
    int exponent;
    double fraction = frexp(wanted, &exponent);
    return ldexp(floor(fraction * 32), exponent - 5);
}

/* The low edge of the cell. Far out, where doubles are sparse, each value has a cell to itself. */
static inline double grid_corner(double coordinate, double width)
{
    double cells = coordinate / width;
    if (!(fabs(cells) < 0x1p47))
        return coordinate;
    int64_t whole = (int64_t)cells;
    return (double)(whole - ((double)whole > cells)) * width;
}
