/* A queue of keys and values, popped when a rising bound reaches the key. All zeros is empty. */
#pragma once

#include "base/buffer.h"

struct mark {
    uint64_t key, value;
};

struct marks {
    struct mark *pairs;
    size_t first, end, capacity;
};

/* Keys must not fall. A pair replaces the last one if its key is the same. */
static inline void marks_push(struct marks *marks, uint64_t key, uint64_t value)
{
    if (marks->end > marks->first && marks->pairs[marks->end - 1].key == key)
        marks->end--;
    if (marks->first > 0 && marks->first >= marks->end - marks->first) {
        marks->end -= marks->first;
        memmove(marks->pairs, marks->pairs + marks->first, marks->end * sizeof *marks->pairs);
        marks->first = 0;
    }
    if (marks->end == marks->capacity)
        marks->pairs =
            memory_grow(marks->pairs, &marks->capacity, marks->end + 1, sizeof *marks->pairs);
    marks->pairs[marks->end++] = (struct mark){key, value};
}

/* Removes the pairs whose key is at most `bound`, and gives the last one's value, if any. */
static inline bool marks_pop(struct marks *marks, uint64_t bound, uint64_t *value)
{
    size_t first = marks->first;
    while (marks->first < marks->end && marks->pairs[marks->first].key <= bound)
        *value = marks->pairs[marks->first++].value;
    return marks->first > first;
}

static inline void marks_free(struct marks *marks)
{
    free(marks->pairs);
    *marks = (struct marks){0};
}
