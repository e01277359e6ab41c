/* Sums without rounding: a 128-bit window, and digits on the heap for what does not fit it. */
#include "base/exact_sum.h"

#include <math.h>

#include "base/bignum.h"

enum { PLUS_INFINITY = 1, MINUS_INFINITY = 2, NOT_A_NUMBER = 3 };
/* The bits of any sum of 2^64 products of two doubles lie between these. */
enum { LOWEST_BIT = -2148, HIGHEST_BIT = 2112 };
/* The digits that 128 bits touch, wherever they begin. */
enum { TERM_DIGITS = 5 };

/* digits[i] has the weight 2^(32 * (low + i)). They are signed, and carried only now and then. */
struct spill {
    int low, count;
    uint32_t uncarried; /* terms since the last carry */
    int64_t digits[];
};

static uint128 magnitude_of(int128 value)
{
    return value < 0 ? -(uint128)value : (uint128)value;
}

static int bit_length(uint128 value)
{
    uint64_t high = (uint64_t)(value >> 64), low = (uint64_t)value;
    if (high)
        return 128 - __builtin_clzll(high);
    return low ? 64 - __builtin_clzll(low) : 0;
}

/* The value must not be zero. */
static int trailing_zeros(uint128 value)
{
    uint64_t high = (uint64_t)(value >> 64), low = (uint64_t)value;
    return low ? __builtin_ctzll(low) : 64 + __builtin_ctzll(high);
}

/* Splits a term into digits; returns the place of the first. */
static int term_split(int128 term, int exponent, int64_t digits[TERM_DIGITS])
{
    uint128 magnitude = magnitude_of(term);
    int shift = exponent & 31;
    int64_t sign = term < 0 ? -1 : 1;
    digits[0] = sign * (uint32_t)(magnitude << shift);
    magnitude >>= 32 - shift;
    for (int i = 1; i < TERM_DIGITS; i++, magnitude >>= 32)
        digits[i] = sign * (uint32_t)magnitude;
    return exponent >> 5;
}

/* Makes the spill hold the places from `low` up to `end`. */
static struct spill *spill_cover(struct exact_sum *sum, int low, int end)
{
    struct spill *old = sum->spill;
    if (old && old->low <= low && end <= old->low + old->count)
        return old;
    if (old) {
        low = MIN(low, old->low);
        end = MAX(end, old->low + old->count);
    }
    struct spill *spill = memory_new(1, sizeof *spill + (size_t)(end - low) * sizeof(int64_t));
    spill->low = low;
    spill->count = end - low;
    if (old) {
        spill->uncarried = old->uncarried;
        memcpy(spill->digits + (old->low - low), old->digits, (size_t)old->count * sizeof(int64_t));
    }
    free(old);
    return sum->spill = spill;
}

static void spill_carry(struct exact_sum *sum)
{
    struct spill *spill = sum->spill;
    if (llabs(spill->digits[spill->count - 1]) > UINT32_MAX)
        spill = spill_cover(sum, spill->low, spill->low + spill->count + 1);
    for (int i = 0; i + 1 < spill->count; i++) {
        spill->digits[i + 1] += spill->digits[i] >> 32;
        spill->digits[i] &= UINT32_MAX;
    }
    spill->uncarried = 0;
}

static void spill_add(struct exact_sum *sum, int128 term, int exponent)
{
    int64_t digits[TERM_DIGITS];
    int low = term_split(term, exponent, digits);
    struct spill *spill = spill_cover(sum, low, low + TERM_DIGITS);
    for (int i = 0; i < TERM_DIGITS; i++)
        spill->digits[low - spill->low + i] += digits[i];
    if (++spill->uncarried == 1U << 28)
        spill_carry(sum);
}

/* Multiplies by 2^shift, if the result leaves room for one addition. */
static bool shift_within(int128 *value, int shift)
{
    if (bit_length(magnitude_of(*value)) + shift > 126)
        return false;
    *value = (int128)((uint128)*value << shift);
    return true;
}

void exact_sum_add_scaled(struct exact_sum *sum, int128 term, int exponent)
{
    if (term == 0)
        return;
    if (sum->window == 0) {
        sum->window = term;
        sum->exponent = exponent;
        return;
    }
    int common = MIN(exponent, sum->exponent);
    int128 window = sum->window, shifted = term;
    if (shift_within(&window, sum->exponent - common) &&
        shift_within(&shifted, exponent - common)) {
        sum->window = window + shifted;
        sum->exponent = common;
    } else {
        spill_add(sum, sum->window, sum->exponent);
        sum->window = term;
        sum->exponent = exponent;
    }
}

