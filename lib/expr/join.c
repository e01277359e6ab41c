/* A hash join: equalities in the condition find the candidates, and the whole of it decides. */
#include "expr/join.h"

#include "base/map.h"
#include "base/threads.h"
#include "expr/function.h"
#include "expr/rows.h"
#include "input/gather.h"
#include "table/builder.h"

enum { JOIN_ROWS_MAX = 1 << 24, JOIN_KEYS_MAX = 8, PAIRS_AT_ONCE = 1 << 14 };

struct join_worker {
    struct evaluator evaluator;
    struct row_selection all, left, right, passed;
    struct row_store store;
    struct buffer key;
    uint32_t *firsts; /* the first candidate for each row of the batch */
    size_t firsts_capacity;
};

struct join {
    const struct join_options *options;
    struct builder *builder;
    struct batch local;
    struct origin origin;

    size_t input_count; /* the fields of the input, which come first */
    const struct expr *condition;
    struct expr_list input_keys, local_keys;
    bool *used;
    struct map chains; /* from a key to its first row */
    uint32_t *next;    /* the next row with the same key, or UINT32_MAX */
    struct join_worker *workers;
};

static int local_on_schema(void *context, struct schema *schema, struct error *error)
{
    struct join *join = context;
    const struct table *table = schema->head->tables;
    if (!join->builder)
        join->builder = builder_new(table);
    if (table->field_count != builder_table(join->builder)->field_count)
        return error_set(error, "%s: its columns change midway", join->options->path);
    for (size_t i = 0; i < table->field_count; i++)
        schema->projections[i] = PROJECT_TEXT;
    return 0;
}

static int local_on_rows(void *context, unsigned worker, const struct batch *batch,
                         struct error *error)
{
    (void)worker;
    struct join *join = context;
    struct evaluator *evaluator = &join->workers->evaluator;
    struct row_store *store = &join->workers->store;
    row_store_resize(store, builder_table(join->builder)->field_count);
    selection_fill(&join->workers->all, batch->row_count);
    for (size_t i = 0; i < store->column_count; i++) {
        struct expr column = {.kind = EXPR_COLUMN, .type = EXPR_ANY, .field = i};
        if (evaluator_column(evaluator, &column, batch, &join->workers->all, PROJECT_TEXT,
                             &store->cells[i], error) < 0)
            return -1;
        store->columns[i] = cells_column(&store->cells[i]);
    }
    builder_append(join->builder,
                   &(struct batch){.row_count = batch->row_count, .columns = store->columns}, NULL);
    if (builder_batch(join->builder).row_count > JOIN_ROWS_MAX)
        return error_set(error, "%s: a joined table may have %d rows", join->options->path,
                         JOIN_ROWS_MAX);
    return 0;
}

struct join *join_new(const struct join_options *options, struct error *error)
{
    struct join *join = memory_new(1, sizeof *join);
    join->options = options;
    join->workers = memory_new(threads_count(), sizeof *join->workers);
    struct column_list names = {0};
    if (options->condition)
        expr_list_columns(options->condition, &names, true);
    struct consumer consumer = {
        .context = join,
        .schema = local_on_schema,
        .rows = local_on_rows,
        .names = (const char *const *)(options->condition ? names.names : options->keys.names)};
    int status =
        gather_run((char *const *)&options->path, 1, &(struct gather_options){0}, &consumer, error);
    column_list_free(&names);
    if (status > 0)
        status = error_set(error, "%s: this table is partial", options->path);
    if (status == 0 && (!join->builder || builder_table(join->builder)->field_count == 0))
        status = error_set(error, "%s: this table is empty", options->path);
    if (status < 0) {
        join_free(join);
        return NULL;
    }
    join->origin = (struct origin){.file = options->path, .host = options->path};
    join->local = builder_batch(join->builder);
    join->local.origin = &join->origin;
    join->next = memory_new(join->local.row_count, sizeof *join->next);
    join->chains.value_size = sizeof(uint32_t);
    return join;
}

void join_free(struct join *join)
{
    if (!join)
        return;
    for (struct join_worker *w = join->workers; w < join->workers + threads_count(); w++) {
        evaluator_free(&w->evaluator);
        row_store_free(&w->store);
        buffer_free(&w->key);
        free(w->all.rows);
        free(w->left.rows);
        free(w->right.rows);
        free(w->passed.rows);
        free(w->firsts);
    }
    free(join->workers);
    builder_free(join->builder);
    map_free(&join->chains);
    free(join->next);
    free(join);
}

const struct table *join_table(const struct join *join)
{
    return builder_table(join->builder);
}

enum sides { READS_INPUT = 1, READS_LOCAL = 2 };

