/* Looking at many bytes of text at once, with the vectors that every processor of a kind has. */
#ifndef TABLE_TEXT_BYTES_H
#define TABLE_TEXT_BYTES_H

#include "base/number_digits.h"

#ifdef __x86_64__
#include <emmintrin.h>
#endif

#define ALWAYS_INLINE inline __attribute__((always_inline))

/* So many bytes after a text are readable, and zero. */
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

/* A bit for each of 64 bytes that is either of two. */
static inline uint64_t block_find(const char *bytes, char one, char other)
{
    return vector_find(bytes, one, other) | vector_find(bytes + 16, one, other) << 16 |
           vector_find(bytes + 32, one, other) << 32 | vector_find(bytes + 48, one, other) << 48;
}

/* How many bytes of a padded text equal `byte`, or are no greater if `or_less`. */
static ALWAYS_INLINE size_t bytes_count(struct span text, unsigned char byte, bool or_less)
{
    enum { STEP = 64, STEPS_WITHOUT_OVERFLOW = 255 / 4 };
    size_t count = 0, at = 0;
    while (at < text.length) {
        count_vector sums = {0};
        for (size_t stop = MIN(text.length, at + STEP * STEPS_WITHOUT_OVERFLOW); at < stop;
             at += STEP) {
#pragma GCC unroll 4
            for (size_t i = 0; i < STEP; i += sizeof sums) {
                count_vector bytes = (count_vector)vector_load(text.data + at + i);
                sums -= (count_vector)(or_less ? bytes <= byte : bytes == byte);
            }
        }
        for (size_t i = 0; i < sizeof sums; i++)
            count += sums[i];
    }
    return count - (or_less ? at - text.length : 0);
}

#endif
