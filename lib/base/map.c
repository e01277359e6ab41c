/* The general hash map: linear probing over slots that refer to keys by their numbers. */
#include "base/map.h"

#include "base/hash.h"

struct map_slot {
    uint32_t hash;
    uint32_t number_after; /* the key's number plus one, or 0 in a free slot */
};

/* The slot that holds the key, or the free one where it belongs. */
static struct map_slot *slot_find(const struct map *map, struct span key, uint32_t hash)
{
    for (size_t at = hash;; at++) {
        struct map_slot *slot = &map->slots[at & (map->slot_count - 1)];
        if (!slot->number_after ||
            (slot->hash == hash && span_equal(map_key(map, slot->number_after - 1), key)))
            return slot;
    }
}

static void slots_grow(struct map *map)
{
    size_t count = MAX(8, 2 * map->slot_count);
    struct map_slot *slots = memory_new(count, sizeof *slots);
    for (size_t i = 0; i < map->slot_count; i++) {
        if (!map->slots[i].number_after)
            continue;
        size_t at = map->slots[i].hash;
        while (slots[at & (count - 1)].number_after)
            at++;
        slots[at & (count - 1)] = map->slots[i];
    }
    free(map->slots);
    map->slots = slots;
    map->slot_count = count;
}

uint32_t map_add(struct map *map, struct span key)
{
    if (2 * map->count >= map->slot_count)
        slots_grow(map);
    uint32_t hash = (uint32_t)hash_bytes(key.data, key.length);
    struct map_slot *slot = slot_find(map, key, hash);
    if (slot->number_after)
        return slot->number_after - 1;
    if (map->count == MAP_ABSENT)
        memory_fail();
    buffer_put(&map->keys, key.data, key.length);
    map->key_ends = memory_grow(map->key_ends, &map->capacity, map->count + 1, sizeof(size_t));
    map->key_ends[map->count++] = map->keys.length;
    buffer_put_u8(&map->keys, 0);
    buffer_put_zeros(&map->values, map->value_size);
    *slot = (struct map_slot){hash, (uint32_t)map->count};
    return slot->number_after - 1;
}

uint32_t map_find(const struct map *map, struct span key)
{
    if (map->count == 0)
        return MAP_ABSENT;
    return slot_find(map, key, (uint32_t)hash_bytes(key.data, key.length))->number_after - 1;
}

struct map_sorting {
    const struct map *map;
    int (*compare)(const void *, const void *);
};

static int numbers_compare(const void *left, const void *right, void *context)
{
    const struct map_sorting *sorting = context;
    const struct map *map = sorting->map;
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    int order = sorting->compare ? sorting->compare(map_value(map, a), map_value(map, b)) : 0;
    return order ? order : span_compare(map_key(map, a), map_key(map, b));
}

size_t *map_sort(const struct map *map, int (*compare)(const void *, const void *))
{
    size_t *numbers = memory_new(map->count, sizeof *numbers);
    for (size_t i = 0; i < map->count; i++)
        numbers[i] = i;
    qsort_r(numbers, map->count, sizeof *numbers, numbers_compare,
            &(struct map_sorting){map, compare});
    return numbers;
}

void map_free(struct map *map)
{
    buffer_free(&map->keys);
    buffer_free(&map->values);
    free(map->key_ends);
    free(map->slots);
    *map = (struct map){.value_size = map->value_size};
}
