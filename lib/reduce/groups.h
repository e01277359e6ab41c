/*
 * The hash table of group-by: from keys of any bytes to cells of one size, which begin as zeros.
 * It is tuned to look up a slice of rows at once. For any other use, there is base/map.h.
 */
#pragma once

#include "base/buffer.h"

/* The most keys of one groups_find. */
enum { SLICE_ROWS = 256 };
enum { STORED_KEY_SIZE = 16, CACHE_LINE_BYTES = 64, PREFETCH_BYTES_MAX = 512 };

/* Groups are numbered in the order in which they were made. */
struct groups {
    char *records; /* for each group, its stored key and then its cells */
    size_t stride, count, capacity;
    uint64_t *slots; /* the top half of a hash, and a group's number plus one; or 0 */
    size_t slot_count;
    struct buffer long_keys;
};

/* `cell_size` is a multiple of 8. */
static inline struct groups groups_empty(size_t cell_size)
{
    return (struct groups){.stride = STORED_KEY_SIZE + cell_size};
}

static inline void *groups_cells(const struct groups *groups, size_t group)
{
    return groups->records + group * groups->stride + STORED_KEY_SIZE;
}

static inline void groups_prefetch(const struct groups *groups, const void *cells)
{
    const char *record = (const char *)cells - STORED_KEY_SIZE;
    for (size_t at = 0; at < MIN(groups->stride, PREFETCH_BYTES_MAX); at += CACHE_LINE_BYTES)
        __builtin_prefetch(record + at);
    __builtin_prefetch(record + groups->stride - 1);
    __asm__ volatile(""); /* or GCC drops the call, as one without effect */
}

/* Gives the cells of each key, making the groups that are new. They move with the next call. */
void groups_find(struct groups *groups, const struct span *keys, size_t count, char **cells);
void *groups_get(struct groups *groups, struct span key);
/* The key of the group that has these cells. */
struct span groups_key(const struct groups *groups, const void *cells);

/*
 * Frees what finds the groups, and all but the first `count` of them. These can then only be read
 * by number, closed again, cleared and released.
 */
void groups_close(struct groups *groups, size_t count);
/* A view of the groups from `first` on, to be read by number. */
struct groups groups_from(const struct groups *groups, size_t first);
/* Drops the groups, in time that follows their number. */
void groups_clear(struct groups *groups);
/* Leaves the table empty and usable. */
void groups_release(struct groups *groups);
