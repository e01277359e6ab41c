/* Loads and capacities as whole numbers of a decimal unit, so that sums of them are exact. */
#ifndef PLACE_AMOUNT_H
#define PLACE_AMOUNT_H

#include <stdint.h>

/* The largest value that can be read, and the most units that a capacity has. */
#define AMOUNT_MOST 1e15

/* For products and totals of amounts. */
__extension__ typedef __int128 wide_amount;

/* Units in one: the largest power of ten that keeps `largest` within AMOUNT_MOST units. */
double amount_scale(double largest);
/* Drops digits below the unit. What is too large for any capacity stays too large. */
int64_t amount_of(double value, double scale);

#endif
