/* Hashes and seeded random numbers. Stored sketches depend on these values: they never change. */
#pragma once

#include <stdint.h>
#include <string.h>

#define HASH_GOLDEN 0x9e3779b97f4a7c15U

/* A bijection in which every bit affects every other (the finaliser of SplitMix64). */
static inline uint64_t hash_mix(uint64_t value)
{
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9U;
    value = (value ^ (value >> 27)) * 0x94d049bb133111ebU;
    return value ^ (value >> 31);
}

static inline uint64_t hash_bytes(const void *bytes, size_t length)
{
    const unsigned char *at = bytes;
    uint64_t hash = (length + 1) * HASH_GOLDEN, word = 0;
    for (; length >= 8; at += 8, length -= 8) {
        memcpy(&word, at, 8);
        hash = hash_mix(hash ^ word);
    }
    for (word = 0; length > 0; length--)
        word = word << 8 | at[length - 1];
    return hash_mix(hash ^ word);
}

/* The next of a sequence that `state`, at first the seed, decides. */
static inline uint64_t random_next(uint64_t *state)
{
    return hash_mix(*state += HASH_GOLDEN);
}

/* In [0, bound). */
static inline uint64_t random_below(uint64_t *state, uint64_t bound)
{
    return bound ? random_next(state) % bound : 0;
}

/* In [0, 1). */
static inline double random_unit(uint64_t *state)
{
    return (double)(random_next(state) >> 11) * 0x1p-53;
}
