/* A radix sort that begins with the least significant digit. */
#include "base/radix.h"

#include <string.h>

#include "base/memory.h"

/* Wide digits need fewer passes, but repay their many counters only when there are many items. */
enum { NARROW_BITS = 8, WIDE_BITS = 11, WIDE_ITEMS_MIN = 4096 };

static void sort_by_digit(const struct radix_item *from, struct radix_item *to, size_t count,
                          unsigned shift, size_t radix)
{
    size_t starts[(1 << WIDE_BITS) + 1];
    memset(starts, 0, (radix + 1) * sizeof *starts);
    for (size_t i = 0; i < count; i++)
        starts[(from[i].key >> shift & (radix - 1)) + 1]++;
    for (size_t digit = 1; digit < radix; digit++)
        starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[starts[from[i].key >> shift & (radix - 1)]++] = from[i];
}

void radix_sort(struct radix_item *items, size_t count)
{
    uint64_t differing = 0;
    for (size_t i = 0; i < count; i++)
        differing |= items[i].key ^ items[0].key;
    unsigned bits = count < WIDE_ITEMS_MIN ? NARROW_BITS : WIDE_BITS;
    struct radix_item *spare = memory_resize(NULL, count, sizeof *spare), *sorted = items;
    for (unsigned shift = 0; shift < 64 && differing >> shift; shift += bits) {
        shift += (unsigned)__builtin_ctzll(differing >> shift);
        struct radix_item *other = sorted == items ? spare : items;
        sort_by_digit(sorted, other, count, shift, (size_t)1 << bits);
        sorted = other;
    }
    if (sorted != items)
        memcpy(items, sorted, count * sizeof *items);
    free(spare);
}
