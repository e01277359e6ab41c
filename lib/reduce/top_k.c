/* The reductions that keep the best rows of each group: top, and first. */
#include <math.h>

#include "base/threads.h"
#include "reduce/grouping.h"
#include "reduce/reduction.h"
#include "reduce/row_heap.h"
#include "reduce/written.h"
#include "table/value.h"

enum { PIECE_BYTES = 1 << 16 };

enum sight { SAW_FRACTION = 1, SAW_VERSION = 2 };

struct worker {
    struct key_maker keys;
    struct buffer place, cells, scratch;
    char padding[64]; /* keeps threads off each other's cache lines */
};

struct top_k {
    struct kept_rows kept;
    struct grouping *grouping;
    struct worker *workers;
    atomic_uint sights; /* of the first column of --order */
};

/* The rows of a batch, up to SLICE_ROWS at a time, that have a priority. */
struct candidates {
    size_t count;
    size_t rows[SLICE_ROWS];
    struct priority priorities[SLICE_ROWS];
};

static bool heap_save(void *self, const struct group *group, bool is_first, struct buffer *out)
{
    (void)self, (void)is_first;
    struct row_heap *heap = (struct row_heap *)group->cells;
    while (heap->count && out->length < PIECE_BYTES) {
        struct heap_row *row = heap->rows[--heap->count];
        struct kept_row view = heap_row_view(row, group->key);
        buffer_put_u64(out, (uint64_t)row->priority.major);
        buffer_put_varint(out, (uint32_t)row->priority.minor);
        buffer_put_varint(out, view.layout);
        buffer_put_span(out, view.place);
        buffer_put_span(out, view.cells);
        free(row);
    }
    return heap->count > 0;
}

static int heap_load(void *self, char *cells, struct cursor *piece, struct error *error)
{
    (void)error;
    while (piece->left) {
        struct priority priority = {.major = (int64_t)cursor_u64(piece)};
        priority.minor = (int32_t)cursor_varint(piece);
        struct kept_row row = {.layout = cursor_varint(piece)};
        row.place = cursor_span(piece);
        row.cells = cursor_span(piece);
        row_heap_add((struct row_heap *)cells, &((struct top_k *)self)->kept, priority, &row);
    }
    return 0;
}

static void heap_release(void *self, char *cells)
{
    (void)self;
    row_heap_release((struct row_heap *)cells);
}

static void *top_k_create(struct reduce_plan *plan)
{
    struct top_k *top = memory_new(1, sizeof *top);
    kept_rows_init(&top->kept, plan);
    struct cell_type kind = {top, sizeof(struct row_heap), heap_save, heap_load, heap_release};
    top->grouping = grouping_new(kind, top->kept.form);
    top->workers = memory_new(threads_count(), sizeof *top->workers);
    return top;
}

static void top_k_destroy(void *self)
{
    struct top_k *top = self;
    grouping_free(top->grouping);
    kept_rows_free(&top->kept);
    for (unsigned i = 0; i < threads_count(); i++) {
        key_maker_free(&top->workers[i].keys);
        buffer_free(&top->workers[i].place);
        buffer_free(&top->workers[i].cells);
        buffer_free(&top->workers[i].scratch);
    }
    free(top->workers);
    free(top);
}

static int top_k_on_schema(void *self, struct schema *schema, struct error *error)
{
    return kept_rows_on_schema(&((struct top_k *)self)->kept, schema, error);
}

/* Top passes over the rows that have no number. */
static int candidates_rank_by_value(const struct kept_rows *kept, const struct batch *batch,
                                    struct candidates *found, struct error *error)
{
    struct operand operand = binding_operand(&kept->binding, batch, kept->plan->shape_input);
    size_t count = 0;
    for (size_t i = 0; i < found->count; i++) {
        struct number number;
        enum number_kind kind = operand_number(&operand, found->rows[i], &number, error);
        if (kind == NUMBER_INVALID)
            return -1;
        if (kind == NUMBER_MISSING || isnan(number.real))
            continue;
        found->rows[count] = found->rows[i];
        found->priorities[count++] =
            (struct priority){-ordinal_of(number.real),
                              kind == NUMBER_INT ? (int32_t)-rounding_residue(number.integer) : 0};
    }
    found->count = count;
    return 0;
}

