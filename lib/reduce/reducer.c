/* Telling a plan's own state from raw rows, and passing each to the plan's reduction. */
#include "reduce/reducer.h"

#include "base/io.h"
#include "reduce/reduction.h"

struct reducer {
    struct consumer consumer;
    const struct plan *plan;
    const struct reduction *reduction;
    void *state;
    const char **names;
    const char *file; /* of the last offer, */
    bool reads_state; /* and whether that was of this plan's state */
    struct reducer_output output;
    struct result result;
};

static int fail_in(const struct origin *origin, struct error *error)
{
    struct buffer name = {0};
    origin_put_name(origin, &name);
    error_describe_place(error, "%s", buffer_string(&name));
    buffer_free(&name);
    return -1;
}

static bool has_known_state(const struct head *head)
{
    const struct table *state = &head->tables[head->table_count - 1];
    return head->table_count == 2 && state->field_count == 1 &&
           state->fields[0].type == COLUMN_TEXT && strcmp(state->fields[0].name, STATE_FIELD) == 0;
}

static int reducer_offer(void *context, struct offer *offer, struct error *error)
{
    struct reducer *reducer = context;
    const struct reduction *reduction = reducer->reduction;
    const struct head *head = offer->head;
    reducer->file = offer->origin->file;
    reducer->reads_state = !offer->is_text && strcmp(head->maker, reducer->plan->maker) == 0;
    if (!reducer->reads_state)
        return reduction->offer(reducer->state, offer, error);
    offer->want_state = true;
    if (!has_known_state(head)) {
        error_describe(error, false, "the state of '%s' is of another version, or was left out",
                       head->maker);
        return fail_in(offer->origin, error);
    }
    if (reduction->offer_state)
        reduction->offer_state(reducer->state, offer);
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
                   ? fail_in(batch->origin, error)
                   : 0;
    for (size_t row = 0; row < batch->row_count; row++) {
        struct cursor entries = cursor_of(column_text(&batch->columns[0], row));
        while (entries.left)
            if (reduction->merge(reducer->state, &entries, batch->origin, error) < 0)
                return fail_in(batch->origin, error);
        if (entries.failed) {
            error_describe(error, false, "the state of '%s' is malformed", reducer->plan->maker);
            return fail_in(batch->origin, error);
        }
    }
    return 0;
}

/* A sum that overflows in one part may fit in the whole. */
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
    return shape == OP_TOP || shape == OP_CONCAT ? &pick_reduction : &summary_reduction;
}

struct reducer *reducer_new(struct plan *plan, struct reducer_output output)
{
    struct reducer *reducer = memory_new(1, sizeof *reducer);
    const struct reduction *reduction = reduction_for(plan->shape);
    const char **names = memory_new(plan->input_count + 1, sizeof *names);
    for (size_t i = 0; i < plan->input_count; i++)
        names[i] = plan->inputs[i].name;
    *reducer = (struct reducer){
        .consumer = {.context = reducer,
                     .offer = reducer_offer,
                     .rows = reducer_rows,
                     .bytes = reduction->bytes ? reducer_bytes : NULL,
                     .wave = reducer_wave,
                     .fault = reducer_fault,
                     .any_order = reduction->any_order,
                     .names = names},
        .plan = plan,
        .reduction = reduction,
        .state = reduction->create(plan),
        .names = names,
        .file = "input",
        .output = output,
        .result = {.writer = output.writer, .maker = plan->maker},
    };
    return reducer;
}

const struct consumer *reducer_consumer(const struct reducer *reducer)
{
    return &reducer->consumer;
}

void reducer_free(struct reducer *reducer)
{
    reducer->reduction->destroy(reducer->state);
    result_free(&reducer->result);
    free(reducer->names);
    free(reducer);
}
