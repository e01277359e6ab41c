/* The best rows of one group, for top and first. */
#pragma once

#include "reduce/kept_rows.h"

/*
 * Rows are written by ascending priority. Top's is its value's ordinal and rounding residue, both
 * negated. First's is a digest of its first column of --order, and its place settles the rest.
 */
struct priority {
    int64_t major;
    int32_t minor;
};

struct heap_row {
    struct priority priority;
    uint32_t layout, place_length;
    size_t length;
    char bytes[]; /* its place, and then its cells */
};

/* All zeros is empty. Once it has K rows, they are a heap with the worst one first. */
struct row_heap {
    struct heap_row **rows;
    size_t count, capacity;
    int64_t worst; /* the major priority of that row */
};

/* Whether a row of that priority cannot be among the best. */
static inline bool row_heap_rejects(const struct row_heap *heap, const struct reduce_plan *plan,
                                    struct priority priority)
{
    return (heap->count == plan->top_count) & (priority.major > heap->worst);
}

static inline struct kept_row heap_row_view(const struct heap_row *row, struct span key)
{
    return (struct kept_row){
        .key = key,
        .place = {row->bytes, row->place_length},
        .layout = row->layout,
        .cells = {row->bytes + row->place_length, row->length - row->place_length}};
}

/* The major priority of first, from a value of its first column, or none if that is empty. */
int64_t order_digest(const struct sort_key *key, bool is_descending);

void row_heap_add(struct row_heap *heap, const struct kept_rows *kept, struct priority priority,
                  const struct kept_row *row);
/* Puts the best row first. Nothing is added after this. */
void row_heap_sort(struct row_heap *heap, const struct kept_rows *kept);
void row_heap_release(struct row_heap *heap);
