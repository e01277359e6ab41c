/* Sets of leaves, as runs of ranks. */
#include "base/rank_set.h"

/* The first run whose end is `rank` or more. */
static size_t run_reaching(const struct rank_set *set, uint64_t rank)
{
    size_t low = 0, high = set->count;
    if (high && set->runs[high - 1].first <= rank)
        low = high - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (set->runs[middle].end < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Puts `count` runs in the place of those in [from, to). */
static void runs_replace(struct rank_set *set, size_t from, size_t to, const struct rank_run *runs,
                         size_t count)
{
    size_t total = set->count - (to - from) + count;
    set->runs = memory_grow(set->runs, &set->capacity, total, sizeof *runs);
    if (to < set->count)
        memmove(set->runs + from + count, set->runs + to, (set->count - to) * sizeof *runs);
    for (size_t i = 0; i < count; i++)
        set->runs[from + i] = runs[i];
    set->count = total;
}

void rank_set_add(struct rank_set *set, uint32_t first, uint32_t end)
{
    if (first >= end)
        return;
    if (set->count && set->runs[set->count - 1].end == first) {
        set->runs[set->count - 1].end = end;
        return;
    }
    struct rank_run run = {first, end};
    size_t from = run_reaching(set, first), to = from;
    for (; to < set->count && set->runs[to].first <= end; to++) {
        run.first = MIN(run.first, set->runs[to].first);
        run.end = MAX(run.end, set->runs[to].end);
    }
    runs_replace(set, from, to, &run, 1);
}

void rank_set_remove(struct rank_set *set, uint32_t first, uint32_t end)
{
    size_t from = run_reaching(set, (uint64_t)first + 1), to = from, count = 0;
    while (to < set->count && set->runs[to].first < end)
        to++;
    if (first >= end || from == to)
        return;
    struct rank_run rest[2];
    if (set->runs[from].first < first)
        rest[count++] = (struct rank_run){set->runs[from].first, first};
    if (set->runs[to - 1].end > end)
        rest[count++] = (struct rank_run){end, set->runs[to - 1].end};
    runs_replace(set, from, to, rest, count);
}

void rank_set_union(struct rank_set *set, const struct rank_set *other)
{
    for (size_t i = 0; i < other->count; i++)
        rank_set_add(set, other->runs[i].first, other->runs[i].end);
}

void rank_set_subtract(struct rank_set *set, const struct rank_set *other)
{
    for (size_t i = 0; i < other->count; i++)
        rank_set_remove(set, other->runs[i].first, other->runs[i].end);
}

void rank_set_copy(struct rank_set *set, const struct rank_set *other)
{
    runs_replace(set, 0, set->count, other->runs, other->count);
}

void rank_set_add_within(struct rank_set *set, const struct rank_set *other, uint32_t first,
                         uint32_t end)
{
    for (size_t i = run_reaching(other, first); i < other->count && other->runs[i].first < end; i++)
        rank_set_add(set, MAX(first, other->runs[i].first), MIN(end, other->runs[i].end));
}

bool rank_set_touches(const struct rank_set *set, uint32_t first, uint32_t end)
{
    if (set->count == 0 || set->runs[set->count - 1].end <= first)
        return false;
    size_t at = run_reaching(set, (uint64_t)first + 1);
    return first < end && at < set->count && set->runs[at].first < end;
}

bool rank_set_overlaps(const struct rank_set *set, const struct rank_set *other)
{
    for (size_t i = 0; i < other->count; i++)
        if (rank_set_touches(set, other->runs[i].first, other->runs[i].end))
            return true;
    return false;
}

uint32_t rank_set_below(const struct rank_set *set, uint32_t rank)
{
    uint32_t total = 0;
    for (size_t i = 0; i < set->count && set->runs[i].first < rank; i++)
        total += MIN(set->runs[i].end, rank) - set->runs[i].first;
    return total;
}

uint32_t rank_set_at(const struct rank_set *set, uint32_t index)
{
    for (size_t i = 0; i < set->count; i++) {
        uint32_t length = set->runs[i].end - set->runs[i].first;
        if (index < length)
            return set->runs[i].first + index;
        index -= length;
    }
    return UINT32_MAX;
}

void rank_set_encode(const struct rank_set *set, struct buffer *out)
{
    buffer_put_varint(out, set->count);
    for (size_t i = 0; i < set->count; i++) {
        buffer_put_varint(out, set->runs[i].first - (i ? set->runs[i - 1].end : 0));
        buffer_put_varint(out, set->runs[i].end - set->runs[i].first);
    }
}

void rank_set_decode(struct rank_set *set, struct cursor *cursor)
{
    set->count = 0;
    uint32_t end = 0;
    for (size_t left = cursor_count(cursor); left > 0 && !cursor->failed; left--) {
        uint32_t first = end + (uint32_t)cursor_bounded(cursor, UINT32_MAX - end);
        end = first + (uint32_t)cursor_bounded(cursor, UINT32_MAX - first);
        rank_set_add(set, first, end);
    }
}

void rank_set_free(struct rank_set *set)
{
    free(set->runs);
    *set = (struct rank_set){0};
}
