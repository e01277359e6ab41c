/* A plain tbon-reduce that lives in another program. */
#include "reduce/resident.h"

#include "reduce/reducer.h"
#include "table/payload.h"

enum { WORDS_MOST = 3 };

struct resident {
    struct plan plan;
    struct writer *writer;
    struct reducer *reducer;
    struct buffer tables;
    struct stored_head head;
    struct column *columns;
    struct wave_mark mark;
    bool offered;
};

static const struct origin origin = {.file = "the leaves", .host = ""};

static bool arguments_parse(struct plan *plan, const char *arguments)
{
    char *copy = memory_string(arguments), *rest = copy, *words[WORDS_MOST + 1];
    size_t count = 0;
    while (rest && count <= WORDS_MOST)
        if (*(words[count] = strsep(&rest, " ")))
            count++;
    bool groups = count == WORDS_MOST && strcmp(words[0], "-g") == 0;
    struct error unused;
    bool plain =
        (count == 1 || groups) &&
        plan_parse(plan, words[count - 1], groups ? words[1] : NULL, NULL, 0, &unused) == 0;
    free(copy);
    return plain && plan->shape == OP_GROUPS;
}

struct resident *resident_new(const char *arguments)
{
    struct resident *resident = memory_new(1, sizeof *resident);
    if (!arguments_parse(&resident->plan, arguments)) {
        resident_free(resident);
        return NULL;
    }
    resident->writer = writer_new(WRITER_KEEPS, "answers", &(struct writer_options){.live = true});
    resident->reducer =
        reducer_new(&resident->plan, (struct reducer_output){.writer = resident->writer});
    return resident;
}

/* Text may fail to be a number, and only the ops up to the mean take arrays. */
static bool table_suits(const struct plan *plan, const struct table *table)
{
    for (size_t i = 0, field; i < plan->input_count; i++) {
        struct error unused;
        if (table_find(table, plan->inputs[i].name, &field, &unused) < 0)
            return false;
        enum column_type type = table->fields[field].type;
        if (type == COLUMN_TEXT && plan->inputs[i].as_number)
            return false;
        for (size_t m = 0; m < plan->measure_count && column_type_is_array(type); m++)
            if (plan->measures[m].input == i && plan->measures[m].op > OP_MEAN)
                return false;
    }
    return !plan->takes_only_column || table->field_count == 1;
}

bool resident_admits(struct resident *resident, const struct frame *tables)
{
    if (resident->tables.length)
        return span_equal(tables->whole, resident_tables(resident));
    const struct head *head = &resident->head.head;
    struct error unused;
    if (tables->flags || head_decode(&resident->head, tables->payload, &unused) < 0 ||
        head->table_count != 1 || strcmp(head->maker, resident->plan.maker) == 0 ||
        !table_suits(&resident->plan, head->tables))
        return false;
    buffer_put(&resident->tables, tables->whole.data, tables->whole.length);
    resident->columns = memory_new(resident->head.field_count, sizeof *resident->columns);
    return true;
}

struct span resident_tables(const struct resident *resident)
{
    return buffer_span(&resident->tables);
}

/* Records are wanted as they are stored, so the consumer's choice changes nothing. */
static int offer_make(struct resident *resident, const struct consumer *consumer,
                      struct error *error)
{
    struct offer offer = {.head = &resident->head.head,
                          .origin = &origin,
                          .wants = memory_new(resident->head.field_count, sizeof *offer.wants),
                          .live = true};
    int status = consumer->offer(consumer->context, &offer, error);
    free(offer.wants);
    resident->offered = true;
    return status;
}

int resident_take(struct resident *resident, const struct frame *frame, struct error *error)
{
    const struct consumer *consumer = reducer_consumer(resident->reducer);
    struct batch batch;
    switch (frame->kind) {
    case FRAME_TABLES:
        return resident->offered ? 0 : offer_make(resident, consumer, error);
    case FRAME_ROWS:
        if (rows_decode(frame->payload, &resident->head.head, resident->columns, &batch, error) < 0)
            return -1;
        batch.origin = &origin;
        return consumer->rows(consumer->context, 0, &batch, error);
    case FRAME_WAVE:
        if (frame_read_wave(frame, &resident->mark, error) < 0)
            return -1;
        return consumer->wave(consumer->context, &resident->mark, error);
    case FRAME_END:
        return writer_finish(resident->writer, error);
    default:
        return 0;
    }
}

struct span resident_answers(struct resident *resident)
{
    return writer_take(resident->writer);
}

void resident_free(struct resident *resident)
{
    if (!resident)
        return;
    if (resident->reducer)
        reducer_free(resident->reducer);
    writer_free(resident->writer);
    plan_release(&resident->plan);
    buffer_free(&resident->tables);
    stored_head_free(&resident->head);
    wave_mark_free(&resident->mark);
    free(resident->columns);
    free(resident);
}
