/* Sorting groups: a radix sort, eight bytes at a time, of keys that are recast to order as bytes.
 */
#include "reduce/order.h"

#include "reduce/key.h"

enum { RADIX_ITEMS_LEAST = 48, RADIX_DEPTH_MOST = 256 };

struct item {
    uint64_t word; /* the bytes of its recast key at the depth being sorted */
    size_t group;
};

struct recast_keys {
    struct buffer bytes;
    size_t *starts; /* of each group's, and then the end */
};

static struct span recast_key(const struct recast_keys *keys, size_t group)
{
    return (struct span){keys->bytes.data + keys->starts[group],
                         keys->starts[group + 1] - keys->starts[group]};
}

static void keys_recast(struct recast_keys *keys, const struct groups *groups, size_t part_count)
{
    keys->starts = memory_new(groups->count + 1, sizeof *keys->starts);
    buffer_reserve(&keys->bytes, 1);
    for (size_t group = 0; group < groups->count; group++) {
        struct cursor key = cursor_of(groups_key(groups, groups_cells(groups, group)));
        if (part_count == 0)
            buffer_put(&keys->bytes, key.at, key.left);
        for (size_t i = 0; i < part_count; i++)
            key_put_order(&keys->bytes, key_take_part(&key, i + 1 == part_count));
        keys->starts[group + 1] = keys->bytes.length;
    }
}

static int item_compare(const void *left, const void *right, void *keys)
{
    const struct item *a = left, *b = right;
    if (a->word != b->word)
        return a->word < b->word ? -1 : 1;
    return span_compare(recast_key(keys, a->group), recast_key(keys, b->group));
}

/* Returns the bits in which the words differ. */
static uint64_t words_load(struct item *items, size_t count, const struct recast_keys *keys,
                           size_t depth)
{
    uint64_t varying = 0;
    for (size_t i = 0; i < count; i++) {
        struct span key = recast_key(keys, items[i].group);
        uint64_t word = 0;
        if (key.length > depth)
            memcpy(&word, key.data + depth, MIN(key.length - depth, sizeof word));
        items[i].word = __builtin_bswap64(word);
        varying |= items[i].word ^ items[0].word;
    }
    return varying;
}

static void sort_by_byte(struct item *items, struct item *spare, size_t count, unsigned shift)
{
    size_t next[257] = {0};
    for (size_t i = 0; i < count; i++)
        next[(items[i].word >> shift & 0xff) + 1]++;
    for (size_t byte = 1; byte < 256; byte++)
        next[byte] += next[byte - 1];
    for (size_t i = 0; i < count; i++)
        spare[next[items[i].word >> shift & 0xff]++] = items[i];
    memcpy(items, spare, count * sizeof *items);
}

/* The keys agree before `depth`. */
static void items_sort(struct item *items, struct item *spare, size_t count,
                       struct recast_keys *keys, size_t depth)
{
    uint64_t varying = words_load(items, count, keys, depth);
    if (count < RADIX_ITEMS_LEAST || depth >= RADIX_DEPTH_MOST) {
        qsort_r(items, count, sizeof *items, item_compare, keys);
        return;
    }
    for (unsigned shift = 0; shift < 64; shift += 8)
        if (varying >> shift & 0xff)
            sort_by_byte(items, spare, count, shift);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && items[end].word == items[first].word)
            end++;
        if (end - first > 1)
            items_sort(items + first, spare, end - first, keys, depth + sizeof items->word);
    }
}

void order_groups(struct order *order, const struct groups *groups, size_t part_count)
{
    order->cells = memory_grow(order->cells, &order->capacity, groups->count, sizeof(void *));
    if (groups->count < 2) {
        order->cells[0] = groups->count ? groups_cells(groups, 0) : NULL;
        return;
    }
    struct recast_keys keys = {0};
    keys_recast(&keys, groups, part_count);
    struct item *items = memory_resize(NULL, 2 * groups->count, sizeof *items);
    for (size_t i = 0; i < groups->count; i++)
        items[i].group = i;
    items_sort(items, items + groups->count, groups->count, &keys, 0);
    buffer_free(&keys.bytes);
    free(keys.starts);
    for (size_t i = 0; i < groups->count; i++)
        order->cells[i] = groups_cells(groups, items[i].group);
    free(items);
}

void order_groups_by(struct order *order, struct groups *groups,
                     int (*compare)(const void *, const void *, void *))
{
    order->cells = memory_grow(order->cells, &order->capacity, groups->count, sizeof(void *));
    for (size_t i = 0; i < groups->count; i++)
        order->cells[i] = groups_cells(groups, i);
    qsort_r(order->cells, groups->count, sizeof(void *), compare, groups);
}

void order_free(struct order *order)
{
    free(order->cells);
}
