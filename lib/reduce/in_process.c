/* A plain tbon-reduce that lives in another program. */
#include "reduce/in_process.h"

#include "base/budget.h"
#include "records/feed.h"
#include "reduce/reducer.h"

/* Admitted batches up to this size are gathered into one, since each costs as much as many rows. */
enum { GATHERED_BYTES_MAX = 256 };

struct plain_reduction {
    char *ops, *groups;
    struct reduce_plan plan;
    struct buffer tables;
    bool has_arrays; /* the admitted table has, in a column that the plan reads */
};

struct in_process_reducer {
    const struct plain_reduction *reduction;
    struct reduce_plan plan;
    struct writer *writer;
    struct reducer *reducer;
    struct sink sink;
    struct feed feed;
    struct buffer last_state_tables, reading;

    /* This part is used only for admitted rows above the leaves. */
    bool admitted;     /* Their tables are in force. */
    bool schema_given; /* The feed has told the consumer so. */
    size_t field_count, gathered_count;
    struct column *columns;
    struct cells *gathered;
};

static int plan_make(const struct plain_reduction *reduction, struct reduce_plan *plan)
{
    struct error unused;
    return plan_parse(
        plan, &(struct plan_request){.ops = reduction->ops, .groups = reduction->groups}, &unused);
}

static bool words_take(struct plain_reduction *self, char *const *words)
{
    for (const char *word; (word = *words++);) {
        char **value = *word == '-' ? &self->groups : &self->ops;
        if (strcmp(word, "-g") == 0 || strcmp(word, "--group") == 0)
            word = *words++;
        else if (strncmp(word, "--group=", strlen("--group=")) == 0)
            word += strlen("--group=");
        else if (*word == '-')
            word = word[1] == 'g' ? word + 2 : NULL;
        if (!word || *value)
            return false;
        *value = memory_string(word);
    }
    return self->ops;
}

struct plain_reduction *plain_reduction_new(char *const *words)
{
    struct plain_reduction *self = memory_new(1, sizeof *self);
    struct error unused;
    if (words_take(self, words) && plan_make(self, &self->plan) == 0 &&
        (self->plan.shape == OP_GROUPS || self->plan.shape == OP_HIST) &&
        memory_budget_check(&unused) == 0)
        return self;
    plain_reduction_free(self);
    return NULL;
}

/* Text may fail to be a number, and only some ops take arrays. */
static bool table_suits(const struct reduce_plan *plan, const struct table *table, bool *has_arrays)
{
    *has_arrays = false;
    for (size_t m = 0; m < plan->measure_count; m++)
        if (!op_has(plan->measures[m].op, OP_RUNS_IN_NODE))
            return false;
    for (size_t i = 0, field; i < plan->input_count; i++) {
        struct error unused;
        if (table_find(table, plan->inputs[i].name, &field, &unused) < 0)
            return false;
        enum column_type type = table->fields[field].type;
        if (type == COLUMN_TEXT && plan->inputs[i].as_number)
            return false;
        *has_arrays |= column_type_is_array(type);
        for (size_t m = 0; m < plan->measure_count && column_type_is_array(type); m++)
            if (plan->measures[m].input == i && !op_has(plan->measures[m].op, OP_TAKES_ARRAYS))
                return false;
    }
    return plan->shape == OP_GROUPS && (!plan->takes_only_column || table->field_count == 1);
}

bool plain_reduction_admits(struct plain_reduction *self, const struct frame *tables)
{
    if (self->tables.length)
        return span_equal(tables->whole, plain_reduction_tables(self));
    struct stored_head stored = {0};
    const struct head *head = &stored.head;
    struct error unused;
    if (!tables->flags && head_decode(&stored, tables->payload, &unused) == 0 &&
        head->table_count == 1 && strcmp(head->maker, self->plan.maker) != 0 &&
        table_suits(&self->plan, head->tables, &self->has_arrays))
        buffer_put(&self->tables, tables->whole.data, tables->whole.length);
    stored_head_free(&stored);
    return self->tables.length > 0;
}

/* Arrays of floats are added in the order that they come, so each leaf must add up its own. */
bool plain_reduction_passes(const struct plain_reduction *self, const struct frame *rows,
                            bool is_small)
{
    struct cursor cursor = cursor_of(rows->payload);
    return !rows->flags && cursor_varint(&cursor) == 0 &&
           ((is_small && !self->has_arrays) || cursor_varint(&cursor) == 1);
}

struct span plain_reduction_tables(const struct plain_reduction *self)
{
    return buffer_span(&self->tables);
}

void plain_reduction_free(struct plain_reduction *self)
{
    if (!self)
        return;
    plan_release(&self->plan);
    buffer_free(&self->tables);
    free(self->ops);
    free(self->groups);
    free(self);
}

struct in_process_reducer *in_process_reducer_new(const struct plain_reduction *reduction,
                                                  const struct origin *leaf)
{
    struct in_process_reducer *self = memory_new(1, sizeof *self);
    self->reduction = reduction;
    plan_make(reduction, &self->plan);
    self->writer = writer_new(WRITER_KEEPS, "stdout", &(struct writer_options){.live = true});
    writer_take(self->writer);
    self->reducer = reducer_new(&self->plan, (struct reducer_output){.writer = self->writer});
    self->sink.consumer = reducer_consumer(self->reducer);
    self->feed.sink = &self->sink;
    feed_start(&self->feed, leaf ? leaf : &(struct origin){.file = "stdin", .host = "stdin"}, true);
    return self;
}

