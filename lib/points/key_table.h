/*
 * A hash table of entries that are a fixed number of 64-bit words, the first of which are the key.
 * Entries lie together in order of arrival. A table with only its two widths set is empty. Loops
 * over points use this and not base/map.h, which would cost two more cache misses a probe.
 */
#pragma once

#include "base/exact_sum.h"
#include "base/hash.h"
#include "base/radix.h"

/* For functions that are called with constant widths, so that their loops unroll. */
#define SPECIALISED static inline __attribute__((always_inline))

struct key_table {
    size_t key_words, entry_words;
    size_t count, capacity;
    uint64_t *entries;
    uint32_t *slots; /* an entry's index plus one, or 0 */
    size_t slot_mask;
    /* If the owner sets this, it may hash keys in its own way, and wide ones are not read again. */
    bool keeps_hashes;
    uint64_t *hashes;
};

static inline uint64_t word_of_double(double value)
{
    uint64_t word;
    memcpy(&word, &value, sizeof word);
    return word;
}

static inline double double_of_word(uint64_t word)
{
    double value;
    memcpy(&value, &word, sizeof value);
    return value;
}

static inline uint64_t *key_table_at(const struct key_table *table, size_t index)
{
    return table->entries + index * table->entry_words;
}

/* Doubles differ mostly in their high bits, so the two halves of each product are folded. */
SPECIALISED uint32_t key_hash(const uint64_t *key, size_t key_words)
{
    uint64_t hash = 0, factor = HASH_GOLDEN;
#pragma GCC unroll 4
    for (size_t j = 0; j < key_words; j++, factor += HASH_GOLDEN << 1) {
        uint128 product = (uint128)(key[j] ^ HASH_GOLDEN) * factor;
        hash += (uint64_t)product ^ (uint64_t)(product >> 64);
    }
    return (uint32_t)((hash ^ hash >> 32) * HASH_GOLDEN >> 32);
}

/* The entry of a key whose hash is known, or NULL. `key_words` is the table's. */
SPECIALISED uint64_t *key_table_probe(const struct key_table *table, const uint64_t *key,
                                      size_t key_words, uint32_t hash)
{
    if (!table->slots)
        return NULL;
    for (size_t slot = hash;; slot++) {
        uint32_t held = table->slots[slot & table->slot_mask];
        if (!held)
            return NULL;
        if (key_words > 4 && table->keeps_hashes && (uint32_t)table->hashes[held - 1] != hash)
            continue;
        uint64_t *entry = key_table_at(table, held - 1), difference = 0;
#pragma GCC unroll 4
        for (size_t j = 0; j < key_words; j++)
            difference |= entry[j] ^ key[j];
        if (!difference)
            return entry;
    }
}

SPECIALISED uint64_t *key_table_find(const struct key_table *table, const uint64_t *key,
                                     size_t key_words)
{
    return key_table_probe(table, key, key_words, key_hash(key, key_words));
}

/* These ask the cache for the slot, and later for the entry, that a probe will look at first. */
SPECIALISED void key_table_prefetch_slot(const struct key_table *table, uint32_t hash)
{
    if (table->slots)
        __builtin_prefetch(&table->slots[hash & table->slot_mask]);
}

SPECIALISED void key_table_prefetch_entry(const struct key_table *table, uint32_t hash)
{
    uint32_t held = table->slots ? table->slots[hash & table->slot_mask] : 0;
    if (!held)
        return;
    __builtin_prefetch(key_table_at(table, held - 1));
    __builtin_prefetch(key_table_at(table, held) - 1);
}

/* A new entry for a key that has none, all zeros after the key. Other entries may move. */
uint64_t *key_table_add(struct key_table *table, const uint64_t *key, uint64_t hash);

/* The key's entry, which is added if there is none. */
SPECIALISED uint64_t *key_table_get_hashed(struct key_table *table, const uint64_t *key,
                                           size_t key_words, uint64_t hash)
{
    uint64_t *entry = key_table_probe(table, key, key_words, (uint32_t)hash);
    return entry ? entry : key_table_add(table, key, hash);
}

SPECIALISED uint64_t *key_table_get(struct key_table *table, const uint64_t *key, size_t key_words)
{
    return key_table_get_hashed(table, key, key_words, key_hash(key, key_words));
}

static inline size_t key_table_index(const struct key_table *table, const uint64_t *entry)
{
    return (size_t)(entry - table->entries) / table->entry_words;
}

/* Makes room for so many entries, and indexes those that the table has. */
void key_table_reserve(struct key_table *table, size_t count);
/*
 * Keeps the entries that the first `count` of `order` name, in that order, and spoils `order`.
 * None can be found until the next reserve.
 */
void key_table_arrange(struct key_table *table, struct radix_item *order, size_t count);
/* Puts the last entry in the place of another. None can be found until the next reserve. */
void key_table_drop(struct key_table *table, size_t index);
/*
 * Empties the table and returns its former count. Each old entry can be read until a new one takes
 * its index, so entries can be joined under coarser keys in place.
 */
size_t key_table_restart(struct key_table *table);
/* Leaves the table empty and usable. */
void key_table_free(struct key_table *table);
