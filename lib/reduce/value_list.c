/* Lists of numbers. One that is merged past its share of memory goes to sorted runs. */
#include "reduce/value_list.h"

#include <math.h>

#include "base/hash.h"
#include "base/radix.h"
#include "reduce/runs.h"
#include "reduce/spill.h"

enum { PIECE_VALUES = 1 << 13, INSERTION_MAX = 32 };
/* A piece is its count, doubled, plus its form; then the values, or varints of their steps. */
enum piece_form { PIECE_SORTED, PIECE_RAW };

static const uint64_t SIGN = UINT64_C(1) << 63;

struct value_overflow {
    struct runs runs;
    uint64_t run_values;
    struct run_merge *merge; /* while the runs are being encoded */
    uint64_t encoded;        /* how many values have been */
};

static uint64_t list_size(const struct value_list *list)
{
    return list->count + (list->overflow ? list->overflow->run_values : 0);
}

static struct value_overflow *overflow_of(struct value_list *list)
{
    if (!list->overflow)
        list->overflow = memory_new(1, sizeof *list->overflow);
    return list->overflow;
}

static void list_reserve(struct value_list *list, size_t more)
{
    if (list->count + more <= list->capacity)
        return;
    size_t capacity = MAX(list->count + more, list->capacity + list->capacity / 2 + 3);
    cell_bytes_allocated += (capacity - list->capacity) * sizeof *list->ordinals;
    list->ordinals = memory_resize(list->ordinals, capacity, sizeof *list->ordinals);
    list->capacity = capacity;
}

static void list_add(const struct addends *addends)
{
    const struct addends in = *addends;
    for (size_t i = 0; i < in.count; i++) {
        const struct value_list *list = (const void *)(in.groups[i] + in.offset);
        if (list->ordinals)
            __builtin_prefetch(list->ordinals + list->count, 1);
    }
    for (size_t i = 0; i < in.count; i++) {
        struct value_list *list = (struct value_list *)(in.groups[i] + in.offset);
        if (list->count == list->capacity)
            list_reserve(list, 1);
        list->ordinals[list->count++] =
            ordinal_of(in.integers ? (double)in.integers[i] : in.reals[i]);
    }
}

static void ordinals_sort(int64_t *ordinals, size_t count)
{
    for (size_t i = 1; count <= INSERTION_MAX && i < count; i++) {
        int64_t value = ordinals[i];
        size_t at = i;
        for (; at && ordinals[at - 1] > value; at--)
            ordinals[at] = ordinals[at - 1];
        ordinals[at] = value;
    }
    if (count <= INSERTION_MAX)
        return;
    struct radix_item *items = memory_new(count, sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i].key = (uint64_t)ordinals[i] ^ SIGN;
    radix_sort(items, count);
    for (size_t i = 0; i < count; i++)
        ordinals[i] = (int64_t)(items[i].key ^ SIGN);
    free(items);
}

static void list_spill(struct value_list *list)
{
    struct sorted_run run = {.memory_max = memory_budget() / 2};
    ordinals_sort(list->ordinals, list->count);
    for (size_t i = 0; i < list->count; i++) {
        uint64_t key = __builtin_bswap64((uint64_t)list->ordinals[i] ^ SIGN);
        run_put(&run, (struct span){(const char *)&key, sizeof key}, (struct span){0});
    }
    runs_add(&overflow_of(list)->runs, &run);
    list->overflow->run_values += list->count;
    list->count = 0;
}

static bool list_has_runs(const struct value_list *list)
{
    return list->overflow && list->overflow->runs.count;
}

static struct run_merge *list_merge_start(struct value_list *list)
{
    list_spill(list);
    return run_merge_new(&list->overflow->runs, (struct span){0}, (struct span){0});
}

/* After a failed read, which spill_check reports, this is 0. */
static int64_t merge_next(struct run_merge *merge)
{
    struct span key, payload;
    uint64_t bits;
    if (!run_merge_next(merge, &key, &payload))
        return 0;
    memcpy(&bits, key.data, sizeof bits);
    return (int64_t)(__builtin_bswap64(bits) ^ SIGN);
}

/* Returns how many values the next piece has, and notes that they are taken. */
static size_t piece_take(struct value_list *list, uint64_t *first)
{
    *first = list->overflow ? list->overflow->encoded : 0;
    size_t count = (size_t)MIN(list_size(list) - *first, PIECE_VALUES);
    if (list_size(list) > PIECE_VALUES || list->overflow)
        overflow_of(list)->encoded += count;
    return count;
}