static int tables_check(struct in_process_reducer *self, const struct frame *tables,
                        struct error *error)
{
    if (strcmp(self->feed.head.head.maker, self->plan.maker) == 0) {
        self->last_state_tables.length = 0;
        buffer_put(&self->last_state_tables, tables->whole.data, tables->whole.length);
        return 0;
    }
    if (self->feed.own.in_tree)
        return 0;
    if (!span_equal(tables->whole, plain_reduction_tables(self->reduction)))
        return error_set(error, "above the leaves a reducer takes only its own state");
    self->admitted = true;
    if (!self->columns) {
        const struct table *table = self->feed.head.tables;
        self->field_count = table->field_count;
        self->columns = memory_new(table->field_count, sizeof *self->columns);
        self->gathered = memory_new(table->field_count, sizeof *self->gathered);
        for (size_t i = 0; i < table->field_count; i++)
            self->gathered[i].type = table->fields[i].type;
    }
    return 0;
}

static int batch_give(struct in_process_reducer *self, size_t row_count, struct error *error)
{
    const struct consumer *consumer = self->sink.consumer;
    struct batch batch = {0, row_count, self->columns, &self->feed.origin, &self->feed.place};
    return row_count ? consumer->rows(consumer->context, 0, &batch, error) : 0;
}

static int gathered_give(struct in_process_reducer *self, struct error *error)
{
    if (self->gathered_count == 0)
        return 0;
    for (size_t i = 0; i < self->field_count; i++)
        self->columns[i] = cells_column(&self->gathered[i]);
    int status = batch_give(self, self->gathered_count, error);
    for (size_t i = 0; i < self->field_count; i++)
        cells_reset(&self->gathered[i], self->gathered[i].type);
    self->gathered_count = 0;
    return status;
}

/* The consumer takes these rows as they are stored, so the feed has nothing to do for them. */
static int admitted_take(struct in_process_reducer *self, struct span payload, struct error *error)
{
    bool gathers = payload.length <= GATHERED_BYTES_MAX;
    struct batch batch;
    if ((!gathers && gathered_give(self, error) < 0) ||
        rows_decode(payload, &self->feed.head.head, self->columns, &batch, error) < 0)
        return -1;
    if (!gathers)
        return batch_give(self, batch.row_count, error);
    for (size_t i = 0; i < self->field_count; i++)
        cells_append(&self->gathered[i], &self->columns[i], 0, batch.row_count);
    self->gathered_count += batch.row_count;
    return 0;
}

int in_process_reducer_take(struct in_process_reducer *self, const struct frame *frame,
                            struct error *error)
{
    if (frame->kind == FRAME_ROWS && self->schema_given)
        return admitted_take(self, frame->payload, error);
    if (gathered_give(self, error) < 0 || feed_frame(&self->feed, frame, error) < 0)
        return -1;
    self->schema_given = self->admitted && frame->kind == FRAME_ROWS;
    if (frame->kind == FRAME_TABLES) {
        self->admitted = false;
        return tables_check(self, frame, error);
    }
    return self->feed.waiting ? feed_deliver(&self->feed, UINT64_MAX, error) : 0;
}

int in_process_reducer_answer(struct in_process_reducer *self, uint64_t number, struct span *answer,
                              struct error *error)
{
    const struct consumer *consumer = self->sink.consumer;
    struct agreement *agreement = &self->sink.agreement;
    struct wave_mark mark = {.number = number, .live = true, .leaf_count = 1};
    if (gathered_give(self, error) < 0 ||
        feed_frame(&self->feed, &(struct frame){.kind = FRAME_WAVE}, error) < 0)
        return -1;
    mark.reading = agreement_reading(agreement);
    if (consumer->wave(consumer->context, &mark, error) < 0)
        return -1;
    agreement_next_wave(agreement);
    self->reading.length = 0;
    buffer_put(&self->reading, mark.reading.data, mark.reading.length);
    *answer = writer_take(self->writer);
    return 0;
}

/* A reading counts only where the tables are those of state. */
void in_process_reducer_put_reading(const struct in_process_reducer *self, struct buffer *out)
{
    if (self->reading.length == 0)
        return;
    buffer_put(out, self->last_state_tables.data, self->last_state_tables.length);
    frame_put(out, FRAME_READING, FRAME_OPTIONAL, buffer_span(&self->reading));
}

void in_process_reducer_free(struct in_process_reducer *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < self->field_count; i++)
        cells_free(&self->gathered[i]);
    free(self->gathered);
    free(self->columns);
    feed_free(&self->feed);
    agreement_free(&self->sink.agreement);
    reducer_free(self->reducer);
    writer_free(self->writer);
    plan_release(&self->plan);
    buffer_free(&self->last_state_tables);
    buffer_free(&self->reading);
    free(self);
}
