/* Shelves as treaps, in which each entry knows the most room below it. */
#include "place/shelf.h"

#include "base/hash.h"
#include "base/memory.h"

struct shelf_entry {
    struct shelf_item item;
    uint32_t left, right, priority;
};

static int64_t *room_own(const struct shelves *shelves, uint32_t at)
{
    return shelves->rooms + 2 * shelves->dimensions * at;
}

static int64_t *room_most(const struct shelves *shelves, uint32_t at)
{
    return room_own(shelves, at) + shelves->dimensions;
}

/* After a change below the entry. Entry 0 has no room, and stands for a missing child. */
static inline uint32_t entry_update(struct shelves *shelves, uint32_t at)
{
    const struct shelf_entry *entry = &shelves->entries[at];
    for (size_t d = 0; d < shelves->dimensions; d++) {
        int64_t below =
            MAX(room_most(shelves, entry->left)[d], room_most(shelves, entry->right)[d]);
        room_most(shelves, at)[d] = MAX(room_own(shelves, at)[d], below);
    }
    return at;
}

static uint32_t entry_new(struct shelves *shelves)
{
    uint32_t at = shelves->first_free;
    if (at) {
        shelves->first_free = shelves->entries[at].left;
        return at;
    }
    at = (uint32_t)++shelves->entry_count;
    shelves->entries =
        memory_grow(shelves->entries, &shelves->entry_capacity, at + 1, sizeof *shelves->entries);
    shelves->rooms = memory_grow(shelves->rooms, &shelves->room_capacity,
                                 2 * shelves->dimensions * (at + 1) + 1, sizeof *shelves->rooms);
    memset(shelves->rooms, 0, 2 * shelves->dimensions * sizeof *shelves->rooms);
    return at;
}

static void tree_split(struct shelves *shelves, uint32_t at, struct shelf_item item,
                       uint32_t *before, uint32_t *after)
{
    if (!at) {
        *before = *after = 0;
        return;
    }
    struct shelf_entry *entry = &shelves->entries[at];
    if (shelf_item_before(entry->item, item)) {
        *before = at;
        tree_split(shelves, entry->right, item, &entry->right, after);
    } else {
        *after = at;
        tree_split(shelves, entry->left, item, before, &entry->left);
    }
    entry_update(shelves, at);
}

static uint32_t tree_join(struct shelves *shelves, uint32_t before, uint32_t after)
{
    if (!before || !after)
        return before | after;
    struct shelf_entry *low = &shelves->entries[before], *high = &shelves->entries[after];
    if (low->priority > high->priority) {
        low->right = tree_join(shelves, low->right, after);
        return entry_update(shelves, before);
    }
    high->left = tree_join(shelves, before, high->left);
    return entry_update(shelves, after);
}

static uint32_t tree_insert(struct shelves *shelves, uint32_t at, uint32_t added)
{
    struct shelf_entry *entry = &shelves->entries[at], *new = &shelves->entries[added];
    if (!at || new->priority > entry->priority) {
        tree_split(shelves, at, new->item, &new->left, &new->right);
        return entry_update(shelves, added);
    }
    uint32_t *child = shelf_item_before(new->item, entry->item) ? &entry->left : &entry->right;
    *child = tree_insert(shelves, *child, added);
    return entry_update(shelves, at);
}

uint32_t shelf_insert(struct shelves *shelves, uint32_t shelf, struct shelf_item item,
                      const int64_t *room)
{
    uint32_t added = entry_new(shelves);
    shelves->entries[added] = (struct shelf_entry){item, 0, 0, (uint32_t)hash_mix(item.node + 1)};
    for (size_t d = 0; d < shelves->dimensions; d++)
        room_own(shelves, added)[d] = room[d];
    return tree_insert(shelves, shelf, added);
}

uint32_t shelf_remove(struct shelves *shelves, uint32_t shelf, struct shelf_item item)
{
    struct shelf_entry *entry = &shelves->entries[shelf];
    if (entry->item.node == item.node) {
        uint32_t rest = tree_join(shelves, entry->left, entry->right);
        entry->left = shelves->first_free;
        shelves->first_free = shelf;
        return rest;
    }
    uint32_t *child = shelf_item_before(item, entry->item) ? &entry->left : &entry->right;
    *child = shelf_remove(shelves, *child, item);
    return entry_update(shelves, shelf);
}

static bool room_suffices(const struct shelves *shelves, const int64_t *room, const int64_t *needed)
{
    for (size_t d = 0; d < shelves->dimensions; d++)
        if (room[d] < needed[d])
            return false;
    return true;
}

const struct shelf_item *shelf_find(const struct shelves *shelves, uint32_t shelf,
                                    int64_t least_key, const int64_t *needed)
{
    uint32_t at = shelf;
    for (; at && room_suffices(shelves, room_most(shelves, at), needed);
         at = shelves->entries[at].right) {
        const struct shelf_entry *entry = &shelves->entries[at];
        if (entry->item.key < least_key)
            continue;
        const struct shelf_item *found = shelf_find(shelves, entry->left, least_key, needed);
        if (found)
            return found;
        if (room_suffices(shelves, room_own(shelves, at), needed))
            return &entry->item;
    }
    return NULL;
}

void shelves_free(struct shelves *shelves)
{
    free(shelves->entries);
    free(shelves->rooms);
}
