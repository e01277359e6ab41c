/* Loads and capacities as whole numbers of a decimal unit, so that sums of them are exact. */
#include "place/amount.h"

#define LARGEST_EXACT_POWER 1e22

double amount_scale(double largest)
{
    double scale = 1;
    while (scale < LARGEST_EXACT_POWER && largest * scale * 10 <= AMOUNT_MAX)
        scale *= 10;
    return scale;
}

int64_t amount_of(double value, double scale)
{
    if (value * scale >= 2 * AMOUNT_MAX)
        return (int64_t)(2 * AMOUNT_MAX);
    /* The quotient is correctly rounded, so it equals `value` if that was read from this decimal.
     */
    int64_t above = (int64_t)(value * scale) + 1;
    while ((double)above / scale > value)
        above--;
    return above;
}
