/* The hash table of groups: open addressing, with short keys stored beside their cells. */
#include "reduce/groups.h"

#include "base/exact_sum.h"
#include "base/hash.h"

enum { SHORT_KEY_MAX = 15, LONG_KEY = 0xff, CACHED_SLOTS_MAX = 1 << 14 };

/*
 * A short key's bytes, then zeros, and its length in the last byte. For a long one, its offset in
 * long_keys, its length, and LONG_KEY in the last byte.
 */
struct stored_key {
    uint64_t low, high;
};

static inline uint64_t load(const char *bytes, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, bytes, size);
    return value;
}

/* Overlapping loads read a key of any short length without a loop, and no byte past it. */
static inline struct stored_key key_pack(struct span key)
{
    const char *at = key.data;
    size_t length = key.length;
    if (length > SHORT_KEY_MAX)
        return (struct stored_key){0, length | (uint64_t)LONG_KEY << 56};
    struct stored_key packed = {0, (uint64_t)length << 56};
    if (length >= 8) {
        packed.low = load(at, 8);
        packed.high |= load(at + length - 8, 8) >> 8 >> 8 * (SHORT_KEY_MAX - length);
    } else if (length >= 4) {
        packed.low = load(at, 4) | load(at + length - 4, 4) << 8 * (length - 4);
    } else if (length > 0) {
        packed.low = load(at, 1) | load(at + length / 2, 1) << 8 * (length / 2) |
                     load(at + length - 1, 1) << 8 * (length - 1);
    }
    return packed;
}

static inline uint32_t key_hash(struct span key, struct stored_key packed)
{
    if (key.length > SHORT_KEY_MAX)
        return (uint32_t)hash_bytes(key.data, key.length);
    uint128 product = (uint128)(packed.low ^ HASH_GOLDEN) * (packed.high ^ 0xbf58476d1ce4e5b9U);
    return (uint32_t)((((uint64_t)product ^ (uint64_t)(product >> 64)) * HASH_GOLDEN) >> 32);
}

static inline struct stored_key *slot_record(const struct groups *groups, uint64_t slot)
{
    return (struct stored_key *)(groups->records + ((uint32_t)slot - 1) * groups->stride);
}

/* Half of the slots stay free; while they fit a cache, seven eighths, so that few keys collide. */
static size_t slots_needed(size_t groups)
{
    return MAX(2 * groups, MIN(8 * groups, CACHED_SLOTS_MAX));
}

/* Makes room for `more` groups. */
static void groups_reserve(struct groups *groups, size_t more)
{
    size_t wanted = groups->count + more, slot_count = MAX(groups->slot_count, 4);
    if (wanted > groups->capacity)
        groups->records = memory_grow(groups->records, &groups->capacity, wanted, groups->stride);
    if (slots_needed(wanted) <= groups->slot_count)
        return;
    while (slot_count < slots_needed(wanted))
        slot_count *= 2;
    if (wanted >= INT32_MAX)
        memory_fail(); /* a slot could not hold the group's number */
    uint64_t *slots = memory_new(slot_count, sizeof *slots);
    for (size_t i = 0; i < groups->slot_count; i++) {
        if (!groups->slots[i])
            continue;
        size_t at = groups->slots[i] >> 32 & (slot_count - 1);
        while (slots[at])
            at = (at + 1) & (slot_count - 1);
        slots[at] = groups->slots[i];
    }
    free(groups->slots);
    groups->slots = slots;
    groups->slot_count = slot_count;
}

static char *group_make(struct groups *groups, uint64_t *slot, uint32_t hash, struct span key,
                        struct stored_key packed)
{
    *slot = (uint64_t)hash << 32 | ++groups->count;
    if (key.length > SHORT_KEY_MAX) {
        packed.low = groups->long_keys.length;
        buffer_put(&groups->long_keys, key.data, key.length);
    }
    struct stored_key *record = slot_record(groups, *slot);
    *record = packed;
    return memset(record + 1, 0, groups->stride - sizeof *record);
}

static inline char *group_find(struct groups *groups, uint32_t hash, struct span key,
                               struct stored_key packed)
{
    for (size_t at = hash;; at++) {
        uint64_t *slot = &groups->slots[at & (groups->slot_count - 1)];
        if (!*slot)
            return group_make(groups, slot, hash, key, packed);
        if (*slot >> 32 != hash)
            continue;
        struct stored_key *record = slot_record(groups, *slot);
        if (record->high == packed.high &&
            (key.length <= SHORT_KEY_MAX
                 ? record->low == packed.low
                 : memcmp(groups->long_keys.data + record->low, key.data, key.length) == 0))
            return (char *)(record + 1);
    }
}

