/* A hash table from keys of any bytes to cells of one size, which begin as zeros. */
#ifndef REDUCE_GROUPS_H
#define REDUCE_GROUPS_H

#include "base/buffer.h"

/* The most keys of one groups_find. */
enum { SLICE_ROWS = 256 };
enum { STORED_KEY_SIZE = 16 };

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

static inline size_t groups_number(const struct groups *groups, const void *cells)
{
    return (size_t)((const char *)cells - STORED_KEY_SIZE - groups->records) / groups->stride;
}

static inline void groups_prefetch(const struct groups *groups, const void *cells)
{
    const char *record = (const char *)cells - STORED_KEY_SIZE;
    __builtin_prefetch(record);
    __builtin_prefetch(record + groups->stride - 1);
}

/* Gives the cells of each key, making the groups that are new. They move with the next call. */
void groups_find(struct groups *groups, const struct span *keys, size_t count, char **cells);
void *groups_get(struct groups *groups, struct span key);
/* The key of the group that has these cells. */
struct span groups_key(const struct groups *groups, const void *cells);

/* Drops the groups, in time that follows their number. */
void groups_clear(struct groups *groups);
/* Leaves the table empty and usable. */
void groups_release(struct groups *groups);

#endif
