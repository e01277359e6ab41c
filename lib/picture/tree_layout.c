/* Where the nodes of a tree go. No step recurses, so the tree may be of any depth. */
#include "picture/tree_layout.h"

static int row_fault(const struct sheet *sheet, const char *column, size_t row, const char *fault,
                     struct error *error)
{
    struct buffer cell = {0};
    sheet_cell_put(sheet, sheet_column(sheet, column), row, &cell);
    error_describe(error, false, "row %zu: %s '%.200s' %s", row + 1, column, buffer_string(&cell),
                   fault);
    buffer_free(&cell);
    return -1;
}

static int parents_find(const struct sheet *sheet, struct laid_node *nodes, struct error *error)
{
    const struct sheet_column *host = sheet_column(sheet, "host");
    const struct sheet_column *parent = sheet_column(sheet, "parent");
    struct key_table rows = {.key_words = 1, .entry_words = 1};
    int result = 0;
    for (size_t row = 0; row < sheet->row_count && result == 0; row++) {
        uint64_t key = sheet_key(host, row);
        if (key_table_index(&rows, key_table_get(&rows, &key, 1)) != row)
            result = row_fault(sheet, "host", row, "has a row already", error);
    }
    for (size_t row = 0; row < sheet->row_count && result == 0; row++) {
        uint64_t key = sheet_key(parent, row);
        const uint64_t *entry = key_table_find(&rows, &key, 1);
        if (sheet_is_missing(parent, row))
            nodes[row].parent = row;
        else if (entry)
            nodes[row].parent = key_table_index(&rows, entry);
        else
            result = row_fault(sheet, "parent", row, "is the host of no row", error);
    }
    key_table_free(&rows);
    return result;
}

/* Lists the nodes so that each comes after its children, and counts their tips on the way. */
static size_t upward_order(struct laid_node *nodes, size_t count, size_t *waiting, size_t *order)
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

/* `taken` is zeros. A node's first tip is found among its parent's, and then among all. */
static void tips_share(struct tree_layout *layout, size_t count, size_t *taken, const size_t *order)
{
    struct laid_node *nodes = layout->nodes;
    for (size_t row = 0; row < count; row++) {
        size_t *before = nodes[row].parent == row ? &layout->tips : &taken[nodes[row].parent];
        nodes[row].first_tip = *before;
        *before += nodes[row].tips;
    }
    for (size_t i = count; i-- > 0;) {
        struct laid_node *node = &nodes[order[i]];
        if (node->parent == order[i])
            continue;
        node->first_tip += nodes[node->parent].first_tip;
        node->depth = nodes[node->parent].depth + 1;
        layout->depth = MAX(layout->depth, node->depth);
    }
}

int tree_lay(const struct sheet *sheet, struct tree_layout *layout, struct error *error)
{
    size_t count = sheet->row_count;
    *layout = (struct tree_layout){.nodes = memory_new(count, sizeof(struct laid_node))};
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
