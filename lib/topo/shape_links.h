/* A tree that is being built, with its nodes in any order. Only lib/topo includes this. */
#pragma once

#include "topo/shape.h"

#define NO_NODE UINT32_MAX

struct shape_link {
    uint32_t parent, first_child, last_child, next_sibling;
};

/* All zeros is a tree without nodes. */
struct shape_links {
    struct shape_link *nodes;
    size_t count, capacity;
};

uint32_t shape_links_add(struct shape_links *links);
/* Makes a node that has no parent the last child of another. */
void shape_links_join(struct shape_links *links, uint32_t parent, uint32_t child);
/*
 * Sets the shape's count and parents from the nodes that can be reached from `root`.
 * Returns a new array: for each of the shape's nodes, its number in the links.
 */
uint32_t *shape_links_arrange(const struct shape_links *links, uint32_t root, struct shape *shape);
