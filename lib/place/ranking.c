/* A stable sort of amounts, in linear time: a radix sort from the lowest digit. */
#include "place/ranking.h"

#include "base/memory.h"

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

struct ranked {
    uint64_t amount;
    uint32_t index;
};

static void digit_sort(const struct ranked *from, struct ranked *to, size_t count, unsigned shift)
{
    size_t starts[DIGITS] = {0};
    for (size_t i = 0; i < count; i++)
        starts[from[i].amount >> shift & (DIGITS - 1)]++;
    for (size_t digit = DIGITS, start = 0; digit-- > 0;) {
        size_t size = starts[digit];
        starts[digit] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++)
        to[starts[from[i].amount >> shift & (DIGITS - 1)]++] = from[i];
}

uint32_t *ranking_descending(const int64_t *amounts, size_t stride, size_t count)
{
    struct ranked *items = memory_new(count, sizeof *items);
    struct ranked *spare = memory_new(count, sizeof *spare);
    uint64_t differing = 0;
    for (size_t i = 0; i < count; i++) {
        items[i] = (struct ranked){(uint64_t)amounts[i * stride], (uint32_t)i};
        differing |= items[i].amount ^ items[0].amount;
    }
    for (unsigned shift = 0; shift < 64 && differing >> shift; shift += DIGIT_BITS) {
        shift += (unsigned)__builtin_ctzll(differing >> shift);
        digit_sort(items, spare, count, shift);
        struct ranked *sorted = spare;
        spare = items;
        items = sorted;
    }
    free(spare);
    uint32_t *order = memory_new(count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = items[i].index;
    free(items);
    return order;
}
