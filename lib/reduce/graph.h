/* The graph that fold makes, and the two ways to write it that are not tables. */
#pragma once

#include "base/exact_sum.h"
#include "reduce/leaves.h"

#define GRAPH_ARROW " -> "

/* A path from a root, "a;b;c", or an edge, "a -> b": that text is its key. */
struct graph_part {
    struct exact_sum count; /* of the paths that have this prefix */
    struct exact_sum self;  /* of the paths that end here */
    struct host_bag bag;
    struct rank_set raw_leaves; /* numbers of raw leaves that are not yet in the bag */
};

/* Where the arrow is in an edge, or NULL for a path. */
const char *graph_find_arrow(struct span text);

/* Each appends the parts, whose numbers `order` lists. */
void graph_put_folded(const struct map *parts, const size_t *order, struct buffer *out);
void graph_put_dot(const struct map *parts, const size_t *order, struct buffer *out);
