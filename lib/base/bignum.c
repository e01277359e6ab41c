/* Exact binary fractions: the arithmetic that finishes an exact sum. */
#include "base/bignum.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

__extension__ typedef unsigned __int128 double_word;

/* Room for 128 bits of divisors, and for more than a double's bits of quotient. */
enum { QUOTIENT_DIGITS = 7, LEAST_EXPONENT = -1074, MANTISSA_BITS = 53 };

void bignum_trim(struct bignum *number)
{
    while (number->count > 0 && number->digits[number->count - 1] == 0)
        number->count--;
    int zeros = 0;
    while (zeros < number->count && number->digits[zeros] == 0)
        zeros++;
    number->count -= zeros;
    number->low = number->count ? number->low + zeros : 0;
    memmove(number->digits, number->digits + zeros, (size_t)number->count * sizeof(uint32_t));
}

void bignum_set(struct bignum *number, uint64_t value)
{
    number->negative = false;
    number->low = 0;
    number->count = 2;
    number->digits[0] = (uint32_t)value;
    number->digits[1] = (uint32_t)(value >> 32);
    bignum_trim(number);
}

void bignum_multiply(struct bignum *product, const struct bignum *a, const struct bignum *b)
{
    product->negative = a->negative != b->negative;
    product->low = a->low + b->low;
    product->count = a->count + b->count;
    memset(product->digits, 0, (size_t)product->count * sizeof(uint32_t));
    for (int i = 0; i < a->count; i++) {
        uint64_t carry = 0;
        for (int j = 0; j < b->count; j++) {
            carry += (uint64_t)a->digits[i] * b->digits[j] + product->digits[i + j];
            product->digits[i + j] = (uint32_t)carry;
            carry >>= 32;
        }
        product->digits[i + b->count] = (uint32_t)carry;
    }
    bignum_trim(product);
}

static uint32_t digit_at(const struct bignum *number, int place)
{
    int index = place - number->low;
    return index >= 0 && index < number->count ? number->digits[index] : 0;
}

void bignum_excess(struct bignum *excess, const struct bignum *a, const struct bignum *b)
{
    excess->negative = false;
    excess->low = MIN(a->low, b->low);
    excess->count = MAX(a->low + a->count, b->low + b->count) - excess->low;
    int64_t borrow = 0;
    for (int i = 0; i < excess->count; i++) {
        borrow += (int64_t)digit_at(a, excess->low + i) - digit_at(b, excess->low + i);
        excess->digits[i] = (uint32_t)borrow;
        borrow >>= 32;
    }
    if (borrow)
        excess->count = 0;
    bignum_trim(excess);
}

/* Rounds down; returns whether there was a remainder. */
static bool divide(struct bignum *number, uint64_t divisor)
{
    if (divisor == 1)
        return false;
    uint64_t rest = 0;
    for (int i = number->count - 1; i >= 0; i--) {
        double_word part = (double_word)rest << 32 | number->digits[i];
        number->digits[i] = (uint32_t)(part / divisor);
        rest = (uint64_t)(part - (double_word)number->digits[i] * divisor);
    }
    return rest != 0;
}

/* `inexact` says that the true magnitude is a little more than the digits. */
static double round_to_nearest(const struct bignum *number, bool inexact)
{
    int top = number->low + number->count - 1, exponent = 32 * (top - 2);
    double_word bits = (double_word)digit_at(number, top) << 64 |
                       (uint64_t)digit_at(number, top - 1) << 32 | digit_at(number, top - 2);
    int length = 96 - __builtin_clz(digit_at(number, top));
    int dropped = MAX(length - MANTISSA_BITS, LEAST_EXPONENT - exponent);
    if (dropped > length)
        return 0;
    uint64_t kept = (uint64_t)(bits >> dropped);
    double_word half = (double_word)1 << (dropped - 1), rest = bits & (2 * half - 1);
    kept += rest > half || (rest == half && (inexact || number->count > 3 || kept % 2 == 1));
    return ldexp((double)kept, exponent + dropped);
}

double bignum_quotient(struct bignum *number, uint64_t divisor, uint64_t second_divisor)
{
    if (number->count == 0)
        return 0;
    int padding = MAX(QUOTIENT_DIGITS - number->count, 0);
    memmove(number->digits + padding, number->digits, (size_t)number->count * sizeof(uint32_t));
    memset(number->digits, 0, (size_t)padding * sizeof(uint32_t));
    number->low -= padding;
    number->count += padding;
    bool inexact = divide(number, divisor);
    inexact |= divide(number, second_divisor);
    bignum_trim(number);
    double magnitude = round_to_nearest(number, inexact);
    return number->negative ? -magnitude : magnitude;
}