static void list_encode(void *cell, struct buffer *out)
{
    struct value_list *list = cell;
    uint64_t first, last = SIGN;
    size_t count = piece_take(list, &first);
    bool merges = list_has_runs(list);
    if (first == 0 && merges)
        list->overflow->merge = list_merge_start(list);
    else if (first == 0)
        ordinals_sort(list->ordinals, list->count);
    buffer_put_varint(out, 2 * count + PIECE_SORTED);
    for (size_t i = 0; i < count; i++) {
        int64_t ordinal = merges ? merge_next(list->overflow->merge) : list->ordinals[first + i];
        buffer_put_varint(out, (uint64_t)ordinal - last);
        last = (uint64_t)ordinal;
    }
}

static void list_dump(void *cell, struct buffer *out)
{
    struct value_list *list = cell;
    if (list_has_runs(list)) {
        list_encode(cell, out);
        return;
    }
    uint64_t first;
    size_t count = piece_take(list, &first);
    buffer_put_varint(out, 2 * count + PIECE_RAW);
    if (count)
        buffer_put(out, list->ordinals + first, count * sizeof *list->ordinals);
}

static bool list_has_rest(const void *cell)
{
    const struct value_list *list = cell;
    return list->overflow && list->overflow->encoded < list_size(list);
}

static int list_merge(void *cell, struct cursor *cursor, struct error *error)
{
    (void)error;
    struct value_list *list = cell;
    uint64_t head = cursor_bounded(cursor, 2 * PIECE_VALUES + PIECE_RAW), last = SIGN;
    size_t count = (size_t)head / 2;
    if (count == 0)
        return 0;
    if (list->count >= PIECE_VALUES && list->count * sizeof *list->ordinals > spill_cell_bytes())
        list_spill(list);
    list_reserve(list, count);
    int64_t *added = list->ordinals + list->count;
    if (head % 2 == PIECE_RAW)
        cursor_copy(cursor, added, count * sizeof *added);
    for (size_t i = 0; head % 2 == PIECE_SORTED && i < count; i++)
        added[i] = (int64_t)(last += cursor_varint(cursor));
    list->count += cursor->failed ? 0 : count;
    return 0;
}

static void list_release(void *cell)
{
    struct value_list *list = cell;
    free(list->ordinals);
    if (!list->overflow)
        return;
    run_merge_free(list->overflow->merge);
    runs_free(&list->overflow->runs);
    free(list->overflow);
}

/* Moves the values that are less than the pivot to the front, without a branch. Counts them. */
static size_t ordinals_partition(int64_t *ordinals, size_t count, int64_t pivot, bool or_equal)
{
    size_t less = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t value = ordinals[i];
        ordinals[i] = ordinals[less];
        ordinals[less] = value;
        less += (value < pivot) | (or_equal & (value == pivot));
    }
    return less;
}

/* Puts the value of that rank, from 0, in its place, with none less after it. */
static void ordinals_select(int64_t *ordinals, size_t count, size_t rank)
{
    uint64_t seed = count;
    while (count > INSERTION_MAX / 4) {
        int64_t pivot = ordinals[random_below(&seed, count)];
        size_t split = ordinals_partition(ordinals, count, pivot, false);
        if (split == 0 && (split = ordinals_partition(ordinals, count, pivot, true)) > rank)
            return;
        if (rank < split) {
            count = split;
        } else {
            ordinals += split;
            count -= split;
            rank -= split;
        }
    }
    ordinals_sort(ordinals, count);
}

/* The ordinals at a rank and at the next, which is the same again at the end. */
static void neighbours_find(struct value_list *list, uint64_t rank, int64_t found[2])
{
    bool is_last = rank + 1 == list_size(list);
    if (list_has_runs(list)) {
        struct run_merge *merge = list_merge_start(list);
        for (uint64_t i = 0; i <= rank; i++)
            found[0] = merge_next(merge);
        found[1] = is_last ? found[0] : merge_next(merge);
        run_merge_free(merge);
        return;
    }
    ordinals_select(list->ordinals, list->count, (size_t)rank);
    found[0] = list->ordinals[rank];
    found[1] = list->ordinals[rank + !is_last];
    for (size_t i = (size_t)rank + 2; i < list->count; i++)
        found[1] = MIN(found[1], list->ordinals[i]);
}

bool value_list_quantile(struct value_list *list, double share, double *value)
{
    if (list_size(list) == 0)
        return false;
    double place = share * (double)(list_size(list) - 1), beyond = place - floor(place);
    int64_t found[2] = {0};
    neighbours_find(list, (uint64_t)place, found);
    *value = ordinal_value(found[0]);
    if (beyond > 0 && found[1] != found[0])
        *value = *value * (1 - beyond) + ordinal_value(found[1]) * beyond;
    return true;
}

const struct aggregate value_list_aggregate = {.size = sizeof(struct value_list),
                                               .add_numbers = list_add,
                                               .encode = list_encode,
                                               .has_rest = list_has_rest,
                                               .dump = list_dump,
                                               .merge = list_merge,
                                               .release = list_release};
