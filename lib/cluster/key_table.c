/* The growth of a key table. */
#include "cluster/key_table.h"

#include "base/memory.h"

/* So few slots are taken that a search seldom meets another key. */
enum { SLOTS_PER_ENTRY = 4 };

static void slot_fill(struct key_table *table, size_t index)
{
    size_t slot = key_hash(key_table_at(table, index), table->key_words);
    while (table->slots[slot & table->slot_mask])
        slot++;
    table->slots[slot & table->slot_mask] = (uint32_t)(index + 1);
}

void key_table_reindex(struct key_table *table)
{
    size_t slot_count = 64;
    while (slot_count <= SLOTS_PER_ENTRY * table->count)
        slot_count *= 2;
    free(table->slots);
    table->slots = memory_new(slot_count, sizeof *table->slots);
    table->slot_mask = slot_count - 1;
    for (size_t i = 0; i < table->count; i++)
        slot_fill(table, i);
}

uint64_t *key_table_add(struct key_table *table, const uint64_t *key)
{
    size_t entry_size = table->entry_words * sizeof *key;
    table->entries = memory_grow(table->entries, &table->capacity, table->count + 1, entry_size);
    uint64_t *entry = key_table_at(table, table->count++);
    memset(entry, 0, entry_size);
    memcpy(entry, key, table->key_words * sizeof *key);
    if (SLOTS_PER_ENTRY * table->count > table->slot_mask)
        key_table_reindex(table);
    else
        slot_fill(table, table->count - 1);
    return entry;
}

void key_table_free(struct key_table *table)
{
    free(table->entries);
    free(table->slots);
    *table = (struct key_table){.key_words = table->key_words, .entry_words = table->entry_words};
}
