/* The growth and the order of a key table. */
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
    /* A fresh page of zeros that is read before it is written would cost two faults. */
    table->slots = memory_resize(NULL, slot_count, sizeof *table->slots);
    memset(table->slots, 0, slot_count * sizeof *table->slots);
    table->slot_mask = slot_count - 1;
    for (size_t first = 0; first < table->count; first += BLOCK) {
        uint32_t hashes[BLOCK];
        size_t block = MIN(BLOCK, table->count - first);
        for (size_t i = 0; i < block; i++) {
            hashes[i] = table->keeps_hashes
                            ? (uint32_t)table->hashes[first + i]
                            : key_hash(key_table_at(table, first + i), table->key_words);
            key_table_prefetch_slot(table, hashes[i]);
        }
        for (size_t i = 0; i < block; i++)
            slot_fill(table, first + i, hashes[i]);
    }
}

static void slots_drop(struct key_table *table)
{
    free(table->slots);
    table->slots = NULL;
    table->slot_mask = 0;
}

static void entries_reserve(struct key_table *table, size_t count)
{
    size_t capacity = table->capacity;
    table->entries =
        memory_grow(table->entries, &table->capacity, count, table->entry_words * sizeof(uint64_t));
    if (table->keeps_hashes && table->capacity > capacity)
        table->hashes = memory_resize(table->hashes, table->capacity, sizeof *table->hashes);
}

void key_table_reserve(struct key_table *table, size_t count)
{
    entries_reserve(table, count);
    if (SLOTS_PER_ENTRY * count > table->slot_mask)
        slots_renew(table, count);
}

uint64_t *key_table_add(struct key_table *table, const uint64_t *key, uint64_t hash)
{
    if (table->count >= table->capacity || SLOTS_PER_ENTRY * (table->count + 1) > table->slot_mask)
        key_table_reserve(table, table->count + 1);
    uint64_t *entry = key_table_at(table, table->count);
    memcpy(entry, key, table->key_words * sizeof *key);
    memset(entry + table->key_words, 0, (table->entry_words - table->key_words) * sizeof *key);
    if (table->keeps_hashes)
        table->hashes[table->count] = hash;
    slot_fill(table, table->count++, (uint32_t)hash);
    return entry;
}

size_t key_table_restart(struct key_table *table)
{
    size_t count = table->count;
    table->count = 0;
    if (table->slots)
        memset(table->slots, 0, (table->slot_mask + 1) * sizeof *table->slots);
    return count;
}

static void entry_move(struct key_table *table, size_t to, size_t from)
{
    memcpy(key_table_at(table, to), key_table_at(table, from),
           table->entry_words * sizeof(uint64_t));
    if (table->keeps_hashes)
        table->hashes[to] = table->hashes[from];
}

void key_table_drop(struct key_table *table, size_t index)
{
    if (index != --table->count)
        entry_move(table, index, table->count);
    slots_drop(table);
}

/* Places are filled along chains and then around cycles, so that each entry is moved only once. */
void key_table_arrange(struct key_table *table, struct radix_item *order, size_t count)
{
    size_t spare = table->count;
    entries_reserve(table, spare + 1);
    bool *wanted = memory_new(table->count, sizeof *wanted);
    for (size_t i = 0; i < count; i++)
        wanted[order[i].index] = true;
    for (int cycles = 0; cycles < 2; cycles++)
        for (size_t first = 0; first < count; first++) {
            if (order[first].index == first || wanted[first] != cycles)
                continue;
            if (cycles)
                entry_move(table, spare, first);
            for (size_t to = first, from; to < count && order[to].index != to; to = from) {
                from = order[to].index;
                order[to].index = to;
                entry_move(table, to, from == first ? spare : from);
            }
        }
    free(wanted);
    table->count = count;
    slots_drop(table);
}

void key_table_free(struct key_table *table)
{
    free(table->entries);
    free(table->slots);
    free(table->hashes);
    *table = (struct key_table){.key_words = table->key_words,
                                .entry_words = table->entry_words,
                                .keeps_hashes = table->keeps_hashes};
}
