/* A map from each name of a leaf to a ring of the leaves that have it. */
#include "cmd/spawn/host_index.h"

struct host_link {
    uint32_t leaf, next;
};

static void name_add(struct host_index *index, struct span name, uint32_t leaf)
{
    index->links =
        memory_grow(index->links, &index->capacity, index->count + 1, sizeof *index->links);
    uint32_t link = (uint32_t)index->count++;
    size_t known = index->names.count;
    uint32_t *last = map_get(&index->names, name);
    if (index->names.count > known)
        *last = link;
    index->links[link] = (struct host_link){leaf, *last == link ? link : index->links[*last].next};
    index->links[*last].next = link;
    *last = link;
}

void host_index_make(struct host_index *index, const struct plan *plan,
                     const struct rank_set *selected)
{
    *index = (struct host_index){.names.value_size = sizeof(uint32_t),
                                 .leaf_count = rank_set_size(selected)};
    struct buffer host = {0}, label = {0};
    for (uint32_t leaf = 0; leaf < index->leaf_count; leaf++) {
        host.length = label.length = 0;
        plan_leaf_name(plan, rank_set_at(selected, leaf), false, &host);
        plan_leaf_name(plan, rank_set_at(selected, leaf), true, &label);
        name_add(index, buffer_span(&host), leaf);
        if (label.length != host.length)
            name_add(index, buffer_span(&label), leaf);
        const char *at = strchr(buffer_string(&host), '@');
        if (at)
            name_add(index, span_of(at + 1), leaf);
    }
    buffer_free(&host);
    buffer_free(&label);
}

static bool rank_read(struct span name, size_t leaf_count, size_t *leaf)
{
    *leaf = 0;
    for (size_t i = 0; i < name.length && *leaf < leaf_count; i++) {
        if (name.data[i] < '0' || name.data[i] > '9')
            return false;
        *leaf = *leaf * 10 + (size_t)(name.data[i] - '0');
    }
    return name.length > 0 && *leaf < leaf_count;
}

bool host_index_find(struct host_index *index, struct span name, size_t *leaf)
{
    uint32_t number = map_find(&index->names, name);
    if (number == MAP_ABSENT)
        return rank_read(name, index->leaf_count, leaf);
    uint32_t *last = map_value(&index->names, number);
    *last = index->links[*last].next;
    *leaf = index->links[*last].leaf;
    return true;
}
