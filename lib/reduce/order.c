/* Sorting keys of any length, by radix, 8 bytes at a time. */
#include "reduce/order.h"

enum { RADIX_ITEMS_MIN = 64, DEPTH_MAX = 256 };

void key_list_end_key(struct key_list *list)
{
    /* With this room after the last key, 8 bytes can be loaded from any place in a key. */
    memset(buffer_reserve(&list->bytes, sizeof(uint64_t)), 0, sizeof(uint64_t));
    if (list->count == list->capacity)
        list->ends = memory_grow(list->ends, &list->capacity, list->count + 1, sizeof *list->ends);
    list->ends[list->count++] = list->bytes.length;
}

static int item_compare(const void *left, const void *right, void *list)
{
    const struct radix_item *a = left, *b = right;
    return span_compare(key_list_at(list, a->index), key_list_at(list, b->index));
}

/* Makes the radix key of each item from the 8 bytes at `depth`. False if no key is that long. */
static bool words_load(struct radix_item *items, size_t count, const struct key_list *list,
                       size_t depth)
{
    bool has_bytes = false;
    for (size_t i = 0; i < count; i++) {
        struct span key = key_list_at(list, items[i].index);
        uint64_t word = 0;
        if (key.length > depth) {
            memcpy(&word, key.data + depth, sizeof word);
            word &= UINT64_MAX >> 8 * (sizeof word - MIN(key.length - depth, sizeof word));
            has_bytes = true;
        }
        items[i].key = __builtin_bswap64(word);
    }
    return has_bytes;
}

static void insertion_sort(struct radix_item *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct radix_item item = items[i];
        size_t at = i;
        for (; at && items[at - 1].key > item.key; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

/* The keys agree before `depth`. */
static void items_sort(struct radix_item *items, size_t count, const struct key_list *list,
                       size_t depth)
{
    if (depth >= DEPTH_MAX || !words_load(items, count, list, depth)) {
        qsort_r(items, count, sizeof *items, item_compare, (void *)list);
        return;
    }
    (count < RADIX_ITEMS_MIN ? insertion_sort : radix_sort)(items, count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && items[end].key == items[first].key)
            end++;
        if (end - first > 1)
            items_sort(items + first, end - first, list, depth + sizeof items->key);
    }
}

struct radix_item *key_list_sort(const struct key_list *list)
{
    struct radix_item *items = memory_resize(NULL, list->count, sizeof *items);
    bool is_sorted = true;
    for (size_t i = 0; i < list->count; i++) {
        items[i].index = i;
        is_sorted = is_sorted && (!i || item_compare(&items[i - 1], &items[i], (void *)list) <= 0);
    }
    if (!is_sorted)
        items_sort(items, list->count, list, 0);
    return items;
}

void key_list_free(struct key_list *list)
{
    buffer_free(&list->bytes);
    free(list->ends);
    *list = (struct key_list){0};
}
