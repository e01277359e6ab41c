/*
 * Counts how often each 64-bit key was seen. All zeros is empty. Every group has one of these, so
 * it is much smaller than a base/map.h, and updates a count with one cache miss.
 */
#pragma once

#include <stdbool.h>

#include "base/hash.h"
#include "base/memory.h"

/* A count of 0 marks a free slot. */
struct counter_map_entry {
    int64_t key;
    uint64_t count;
};

struct counter_map {
    struct counter_map_entry *entries;
    uint32_t size, slot_count;
    bool is_sorted;
};

void counter_map_grow(struct counter_map *counts);

/* `count` is not 0, and the counts of a map add up to less than 2^64. */
static inline void counter_map_add(struct counter_map *counts, int64_t key, uint64_t count)
{
    if (counts->size >= counts->slot_count / 4 * 3)
        counter_map_grow(counts);
    size_t mask = counts->slot_count - 1, at = hash_mix((uint64_t)key) & mask;
    while (counts->entries[at].count && counts->entries[at].key != key)
        at = (at + 1) & mask;
    counts->size += counts->entries[at].count == 0;
    counts->entries[at].key = key;
    counts->entries[at].count += count;
}

/* Puts the entries in the first `size` slots, by ascending key. Nothing is added after this. */
void counter_map_sort(struct counter_map *counts);
/* Leaves the map empty and usable. */
void counter_map_release(struct counter_map *counts);
