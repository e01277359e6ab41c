/* Sorting keys by their bytes. */
#pragma once

#include "base/buffer.h"
#include "base/radix.h"

/* Keys, one after another, numbered from 0. All zeros is empty. */
struct key_list {
    struct buffer bytes;
    size_t *ends;
    size_t count, capacity;
};

/* Makes a key of the bytes that were appended since the last one. */
void key_list_end_key(struct key_list *list);

static inline struct span key_list_at(const struct key_list *list, size_t index)
{
    size_t start = index ? list->ends[index - 1] : 0;
    return (struct span){list->bytes.data + start, list->ends[index] - start};
}

/* The keys' numbers, as the indexes of items that the caller frees, in ascending order of keys. */
struct radix_item *key_list_sort(const struct key_list *list);
/* Leaves the list empty and usable. */
void key_list_free(struct key_list *list);
