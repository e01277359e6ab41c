/* Tables of groups for each thread, the runs that they are emptied into, and their merging. */
#include "reduce/grouping.h"

#include <pthread.h>

#include "base/threads.h"
#include "reduce/order.h"
#include "reduce/runs.h"
#include "reduce/spill.h"

enum {
    /* A table may always be this large, so a small job never asks what its budget is. */
    TABLE_BYTES_MIN = 1 << 16,
    /* Tables that together are smaller than this are merged by one thread, without runs. */
    SERIAL_BYTES_MAX = 1 << 22,
    /* What sorting a table takes for each group, beyond the bytes of long keys. */
    SORT_BYTES = 72,
    /* From this size on, a table in which nearly every row makes a group is not worth growing. */
    UNIQUE_GROUPS_MIN = 1 << 18,
    /* The last table is saved in parts, so that the memory for sorting is small beside it. */
    LAST_PARTS = 4,
    PART_GROUPS_MIN = 1 << 17,
    PREFETCH_DISTANCE = 8,
};

struct share {
    struct groups table;
    size_t row_count, cell_bytes; /* since the table was last empty */
    size_t allocated_before;      /* cell_bytes_allocated, at grouping_enter */
    size_t saved_count;           /* the groups that it has put in runs */
    char padding[64];             /* keeps threads off each other's cache lines */
};

struct grouping {
    struct cell_type kind;
    struct key_form form;
    struct share *shares;
    unsigned share_count;
    struct runs runs;
    pthread_mutex_t runs_lock;
};

struct grouping *grouping_new(struct cell_type kind, struct key_form form)
{
    struct grouping *grouping = memory_new(1, sizeof *grouping);
    *grouping = (struct grouping){.kind = kind, .form = form, .share_count = threads_count()};
    grouping->shares = memory_new(grouping->share_count, sizeof *grouping->shares);
    for (unsigned i = 0; i < grouping->share_count; i++)
        grouping->shares[i].table = groups_empty(kind.size);
    pthread_mutex_init(&grouping->runs_lock, NULL);
    return grouping;
}

static struct group group_at(const struct groups *table, unsigned worker, size_t number)
{
    char *cells = groups_cells(table, number);
    return (struct group){groups_key(table, cells), cells, worker};
}

/* The cells must have been released. */
static void share_empty(struct share *share)
{
    groups_clear(&share->table);
    share->row_count = share->cell_bytes = 0;
}

void grouping_clear(struct grouping *grouping)
{
    for (unsigned i = 0; i < grouping->share_count; i++) {
        struct share *share = &grouping->shares[i];
        for (size_t group = 0; group < share->table.count; group++)
            grouping->kind.release(grouping->kind.context, groups_cells(&share->table, group));
        share_empty(share);
        share->saved_count = 0;
    }
    runs_free(&grouping->runs);
}

void grouping_free(struct grouping *grouping)
{
    if (!grouping)
        return;
    grouping_clear(grouping);
    for (unsigned i = 0; i < grouping->share_count; i++)
        groups_release(&grouping->shares[i].table);
    pthread_mutex_destroy(&grouping->runs_lock);
    free(grouping->shares);
    free(grouping);
}

static struct radix_item *table_sort(const struct grouping *grouping, const struct groups *table,
                                     struct key_list *keys)
{
    for (size_t i = 0; i < table->count; i++) {
        key_put_sortable(grouping->form, group_at(table, 0, i).key, &keys->bytes);
        key_list_end_key(keys);
    }
    return key_list_sort(keys);
}

__attribute__((always_inline)) static inline void ends_prefetch(struct span bytes)
{
    __builtin_prefetch(bytes.data);
    __builtin_prefetch(bytes.data + bytes.length);
}

/* The group at a place in the sorted order. Those that come soon after it are fetched. */
static struct group group_in_order(const struct groups *table, unsigned worker,
                                   const struct radix_item *order, size_t place)
{
    if (place + 2 * (size_t)PREFETCH_DISTANCE < table->count) {
        groups_prefetch(table,
                        groups_cells(table, order[place + 2 * (size_t)PREFETCH_DISTANCE].index));
        ends_prefetch(group_at(table, worker, order[place + PREFETCH_DISTANCE].index).key);
    }
    return group_at(table, worker, order[place].index);
}

