/* Finding the leaf that a row names: by host, with or without its user, by label, or by rank. */
#pragma once

#include "base/map.h"
#include "tree/plan.h"

struct host_index {
    struct map names; /* for each name, the link before the one whose turn is next */
    struct host_link *links;
    size_t count, capacity, leaf_count;
};

/* The index is never freed. */
void host_index_make(struct host_index *index, const struct plan *plan,
                     const struct rank_set *selected);
/* Gives the leaf's place among the selected. The leaves of one host take turns. */
bool host_index_find(struct host_index *index, struct span name, size_t *leaf);
