/* Numbers distinct byte strings, with an open-addressed hash table. */
#include "place/names.h"

#include "base/hash.h"

struct span names_at(const struct names *names, uint32_t number)
{
    size_t start = number ? names->ends[number - 1] : 0;
    return (struct span){names->bytes.data + start, names->ends[number] - start};
}

/* The slot that holds the name, or the empty one where it belongs. */
static uint32_t *slot_find(const struct names *names, struct span name)
{
    size_t mask = names->slot_count - 1, at = hash_bytes(name.data, name.length) & mask;
    while (names->slots[at] && !span_equal(names_at(names, names->slots[at] - 1), name))
        at = (at + 1) & mask;
    return &names->slots[at];
}

static void slots_grow(struct names *names)
{
    free(names->slots);
    names->slot_count = MAX(16, 4 * names->slot_count);
    names->slots = memory_new(names->slot_count, sizeof *names->slots);
    for (uint32_t number = 0; number < names->count; number++)
        *slot_find(names, names_at(names, number)) = number + 1;
}

uint32_t names_add(struct names *names, struct span name)
{
    if (2 * names->count >= names->slot_count)
        slots_grow(names);
    uint32_t *slot = slot_find(names, name);
    if (!*slot) {
        buffer_reserve(&names->bytes, name.length);
        buffer_put(&names->bytes, name.data, name.length);
        names->ends = memory_grow(names->ends, &names->capacity, names->count + 1, sizeof(size_t));
        names->ends[names->count++] = names->bytes.length;
        *slot = (uint32_t)names->count;
    }
    return *slot - 1;
}

uint32_t names_find(const struct names *names, struct span name)
{
    return names->count ? *slot_find(names, name) - 1 : UINT32_MAX;
}

void names_free(struct names *names)
{
    buffer_free(&names->bytes);
    free(names->ends);
    free(names->slots);
    *names = (struct names){0};
}
