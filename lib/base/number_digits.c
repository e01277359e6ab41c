/* Powers of five and ten, and the rounding of a decimal to a double. */
#include "base/number_digits.h"

/* clang-format off */
#define FOUR_POWERS(ENTRY, first) \
    ENTRY(UINT64_C(first)), ENTRY(UINT64_C(first) * 5), \
    ENTRY(UINT64_C(first) * 25), ENTRY(UINT64_C(first) * 125)
#define POWERS_OF_FIVE(ENTRY) \
    FOUR_POWERS(ENTRY, 1), FOUR_POWERS(ENTRY, 625), FOUR_POWERS(ENTRY, 390625), \
    FOUR_POWERS(ENTRY, 244140625), FOUR_POWERS(ENTRY, 152587890625), \
    FOUR_POWERS(ENTRY, 95367431640625), FOUR_POWERS(ENTRY, 59604644775390625)
/* clang-format on */
#define ITSELF(power) (power)
#define RECIPROCAL(power)                                                                          \
    (uint64_t)((((uint128)1 << 127) - 1) / ((power) << __builtin_clzll(power)))

const uint64_t powers_of_five[POWER_MAX + 1] = {POWERS_OF_FIVE(ITSELF)};
const double powers_of_ten[EXACT_POWER_MAX + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                   1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                   1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* 2^127 over each power of five with its top bit moved to bit 63; too small by at most one. */
static const uint64_t reciprocals[POWER_MAX + 1] = {POWERS_OF_FIVE(RECIPROCAL)};

static double power_of_two(int exponent)
{
    uint64_t bits = (uint64_t)(1023 + exponent) << 52;
    double power;
    memcpy(&power, &bits, sizeof power);
    return power;
}

/*
 * A product with the reciprocal is less than two below the true quotient, which has over 61 bits.
 * Only where that leaves the rounding in doubt is a division needed.
 */
static double decimal_divide(uint64_t digits, int places)
{
    int digits_shift = __builtin_clzll(digits),
        five_shift = __builtin_clzll(powers_of_five[places]);
    digits <<= digits_shift;
    uint64_t quotient = (uint64_t)((uint128)digits * reciprocals[places] >> 65);
    if ((double)(int64_t)quotient != (double)(quotient + 2)) {
        uint128 dividend = (uint128)digits << 62;
        uint64_t divisor = powers_of_five[places] << five_shift;
        quotient = (uint64_t)(dividend / divisor) | (dividend % divisor != 0);
    }
    return (double)(int64_t)quotient * power_of_two(five_shift - digits_shift - 62 - places);
}

double decimal_to_double(uint64_t digits, int exponent)
{
    if (digits == 0)
        return 0;
    if (exponent < 0)
        return decimal_divide(digits, -exponent);
    return (double)((uint128)digits * powers_of_five[exponent]) * power_of_two(exponent);
}
