/* The arithmetic that reading and writing numbers share, and digits read eight at a time. */
#pragma once

#include "base/buffer.h"

__extension__ typedef unsigned __int128 uint128;

enum {
    DIGITS_MAX = 19,     /* this many decimal digits always fit in 64 bits */
    POWER_MAX = 27,      /* the highest power of five that fits 63 bits */
    EXACT_POWER_MAX = 22 /* the highest power of ten that a double holds exactly */
};

/* Integers up to this are doubles too. */
#define EXACT_INTEGER_MAX (INT64_C(1) << 53)
#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

extern const uint64_t powers_of_five[POWER_MAX + 1];
extern const double powers_of_ten[EXACT_POWER_MAX + 1];

/* digits * 10^exponent, correctly rounded, for exponents within POWER_MAX of zero. */
double decimal_to_double(uint64_t digits, int exponent);

static inline bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

/* For exponents up to DIGITS_MAX. */
static inline uint64_t integer_power_of_ten(size_t exponent)
{
    return powers_of_five[exponent] << exponent;
}

static inline uint64_t word_load(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* Eight bytes, in which each digit has become its value. */
static inline uint64_t digits_load(const char *bytes)
{
    return word_load(bytes) ^ EACH_BYTE('0');
}

/* Zero if all eight are digits. */
static inline uint64_t digits_faults(uint64_t digits)
{
    return ((digits + EACH_BYTE(0x80 - 10)) | digits) & EACH_BYTE(0x80);
}

/* Joins neighbours into pairs, fours and then all eight. */
static inline uint64_t digits_value(uint64_t digits)
{
    digits = (digits * (10 << 8 | 1) >> 8) & UINT64_C(0x00ff00ff00ff00ff);
    digits = (digits * (100 << 16 | 1) >> 16) & UINT64_C(0x0000ffff0000ffff);
    return digits * (UINT64_C(10000) << 32 | 1) >> 32;
}
