/*
 * Sorted runs, for sorting more than fits in memory. A run is a series of items, each a key and a
 * payload, in the order of their keys' bytes. It lies in blocks, in memory or in the spill file.
 */
#pragma once

#include "base/buffer.h"

/* Set `memory_max`, and leave the rest zero. */
struct sorted_run {
    size_t memory_max; /* its blocks go to the file once all runs together hold this much */
    struct run_block *blocks;
    size_t block_count, block_capacity;
    struct buffer open; /* the block that is being filled */
};

/* All zeros is empty. */
struct runs {
    struct sorted_run *each;
    size_t count;
};

/* The key must not sort before the last one. */
void run_put(struct sorted_run *run, struct span key, struct span payload);
/* Moves a finished run into the set, and leaves it empty and usable. */
void runs_add(struct runs *runs, struct sorted_run *run);
/* Leaves the set empty and usable. */
void runs_free(struct runs *runs);

/*
 * Cuts the keys into ranges that hold about equally much, and returns how many. Range i is from
 * bounds[i] up to bounds[i + 1]; the two outer bounds have no data. The caller frees the array.
 */
size_t runs_split(const struct runs *runs, struct span **bounds);

/* Reads a range of all the runs in order. Several threads may each have a merge of one set. */
struct run_merge *run_merge_new(const struct runs *runs, struct span low, struct span high);
/* Gives the next item, which lasts until the next call. False at the end, or if a read failed. */
bool run_merge_next(struct run_merge *merge, struct span *key, struct span *payload);
void run_merge_free(struct run_merge *merge);
