/*
 * Shelves: sets of nodes, ordered by a key and then by node, that find the first one with enough
 * room in several dimensions. A shelf is the number of its root entry, and 0 when it is empty.
 */
#ifndef PLACE_SHELF_H
#define PLACE_SHELF_H

#include "place/problem.h"

struct shelf_item {
    int64_t key;
    uint32_t node;
};

/* The entries of any number of shelves. Set `dimensions`, which may be 0, and leave the rest 0. */
struct shelves {
    size_t dimensions;
    struct shelf_entry *entries;
    int64_t *rooms; /* of each entry: its own, and then the most in its subtree */
    size_t entry_count, entry_capacity, room_capacity;
    uint32_t first_free;
};

static inline bool shelf_item_before(struct shelf_item a, struct shelf_item b)
{
    return a.key < b.key || (a.key == b.key && a.node < b.node);
}

/* Each returns the changed shelf. What is removed must be there. */
uint32_t shelf_insert(struct shelves *shelves, uint32_t shelf, struct shelf_item item,
                      const int64_t *room);
uint32_t shelf_remove(struct shelves *shelves, uint32_t shelf, struct shelf_item item);
/* The first item with at least that key and the room needed, or NULL. It lasts until a change. */
const struct shelf_item *shelf_find(const struct shelves *shelves, uint32_t shelf,
                                    int64_t least_key, const int64_t *needed);
void shelves_free(struct shelves *shelves);

#endif
