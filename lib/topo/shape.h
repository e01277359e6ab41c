/* The shape of a tree, from a file, a spec or a fan-out, as an array of each node's parent. */
#pragma once

#include "topo/hostlist.h"

enum { SHAPE_DEPTH_MAX = 64 };

/* Nodes are in depth-first order, each before its children; node 0 is the root. */
struct shape {
    size_t count;
    uint32_t *parents;      /* the root's is 0 */
    uint32_t *ids;          /* the number after the colon, which tells a host's nodes apart */
    struct hostlist *hosts; /* the host of each node */
};

/* Reads a topology file in MRNet's format. */
int shape_read(struct shape *shape, const char *path, struct error *error);
void shape_write(const struct shape *shape, struct buffer *out);
/* Appends a node's host:id. */
void shape_label(const struct shape *shape, size_t node, struct buffer *out);
/* Any function that fills a shape leaves it fit to be freed, even on failure. */
void shape_free(struct shape *shape);

/* These two make a tree without hosts. `spec` is in mrnet_topgen's spelling, such as b:4^2. */
int shape_from_spec(struct shape *shape, const char *spec, struct error *error);
/* As few levels over the leaves as the fan-out allows, evenly filled; 0 is flat. */
int shape_from_fanout(struct shape *shape, size_t leaves, size_t fanout, struct error *error);
/*
 * Gives such a tree hosts, and returns how many of the list it used. If there is one for each node
 * but the root, inner nodes take the first. If not, the leaves are spread over them in order, and
 * an inner node is on the host of its first leaf.
 */
size_t shape_place(struct shape *shape, const char *root, const struct hostlist *hosts);

struct shape_size {
    size_t leaves, inner; /* the root is not an inner node */
    size_t depth, fanout; /* the most links from the root to a leaf, and the most children */
};

struct shape_size shape_measure(const struct shape *shape);
/* Each returns a new array, with a value for each node. */
uint32_t *shape_depths(const struct shape *shape);
uint32_t *shape_child_counts(const struct shape *shape);

static inline bool shape_is_leaf(const struct shape *shape, size_t node)
{
    return node + 1 == shape->count || shape->parents[node + 1] != node;
}