/* Puts the groups in a run, and releases their cells. */
static void table_save(struct grouping *grouping, unsigned worker, const struct groups *table)
{
    const struct cell_type *kind = &grouping->kind;
    struct key_list keys = {0};
    struct buffer piece = {0};
    struct sorted_run run = {.memory_max = memory_budget() / 2};
    struct radix_item *order = table_sort(grouping, table, &keys);
    for (size_t i = 0; i < keys.count; i++) {
        struct group group = group_in_order(table, worker, order, i);
        if (i + 2 * (size_t)PREFETCH_DISTANCE < keys.count) {
            __builtin_prefetch(&keys.ends[order[i + 2 * (size_t)PREFETCH_DISTANCE].index]);
            ends_prefetch(key_list_at(&keys, order[i + PREFETCH_DISTANCE].index));
        }
        for (bool is_first = true, goes_on = true; goes_on; is_first = false) {
            piece.length = 0;
            goes_on = kind->save(kind->context, &group, is_first, &piece);
            run_put(&run, key_list_at(&keys, order[i].index), buffer_span(&piece));
        }
        kind->release(kind->context, group.cells);
    }
    free(order);
    key_list_free(&keys);
    buffer_free(&piece);
    pthread_mutex_lock(&grouping->runs_lock);
    runs_add(&grouping->runs, &run);
    pthread_mutex_unlock(&grouping->runs_lock);
}

struct groups *grouping_enter(struct grouping *grouping, unsigned worker)
{
    grouping->shares[worker].allocated_before = cell_bytes_allocated;
    return &grouping->shares[worker].table;
}

/* The memory that a table needs to be sorted, with room for its arrays to have doubled. */
static size_t share_bytes(const struct share *share)
{
    const struct groups *table = &share->table;
    return table->count * (2 * table->stride + 4 * sizeof *table->slots + SORT_BYTES) +
           5 * table->long_keys.length + share->cell_bytes;
}

int grouping_leave(struct grouping *grouping, unsigned worker, size_t row_count,
                   struct error *error)
{
    struct share *share = &grouping->shares[worker];
    share->cell_bytes += cell_bytes_allocated - share->allocated_before;
    share->row_count += row_count;
    size_t bytes = share_bytes(share), count = share->table.count;
    bool is_futile = count >= MAX(UNIQUE_GROUPS_MIN, share->saved_count / 16) &&
                     share->row_count - count < count / 16;
    if (!is_futile &&
        (bytes < TABLE_BYTES_MIN || bytes < memory_budget() / 2 / grouping->share_count))
        return 0;
    table_save(grouping, worker, &share->table);
    share->saved_count += count;
    share_empty(share);
    return spill_check(error);
}

static int table_absorb(struct grouping *grouping, unsigned worker, struct error *error)
{
    const struct cell_type *kind = &grouping->kind;
    struct share *share = &grouping->shares[worker];
    struct buffer piece = {0};
    int status = 0;
    for (size_t i = 0; i < share->table.count; i++) {
        struct group group = group_at(&share->table, worker, i);
        char *cells = groups_get(&grouping->shares[0].table, group.key);
        for (bool is_first = true, goes_on = true; goes_on && status == 0; is_first = false) {
            piece.length = 0;
            goes_on = kind->save(kind->context, &group, is_first, &piece);
            struct cursor cursor = cursor_of(buffer_span(&piece));
            status = kind->load(kind->context, cells, &cursor, error);
        }
        kind->release(kind->context, group.cells);
    }
    share_empty(share);
    buffer_free(&piece);
    return status;
}

static void share_save(void *context, unsigned worker, size_t index)
{
    (void)worker;
    struct grouping *grouping = context;
    struct groups *table = &grouping->shares[index].table;
    size_t part_count = MAX(table->count / LAST_PARTS + 1, PART_GROUPS_MIN);
    groups_close(table, table->count);
    do {
        size_t first = table->count - MIN(table->count, part_count);
        struct groups part = groups_from(table, first);
        table_save(grouping, (unsigned)index, &part);
        groups_close(table, first);
    } while (table->count);
    groups_release(table);
    share_empty(&grouping->shares[index]);
}