/* For a table that fits a cache: each key's first slot. An empty one stands for the first group. */
static void slice_guess_cached(const struct groups *groups, const uint32_t *hashes, size_t count,
                               char **cells)
{
    const struct groups table = *groups;
    for (size_t i = 0; i < count; i++) {
        uint32_t number = (uint32_t)table.slots[hashes[i] & (table.slot_count - 1)];
        cells[i] = (char *)(slot_record(&table, number + !number) + 1);
    }
}

/* For a larger one: the slot with its hash. All cache misses start before any is awaited. */
static void slice_guess_large(const struct groups *groups, const uint32_t *hashes, size_t count,
                              char **cells)
{
    const struct groups table = *groups;
    size_t mask = table.slot_count - 1;
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&table.slots[hashes[i] & mask]);
    for (size_t i = 0; i < count; i++) {
        size_t at = hashes[i] & mask;
        at = (at + (table.slots[at] >> 32 != hashes[i])) & mask; /* one step needs no branch */
        while (table.slots[at] >> 32 != hashes[i] && table.slots[at])
            at = (at + 1) & mask;
        uint32_t number = (uint32_t)table.slots[at];
        cells[i] = (char *)(slot_record(&table, number + !number) + 1);
        groups_prefetch(&table, cells[i]);
    }
}

/* Lists the keys that are long, or were guessed wrongly. No branch waits for a load. */
static size_t guesses_check(const struct stored_key *packed, size_t count, char *const *cells,
                            uint32_t *missed)
{
    size_t miss_count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct stored_key *record = (const struct stored_key *)cells[i] - 1;
        missed[miss_count] = (uint32_t)i;
        miss_count += ((record->low ^ packed[i].low) | (record->high ^ packed[i].high) |
                       packed[i].high >> 63) != 0;
    }
    return miss_count;
}

void groups_find(struct groups *groups, const struct span *keys, size_t count, char **cells)
{
    struct stored_key packed[SLICE_ROWS];
    uint32_t hashes[SLICE_ROWS], missed[SLICE_ROWS];
    groups_reserve(groups, count);
    for (size_t i = 0; i < count; i++) {
        packed[i] = key_pack(keys[i]);
        hashes[i] = key_hash(keys[i], packed[i]);
    }
    if (groups->count == 0 && count > 0)
        group_find(groups, hashes[0], keys[0], packed[0]);
    if (groups->slot_count > CACHED_SLOTS_MAX)
        slice_guess_large(groups, hashes, count, cells);
    else
        slice_guess_cached(groups, hashes, count, cells);
    size_t miss_count = guesses_check(packed, count, cells, missed);
    for (const uint32_t *i = missed; i < missed + miss_count; i++)
        cells[*i] = group_find(groups, hashes[*i], keys[*i], packed[*i]);
}

void *groups_get(struct groups *groups, struct span key)
{
    char *cells = NULL;
    groups_find(groups, &key, 1, &cells);
    return cells;
}

struct span groups_key(const struct groups *groups, const void *cells)
{
    const struct stored_key *record = (const struct stored_key *)cells - 1;
    size_t length = record->high >> 56;
    if (length != LONG_KEY)
        return (struct span){(const char *)record, length};
    return (struct span){groups->long_keys.data + record->low, record->high << 8 >> 8};
}

void groups_close(struct groups *groups, size_t count)
{
    free(groups->slots);
    groups->slots = NULL;
    groups->slot_count = 0;
    groups->count = count;
    groups->capacity = MAX(count, 1);
    groups->records = memory_resize(groups->records, groups->capacity, groups->stride);
}

struct groups groups_from(const struct groups *groups, size_t first)
{
    return (struct groups){.records = groups->records + first * groups->stride,
                           .stride = groups->stride,
                           .count = groups->count - first,
                           .long_keys = groups->long_keys};
}

void groups_clear(struct groups *groups)
{
    if (!groups->slots || groups->slot_count > 4 * slots_needed(groups->count + SLICE_ROWS))
        groups_release(groups);
    if (groups->count)
        memset(groups->slots, 0, groups->slot_count * sizeof *groups->slots);
    groups->count = 0;
    groups->long_keys.length = 0;
}

void groups_release(struct groups *groups)
{
    free(groups->records);
    free(groups->slots);
    buffer_free(&groups->long_keys);
    *groups = (struct groups){.stride = groups->stride};
}
