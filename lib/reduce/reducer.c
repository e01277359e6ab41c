/* Telling a plan's own state from raw rows, and passing each to the plan's reduction. */
#include "reduce/reducer.h"

#include "base/io.h"
#include "reduce/reduction.h"

struct reducer {
    struct consumer consumer;
    const struct consumer *outer; /* that, behind any --where and --set */
    struct buffer state_name;
    const struct reduce_plan *plan;
    const struct reduction *reduction;
    void *state;
    const char **names;
    const char *file; /* the current input */
    bool reads_state; /* that input is state of this plan, and not raw rows */
    struct reducer_output output;
    struct result result;
};

/* The name of a state's table: this, and then any options that chose or changed its rows. */
#define STATE_NAME "state of rows"

static bool has_known_state(const struct head *head)
{
    const struct table *state = &head->tables[head->table_count - 1];
    return head->table_count == 2 && state->field_count == 1 &&
           state->fields[0].type == COLUMN_TEXT &&
           (strcmp(state->fields[0].name, STATE_FIELD) == 0 ||
            strcmp(state->fields[0].name, STATE_FIELD_WITH_NA) == 0);
}

/* Whether merging this state would pass over the plan's --where or --set. */
static bool state_is_of_other_rows(const struct reducer *reducer, const struct head *head)
{
    return reducer->plan->derivation && has_known_state(head) &&
           strcmp(head->tables[1].name, reducer->state_name.data) != 0;
}

static bool input_is_raw(void *context, const struct schema *schema)
{
    const struct reducer *reducer = context;
    return schema->is_text || strcmp(schema->head->maker, reducer->plan->maker) != 0 ||
           (reducer->plan->shape > OP_ALIGN && state_is_of_other_rows(reducer, schema->head));
}

static int reducer_on_schema(void *context, struct schema *schema, struct error *error)
{
    struct reducer *reducer = context;
    const struct reduction *reduction = reducer->reduction;
    const struct head *head = schema->head;
    reducer->file = schema->origin->file;
    /* Rows that were derived from the finished values of such state come as one table. */
    reducer->reads_state =
        !input_is_raw(reducer, schema) && !(reducer->plan->derivation && head->table_count == 1);
    if (!reducer->reads_state)
        return reduction->schema(reducer->state, schema, error);
    schema->want_state = true;
    if (!has_known_state(head)) {
        error_describe(error, false, "the state of '%s' is of another version, or was left out",
                       head->maker);
        return origin_error(schema->origin, error);
    }
    /* State from version 0.1 does not say how its rows were chosen. */
    if (state_is_of_other_rows(reducer, head) && strcmp(head->tables[1].name, "state") != 0) {
        error_describe(
            error, false,
            "this is state of '%s' that was made with another --where or --set, or none, "
            "and its rows are gone; to filter the result, use tbon-cat",
            head->maker);
        return origin_error(schema->origin, error);
    }
    if (reduction->on_state_schema)
        reduction->on_state_schema(reducer->state, schema);
    return 0;
}

static int reducer_rows(void *context, unsigned worker, const struct batch *batch,
                        struct error *error)
{
    struct reducer *reducer = context;
    const struct reduction *reduction = reducer->reduction;
    if (!reducer->reads_state)
        return reduction->rows(reducer->state, worker, batch, error);
    if (batch->table == 0)
        return reduction->merge_values(reducer->state, batch, error) < 0
                   ? origin_error(batch->origin, error)
                   : 0;
    for (size_t row = 0; row < batch->row_count; row++) {
        struct cursor entries = cursor_of(column_text(&batch->columns[0], row));
        while (entries.left)
            if (reduction->merge(reducer->state, &entries, batch->origin, error) < 0)
                return origin_error(batch->origin, error);
        if (entries.failed) {
            error_describe(error, false, "the state of '%s' is malformed", reducer->plan->maker);
            return origin_error(batch->origin, error);
        }
    }
    return 0;
}

/* A fault in state is ignored, because a sum that overflows in one part may fit in the whole. */
static int reducer_fault(void *context, const char *reason, struct error *error)
{
    const struct reducer *reducer = context;
    return reducer->reads_state ? 0 : error_set(error, "%s: %s", reducer->file, reason);
}

static int reducer_bytes(void *context, const struct origin *origin, struct span bytes,
                         struct error *error)
{
    struct reducer *reducer = context;
    return reducer->reduction->bytes(reducer->state, origin, bytes, error);
}

static int reducer_draw(struct reducer *reducer, struct error *error)
{
    struct buffer drawing = {0};
    int status = reducer->reduction->draw(reducer->state, reducer->output.drawing, &drawing, error);
    if (status == 0 && io_write(reducer->output.fd, drawing.data, drawing.length) < 0)
        status = error_errno(error, "%s", reducer->output.name);
    buffer_free(&drawing);
    return status;
}

static int reducer_wave(void *context, const struct wave_mark *mark, struct error *error)
{
    struct reducer *reducer = context;
    if (reducer->output.drawing != DRAWING_NONE)
        return reducer_draw(reducer, error);
    if (reducer->reduction->finish(reducer->state, &reducer->result, error) < 0 ||
        result_end(&reducer->result, error) < 0)
        return -1;
    return writer_wave(reducer->output.writer, mark, error);
}

static const struct reduction *reduction_for(enum op shape)
{
    if (shape == OP_CLASSES || shape == OP_FOLD)
        return shape == OP_CLASSES ? &classes_reduction : &fold_reduction;
    if (shape == OP_CONCAT)
        return &concat_reduction;
    return shape == OP_TOP || shape == OP_FIRST ? &top_k_reduction : &summary_reduction;
}

struct reducer *reducer_new(struct reduce_plan *plan, struct reducer_output output)
{
    struct reducer *reducer = memory_new(1, sizeof *reducer);
    const struct reduction *reduction = reduction_for(plan->shape);
    const char **names = memory_new(plan->input_count + 1, sizeof *names);
    for (size_t i = 0; i < plan->input_count; i++)
        names[i] = plan->inputs[i].name;
    *reducer = (struct reducer){
        .consumer = {.context = reducer,
                     .schema = reducer_on_schema,
                     .rows = reducer_rows,
                     .bytes = reduction->bytes ? reducer_bytes : NULL,
                     .wave = reducer_wave,
                     .fault = reducer_fault,
                     .any_order = reduction->any_order,
                     .names = names,
                     .prefers_names = plan->follows_sql},
        .plan = plan,
        .reduction = reduction,
        .state = reduction->create(plan),
        .names = names,
        .file = "input",
        .output = output,
        .result = {.writer = output.writer,
                   .maker = output.is_final ? NULL : plan->maker,
                   .state_field = STATE_FIELD},
    };
    buffer_put_text(&reducer->state_name, STATE_NAME);
    reducer->outer = &reducer->consumer;
    if (plan->derivation) {
        derivation_put_identity(plan->derivation, &reducer->state_name);
        reducer->outer = derivation_consumer(plan->derivation, &reducer->consumer, input_is_raw);
    }
    reducer->result.state_name = buffer_string(&reducer->state_name);
    return reducer;
}

const struct consumer *reducer_consumer(const struct reducer *reducer)
{
    return reducer->outer;
}

void reducer_free(struct reducer *reducer)
{
    reducer->reduction->destroy(reducer->state);
    result_free(&reducer->result);
    buffer_free(&reducer->state_name);
    free(reducer->names);
    free(reducer);
}
