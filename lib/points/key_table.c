/* The growth of a key table. */
#include "points/key_table.h"

#include "base/memory.h"

/* Most slots stay free, so that a probe seldom meets another key. */
enum { SLOTS_PER_ENTRY = 4 };

static void slot_fill(struct key_table *table, size_t index, uint32_t hash)
{
    size_t slot = hash;
    while (table->slots[slot & table->slot_mask])
        slot++;
    table->slots[slot & table->slot_mask] = (uint32_t)(index + 1);
}

static void slots_renew(struct key_table *table, size_t count)
{
    enum { BLOCK = 32 };
    size_t slot_count = 64;
    while (slot_count <= SLOTS_PER_ENTRY * count)
        slot_count *= 2;
    free(table->slots);
    table->slots = memory_new(slot_count, sizeof *table->slots);
    table->slot_mask = slot_count - 1;
    for (size_t first = 0; first < table->count; first += BLOCK) {
        uint32_t hashes[BLOCK];
        size_t block = MIN(BLOCK, table->count - first);
        for (size_t i = 0; i < block; i++) {
            hashes[i] = key_hash(key_table_at(table, first + i), table->key_words);
            key_table_prefetch_slot(table, hashes[i]);
        }
        for (size_t i = 0; i < block; i++)
            slot_fill(table, first + i, hashes[i]);
    }
}

void key_table_unindex(struct key_table *table)
{
    free(table->slots);
    table->slots = NULL;
    table->slot_mask = 0;
}

void key_table_reserve(struct key_table *table, size_t count)
{
    table->entries =
        memory_grow(table->entries, &table->capacity, count, table->entry_words * sizeof(uint64_t));
    if (SLOTS_PER_ENTRY * count > table->slot_mask)
        slots_renew(table, count);
}

uint64_t *key_table_add(struct key_table *table, const uint64_t *key)
{
    size_t entry_size = table->entry_words * sizeof *key;
    table->entries = memory_grow(table->entries, &table->capacity, table->count + 1, entry_size);
    uint64_t *entry = key_table_at(table, table->count++);
    memset(entry, 0, entry_size);
    memcpy(entry, key, table->key_words * sizeof *key);
    if (SLOTS_PER_ENTRY * table->count > table->slot_mask)
        slots_renew(table, table->count);
    else
        slot_fill(table, table->count - 1, key_hash(key, table->key_words));
    return entry;
}

void key_table_free(struct key_table *table)
{
    free(table->entries);
    free(table->slots);
    *table = (struct key_table){.key_words = table->key_words, .entry_words = table->entry_words};
}
