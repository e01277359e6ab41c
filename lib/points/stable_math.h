/*
 * Elementary functions that give the same bits on every machine, as those of libm do not.
 * They use only operations that IEEE 754 defines exactly, and are good to about 1e-15.
 */
#pragma once

double stable_exp(double x);
/* x must be positive and finite. */
double stable_log(double x);
double stable_sin_degrees(double degrees);
double stable_cos_degrees(double degrees);
/* In [-180, 180]; 0 at the origin. */
double stable_atan2_degrees(double y, double x);

/* The nearest number with so many significant decimal digits. */
double round_to_digits(double value, int digits);
/* The nearest multiple of the largest power of ten that is not over `step`. */
double round_to_step(double value, double step);