static inline void sight_note(atomic_uint *sights, struct sort_key key, struct span text)
{
    if (key.class == SORT_VERSION)
        traits_include(sights, SAW_VERSION);
    else if (key.class == SORT_NUMBER && !(*sights & SAW_FRACTION) &&
             written_small_decimal(text, &(double){0}))
        traits_include(sights, SAW_FRACTION);
}

static int candidates_rank_by_order(struct top_k *top, const struct batch *batch,
                                    struct candidates *found, struct buffer *scratch,
                                    struct error *error)
{
    const struct kept_rows *kept = &top->kept;
    struct order_key first = kept->plan->order[0];
    struct operand operand = binding_operand(&kept->binding, batch, first.input);
    struct span texts[SLICE_ROWS];
    operand_texts(&operand, found->rows, found->count, texts, scratch);
    for (size_t i = 0; i < found->count; i++) {
        struct sort_key key;
        if (operand_sort_key(&operand, found->rows[i], texts[i], &key, error) < 0)
            return -1;
        sight_note(&top->sights, key, texts[i]);
        if (key.class == SORT_TEXT && text_is_placeholder(texts[i]))
            texts[i].length = 0;
        found->priorities[i] =
            (struct priority){order_digest(texts[i].length ? &key : NULL, first.is_descending), 0};
    }
    return 0;
}

static int place_encode(const struct kept_rows *kept, const struct batch *batch, size_t row,
                        struct priority priority, struct worker *worker, struct error *error)
{
    worker->place.length = 0;
    if (kept->plan->shape == OP_TOP) {
        buffer_put_u64(&worker->place, (uint64_t)priority.major);
        buffer_put_u32(&worker->place, (uint32_t)priority.minor);
    }
    for (size_t i = 0; i < kept->plan->order_count; i++) {
        struct operand operand = binding_operand(&kept->binding, batch, kept->plan->order[i].input);
        struct span text = operand_text(&operand, row, &worker->scratch);
        struct sort_key unused;
        if (i > 0 && operand_sort_key(&operand, row, text, &unused, error) < 0)
            return -1;
        buffer_put_span(&worker->place, text_is_placeholder(text) ? span_of("") : text);
    }
    return 0;
}

static struct priority place_decode(struct top_k *top, struct cursor *entries, struct span *place)
{
    const struct reduce_plan *plan = top->kept.plan;
    struct priority priority = {0};
    size_t before = entries->left;
    place->data = entries->at;
    if (plan->shape == OP_TOP) {
        priority.major = (int64_t)cursor_u64(entries);
        priority.minor = (int32_t)cursor_u32(entries);
    }
    for (size_t i = 0; i < plan->order_count; i++) {
        struct span text = cursor_span(entries);
        if (i > 0)
            continue;
        struct sort_key key = written_sort_key(text);
        sight_note(&top->sights, key, text);
        priority.major = order_digest(text.length ? &key : NULL, plan->order[0].is_descending);
    }
    place->length = before - entries->left;
    return priority;
}

/* Lists the candidates that may enter their heaps, and starts fetching those heaps. */
static size_t contenders_list(const struct reduce_plan *plan, const struct candidates *found,
                              char *const *cells, uint32_t *listed)
{
    size_t count = 0;
    for (size_t i = 0; i < found->count; i++) {
        listed[count] = (uint32_t)i;
        count += !row_heap_rejects((const struct row_heap *)cells[i], plan, found->priorities[i]);
    }
    for (size_t k = 0; k < count; k++)
        __builtin_prefetch(((const struct row_heap *)cells[listed[k]])->rows);
    for (size_t k = 0; k < count; k++) {
        const struct row_heap *heap = (const struct row_heap *)cells[listed[k]];
        for (size_t row = 0; row < MIN(heap->count, 3); row++)
            __builtin_prefetch(heap->rows[row]);
    }
    return count;
}

