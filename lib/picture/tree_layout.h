/* Where the nodes of a tree go, from a sheet with the columns host and parent. */
#ifndef PICTURE_TREE_LAYOUT_H
#define PICTURE_TREE_LAYOUT_H

#include "picture/sheet.h"

/* There is one for each row. */
struct laid_node {
    size_t parent; /* a root is its own */
    size_t depth;
    size_t first_tip, tips; /* the nodes without children at or below it, which are in a row */
    bool is_tip;
};

struct tree_layout {
    struct laid_node *nodes; /* for the caller to free, even after a failure */
    size_t tips, depth;
};

/* Children keep the order of their rows. A repeated host, a lost parent or a ring is an error. */
int tree_lay(const struct sheet *sheet, struct tree_layout *layout, struct error *error);

#endif
