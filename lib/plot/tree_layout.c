/* Where the nodes of a tree go. No step recurses, so the tree may be of any depth. */
#include "plot/tree_layout.h"

#include "base/map.h"

static int row_fault(const struct sheet *sheet, const char *column, size_t row, const char *fault,
                     struct error *error)
{
    struct buffer cell = {0};
    sheet_cell_put(sheet_column(sheet, column), row, &cell);
    error_describe(error, false, "row %zu: %s '%.200s' %s", row + 1, column, buffer_string(&cell),
                   fault);
    buffer_free(&cell);
    return -1;
}

static int parents_find(const struct sheet *sheet, struct layout_node *nodes, struct error *error)
{
    const struct sheet_column *host = sheet_column(sheet, "host");
    const struct sheet_column *parent = sheet_column(sheet, "parent");
    struct map rows = {0}; /* a host's number in the map is its row */
    struct buffer name = {0};
    int result = 0;
    for (size_t row = 0; row < sheet->row_count && result == 0; row++) {
        name.length = 0;
        sheet_cell_put(host, row, &name);
        if (map_add(&rows, buffer_span(&name)) != row)
            result = row_fault(sheet, "host", row, "has a row already", error);
    }
    for (size_t row = 0; row < sheet->row_count && result == 0; row++) {
        name.length = 0;
        sheet_cell_put(parent, row, &name);
        nodes[row].parent = name.length ? map_find(&rows, buffer_span(&name)) : row;
        if (nodes[row].parent == MAP_ABSENT)
            result = row_fault(sheet, "parent", row, "is the host of no row", error);
    }
    buffer_free(&name);
    map_free(&rows);
    return result;
}

/* Lists the nodes so that each comes after its children, and counts their tips on the way. */
static size_t upward_order(struct layout_node *nodes, size_t count, size_t *waiting, size_t *order)
{
    size_t listed = 0;
    for (size_t row = 0; row < count; row++)
        waiting[nodes[row].parent] += nodes[row].parent != row;
    for (size_t row = 0; row < count; row++)
        if (waiting[row] == 0) {
            nodes[row].is_tip = true;
            nodes[row].tips = 1;
            order[listed++] = row;
        }
    for (size_t i = 0; i < listed; i++) {
        size_t parent = nodes[order[i]].parent;
        if (parent == order[i])
            continue;
        nodes[parent].tips += nodes[order[i]].tips;
        if (--waiting[parent] == 0)
            order[listed++] = parent;
    }
    return listed;
}

/*
 * Sets each node's depth and first tip: first relative to its parent's, and then absolutely.
 * `taken` must be all zeros.
 */
static void tips_share(struct tree_layout *layout, size_t count, size_t *taken, const size_t *order)
{
    struct layout_node *nodes = layout->nodes;
    for (size_t row = 0; row < count; row++) {
        size_t *before = nodes[row].parent == row ? &layout->tips : &taken[nodes[row].parent];
        nodes[row].first_tip = *before;
        *before += nodes[row].tips;
    }
    for (size_t i = count; i-- > 0;) {
        struct layout_node *node = &nodes[order[i]];
        if (node->parent == order[i])
            continue;
        node->first_tip += nodes[node->parent].first_tip;
        node->depth = nodes[node->parent].depth + 1;
        layout->depth = MAX(layout->depth, node->depth);
    }
}

int tree_layout_make(const struct sheet *sheet, struct tree_layout *layout, struct error *error)
{
    size_t count = sheet->row_count;
    *layout = (struct tree_layout){.nodes = memory_new(count, sizeof(struct layout_node))};
    if (parents_find(sheet, layout->nodes, error) < 0)
        return -1;
    size_t *waiting = memory_new(count, sizeof(size_t)), *order = memory_new(count, sizeof(size_t));
    int result = 0;
    if (upward_order(layout->nodes, count, waiting, order) == count)
        tips_share(layout, count, waiting, order);
    else
        for (size_t row = 0; row < count && result == 0; row++)
            if (waiting[row])
                result = row_fault(sheet, "host", row, "is among its own ancestors", error);
    free(waiting);
    free(order);
    return result;
}