/* A finite value as a whole number times 2^exponent. */
static inline int64_t double_split(double value, int *exponent)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    int biased = (int)(bits >> 52 & 0x7ff);
    int64_t mantissa = (bits & ((INT64_C(1) << 52) - 1)) | (int64_t)(biased != 0) << 52;
    *exponent = MAX(biased, 1) - 1075;
    return bits < 0 ? -mantissa : mantissa;
}

void exact_sum_add(struct exact_sum *sum, double term)
{
    if (!isfinite(term)) {
        sum->infinities |= isnan(term) ? NOT_A_NUMBER : term > 0 ? PLUS_INFINITY : MINUS_INFINITY;
        return;
    }
    int exponent;
    int64_t mantissa = double_split(term, &exponent);
    unsigned shift = (unsigned)(exponent - sum->exponent);
    int128 total;
    if (shift < 63 &&
        !__builtin_add_overflow(sum->window, (int128)mantissa * (INT64_C(1) << shift), &total))
        sum->window = total;
    else
        exact_sum_add_scaled(sum, mantissa, exponent);
}

void exact_sum_add_product(struct exact_sum *sum, double a, double b)
{
    if (!isfinite(a) || !isfinite(b)) {
        exact_sum_add(sum, a * b);
        return;
    }
    int a_exponent, b_exponent;
    int128 product = (int128)double_split(a, &a_exponent) * double_split(b, &b_exponent);
    exact_sum_add_scaled(sum, product, a_exponent + b_exponent);
}

void exact_sum_merge(struct exact_sum *sum, const struct exact_sum *other)
{
    sum->infinities |= other->infinities;
    exact_sum_add_scaled(sum, other->window, other->exponent);
    for (int i = 0; other->spill && i < other->spill->count; i++)
        exact_sum_add_scaled(sum, other->spill->digits[i], 32 * (other->spill->low + i));
}

/* The finite part of the sum. */
void exact_sum_to_bignum(const struct exact_sum *sum, struct bignum *number)
{
    const struct spill *spill = sum->spill;
    int64_t window[TERM_DIGITS], carry = 0;
    int window_low = term_split(sum->window, sum->exponent, window);
    int low = MIN(window_low, spill ? spill->low : window_low);
    int end = MAX(window_low + TERM_DIGITS, spill ? spill->low + spill->count : window_low) + 2;
    number->low = low;
    number->count = end - low;
    for (int i = 0, place = low; i < number->count; i++, place++) {
        if (place >= window_low && place < window_low + TERM_DIGITS)
            carry += window[place - window_low];
        if (spill && place >= spill->low && place < spill->low + spill->count)
            carry += spill->digits[place - spill->low];
        number->digits[i] = (uint32_t)carry;
        carry >>= 32;
    }
    number->negative = carry < 0;
    carry = 0;
    for (int i = 0; number->negative && i < number->count; i++) {
        carry -= number->digits[i];
        number->digits[i] = (uint32_t)carry;
        carry >>= 32;
    }
    bignum_trim(number);
}

double exact_sum_mean(const struct exact_sum *sum, uint64_t count)
{
    static const double infinite[] = {0, INFINITY, -INFINITY, NAN};
    if (sum->infinities)
        return infinite[sum->infinities];
    /* Where the window is short or is not divided, the processor rounds just once. */
    if (!sum->spill && abs(sum->exponent) < 800 &&
        (count == 1 || (magnitude_of(sum->window) | count) >> 53 == 0))
        return ldexp((double)sum->window / (double)count, sum->exponent);
    struct bignum number;
    exact_sum_to_bignum(sum, &number);
    return bignum_quotient(&number, count, 1);
}

double exact_sum_value(const struct exact_sum *sum)
{
    return exact_sum_mean(sum, 1);
}

/* The variance times count * (count - 1); false if a term was not finite. */
static bool spread_of(const struct exact_sum *sum, const struct exact_sum *squares, uint64_t count,
                      struct bignum *spread)
{
    if (sum->infinities || squares->infinities)
        return false;
    struct bignum a, b, scaled_squares, squared_sum;
    exact_sum_to_bignum(squares, &a);
    bignum_set(&b, count);
    bignum_multiply(&scaled_squares, &a, &b);
    exact_sum_to_bignum(sum, &a);
    bignum_multiply(&squared_sum, &a, &a);
    bignum_excess(spread, &scaled_squares, &squared_sum);
    return true;
}

