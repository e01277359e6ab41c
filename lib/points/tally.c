/*
 * A cell's slot is given by the low bits of its index along each dimension, so cells that are near
 * each other never compete. A slot has the cell's place and count in one word, and then its sums of
 * offsets.
 */
#include "points/tally.h"

#include "base/memory.h"
#include "points/simd.h"

enum { SLOT_BITS = 16, COUNT_BITS = 18, COUNT_MAX = (1 << COUNT_BITS) - 1 };

/* A place has so many bits for each index, which keeps coordinates within 2^48 units. */
static inline unsigned index_bits(size_t dimensions)
{
    return (unsigned)MIN(23, (64 - COUNT_BITS) / dimensions);
}

/* A fresh page of zeros that is read before it is written would cost two faults. */
struct tally *tally_new(size_t dimensions)
{
    size_t size = sizeof(struct tally) + ((1 + dimensions) * sizeof(uint64_t) << SLOT_BITS);
    struct tally *tally = memset(memory_resize(NULL, 1, size), 0, size);
    tally->dimensions = dimensions;
    return tally;
}

/* Returns false if the slot is another cell's, or full. `empty` is its head with a count of 0. */
SPECIALISED bool slot_count(struct tally *tally, uint64_t *slot, uint64_t empty)
{
    uint64_t head = slot[0];
    if (__builtin_expect(head - empty - 1 >= COUNT_MAX - 1, 0)) {
        tally->has_full |= head == empty + COUNT_MAX;
        if (head)
            return false;
        head = empty;
        tally->occupied++;
    }
    slot[0] = head + 1;
    return true;
}

SPECIALISED size_t block_add(struct tally *tally, const double *coordinates, const double *weights,
                             struct tally_rest *rest, size_t dimensions)
{
    unsigned bits = index_bits(dimensions);
    uint64_t indexes[BLOCK_POINTS * GRID_DIMENSIONS_MAX],
        offsets[BLOCK_POINTS * GRID_DIMENSIONS_MAX];
    simd_current()->quantise(&tally->quantiser, coordinates, BLOCK_POINTS * dimensions, indexes,
                             offsets);
    /* In two passes, so that the waits for the slots overlap. */
    uint64_t *slots[BLOCK_POINTS], heads[BLOCK_POINTS];
    for (size_t i = 0; i < BLOCK_POINTS; i++) {
        uint64_t place = 0, home = 0, beyond = 0;
#pragma GCC unroll 3
        for (size_t j = 0; j < dimensions; j++) {
            unsigned home_bits = (unsigned)((SLOT_BITS + j) / dimensions);
            uint64_t index = indexes[i * dimensions + j] + (1U << (bits - 1));
            beyond |= index;
            place = place << bits | index;
            home = home << home_bits | (index & ((1U << home_bits) - 1));
        }
        uint64_t *slot = tally->slots + home * (1 + dimensions);
        __builtin_prefetch(slot);
        __builtin_prefetch(slot + dimensions);
        slots[i] = beyond >> bits || word_of_double(weights[i]) != word_of_double(1) ? NULL : slot;
        heads[i] = place << COUNT_BITS;
    }
    size_t left = 0;
    for (size_t i = 0; i < BLOCK_POINTS; i++) {
        uint64_t *slot = slots[i];
        if (__builtin_expect(!slot || !slot_count(tally, slot, heads[i]), 0)) {
            memcpy(rest->coordinates + left * dimensions, coordinates + i * dimensions,
                   dimensions * sizeof *coordinates);
            rest->weights[left++] = weights[i];
            continue;
        }
#pragma GCC unroll 3
        for (size_t j = 0; j < dimensions; j++)
            slot[1 + j] += offsets[i * dimensions + j];
    }
    return left;
}

size_t tally_add(struct tally *tally, const double *coordinates, const double *weights,
                 struct tally_rest *rest)
{
    return tally->dimensions == 1   ? block_add(tally, coordinates, weights, rest, 1)
           : tally->dimensions == 2 ? block_add(tally, coordinates, weights, rest, 2)
                                    : block_add(tally, coordinates, weights, rest, 3);
}

static void slot_take(const struct tally *tally, uint64_t *slot, uint64_t *entry)
{
    size_t dimensions = tally->dimensions;
    uint64_t *sums = entry + dimensions + 1;
    unsigned bits = index_bits(dimensions);
    uint64_t place = slot[0] >> COUNT_BITS;
    entry[dimensions] = 0; /* the class of weight 1 */
    sum_set(sums, 0, (uint128)(slot[0] & COUNT_MAX) << WEIGHT_POINT);
    for (size_t j = dimensions; j--; place >>= bits) {
        int64_t index = (int64_t)(place & ((1U << bits) - 1)) - (1 << (bits - 1));
        entry[j] = word_of_double((double)index * tally->quantiser.cell * tally->quantiser.unit);
        sum_set(sums, 1 + j, (uint128)slot[1 + j] << WEIGHT_POINT);
    }
    memset(slot, 0, (1 + dimensions) * sizeof *slot);
}

size_t tally_take(struct tally *tally, size_t *at, uint64_t *entries)
{
    size_t words = 1 + tally->dimensions, count = MIN(tally->occupied, BLOCK_POINTS);
    uint64_t *slot = tally->slots + *at;
    for (size_t i = 0; i < count; i++) {
        while (!slot[0])
            slot += words;
        slot_take(tally, slot, entries + 3 * words * i);
    }
    *at = (size_t)(slot - tally->slots);
    tally->occupied -= count;
    tally->has_full = false;
    return count;
}
