/* The consumer that applies a derivation to each batch, and hands the result to another. */
#include "base/threads.h"
#include "expr/derivation.h"
#include "table/value.h"

static bool is_real_column(const struct expr *expr)
{
    return expr->kind == EXPR_COLUMN && !field_is_virtual(expr->field);
}

/* Whether the reader may convert an output's column itself. It would convert dropped rows too. */
static bool reader_may_convert(const struct derivation *derivation, size_t output)
{
    const struct derived_table *bound = &derivation->bound;
    return is_real_column(bound->outputs.items[output].expr) && !derivation->selected.count &&
           !derivation->join && (bound->wanted[output] == PROJECT_ANY || !bound->conditions.count);
}

static void projections_choose(struct derivation *derivation, struct schema *schema)
{
    struct derived_table *bound = &derivation->bound;
    memset(bound->used, 0, bound->source_count * sizeof *bound->used);
    memset(bound->given, 0, bound->source_count * sizeof *bound->given);
    for (size_t i = 0; i < bound->conditions.count; i++)
        expr_mark_fields(bound->conditions.items[i].expr, bound->used);
    for (size_t i = 0; i < bound->outputs.count; i++) {
        const struct expr *expr = bound->outputs.items[i].expr;
        if (bound->wanted[i] && reader_may_convert(derivation, i) && !bound->given[expr->field])
            bound->given[expr->field] = bound->wanted[i];
        else if (bound->wanted[i])
            expr_mark_fields(expr, bound->used);
    }
    if (derivation->join && bound->is_raw)
        join_choose_fields(derivation->join, bound->used);
    for (size_t i = 0; i < bound->source_count; i++) {
        bool is_input = i < bound->input->field_count;
        if (bound->used[i])
            bound->given[i] = schema->is_text || !is_input ? PROJECT_TEXT : PROJECT_ANY;
        if (is_input)
            schema->projections[i] = bound->given[i];
    }
}

static int schema_derive(void *context, struct schema *schema, struct error *error)
{
    struct derivation *derivation = context;
    const struct consumer *inner = derivation->inner;
    bool is_raw = !derivation->is_raw || derivation->is_raw(inner->context, schema);
    derivation->deriving = is_raw || derivation->retypes_own;
    if (!derivation->deriving)
        return inner->schema(inner->context, schema, error);
    if (is_raw && derivation->join_options.path && !derivation->join) {
        *error = derivation->join_error;
        return -1;
    }
    if (derivation_bind(derivation, schema->head->tables, is_raw, error) < 0)
        return -1;
    struct derived_table *bound = &derivation->bound;
    memset(bound->wanted, 0, bound->outputs.count * sizeof *bound->wanted);
    struct schema derived = *schema;
    derived.head = &(struct head){"", 1, &bound->table};
    derived.projections = bound->wanted;
    if (inner->schema(inner->context, &derived, error) < 0)
        return -1;
    schema->keep_waves = derived.keep_waves;
    schema->want_rest = derived.want_rest;
    projections_choose(derivation, schema);
    return 0;
}

/* Whether a column of the batch is already what the inner consumer wants of that output. */
static bool is_ready(const struct derivation *derivation, size_t output, const struct batch *batch)
{
    const struct derived_table *bound = &derivation->bound;
    const struct expr *expr = bound->outputs.items[output].expr;
    if (!is_real_column(expr))
        return false;
    enum projection wanted = bound->wanted[output];
    enum column_type type = batch->columns[expr->field].type;
    if (type != COLUMN_TEXT)
        return wanted == PROJECT_ANY || wanted == PROJECT_NUMBER ||
               (wanted != PROJECT_TEXT && type == COLUMN_FLOAT);
    if (wanted == PROJECT_TEXT)
        return !batch_marks(batch).commas;
    return wanted == PROJECT_ANY && bound->given[expr->field] == PROJECT_ANY &&
           !derivation->selected.count;
}

