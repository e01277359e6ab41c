/* A tree while it is being described, with its nodes numbered anyhow; for this layer alone. */
#ifndef TOPO_SHAPE_LINKS_H
#define TOPO_SHAPE_LINKS_H

#include "topo/shape.h"

#define NO_NODE UINT32_MAX

struct shape_link {
    uint32_t parent, first_child, last_child, next_sibling;
};

/* All zeros is empty. */
struct shape_links {
    struct shape_link *nodes;
    size_t count, capacity;
};

uint32_t shape_links_add(struct shape_links *links);
/* Makes a node that has no parent the last child of another. */
void shape_links_join(struct shape_links *links, uint32_t parent, uint32_t child);
/*
 * Sets the shape's count and parents from what `root`, which has no parent, reaches.
 * Returns a new array: for each of the shape's nodes, its number in the links.
 */
uint32_t *shape_links_arrange(const struct shape_links *links, uint32_t root, struct shape *shape);

#endif
