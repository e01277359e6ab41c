/* The graph that fold makes, and the two ways to write it that are not tables. */
#ifndef REDUCE_GRAPH_H
#define REDUCE_GRAPH_H

#include "base/exact_sum.h"
#include "reduce/leaves.h"
#include "reduce/order.h"

#define GRAPH_ARROW " -> "

/* A path from a root, "a;b;c", or an edge, "a -> b": that text is its key. */
struct graph_part {
    struct exact_sum count; /* of the paths that begin so */
    struct exact_sum self;  /* and of those that also end here */
    struct crowd crowd;
    struct rank_set raw_leaves; /* numbers of leaves that have yet to join the crowd */
};

/* Where the arrow is in an edge, or NULL for a path. */
const char *graph_find_arrow(struct span text);

/* Each appends the parts, in that order. */
void graph_put_folded(const struct groups *parts, const struct order *order, struct buffer *out);
void graph_put_dot(const struct groups *parts, const struct order *order, struct buffer *out);

#endif
