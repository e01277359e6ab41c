/* Elementary functions by series, after reducing the argument. */
#include "points/stable_math.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define RADIANS_PER_DEGREE (M_PI / 180)

double stable_exp(double x)
{
    x = fmax(-800, fmin(x, 800));
    double twos = nearbyint(x / M_LN2), rest = x - twos * M_LN2, sum = 1;
    for (int n = 14; n > 0; n--)
        sum = 1 + sum * rest / n;
    return ldexp(sum, (int)twos);
}

/* x + x^3 s / 3 + x^5 s^2 / 5 + ...: atanh for s = 1 and atan for s = -1. For |x| under 0.2. */
static double odd_series(double x, double sign)
{
    double sum = 0, square = sign * x * x;
#pragma GCC unroll 12
    for (int n = 23; n > 0; n -= 2)
        sum = 1.0 / n + sum * square;
    return x * sum;
}

double stable_log(double x)
{
    int twos;
    double fraction = frexp(x, &twos);
    if (fraction < M_SQRT1_2) {
        fraction *= 2;
        twos--;
    }
    return twos * M_LN2 + 2 * odd_series((fraction - 1) / (fraction + 1), 1);
}

double stable_sin_degrees(double degrees)
{
    double half_turns = nearbyint(degrees / 180), sum = 1;
    double x = (degrees - 180 * half_turns) * RADIANS_PER_DEGREE;
#pragma GCC unroll 11
    for (int n = 22; n > 0; n -= 2)
        sum = 1 - sum * (x * x * (1.0 / (n * (n + 1))));
    return (long)half_turns % 2 ? -x * sum : x * sum;
}

double stable_cos_degrees(double degrees)
{
    return stable_sin_degrees(90 - fabs(degrees));
}

double stable_atan2_degrees(double y, double x)
{
    double across = fabs(x), up = fabs(y);
    if (across == 0 && up == 0)
        return 0;
    double tangent = fmin(across, up) / fmax(across, up);
    for (int halvings = 0; halvings < 2; halvings++)
        tangent /= 1 + sqrt(1 + tangent * tangent);
    double degrees = 4 * odd_series(tangent, -1) / RADIANS_PER_DEGREE;
    if (up > across)
        degrees = 90 - degrees;
    return copysign(x < 0 ? 180 - degrees : degrees, y);
}

double round_to_digits(double value, int digits)
{
    char text[48];
    snprintf(text, sizeof text, "%.*e", digits - 1, value);
    return strtod(text, NULL);
}

static int decimal_exponent(double value)
{
    return (int)floor(stable_log(fabs(value)) / M_LN10 + 1e-12);
}

double round_to_step(double value, double step)
{
    if (value == 0 || !isfinite(value) || !(step > 0) || !isfinite(step))
        return value + 0.0;
    int digits = decimal_exponent(value) - decimal_exponent(step) + 1;
    if (digits < 1)
        return 0;
    return digits > 16 ? value : round_to_digits(value, digits);
}