static unsigned sides_read(const struct join *join, const struct expr *expr)
{
    if (expr->kind == EXPR_COLUMN)
        return expr->field < join->input_count || field_is_virtual(expr->field) ? READS_INPUT
                                                                                : READS_LOCAL;
    unsigned sides = 0;
    for (size_t i = 0; i < expr->arg_count; i++)
        sides |= sides_read(join, expr->args[i]);
    return sides;
}

static void keys_find(struct join *join, struct expr_pool *pool, const struct expr *term)
{
    for (size_t i = 0; expr_is_call(term, "AND") && i < term->arg_count; i++)
        keys_find(join, pool, term->args[i]);
    for (size_t i = 0; expr_is_call(term, "=") && i < 2; i++) {
        const struct expr *input = term->args[i], *local = term->args[1 - i];
        if (sides_read(join, input) != READS_INPUT || sides_read(join, local) != READS_LOCAL ||
            input->type == EXPR_BOOLEAN || local->type == EXPR_BOOLEAN)
            continue;
        expr_list_add(pool, &join->input_keys, (struct expr_item){.expr = input});
        expr_list_add(pool, &join->local_keys, (struct expr_item){.expr = local});
    }
}

static bool key_is_written(const struct join *join, size_t key)
{
    return MAX(join->input_keys.items[key].expr->type, join->local_keys.items[key].expr->type) <=
           EXPR_TEXT;
}

/* Calls `take` with the key of each row, but not of one in which a key is NULL. */
static int keys_visit(struct join *join, struct join_worker *worker, const struct batch *batch,
                      const struct expr_list *keys,
                      void (*take)(struct join *, struct join_worker *, uint32_t row),
                      struct error *error)
{
    selection_fill(&worker->all, batch->row_count);
    for (size_t first = 0; first < batch->row_count; first += EXPR_SLICE_ROWS) {
        struct evaluator *evaluator = &worker->evaluator;
        struct expr_slice slice = {evaluator, worker->all.rows + first,
                                   MIN(batch->row_count - first, EXPR_SLICE_ROWS)};
        struct datum *values[JOIN_KEYS_MAX];
        size_t count = MIN(keys->count, JOIN_KEYS_MAX);
        evaluator_begin(evaluator, batch, error);
        for (size_t k = 0; k < count; k++) {
            values[k] = evaluator_borrow(evaluator);
            if (slice_evaluate(slice, keys->items[k].expr, keys->items[k].expr->type, values[k]) <
                0)
                return -1;
        }
        for (size_t i = 0; i < slice.count; i++) {
            size_t k = worker->key.length = 0;
            for (; k < count && values[k][i].kind; k++)
                datum_put_key(evaluator, values[k][i], key_is_written(join, k), &worker->key);
            buffer_string(&worker->key);
            if (k == count)
                take(join, worker, slice.rows[i]);
        }
    }
    return 0;
}

/* A chain is built as a ring, in which the map holds the last row and that leads to the first. */
static void chain_extend(struct join *join, struct join_worker *worker, uint32_t row)
{
    uint32_t *last = map_get(&join->chains, buffer_span(&worker->key));
    join->next[row] = *last ? join->next[*last - 1] : row;
    if (*last)
        join->next[*last - 1] = row;
    *last = row + 1;
}

static int chains_build(struct join *join, struct scope *scope)
{
    struct column *columns = expr_pool_new(scope->pool, scope->table->field_count, sizeof *columns);
    memcpy(columns + join->input_count, join->local.columns, scope->local_count * sizeof *columns);
    struct batch batch = join->local;
    batch.columns = columns;
    map_free(&join->chains);
    if (keys_visit(join, join->workers, &batch, &join->local_keys, chain_extend, scope->error) < 0)
        return -1;
    for (size_t i = 0; i < join->chains.count; i++) {
        uint32_t *end = map_value(&join->chains, i), last = *end - 1;
        *end = join->next[last];
        join->next[last] = UINT32_MAX;
    }
    return 0;
}

static const struct expr *using_condition(const struct column_list *keys, struct scope *scope)
{
    const struct expr **terms =
        expr_pool_new(scope->pool, keys->count, sizeof(const struct expr *));
    for (size_t i = 0; i < keys->count; i++)
        terms[i] = EXPR_APPLY(scope->pool, "=", 0, scope->error,
                              expr_column(scope->pool, SCOPE_INPUT, keys->names[i], 0),
                              expr_column(scope->pool, SCOPE_LOCAL, keys->names[i], 0));
    return expr_call(scope->pool, "AND", terms, keys->count, 0, scope->error);
}

