/* Plain decimal numbers, read without a loop over their digits. Others are left to text_number. */
#pragma once

#include "text/bytes.h"

/* A cell is read from its end, so this many bytes before its end must be readable. */
enum { DECIMAL_REACH = 17 };
/* A double holds every integer of this many digits exactly. */
enum { EXACT_DIGITS = 15 };

/* Returns a mask of the last `count` bytes, up to 16. */
static inline byte_vector vector_tail(size_t count)
{
    static const int64_t edge[] = {0, 0, -1, -1};
    return vector_load((const char *)edge + count);
}

/* Reads the last `count` bytes, up to 16; false if they are not all digits. */
static inline bool vector_number(byte_vector bytes, size_t count, uint64_t *value)
{
    count_vector digits = (count_vector)((bytes ^ '0') & vector_tail(count));
#ifdef __x86_64__
    __m128i pairs =
        _mm_srli_epi16(_mm_mullo_epi16((__m128i)digits, _mm_set1_epi16(10 << 8 | 1)), 8);
    __m128i fours = _mm_madd_epi16(pairs, _mm_set1_epi32(1 << 16 | 100));
    __m128i eights = _mm_madd_epi16(_mm_packs_epi32(fours, fours), _mm_set1_epi32(1 << 16 | 10000));
    uint64_t both = (uint64_t)_mm_cvtsi128_si64(eights);
    *value = (both & UINT32_MAX) * 100000000 + (both >> 32);
    return !_mm_movemask_epi8(_mm_adds_epu8((__m128i)digits, _mm_set1_epi8(0x80 - 10)));
#else
    uint64_t halves[2];
    memcpy(halves, &digits, sizeof halves);
    *value = digits_value(halves[0]) * 100000000 + digits_value(halves[1]);
    return !(digits_faults(halves[0]) | digits_faults(halves[1]));
#endif
}

/*
 * Returns 1 or 0. A comparison would set only the low byte of a register, and so make each number
 * wait for whatever the last one left there.
 */
static inline uint64_t minus_count(const char *at)
{
    return ((uint64_t)(uint8_t)(*at ^ '-') - 1) >> 63;
}

/* Detects a leading zero, as in 007, which may be a name. It is true of some non-numbers too. */
static inline bool has_leading_zero(const char *at)
{
    return (word_load(at) & 0xf0ff) == ('0' << 8 | '0');
}

static ALWAYS_INLINE bool plain_integer(struct span cell, int64_t *value)
{
    uint64_t negative = minus_count(cell.data), size;
    size_t count = cell.length - negative;
    if (count - 1 >= EXACT_DIGITS || has_leading_zero(cell.data + negative) ||
        !vector_number(vector_load(cell.data + cell.length - 16), count, &size) || size < negative)
        return false;
    *value = (int64_t)((size ^ (0 - negative)) + negative);
    return true;
}

/* Adds the few bytes that come before a number's last 16 digits. Its point may be among them. */
static inline bool head_add(struct span head, char point, uint64_t *digits, size_t *places)
{
    enum { HEAD_MAX = 999 };
    uint64_t value = 0;
    for (size_t at = 0; at < head.length && value <= HEAD_MAX; at++) {
        if (is_digit(head.data[at]))
            value = value * 10 + (uint64_t)(head.data[at] - '0');
        else if (head.data[at] == point && !*places)
            *places = head.length - at - 1 + 16;
        else
            return false;
    }
    *digits += value * integer_power_of_ten(16);
    return value <= HEAD_MAX && *places && *places <= EXACT_POWER_MAX;
}

/* The number of bytes after the last point among the 16 before `end`; or 16. */
static inline size_t places_find(const char *end, char point)
{
    unsigned points = (unsigned)vector_bits((byte_vector)(vector_load(end - 16) == point));
    return (size_t)__builtin_clz(points << 16 | 1 << 15);
}

/* The 17 bytes before `end`, without the point that has so many places after it. */
static inline byte_vector point_removed(const char *end, size_t places)
{
    byte_vector fraction = vector_tail(places);
    return (vector_load(end - 16) & fraction) | (vector_load(end - 17) & ~fraction);
}

static inline double sign_given(double size, uint64_t negative)
{
    uint64_t bits;
    memcpy(&bits, &size, sizeof bits);
    bits |= negative << 63;
    memcpy(&size, &bits, sizeof size);
    return size;
}

/* Reads a number as printf's %f writes it, with exactly `places` decimals, from 1 to 15. */
static ALWAYS_INLINE bool plain_fixed(struct span cell, char point, size_t places, double *value)
{
    uint64_t negative = minus_count(cell.data), digits;
    size_t count = cell.length - negative - 1;
    const char *end = cell.data + cell.length;
    if (count > EXACT_DIGITS || count < places || *(end - places - 1) != point ||
        has_leading_zero(cell.data + negative) ||
        !vector_number(point_removed(end, places), count, &digits))
        return false;
    *value = sign_given((double)(int64_t)digits / powers_of_ten[places], negative);
    return true;
}

/* The digits of a number without a sign or an exponent, and how many of them follow its point. */
static ALWAYS_INLINE bool plain_digits(const char *start, const char *end, char point,
                                       uint64_t *digits, size_t *places)
{
    size_t count = (size_t)(end - start);
    byte_vector bytes = vector_load(end - 16);
    *places = places_find(end, point);
    if (*places && *places < MIN(count, 16)) {
        bytes = point_removed(end, *places);
        count--;
    } else if (count == 0 || count == 16) {
        return false;
    } else {
        *places = 0;
    }
    return !has_leading_zero(start) && vector_number(bytes, MIN(count, 16), digits) &&
           (count <= 16 || head_add((struct span){start, count - 16}, point, digits, places));
}

static ALWAYS_INLINE bool plain_float(struct span cell, char point, double *value)
{
    uint64_t negative = minus_count(cell.data), digits;
    size_t places;
    if (!plain_digits(cell.data + negative, cell.data + cell.length, point, &digits, &places))
        return false;
    double size = digits <= EXACT_INTEGER_MAX ? (double)(int64_t)digits / powers_of_ten[places]
                                              : decimal_to_double(digits, -(int)places);
    *value = sign_given(size, negative);
    return true;
}

/* Reads a number as printf's %e and NumPy write it. */
static ALWAYS_INLINE bool plain_scientific(struct span cell, char point, double *value)
{
    enum { EXPONENT_BYTES = 4 };
    uint64_t negative = minus_count(cell.data), digits;
    size_t places;
    const char *mark = cell.data + cell.length - EXPONENT_BYTES;
    if (cell.length <= negative + EXPONENT_BYTES || (mark[0] != 'e' && mark[0] != 'E') ||
        (mark[1] != '+' && mark[1] != '-') || !is_digit(mark[2]) || !is_digit(mark[3]) ||
        !plain_digits(cell.data + negative, mark, point, &digits, &places))
        return false;
    int size = (mark[2] - '0') * 10 + (mark[3] - '0');
    int exponent = (mark[1] == '-' ? -size : size) - (int)places;
    if (abs(exponent) > POWER_MAX)
        return false;
    *value = sign_given(decimal_to_double(digits, exponent), negative);
    return true;
}
