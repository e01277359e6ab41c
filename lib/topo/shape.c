/* Trees as parent arrays: arranging, measuring, and placing on hosts. */
#include "topo/shape_links.h"

uint32_t shape_links_add(struct shape_links *links)
{
    links->nodes =
        memory_grow(links->nodes, &links->capacity, links->count + 1, sizeof *links->nodes);
    links->nodes[links->count] = (struct shape_link){NO_NODE, NO_NODE, NO_NODE, NO_NODE};
    return (uint32_t)links->count++;
}

void shape_links_join(struct shape_links *links, uint32_t parent, uint32_t child)
{
    struct shape_link *above = &links->nodes[parent];
    if (above->first_child == NO_NODE)
        above->first_child = child;
    else
        links->nodes[above->last_child].next_sibling = child;
    above->last_child = child;
    links->nodes[child].parent = parent;
}

uint32_t *shape_links_arrange(const struct shape_links *links, uint32_t root, struct shape *shape)
{
    uint32_t *order = memory_new(links->count, sizeof *order);
    *shape = (struct shape){.parents = memory_new(links->count, sizeof *shape->parents)};
    for (uint32_t next = root, parent = 0; next != NO_NODE;) {
        uint32_t node = (uint32_t)shape->count++;
        order[node] = next;
        shape->parents[node] = parent;
        parent = node;
        next = links->nodes[next].first_child;
        for (; next == NO_NODE && parent != 0; parent = shape->parents[parent])
            next = links->nodes[order[parent]].next_sibling;
    }
    return order;
}

void shape_free(struct shape *shape)
{
    free(shape->parents);
    free(shape->ids);
    hostlist_free(shape->hosts);
    *shape = (struct shape){0};
}

uint32_t *shape_depths(const struct shape *shape)
{
    uint32_t *depths = memory_new(shape->count, sizeof *depths);
    for (size_t node = 1; node < shape->count; node++)
        depths[node] = depths[shape->parents[node]] + 1;
    return depths;
}

uint32_t *shape_child_counts(const struct shape *shape)
{
    uint32_t *counts = memory_new(shape->count, sizeof *counts);
    for (size_t node = 1; node < shape->count; node++)
        counts[shape->parents[node]]++;
    return counts;
}

struct shape_size shape_measure(const struct shape *shape)
{
    struct shape_size size = {0};
    uint32_t *depths = shape_depths(shape), *children = shape_child_counts(shape);
    for (size_t node = 0; node < shape->count; node++) {
        size.leaves += children[node] == 0;
        size.inner += children[node] > 0 && node > 0;
        size.depth = MAX(size.depth, depths[node]);
        size.fanout = MAX(size.fanout, children[node]);
    }
    free(depths);
    free(children);
    return size;
}

/* Numbers the nodes of each host from 0. */
static void ids_assign(struct shape *shape)
{
    uint32_t *used = memory_new(shape->count, sizeof *used);
    shape->ids = memory_new(shape->count, sizeof *shape->ids);
    struct buffer name = {0};
    for (size_t node = 0, first = 0; node < shape->count; node++) {
        hostlist_find(shape->hosts, hostlist_get(shape->hosts, node, &name), &first);
        shape->ids[node] = used[first]++;
    }
    buffer_free(&name);
    free(used);
}

size_t shape_place(struct shape *shape, const char *root, const struct hostlist *hosts)
{
    struct shape_size size = shape_measure(shape);
    bool sharing = hostlist_count(hosts) < shape->count - 1;
    size_t used = sharing ? MIN(hostlist_count(hosts), size.leaves) : shape->count - 1;
    shape->hosts = hostlist_new();
    hostlist_append(shape->hosts, span_of(root));
    for (size_t node = 1, leaves = 0, inner = 0; node < shape->count; node++) {
        bool leaf = shape_is_leaf(shape, node);
        size_t own = leaf ? size.inner + leaves : inner;
        size_t shared = (size_t)((uint64_t)leaves * used / MAX(size.leaves, 1));
        hostlist_append_slice(shape->hosts, hosts, sharing ? shared : own, 1);
        leaves += leaf;
        inner += !leaf;
    }
    ids_assign(shape);
    return used;
}
