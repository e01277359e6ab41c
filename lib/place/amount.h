/* Loads and capacities as whole numbers of a decimal unit, so that sums of them are exact. */
#pragma once

#include <stdint.h>

/* The largest value that can be read, and the most units that a capacity has. */
#define AMOUNT_MAX 1e15

/* For products and totals of amounts. */
__extension__ typedef __int128 wide_amount;

/* The number of units in 1: the largest power of ten that keeps `largest` within AMOUNT_MAX. */
double amount_scale(double largest);
/* Converts to units, rounding down. A value too large for any capacity stays too large. */
int64_t amount_of(double value, double scale);
