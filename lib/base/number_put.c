/* Writing a number. Floats of ordinary size get their shortest digits from 128-bit integers. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/number.h"
#include "base/number_digits.h"

enum { TEXT_MAX = 32, PLAIN_MIN = -4, PLAIN_MAX = 15 };

/* digits * 10^exponent */
struct decimal {
    uint64_t digits;
    int exponent;
};

struct precision {
    int bits;
    int sure_digits, enough_digits; /* as DBL_DIG and DBL_DECIMAL_DIG */
    double least_normal;
};

static const struct precision single = {FLT_MANT_DIG, FLT_DIG, FLT_DECIMAL_DIG, FLT_MIN};
static const struct precision twofold = {DBL_MANT_DIG, DBL_DIG, DBL_DECIMAL_DIG, DBL_MIN};

/* Writes backwards from `end`, and returns the start. */
static char *digits_write(char *end, uint64_t value)
{
    for (; value >= 100; value /= 100) {
        unsigned pair = (unsigned)(value % 100);
        *--end = (char)('0' + pair % 10);
        *--end = (char)('0' + pair / 10);
    }
    *--end = (char)('0' + value % 10);
    if (value >= 10)
        *--end = (char)('0' + value / 10);
    return end;
}

void number_put_int(struct buffer *out, int64_t value)
{
    char text[TEXT_MAX], *end = text + sizeof text;
    char *start = digits_write(end, value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
    if (value < 0)
        *--start = '-';
    buffer_put(out, start, (size_t)(end - start));
}

/* Drops digits while some integer from `low` to `high` ends in zeros. Returns how many. */
static int range_shorten(uint64_t *low, uint64_t *high)
{
    int dropped = 0;
    for (; (*low + 9999) / 10000 <= *high / 10000; dropped += 4) {
        *low = (*low + 9999) / 10000;
        *high /= 10000;
    }
    for (; (*low + 9) / 10 <= *high / 10; dropped++) {
        *low = (*low + 9) / 10;
        *high /= 10;
    }
    return dropped;
}

/*
 * Scales the value, and the midpoints to its neighbours, exactly, to integers of enough digits.
 * The answer is the nearest of the shortest between the midpoints. False if it is out of range.
 */
static bool shortest_quickly(double value, const struct precision *precision, struct decimal *out)
{
    int binary_exponent;
    uint64_t mantissa = (uint64_t)(int64_t)(frexp(value, &binary_exponent) *
                                            (double)(INT64_C(1) << precision->bits));
    int magnitude = (binary_exponent - 1) * 78913 >> 18; /* times log10(2), rounded down */
    int places = precision->enough_digits - 1 - magnitude;
    int shift = precision->bits + 2 - binary_exponent - places;
    if (places < 0 || places > POWER_MAX || shift < 1)
        return false;

    uint128 quarter = powers_of_five[places], middle = quarter * 4 * mantissa;
    bool is_power_of_two = (mantissa & (mantissa - 1)) == 0, ties_lose = mantissa & 1;
    uint128 below = middle - quarter * (is_power_of_two ? 1 : 2), above = middle + quarter * 2;
    uint64_t low = (uint64_t)((below - !ties_lose) >> shift) + 1;
    uint64_t high = (uint64_t)((above - ties_lose) >> shift);
    int dropped = range_shorten(&low, &high);
    *out = (struct decimal){low, dropped - places};
    if (low < high) {
        uint64_t unit = integer_power_of_ten((size_t)dropped);
        uint64_t doubled = (uint64_t)(middle >> (shift - 1));
        uint64_t nearest = (doubled + unit) / (2 * unit);
        bool tie = (uint128)((2 * nearest - 1) * unit) << (shift - 1) == middle;
        out->digits = MAX(low, MIN(high, nearest - (tie & nearest)));
    }
    return true;
}

static bool decimal_reads_as(struct decimal decimal, double value,
                             const struct precision *precision)
{
    char text[2 * TEXT_MAX];
    snprintf(text, sizeof text, "%" PRIu64 "e%d", decimal.digits, decimal.exponent);
    return (precision == &single ? strtof(text, NULL) : strtod(text, NULL)) == value;
}

static struct decimal decimal_nearest(double value, int count)
{
    char text[2 * TEXT_MAX], *at = text;
    snprintf(text, sizeof text, "%.*e", count - 1, value);
    struct decimal decimal = {0};
    for (; *at != 'e'; at++)
        if (is_digit(*at))
            decimal.digits = decimal.digits * 10 + (uint64_t)(*at - '0');
    decimal.exponent = (int)strtol(at + 1, NULL, 10) - (count - 1);
    return decimal;
}

static struct decimal shortest_slowly(double value, const struct precision *precision)
{
    for (int count = value < precision->least_normal ? 1 : precision->sure_digits;; count++) {
        struct decimal decimal = decimal_nearest(value, count);
        if (decimal_reads_as(decimal, value, precision))
            return decimal;
        decimal.digits++; /* a power of two has more room above it than below */
        if (decimal_reads_as(decimal, value, precision))
            return decimal;
    }
}

static char *zeros_write(char *end, int count)
{
    for (; count > 0; count--)
        *--end = '0';
    return end;
}

/* Writes backwards from `end`, with a point before the last `places` digits. */
static char *plain_write(char *end, uint64_t digits, int places)
{
    if (places <= 0)
        return digits_write(zeros_write(end, -places), digits);
    char *start = digits_write(end, digits);
    start = zeros_write(start, places + 1 - (int)(end - start));
    char *point = end - places - 1;
    for (char *at = --start; at < point; at++)
        at[0] = at[1];
    *point = '.';
    return start;
}

static char *decimal_write(char *end, struct decimal decimal)
{
    for (; decimal.digits % 10 == 0; decimal.digits /= 10)
        decimal.exponent++;
    int places = (63 - __builtin_clzll(decimal.digits)) * 78913 >> 18;
    places += decimal.digits >= integer_power_of_ten((size_t)places + 1);
    int magnitude = decimal.exponent + places;
    if (magnitude >= PLAIN_MIN && magnitude <= PLAIN_MAX)
        return plain_write(end, decimal.digits, -decimal.exponent);
    end = zeros_write(digits_write(end, (uint64_t)abs(magnitude)), abs(magnitude) < 10);
    *--end = magnitude < 0 ? '-' : '+';
    *--end = 'e';
    return plain_write(end, decimal.digits, places);
}

static void real_put(struct buffer *out, double value, const struct precision *precision)
{
    if (signbit(value) && !isnan(value))
        buffer_put_u8(out, '-');
    value = fabs(value);
    if (!isfinite(value) || value == 0) {
        buffer_put_text(out, isnan(value) ? "nan" : value == 0 ? "0" : "inf");
        return;
    }
    struct decimal decimal;
    if (!shortest_quickly(value, precision, &decimal))
        decimal = shortest_slowly(value, precision);
    char text[TEXT_MAX], *end = text + sizeof text, *start = decimal_write(end, decimal);
    buffer_put(out, start, (size_t)(end - start));
}

void number_put_double(struct buffer *out, double value)
{
    real_put(out, value, &twofold);
}

void number_put_fixed(struct buffer *out, double value, unsigned places)
{
    if (!places || places > EXACT_POWER_MAX) {
        number_put_double(out, value);
        return;
    }
    double scale = powers_of_ten[places], scaled = fabs(value) * scale;
    int64_t digits = scaled < 1e15 ? (int64_t)(scaled + 0.5) : -1;
    if ((double)digits / scale != fabs(value)) {
        number_put_double(out, value);
        return;
    }
    char text[TEXT_MAX], *end = text + sizeof text;
    char *start = plain_write(end, (uint64_t)digits, (int)places);
    if (signbit(value))
        *--start = '-';
    buffer_put(out, start, (size_t)(end - start));
}

void number_put_float(struct buffer *out, float value)
{
    real_put(out, value, &single);
}
