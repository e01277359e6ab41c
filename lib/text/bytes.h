/* Scanning text 16 bytes at a time, with the baseline SIMD of each architecture. */
#pragma once

#include "base/number_digits.h"

#ifdef __x86_64__
#include <emmintrin.h>
#endif

#define ALWAYS_INLINE inline __attribute__((always_inline))

/* A padded text is followed by this many readable bytes, all zero. */
enum { TEXT_PADDING = 64 };

typedef char byte_vector __attribute__((vector_size(16)));
typedef unsigned char count_vector __attribute__((vector_size(16)));

static inline void text_pad(struct buffer *text)
{
    memset(buffer_reserve(text, TEXT_PADDING), 0, TEXT_PADDING);
}

static inline byte_vector vector_load(const char *bytes)
{
    byte_vector vector;
    memcpy(&vector, bytes, sizeof vector);
    return vector;
}

/* A bit for each byte of a comparison's result. */
static inline uint64_t vector_bits(byte_vector matches)
{
#ifdef __x86_64__
    return (uint64_t)_mm_movemask_epi8((__m128i)matches);
#else
    const uint64_t gather = UINT64_C(0x0102040810204080);
    uint64_t halves[2];
    memcpy(halves, &matches, sizeof halves);
    return (halves[0] & EACH_BYTE(1)) * gather >> 56 |
           (halves[1] & EACH_BYTE(1)) * gather >> 56 << 8;
#endif
}

static inline uint64_t vector_find(const char *bytes, char one, char other)
{
    byte_vector vector = vector_load(bytes);
    return vector_bits((byte_vector)((vector == one) | (vector == other)));
}

/* Returns a bit for each of 64 bytes, set if the byte equals `one` or `other`. */
static inline uint64_t block_find(const char *bytes, char one, char other)
{
    return vector_find(bytes, one, other) | vector_find(bytes + 16, one, other) << 16 |
           vector_find(bytes + 32, one, other) << 32 | vector_find(bytes + 48, one, other) << 48;
}

enum byte_test { BYTE_EQUAL, BYTE_AT_MOST, BYTE_AT_MOST_SIGNED };

static ALWAYS_INLINE size_t bytes_count_where(struct span text, enum byte_test test,
                                              unsigned char byte)
{
    typedef signed char signed_vector __attribute__((vector_size(16)));
    enum { STEP = 64, STEPS_WITHOUT_OVERFLOW = 255 / 4 };
    size_t count = 0, at = 0;
    while (at < text.length) {
        count_vector sums = {0};
        for (size_t stop = MIN(text.length, at + STEP * STEPS_WITHOUT_OVERFLOW); at < stop;
             at += STEP) {
#pragma GCC unroll 4
            for (size_t i = 0; i < STEP; i += sizeof sums) {
                count_vector bytes = (count_vector)vector_load(text.data + at + i);
                sums -= (count_vector)(test == BYTE_EQUAL ? bytes == byte
                                       : test == BYTE_AT_MOST
                                           ? bytes <= byte
                                           : (signed_vector)bytes <= (signed char)byte);
            }
        }
        for (size_t i = 0; i < sizeof sums; i++)
            count += sums[i];
    }
    return count - (test != BYTE_EQUAL ? at - text.length : 0);
}

/* How many bytes of a padded text equal `byte`, or are no greater if `or_less`. */
static ALWAYS_INLINE size_t bytes_count(struct span text, unsigned char byte, bool or_less)
{
    return bytes_count_where(text, or_less ? BYTE_AT_MOST : BYTE_EQUAL, byte);
}

/* How many are blanks, control characters or not ASCII, as those of a no-break space are. */
static ALWAYS_INLINE size_t bytes_count_unprintable(struct span text)
{
    return bytes_count_where(text, BYTE_AT_MOST_SIGNED, ' ');
}
