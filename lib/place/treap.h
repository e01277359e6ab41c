/*
 * Treaps of nodes, ordered by a key and then by node, that find the first node with enough room in
 * several dimensions. A treap is identified by the number of its root entry, and 0 is empty.
 */
#pragma once

#include "place/problem.h"

struct treap_item {
    int64_t key;
    uint32_t node;
};

/* The entries of any number of treaps. Set `dimensions`, which may be 0, and leave the rest 0. */
struct treap_pool {
    size_t dimensions;
    struct treap_entry *entries;
    int64_t *rooms; /* per entry: its own room, then the maximum in its subtree */
    size_t entry_count, entry_capacity, room_capacity;
    uint32_t first_free;
};

static inline bool treap_item_before(struct treap_item a, struct treap_item b)
{
    return a.key < b.key || (a.key == b.key && a.node < b.node);
}

/* Each returns the treap's new root. An item that is removed must be in the treap. */
uint32_t treap_insert(struct treap_pool *pool, uint32_t treap, struct treap_item item,
                      const int64_t *room);
uint32_t treap_remove(struct treap_pool *pool, uint32_t treap, struct treap_item item);

/* What an item must have. `accepts`, if it is set, has the last word. */
struct treap_query {
    int64_t min_key;
    const int64_t *needed;
    bool (*accepts)(const void *context, uint32_t node);
    const void *context;
};

/* The first item that has it, or NULL. It lasts until a change. */
const struct treap_item *treap_find(const struct treap_pool *pool, uint32_t treap,
                                    const struct treap_query *query);
void treap_pool_free(struct treap_pool *pool);
