/* How often each 64-bit key was seen. All zeros is empty. */
#ifndef REDUCE_TALLY_H
#define REDUCE_TALLY_H

#include <stdbool.h>

#include "base/hash.h"
#include "base/memory.h"

/* A count of 0 marks a free place. */
struct tally_entry {
    int64_t key;
    uint64_t count;
};

struct tally {
    struct tally_entry *entries;
    uint32_t size, places;
    bool is_sorted;
};

void tally_grow(struct tally *tally);

/* `count` is not 0, and the counts of a tally add up to less than 2^64. */
static inline void tally_add(struct tally *tally, int64_t key, uint64_t count)
{
    if (tally->size >= tally->places / 4 * 3)
        tally_grow(tally);
    size_t mask = tally->places - 1, at = hash_mix((uint64_t)key) & mask;
    while (tally->entries[at].count && tally->entries[at].key != key)
        at = (at + 1) & mask;
    tally->size += tally->entries[at].count == 0;
    tally->entries[at].key = key;
    tally->entries[at].count += count;
}

/* Puts the entries in the first `size` places, by ascending key. Nothing is added after this. */
void tally_sort(struct tally *tally);
/* Leaves the tally empty and usable. */
void tally_release(struct tally *tally);

#endif