int join_bind(struct join *join, struct scope *scope)
{
    const struct table *input = scope->table, *local = join_table(join);
    size_t count = input->field_count + local->field_count;
    struct table *joined = expr_pool_new(scope->pool, 1, sizeof *joined);
    struct field *fields = expr_pool_new(scope->pool, count, sizeof *fields);
    for (size_t i = 0; i < count; i++)
        fields[i] =
            i < input->field_count ? input->fields[i] : local->fields[i - input->field_count];
    *joined = (struct table){input->name, count, fields};
    scope->table = joined;
    scope->local_count = local->field_count;
    scope->keys = &join->options->keys;
    join->input_count = input->field_count;
    const struct expr *condition =
        join->options->condition ? join->options->condition : using_condition(scope->keys, scope);
    if (!condition || !(join->condition = scope_bind(scope, condition)))
        return -1;
    join->input_keys = join->local_keys = (struct expr_list){0};
    keys_find(join, scope->pool, join->condition);
    return chains_build(join, scope);
}

void join_choose_fields(struct join *join, bool *used)
{
    expr_mark_fields(join->condition, used);
    join->used = used;
}

static void chain_find(struct join *join, struct join_worker *worker, uint32_t row)
{
    uint32_t chain = map_find(&join->chains, buffer_span(&worker->key));
    if (chain != MAP_ABSENT)
        worker->firsts[row] = *(const uint32_t *)map_value(&join->chains, chain);
}

static struct batch pairs_gather(const struct join *join, struct join_worker *worker,
                                 const struct batch *batch)
{
    row_store_resize(&worker->store, join->input_count + join_table(join)->field_count);
    for (size_t i = 0; i < worker->store.column_count; i++)
        if (join->used[i] && i < join->input_count)
            row_store_gather(&worker->store, i, &batch->columns[i], &worker->left);
        else if (join->used[i])
            row_store_gather(&worker->store, i, &join->local.columns[i - join->input_count],
                             &worker->right);
    return row_store_batch(&worker->store, batch, &worker->left);
}

/*
 * Tests the pairs, and delivers those that pass. In a left join each row's pairs end with one that
 * has no local row, which is kept if none before it passed; `matched` is the last row that did.
 */
static int pairs_flush(struct join *join, unsigned number, const struct batch *batch,
                       uint32_t *matched, const struct consumer *next, struct error *error)
{
    struct join_worker *worker = &join->workers[number];
    struct batch pairs = pairs_gather(join, worker, batch);
    worker->passed.count = 0;
    for (size_t i = 0; i < pairs.row_count; i++)
        if (worker->right.rows[i] != UINT32_MAX)
            selection_append(&worker->passed, (uint32_t)i);
    if (evaluator_filter(&worker->evaluator, join->condition, &pairs, &worker->passed, error) < 0)
        return -1;
    size_t kept = 0;
    for (size_t i = 0, seen = 0; i < pairs.row_count; i++) {
        uint32_t left = worker->left.rows[i], right = worker->right.rows[i];
        bool passes = seen < worker->passed.count && worker->passed.rows[seen] == i;
        seen += passes;
        *matched = passes ? left : *matched;
        worker->left.rows[kept] = left;
        worker->right.rows[kept] = right;
        kept += passes || (right == UINT32_MAX && *matched != left);
    }
    worker->left.count = worker->right.count = kept;
    if (kept < pairs.row_count)
        pairs = pairs_gather(join, worker, batch);
    worker->left.count = worker->right.count = 0;
    return kept ? next->rows(next->context, number, &pairs, error) : 0;
}

int join_rows(struct join *join, unsigned number, const struct batch *batch,
              const struct consumer *next, struct error *error)
{
    struct join_worker *worker = &join->workers[number];
    worker->firsts = memory_grow(worker->firsts, &worker->firsts_capacity, batch->row_count + 1,
                                 sizeof *worker->firsts);
    memset(worker->firsts, 0xff, batch->row_count * sizeof *worker->firsts);
    if (keys_visit(join, worker, batch, &join->input_keys, chain_find, error) < 0)
        return -1;
    uint32_t matched = UINT32_MAX;
    for (uint32_t row = 0; row < batch->row_count; row++)
        for (uint32_t other = worker->firsts[row];; other = join->next[other]) {
            if (other != UINT32_MAX || join->options->keeps_unmatched) {
                selection_append(&worker->left, row);
                selection_append(&worker->right, other);
            }
            if (worker->left.count == PAIRS_AT_ONCE &&
                pairs_flush(join, number, batch, &matched, next, error) < 0)
                return -1;
            if (other == UINT32_MAX)
                break;
        }
    return worker->left.count ? pairs_flush(join, number, batch, &matched, next, error) : 0;
}