static int rows_derive(void *context, unsigned number, const struct batch *batch,
                       struct error *error)
{
    struct derivation *derivation = context;
    const struct derived_table *bound = &derivation->bound;
    struct derive_worker *worker = &derivation->workers[number];
    struct row_selection *selection = &worker->selection;
    struct row_store *store = &worker->store;
    selection_fill(selection, batch->row_count);
    for (size_t i = 0; i < bound->conditions.count; i++)
        if (evaluator_filter(&worker->evaluator, bound->conditions.items[i].expr, batch, selection,
                             error) < 0)
            return -1;
    if (selection->count == 0)
        return 0;
    row_store_resize(store, bound->outputs.count);
    for (size_t i = 0; i < bound->outputs.count; i++) {
        const struct expr *expr = bound->outputs.items[i].expr;
        if (!bound->wanted[i])
            continue;
        if (!is_ready(derivation, i, batch)) {
            if (evaluator_column(&worker->evaluator, expr, batch, selection, bound->wanted[i],
                                 &store->cells[i], error) < 0)
                return -1;
            store->columns[i] = cells_column(&store->cells[i]);
        } else if (selection->count < batch->row_count) {
            row_store_gather(store, i, &batch->columns[expr->field], selection);
        } else {
            store->columns[i] = batch->columns[expr->field];
        }
    }
    struct batch derived = row_store_batch(store, batch, selection);
    return derivation->inner->rows(derivation->inner->context, number, &derived, error);
}

static int rows_relay(void *context, unsigned number, const struct batch *batch,
                      struct error *error)
{
    struct derivation *derivation = context;
    if (!derivation->deriving)
        return derivation->inner->rows(derivation->inner->context, number, batch, error);
    if (batch->row_count == 0)
        return 0;
    if (!derivation->join || !derivation->bound.is_raw)
        return rows_derive(derivation, number, batch, error);
    struct consumer next = {.context = derivation, .rows = rows_derive};
    return join_rows(derivation->join, number, batch, &next, error);
}

static int wave_relay(void *context, const struct wave_mark *mark, struct error *error)
{
    const struct consumer *inner = ((struct derivation *)context)->inner;
    return inner->wave(inner->context, mark, error);
}

static int idle_relay(void *context, struct error *error)
{
    const struct consumer *inner = ((struct derivation *)context)->inner;
    return inner->idle(inner->context, error);
}

static int fault_relay(void *context, const char *reason, struct error *error)
{
    const struct consumer *inner = ((struct derivation *)context)->inner;
    return inner->fault(inner->context, reason, error);
}

static int bytes_relay(void *context, const struct origin *origin, struct span bytes,
                       struct error *error)
{
    const struct consumer *inner = ((struct derivation *)context)->inner;
    return inner->bytes(inner->context, origin, bytes, error);
}

const struct consumer *
derivation_consumer(struct derivation *derivation, const struct consumer *inner,
                    bool (*is_raw)(void *context, const struct schema *schema))
{
    if (derivation_is_empty(derivation))
        return inner;
    derivation->inner = inner;
    derivation->is_raw = is_raw;
    derivation->workers = memory_new(threads_count(), sizeof *derivation->workers);
    const struct join_options *join = &derivation->join_options;
    if (join->condition || join->keys.count)
        derivation->join = join_new(join, &derivation->join_error);
    else
        error_describe(&derivation->join_error, true, "a join needs --on or --using");
    derivation_list_names(derivation);
    derivation->outer = *inner;
    derivation->outer.context = derivation;
    derivation->outer.schema = schema_derive;
    derivation->outer.rows = rows_relay;
    derivation->outer.wave = inner->wave ? wave_relay : NULL;
    derivation->outer.idle = inner->idle ? idle_relay : NULL;
    derivation->outer.fault = inner->fault ? fault_relay : NULL;
    derivation->outer.bytes = inner->bytes ? bytes_relay : NULL;
    derivation->outer.names = (const char *const *)derivation->names.names;
    derivation->outer.prefers_names = inner->prefers_names || derivation->selected.count > 0;
    derivation->outer.condition = buffer_string(&derivation->conditions);
    return &derivation->outer;
}
