/*
 * The reduction that keeps every row. The columns and their types are known only after the last
 * row, so rows wait in sorted runs, which are mostly in the spill file.
 */
#include "reduce/kept_rows.h"
#include "reduce/order.h"
#include "reduce/reduction.h"
#include "reduce/runs.h"
#include "reduce/spill.h"

/* Rows that come in order make one run, so only rows with groups gain by being sorted in bulk. */
enum { HELD_BYTES_MIN = 1 << 16, HELD_BYTES_MAX = 1 << 26, RUNS_BYTES_MAX = 1 << 24 };

/*
 * A row's key in a run is its group, its leaf's rank and its number in the order of arrival. The
 * payload is its layout, its place and its cells.
 */
struct concat {
    struct kept_rows kept;
    uint64_t arrivals;
    struct key_list keys, payloads; /* of the rows that are not yet in a run */
    struct sorted_run run;
    struct buffer last_key; /* of that run */
    struct runs runs;
    struct span *bounds;
    struct key_maker key_maker;
    struct buffer cells, scratch;
};

static void *concat_create(struct reduce_plan *plan)
{
    struct concat *concat = memory_new(1, sizeof *concat);
    kept_rows_init(&concat->kept, plan);
    concat->run.memory_max = RUNS_BYTES_MAX;
    return concat;
}

static void concat_destroy(void *self)
{
    struct concat *concat = self;
    runs_add(&concat->runs, &concat->run);
    runs_free(&concat->runs);
    kept_rows_free(&concat->kept);
    key_list_free(&concat->keys);
    key_list_free(&concat->payloads);
    key_maker_free(&concat->key_maker);
    buffer_free(&concat->last_key);
    buffer_free(&concat->cells);
    buffer_free(&concat->scratch);
    free(concat);
}

static void held_rows_save(struct concat *concat)
{
    struct key_list *keys = &concat->keys, *payloads = &concat->payloads;
    if (keys->count == 0)
        return;
    struct radix_item *order = key_list_sort(keys);
    if (span_compare(key_list_at(keys, order[0].index), buffer_span(&concat->last_key)) < 0)
        runs_add(&concat->runs, &concat->run);
    for (size_t i = 0; i < keys->count; i++)
        run_put(&concat->run, key_list_at(keys, order[i].index),
                key_list_at(payloads, order[i].index));
    struct span last = key_list_at(keys, order[keys->count - 1].index);
    concat->last_key.length = 0;
    buffer_put(&concat->last_key, last.data, last.length);
    keys->count = keys->bytes.length = payloads->count = payloads->bytes.length = 0;
    free(order);
}

/* A leaf outside a tree has no rank of its own: whoever reads its state gives it one. */
static int row_add(struct concat *concat, const struct kept_row *row, int64_t rank, bool in_tree,
                   struct error *error)
{
    struct buffer *key = &concat->keys.bytes, *payload = &concat->payloads.bytes;
    kept_rows_survey(&concat->kept, row, &concat->scratch);
    key_put_sortable(concat->kept.form, row->key, key);
    buffer_put_u64(key, __builtin_bswap64((uint64_t)rank));
    buffer_put_u64(key, __builtin_bswap64(concat->arrivals++));
    key_list_end_key(&concat->keys);
    buffer_put_varint(payload, row->layout);
    buffer_put_varint(payload, in_tree ? (uint64_t)rank + 1 : 0);
    buffer_put(payload, row->cells.data, row->cells.length);
    key_list_end_key(&concat->payloads);
    size_t held = key->length + payload->length;
    if (held < HELD_BYTES_MIN ||
        (concat->kept.form.part_count && held < MIN(memory_budget() / 16, HELD_BYTES_MAX)))
        return 0;
    concat->run.memory_max = MIN(memory_budget() / 2, RUNS_BYTES_MAX);
    held_rows_save(concat);
    return spill_check(error);
}

static int concat_on_schema(void *self, struct schema *schema, struct error *error)
{
    return kept_rows_on_schema(&((struct concat *)self)->kept, schema, error);
}

static int concat_rows(void *self, unsigned worker, const struct batch *batch, struct error *error)
{
    (void)worker;
    struct concat *concat = self;
    struct kept_rows *kept = &concat->kept;
    for (size_t index = 0; index < batch->row_count; index++) {
        struct kept_row row = {.layout = kept->raw_layout};
        binding_make_keys(&kept->binding, &concat->key_maker, batch, &index, NULL, 1, &row.key);
        concat->cells.length = 0;
        kept_rows_encode(kept, batch, index, &concat->cells, &concat->scratch);
        row.cells = buffer_span(&concat->cells);
        if (row_add(concat, &row, batch->origin->rank, kept->in_tree, error) < 0)
            return -1;
    }
    return 0;
}

static void concat_on_state_schema(void *self, struct schema *schema)
{
    plan_spell_keys(((struct concat *)self)->kept.plan, &schema->head->tables[0]);
}

static int concat_merge(void *self, struct cursor *entries, const struct origin *origin,
                        struct error *error)
{
    struct concat *concat = self;
    struct kept_row row;
    if (!kept_rows_begin_entry(&concat->kept, entries, &row))
        return 0;
    int64_t rank = (int64_t)cursor_bounded(entries, INT64_MAX) - 1;
    if (!kept_rows_end_entry(&concat->kept, entries, &row))
        return 0;
    return row_add(concat, &row, rank >= 0 ? rank : origin->rank, rank >= 0, error);
}

static int range_write(void *self, unsigned worker, size_t index, struct result *result,
                       struct error *error)
{
    (void)worker;
    const struct concat *concat = self;
    struct run_merge *merge =
        run_merge_new(&concat->runs, concat->bounds[index], concat->bounds[index + 1]);
    struct buffer key = {0}, scratch = {0};
    int status = 0;
    for (struct span sortable, payload;
         status == 0 && run_merge_next(merge, &sortable, &payload);) {
        struct cursor cursor = cursor_of(payload);
        key_from_sortable(concat->kept.form, sortable, &key);
        struct kept_row row = {.key = buffer_span(&key), .layout = cursor_varint(&cursor)};
        row.place.data = cursor.at;
        cursor_varint(&cursor);
        row.place.length = (size_t)(cursor.at - row.place.data);
        row.cells = cursor_take(&cursor, cursor.left);
        status = kept_rows_put(&concat->kept, &row, result, &scratch, error);
    }
    run_merge_free(merge);
    buffer_free(&key);
    buffer_free(&scratch);
    return status < 0 ? -1 : spill_check(error);
}

static int concat_finish(void *self, struct result *result, struct error *error)
{
    struct concat *concat = self;
    held_rows_save(concat);
    runs_add(&concat->runs, &concat->run);
    concat->last_key.length = 0;
    if (spill_check(error) < 0 || kept_rows_begin_result(&concat->kept, result, error) < 0)
        return -1;
    size_t count = runs_split(&concat->runs, &concat->bounds);
    int status = result_in_parts(result, count, range_write, concat, error);
    free(concat->bounds);
    runs_free(&concat->runs);
    return status;
}

const struct reduction concat_reduction = {.create = concat_create,
                                           .destroy = concat_destroy,
                                           .schema = concat_on_schema,
                                           .rows = concat_rows,
                                           .on_state_schema = concat_on_state_schema,
                                           .merge = concat_merge,
                                           .finish = concat_finish};
