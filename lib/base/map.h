/*
 * The general hash map. Keys are byte strings, which it copies and numbers from 0 in order of
 * arrival; each has a value of `value_size` bytes, at first all zeros. Nothing is ever removed.
 * A map with only its value_size set is empty, and with a value_size of 0 it is a set.
 */
#pragma once

#include "base/buffer.h"

#define MAP_ABSENT UINT32_MAX
/* A variable's bytes as a key. Its type must have no padding. */
#define MAP_KEY(variable) ((struct span){(const char *)&(variable), sizeof(variable)})

struct map {
    size_t value_size;
    size_t count, capacity;
    struct buffer keys, values;
    size_t *key_ends;       /* where each key ends in `keys` */
    struct map_slot *slots; /* open addressing, at most half full */
    size_t slot_count;
};

/* The key's number. A new key is added, and its number is the former count. */
uint32_t map_add(struct map *map, struct span key);
/* The key's number, or MAP_ABSENT. */
uint32_t map_find(const struct map *map, struct span key);
/*
 * The keys' numbers, sorted by their values and then by their bytes; the caller frees them.
 * `compare` is given two values, and may be NULL.
 */
size_t *map_sort(const struct map *map, int (*compare)(const void *, const void *));
/* Leaves the map empty and usable. */
void map_free(struct map *map);

/* The key with that number, followed by a NUL. Keys and values move when a key is added. */
static inline struct span map_key(const struct map *map, size_t number)
{
    size_t start = number ? map->key_ends[number - 1] + 1 : 0;
    return (struct span){map->keys.data + start, map->key_ends[number] - start};
}

static inline void *map_value(const struct map *map, size_t number)
{
    return map->values.data + number * map->value_size;
}

/* The key's value. A new key is added. */
static inline void *map_get(struct map *map, struct span key)
{
    return map_value(map, map_add(map, key));
}
