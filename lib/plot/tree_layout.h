/* Where the nodes of a tree go, from a sheet with the columns host and parent. */
#pragma once

#include "plot/sheet.h"

/* The position of one row's node. A tip is a node without children. */
struct layout_node {
    size_t parent; /* the parent's row; a root has its own */
    size_t depth;
    size_t first_tip, tips; /* the range of tips at or below the node */
    bool is_tip;
};

struct tree_layout {
    struct layout_node *nodes; /* for the caller to free, even after a failure */
    size_t tips, depth;
};

/* Children keep the order of their rows. A repeated host, unknown parent or cycle is an error. */
int tree_layout_make(const struct sheet *sheet, struct tree_layout *layout, struct error *error);