static int candidates_add(struct top_k *top, unsigned index, const struct batch *batch,
                          const struct candidates *found, struct error *error)
{
    const struct kept_rows *kept = &top->kept;
    struct worker *worker = &top->workers[index];
    struct span keys[SLICE_ROWS];
    char *cells[SLICE_ROWS];
    binding_make_keys(&kept->binding, &worker->keys, batch, found->rows, NULL, found->count, keys);
    groups_find(grouping_enter(top->grouping, index), keys, found->count, cells);
    uint32_t listed[SLICE_ROWS] = {0};
    size_t count = contenders_list(kept->plan, found, cells, listed);
    for (size_t k = 0; k < count; k++) {
        size_t i = listed[k];
        struct row_heap *heap = (struct row_heap *)cells[i];
        if (row_heap_rejects(heap, kept->plan, found->priorities[i]))
            continue;
        if (place_encode(kept, batch, found->rows[i], found->priorities[i], worker, error) < 0)
            return -1;
        worker->cells.length = 0;
        kept_rows_encode(kept, batch, found->rows[i], &worker->cells, &worker->scratch);
        row_heap_add(heap, kept, found->priorities[i],
                     &(struct kept_row){.key = keys[i],
                                        .place = buffer_span(&worker->place),
                                        .layout = kept->raw_layout,
                                        .cells = buffer_span(&worker->cells)});
    }
    return grouping_leave(top->grouping, index, found->count, error);
}

static int top_k_rows(void *self, unsigned worker, const struct batch *batch, struct error *error)
{
    struct top_k *top = self;
    struct candidates found;
    for (size_t first = 0; first < batch->row_count; first += SLICE_ROWS) {
        found.count = MIN(batch->row_count - first, SLICE_ROWS);
        for (size_t i = 0; i < found.count; i++)
            found.rows[i] = first + i;
        int status = top->kept.plan->shape == OP_TOP
                         ? candidates_rank_by_value(&top->kept, batch, &found, error)
                         : candidates_rank_by_order(top, batch, &found,
                                                    &top->workers[worker].scratch, error);
        if (status < 0 || candidates_add(top, worker, batch, &found, error) < 0)
            return -1;
    }
    return 0;
}

static void top_k_on_state_schema(void *self, struct schema *schema)
{
    plan_spell_keys(((struct top_k *)self)->kept.plan, &schema->head->tables[0]);
}

static int top_k_merge(void *self, struct cursor *entries, const struct origin *origin,
                       struct error *error)
{
    (void)origin;
    struct top_k *top = self;
    struct kept_row row;
    if (!kept_rows_begin_entry(&top->kept, entries, &row))
        return 0;
    struct priority priority = place_decode(top, entries, &row.place);
    if (!kept_rows_end_entry(&top->kept, entries, &row))
        return 0;
    row_heap_add(groups_get(grouping_enter(top->grouping, 0), row.key), &top->kept, priority, &row);
    return grouping_leave(top->grouping, 0, 1, error);
}

/* Surveys the group's rows, or with a result puts them in it. */
static int group_visit(void *self, const struct group *group, struct result *result,
                       struct error *error)
{
    struct top_k *top = self;
    struct row_heap *heap = (struct row_heap *)group->cells;
    struct buffer *scratch = &top->workers[group->worker].scratch;
    if (result)
        row_heap_sort(heap, &top->kept);
    for (size_t i = 0; i < heap->count; i++) {
        struct kept_row row = heap_row_view(heap->rows[i], group->key);
        row.number = i + 1;
        if (!result)
            kept_rows_survey(&top->kept, &row, scratch);
        else if (kept_rows_put(&top->kept, &row, result, scratch, error) < 0)
            return -1;
    }
    return 0;
}

static int top_k_finish(void *self, struct result *result, struct error *error)
{
    struct top_k *top = self;
    const struct reduce_plan *plan = top->kept.plan;
    if (atomic_exchange(&top->sights, 0) == (SAW_FRACTION | SAW_VERSION))
        return error_set(error, VERSIONS_FAULT, plan->inputs[plan->order->input].label);
    bool failed = grouping_settle(top->grouping, error) < 0 ||
                  grouping_survey(top->grouping, group_visit, error) < 0 ||
                  kept_rows_begin_result(&top->kept, result, error) < 0 ||
                  grouping_write(top->grouping, group_visit, result, error) < 0;
    grouping_clear(top->grouping);
    return failed ? -1 : 0;
}

const struct reduction top_k_reduction = {.create = top_k_create,
                                          .destroy = top_k_destroy,
                                          .schema = top_k_on_schema,
                                          .rows = top_k_rows,
                                          .any_order = true,
                                          .on_state_schema = top_k_on_state_schema,
                                          .merge = top_k_merge,
                                          .finish = top_k_finish};
