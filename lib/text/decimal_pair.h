/* Two short decimal numbers at once, each in one half of a vector. */
#pragma once

#include "text/bytes.h"

#ifdef __x86_64__
typedef uint64_t word_vector __attribute__((vector_size(16)));

static inline word_vector bytes_equal(word_vector words, char byte)
{
    return (word_vector)((byte_vector)words == byte);
}

/* In each half, the number of bytes that a mask has. */
static inline word_vector mask_count(word_vector mask)
{
    return (word_vector)_mm_sad_epu8((__m128i)(mask & EACH_BYTE(1)), _mm_setzero_si128());
}

/* Reads as plain_float does, if each cell has up to eight bytes, as most of printf's %g have. */
static ALWAYS_INLINE bool plain_pair(struct span one, struct span other, char point, void *values)
{
    static const uint64_t edge[] = {0, UINT64_MAX};
    if (((one.length - 1) | (other.length - 1)) >= sizeof(uint64_t))
        return false;
    word_vector bytes = {word_load(one.data + one.length - 8),
                         word_load(other.data + other.length - 8)};
    word_vector inside = {word_load((const char *)edge + one.length),
                          word_load((const char *)edge + other.length)};
    word_vector minus = bytes_equal(bytes, '-') & inside & ~(inside << 8);
    inside ^= minus;
    word_vector points = bytes_equal(bytes, point) & inside, mark = points & EACH_BYTE(0x80);
    word_vector upto = mark ^ (mark - 1), digits = (bytes ^ EACH_BYTE('0')) & inside;
    digits ^= (digits ^ digits << 8) & upto & (0 - mask_count(points));
    word_vector leading_zero = (bytes_equal(bytes, '0') & inside & ~(inside << 8)) << 8 & ~points;
    word_vector ends_badly = (points | ~inside) >> 56;
    if (_mm_movemask_epi8(
            _mm_adds_epu8((__m128i)(digits | leading_zero | ends_badly), _mm_set1_epi8(0x80 - 10))))
        return false;
    __m128i pairs =
        _mm_srli_epi16(_mm_mullo_epi16((__m128i)digits, _mm_set1_epi16(10 << 8 | 1)), 8);
    __m128i fours = _mm_madd_epi16(pairs, _mm_set1_epi32(1 << 16 | 100));
    __m128i eights = _mm_madd_epi16(_mm_packs_epi32(fours, fours), _mm_set1_epi32(1 << 16 | 10000));
    word_vector places = mask_count(~upto);
    __m128d sizes =
        _mm_cvtepi32_pd(eights) / (__m128d){powers_of_ten[places[0]], powers_of_ten[places[1]]};
    _mm_storeu_si128(values, (__m128i)((word_vector)sizes | mask_count(minus) << 63));
    return true;
}
#else
static inline bool plain_pair(struct span one, struct span other, char point, void *values)
{
    (void)one, (void)other, (void)point, (void)values;
    return false;
}
#endif
