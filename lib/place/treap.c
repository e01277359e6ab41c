/* Treaps in which each entry also stores the maximum room in its subtree. */
#include "place/treap.h"

#include "base/hash.h"
#include "base/memory.h"

struct treap_entry {
    struct treap_item item;
    uint32_t left, right, priority;
};

static int64_t *room_own(const struct treap_pool *pool, uint32_t at)
{
    return pool->rooms + 2 * pool->dimensions * at;
}

static int64_t *room_max(const struct treap_pool *pool, uint32_t at)
{
    return room_own(pool, at) + pool->dimensions;
}

/* Recomputes an entry's maximum room. Entry 0 has no room, and stands for a missing child. */
static inline uint32_t entry_update(struct treap_pool *pool, uint32_t at)
{
    const struct treap_entry *entry = &pool->entries[at];
    for (size_t d = 0; d < pool->dimensions; d++) {
        int64_t below = MAX(room_max(pool, entry->left)[d], room_max(pool, entry->right)[d]);
        room_max(pool, at)[d] = MAX(room_own(pool, at)[d], below);
    }
    return at;
}

static uint32_t entry_new(struct treap_pool *pool)
{
    uint32_t at = pool->first_free;
    if (at) {
        pool->first_free = pool->entries[at].left;
        return at;
    }
    at = (uint32_t)++pool->entry_count;
    pool->entries =
        memory_grow(pool->entries, &pool->entry_capacity, at + 1, sizeof *pool->entries);
    pool->rooms = memory_grow(pool->rooms, &pool->room_capacity,
                              2 * pool->dimensions * (at + 1) + 1, sizeof *pool->rooms);
    memset(pool->rooms, 0, 2 * pool->dimensions * sizeof *pool->rooms);
    return at;
}

static void tree_split(struct treap_pool *pool, uint32_t at, struct treap_item item,
                       uint32_t *before, uint32_t *after)
{
    if (!at) {
        *before = *after = 0;
        return;
    }
    struct treap_entry *entry = &pool->entries[at];
    if (treap_item_before(entry->item, item)) {
        *before = at;
        tree_split(pool, entry->right, item, &entry->right, after);
    } else {
        *after = at;
        tree_split(pool, entry->left, item, before, &entry->left);
    }
    entry_update(pool, at);
}

static uint32_t tree_join(struct treap_pool *pool, uint32_t before, uint32_t after)
{
    if (!before || !after)
        return before | after;
    struct treap_entry *low = &pool->entries[before], *high = &pool->entries[after];
    if (low->priority > high->priority) {
        low->right = tree_join(pool, low->right, after);
        return entry_update(pool, before);
    }
    high->left = tree_join(pool, before, high->left);
    return entry_update(pool, after);
}

static uint32_t tree_insert(struct treap_pool *pool, uint32_t at, uint32_t added)
{
    struct treap_entry *entry = &pool->entries[at], *new = &pool->entries[added];
    if (!at || new->priority > entry->priority) {
        tree_split(pool, at, new->item, &new->left, &new->right);
        return entry_update(pool, added);
    }
    uint32_t *child = treap_item_before(new->item, entry->item) ? &entry->left : &entry->right;
    *child = tree_insert(pool, *child, added);
    return entry_update(pool, at);
}

uint32_t treap_insert(struct treap_pool *pool, uint32_t treap, struct treap_item item,
                      const int64_t *room)
{
    uint32_t added = entry_new(pool);
    pool->entries[added] = (struct treap_entry){item, 0, 0, (uint32_t)hash_mix(item.node + 1)};
    for (size_t d = 0; d < pool->dimensions; d++)
        room_own(pool, added)[d] = room[d];
    return tree_insert(pool, treap, added);
}

uint32_t treap_remove(struct treap_pool *pool, uint32_t treap, struct treap_item item)
{
    struct treap_entry *entry = &pool->entries[treap];
    if (entry->item.node == item.node) {
        uint32_t rest = tree_join(pool, entry->left, entry->right);
        entry->left = pool->first_free;
        pool->first_free = treap;
        return rest;
    }
    uint32_t *child = treap_item_before(item, entry->item) ? &entry->left : &entry->right;
    *child = treap_remove(pool, *child, item);
    return entry_update(pool, treap);
}

static bool room_suffices(const struct treap_pool *pool, const int64_t *room, const int64_t *needed)
{
    for (size_t d = 0; d < pool->dimensions; d++)
        if (room[d] < needed[d])
            return false;
    return true;
}

/* With no dimensions and no last word, the search is a plain descent. */
static const struct treap_item *key_find(const struct treap_pool *pool, uint32_t at,
                                         int64_t min_key)
{
    const struct treap_item *found = NULL;
    while (at) {
        const struct treap_entry *entry = &pool->entries[at];
        found = entry->item.key < min_key ? found : &entry->item;
        at = entry->item.key < min_key ? entry->right : entry->left;
    }
    return found;
}

const struct treap_item *treap_find(const struct treap_pool *pool, uint32_t treap,
                                    const struct treap_query *query)
{
    if (!pool->dimensions && !query->accepts)
        return key_find(pool, treap, query->min_key);
    const int64_t *needed = query->needed;
    int64_t min_key = query->min_key;
    uint32_t at = treap;
    for (; at && room_suffices(pool, room_max(pool, at), needed); at = pool->entries[at].right) {
        const struct treap_entry *entry = &pool->entries[at];
        if (entry->item.key < min_key)
            continue;
        const struct treap_item *found = treap_find(pool, entry->left, query);
        if (found)
            return found;
        if (room_suffices(pool, room_own(pool, at), needed) &&
            (!query->accepts || query->accepts(query->context, entry->item.node)))
            return &entry->item;
    }
    return NULL;
}

void treap_pool_free(struct treap_pool *pool)
{
    free(pool->entries);
    free(pool->rooms);
}