double exact_sum_variance(const struct exact_sum *sum, const struct exact_sum *squares,
                          uint64_t count, uint64_t divisor)
{
    struct bignum spread;
    return spread_of(sum, squares, count, &spread) ? bignum_quotient(&spread, count, divisor) : NAN;
}

double exact_sum_deviation(const struct exact_sum *sum, const struct exact_sum *squares,
                           uint64_t count, uint64_t divisor)
{
    struct bignum spread;
    if (!spread_of(sum, squares, count, &spread))
        return NAN;
    int scale = spread.low + spread.count;
    spread.low -= scale;
    return ldexp(sqrt(bignum_quotient(&spread, count, divisor)), 16 * scale);
}

bool exact_sum_integer(const struct exact_sum *sum, int64_t *value)
{
    int128 whole = sum->window;
    if (sum->spill || sum->exponent != 0) {
        struct bignum number;
        exact_sum_to_bignum(sum, &number);
        if (number.low < 0 || number.low + number.count > 2)
            return false;
        whole = 0;
        for (int i = 0; i < number.count; i++)
            whole |= (int128)number.digits[i] << 32 * (number.low + i);
        whole = number.negative ? -whole : whole;
    }
    *value = (int64_t)whole;
    return !sum->infinities && *value == whole;
}

static void magnitude_encode(bool negative, int exponent, const void *bytes, int bits,
                             struct buffer *out)
{
    size_t length = (size_t)(bits + 7) / 8;
    buffer_put_varint(out, 8 * length + negative);
    buffer_put_varint(out, (uint64_t)(exponent < 0 ? -2 * exponent - 1 : 2 * exponent));
    buffer_put(out, bytes, length);
}

static void bignum_encode(struct bignum *number, struct buffer *out)
{
    if (number->count == 0) {
        buffer_put_u8(out, 0);
        return;
    }
    uint32_t *digits = number->digits;
    int zeros = __builtin_ctz(digits[0]);
    int bits = 32 * number->count - __builtin_clz(digits[number->count - 1]) - zeros;
    digits[number->count] = 0;
    for (int i = 0; i < number->count; i++)
        digits[i] = (uint32_t)(((uint64_t)digits[i + 1] << 32 | digits[i]) >> zeros);
    magnitude_encode(number->negative, 32 * number->low + zeros, digits, bits, out);
}

void exact_sum_encode(const struct exact_sum *sum, struct buffer *out)
{
    if (sum->infinities || (!sum->spill && sum->window == 0)) {
        buffer_put_u8(out, (uint8_t)(2 * sum->infinities));
    } else if (sum->spill) {
        struct bignum number;
        exact_sum_to_bignum(sum, &number);
        bignum_encode(&number, out);
    } else {
        uint128 magnitude = magnitude_of(sum->window);
        int zeros = trailing_zeros(magnitude);
        magnitude >>= zeros;
        magnitude_encode(sum->window < 0, sum->exponent + zeros, &magnitude, bit_length(magnitude),
                         out);
    }
}

void exact_sum_add_encoded(struct exact_sum *sum, struct cursor *cursor)
{
    uint64_t head = cursor_varint(cursor);
    sum->infinities |= (uint32_t)(head / 2 % 4);
    if (head < 8)
        return;
    int zigzag = (int)cursor_bounded(cursor, (uint64_t)-2 * LOWEST_BIT);
    int exponent = zigzag % 2 ? -(zigzag + 1) / 2 : zigzag / 2;
    struct span bytes = cursor_take(cursor, head / 8);
    if (exponent + 8 * (int64_t)bytes.length > HIGHEST_BIT + 8)
        cursor_fail(cursor);
    for (size_t at = 0; at < bytes.length && !cursor->failed; at += 8) {
        uint64_t word = 0;
        for (size_t i = MIN(bytes.length, at + 8); i > at; i--)
            word = word << 8 | (uint8_t)bytes.data[i - 1];
        int128 term = head % 2 ? -(int128)word : (int128)word;
        /* Whole numbers stay at exponent 0, where exact_sum_add_int is quickest. */
        int shift = exponent > 0 && exponent < 63 ? exponent : 0;
        exact_sum_add_scaled(sum, term * (INT64_C(1) << shift), exponent - shift + 8 * (int)at);
    }
}

void exact_sum_free(struct exact_sum *sum)
{
    free(sum->spill);
    *sum = (struct exact_sum){0};
}
