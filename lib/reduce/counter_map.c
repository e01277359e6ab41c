/* Counts by key, in a hash table that is finally sorted in place. */
#include "reduce/counter_map.h"

#include "reduce/spill.h"

void counter_map_grow(struct counter_map *counts)
{
    struct counter_map old = *counts;
    *counts = (struct counter_map){.slot_count = MAX(2 * old.slot_count, 4)};
    counts->entries = memory_new(counts->slot_count, sizeof *counts->entries);
    cell_bytes_allocated += (counts->slot_count - old.slot_count) * sizeof *counts->entries;
    for (size_t i = 0; i < old.slot_count; i++)
        if (old.entries[i].count)
            counter_map_add(counts, old.entries[i].key, old.entries[i].count);
    free(old.entries);
}

static int entry_compare(const void *left, const void *right)
{
    const struct counter_map_entry *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

void counter_map_sort(struct counter_map *counts)
{
    if (counts->is_sorted || counts->size == 0)
        return;
    for (size_t i = 0, kept = 0; i < counts->slot_count; i++)
        if (counts->entries[i].count)
            counts->entries[kept++] = counts->entries[i];
    qsort(counts->entries, counts->size, sizeof *counts->entries, entry_compare);
    counts->is_sorted = true;
}

void counter_map_release(struct counter_map *counts)
{
    free(counts->entries);
    *counts = (struct counter_map){0};
}
