/* The names of leaves, sorted. */
#include "cli/front_seats.h"

struct seat {
    struct span name;
    size_t leaf;
    size_t turn; /* in the first of a name: how far after it the next to be given is */
};

static void seat_add(struct seats *seats, const char *name, size_t leaf)
{
    seats->seats =
        memory_grow(seats->seats, &seats->capacity, seats->count + 1, sizeof *seats->seats);
    seats->seats[seats->count++] = (struct seat){span_of(memory_string(name)), leaf, 0};
}

static int seat_compare(const void *left, const void *right)
{
    const struct seat *a = left, *b = right;
    int order = span_compare(a->name, b->name);
    return order ? order : (a->leaf > b->leaf) - (a->leaf < b->leaf);
}

void seats_make(struct seats *seats, const struct plan *plan, const struct rank_set *selected)
{
    *seats = (struct seats){.leaf_count = rank_set_size(selected)};
    struct buffer host = {0}, label = {0};
    for (uint32_t leaf = 0; leaf < seats->leaf_count; leaf++) {
        host.length = label.length = 0;
        plan_leaf_name(plan, rank_set_at(selected, leaf), false, &host);
        plan_leaf_name(plan, rank_set_at(selected, leaf), true, &label);
        seat_add(seats, buffer_string(&host), leaf);
        if (label.length != host.length)
            seat_add(seats, buffer_string(&label), leaf);
        const char *at = strchr(host.data, '@');
        if (at)
            seat_add(seats, at + 1, leaf);
    }
    buffer_free(&host);
    buffer_free(&label);
    qsort(seats->seats, seats->count, sizeof *seats->seats, seat_compare);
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

bool seats_find(struct seats *seats, struct span name, size_t *leaf)
{
    struct seat *first = seats->seats, *end = first + seats->count;
    for (struct seat *high = end; first < high;) {
        struct seat *middle = first + (high - first) / 2;
        if (span_compare(middle->name, name) < 0)
            first = middle + 1;
        else
            high = middle;
    }
    if (first == end || !span_equal(first->name, name))
        return rank_read(name, seats->leaf_count, leaf);
    if (first + first->turn == end || !span_equal(first[first->turn].name, name))
        first->turn = 0;
    *leaf = first[first->turn++].leaf;
    return true;
}
