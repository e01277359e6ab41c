/* Sets of leaves, as runs of ranks. All zeros is the empty set. */
#pragma once

#include "base/cursor.h"

/* The ranks from first up to, and without, end. */
struct rank_run {
    uint32_t first, end;
};

/* The runs ascend and do not touch. */
struct rank_set {
    struct rank_run *runs;
    size_t count, capacity;
};

void rank_set_add(struct rank_set *set, uint32_t first, uint32_t end);
void rank_set_remove(struct rank_set *set, uint32_t first, uint32_t end);
void rank_set_union(struct rank_set *set, const struct rank_set *other);
void rank_set_subtract(struct rank_set *set, const struct rank_set *other);
void rank_set_copy(struct rank_set *set, const struct rank_set *other);
/* Adds those of `other` that lie in [first, end). */
void rank_set_add_within(struct rank_set *set, const struct rank_set *other, uint32_t first,
                         uint32_t end);
/* Whether any rank in [first, end) is in the set. */
bool rank_set_touches(const struct rank_set *set, uint32_t first, uint32_t end);
bool rank_set_overlaps(const struct rank_set *set, const struct rank_set *other);
/* How many of the set's ranks are under `rank`. */
uint32_t rank_set_below(const struct rank_set *set, uint32_t rank);
/* The rank with `index` of the set's ranks under it, or UINT32_MAX. */
uint32_t rank_set_at(const struct rank_set *set, uint32_t index);
void rank_set_encode(const struct rank_set *set, struct buffer *out);
/* Replaces the contents; a malformed set fails the cursor. */
void rank_set_decode(struct rank_set *set, struct cursor *cursor);
void rank_set_free(struct rank_set *set);

static inline bool rank_set_has(const struct rank_set *set, uint32_t rank)
{
    return rank_set_touches(set, rank, rank + 1);
}

static inline uint32_t rank_set_size(const struct rank_set *set)
{
    return rank_set_below(set, UINT32_MAX);
}
