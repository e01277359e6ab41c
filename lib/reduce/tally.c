/* Counts by key, in a hash table that ends its life as a sorted array. */
#include "reduce/tally.h"

void tally_grow(struct tally *tally)
{
    struct tally old = *tally;
    *tally = (struct tally){.places = MAX(2 * old.places, 4)};
    tally->entries = memory_new(tally->places, sizeof *tally->entries);
    for (size_t i = 0; i < old.places; i++)
        if (old.entries[i].count)
            tally_add(tally, old.entries[i].key, old.entries[i].count);
    free(old.entries);
}

static int entry_compare(const void *left, const void *right)
{
    const struct tally_entry *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

void tally_sort(struct tally *tally)
{
    if (tally->is_sorted || tally->size == 0)
        return;
    for (size_t i = 0, kept = 0; i < tally->places; i++)
        if (tally->entries[i].count)
            tally->entries[kept++] = tally->entries[i];
    qsort(tally->entries, tally->size, sizeof *tally->entries, entry_compare);
    tally->is_sorted = true;
}

void tally_release(struct tally *tally)
{
    free(tally->entries);
    *tally = (struct tally){0};
}