int grouping_settle(struct grouping *grouping, struct error *error)
{
    size_t bytes = 0;
    for (unsigned i = 0; i < grouping->share_count; i++)
        bytes += share_bytes(&grouping->shares[i]);
    bool is_shared = bytes > share_bytes(&grouping->shares[0]);
    if (grouping->runs.count || (is_shared && bytes > SERIAL_BYTES_MAX)) {
        threads_for(grouping->share_count, share_save, grouping);
        return spill_check(error) < 0 ? -1 : 1;
    }
    for (unsigned i = 1; i < grouping->share_count && is_shared; i++)
        if (table_absorb(grouping, i, error) < 0)
            return -1;
    return 0;
}

struct visit {
    const struct grouping *grouping;
    group_visitor *visitor;
    struct span *bounds;
    bool writes;
};

static int range_visit(void *context, unsigned worker, size_t index, struct result *result,
                       struct error *error)
{
    const struct visit *visit = context;
    const struct grouping *grouping = visit->grouping;
    const struct cell_type *kind = &grouping->kind;
    struct run_merge *merge =
        run_merge_new(&grouping->runs, visit->bounds[index], visit->bounds[index + 1]);
    struct group group = {.cells = memory_new(1, kind->size), .worker = worker};
    struct buffer current = {0}, key = {0};
    struct span sortable, payload;
    int status = 0;
    for (bool has_next = run_merge_next(merge, &sortable, &payload); has_next && status == 0;) {
        current.length = 0;
        buffer_put(&current, sortable.data, sortable.length);
        key_from_sortable(grouping->form, sortable, &key);
        group.key = buffer_span(&key);
        do {
            struct cursor piece = cursor_of(payload);
            status = kind->load(kind->context, group.cells, &piece, error);
            has_next = run_merge_next(merge, &sortable, &payload);
        } while (has_next && status == 0 && span_equal(sortable, buffer_span(&current)));
        if (status == 0 && (status = spill_check(error)) == 0)
            status = visit->visitor(kind->context, &group, visit->writes ? result : NULL, error);
        kind->release(kind->context, group.cells);
        memset(group.cells, 0, kind->size);
    }
    run_merge_free(merge);
    free(group.cells);
    buffer_free(&current);
    buffer_free(&key);
    return status < 0 ? -1 : spill_check(error);
}

static int runs_visit(const struct grouping *grouping, group_visitor *visitor,
                      struct result *result, struct error *error)
{
    struct visit visit = {grouping, visitor, NULL, result != NULL};
    size_t count = runs_split(&grouping->runs, &visit.bounds);
    int status = result_in_parts(result, count, range_visit, &visit, error);
    free(visit.bounds);
    return status;
}

int grouping_survey(struct grouping *grouping, group_visitor *visit, struct error *error)
{
    if (grouping->runs.count)
        return runs_visit(grouping, visit, NULL, error);
    for (size_t i = 0; i < grouping->shares[0].table.count; i++) {
        struct group group = group_at(&grouping->shares[0].table, 0, i);
        if (visit(grouping->kind.context, &group, NULL, error) < 0)
            return -1;
    }
    return 0;
}

int grouping_write(struct grouping *grouping, group_visitor *visit, struct result *result,
                   struct error *error)
{
    if (grouping->runs.count)
        return runs_visit(grouping, visit, result, error);
    const struct groups *table = &grouping->shares[0].table;
    size_t count = table->count;
    struct key_list keys = {0};
    struct radix_item only = {0}, *order = count > 1 ? table_sort(grouping, table, &keys) : &only;
    key_list_free(&keys);
    int status = 0;
    for (size_t i = 0; i < count && status == 0; i++) {
        struct group group = group_in_order(table, 0, order, i);
        status = visit(grouping->kind.context, &group, result, error);
    }
    if (order != &only)
        free(order);
    return status < 0 ? -1 : spill_check(error);
}
