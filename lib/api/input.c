/* The public handle's input: batches as rows of values, a wave at a time. */
#include "api/handle.h"

#include <math.h>

#define NO_SOURCE SIZE_MAX

static enum column_type type_of(const struct tbon_column *column)
{
    return column->type & ~(unsigned)TBON_OPTIONAL;
}

static void live_note(struct tbon *tbon, bool live)
{
    tbon->input.live |= live;
    if (live && tbon->output.writer)
        writer_set_live(tbon->output.writer, true);
}

static int schema_take(void *context, struct schema *schema, struct error *error)
{
    struct tbon *tbon = context;
    struct handle_input *input = &tbon->input;
    live_note(tbon, schema->live);
    for (size_t i = 0; i < input->column_count; i++) {
        const struct tbon_column *column = &input->columns[i];
        if (table_find(schema->head->tables, column->name, &input->sources[i], error) < 0) {
            input->sources[i] = NO_SOURCE;
            if (column->type & TBON_OPTIONAL)
                continue;
            return error_prefix(error, "%s", schema->origin->file);
        }
        enum projection *projection = &schema->projections[input->sources[i]];
        enum projection own = type_of(column) == COLUMN_TEXT ? PROJECT_TEXT : PROJECT_NUMBER;
        if (*projection != PROJECT_NONE && *projection != own)
            return error_set(error, "column '%s' cannot be read as both text and numbers",
                             column->name);
        *projection = own;
    }
    return 0;
}

/* Stores a number as a double; or, if `whole`, as an integer, provided that it is one. */
static bool number_convert(const struct column *column, size_t index, bool whole, void *out)
{
    double real = column_double(column, index);
    if (!whole)
        memcpy(out, &real, sizeof real);
    else if (column->type == COLUMN_INT)
        memcpy(out, (const int64_t *)column->values + index, sizeof(int64_t));
    else if (real == trunc(real) && fabs(real) < 0x1p63)
        memcpy(out, &(int64_t){(int64_t)real}, sizeof(int64_t));
    else
        return false;
    return true;
}

/* A single number is an array of one. Elements of the right type are not copied. */
static bool array_fetch(const struct column *column, size_t row, bool whole, struct buffer *room,
                        struct tbon_value *value)
{
    struct column elements = {.type = column_type_element(column->type), .values = column->values};
    bool single = column_type_is_number(column->type);
    size_t first = single ? row : column->offsets[row];
    value->length = single ? 1 : column->offsets[row + 1] - first;
    const void *start = column_from_row(&elements, first).values;
    if (elements.type != (whole ? COLUMN_INT : COLUMN_FLOAT)) {
        start = buffer_reserve(room, value->length * sizeof(double));
        for (size_t i = 0; i < value->length; i++)
            if (!number_convert(&elements, first + i, whole, room->data + i * sizeof(double)))
                return false;
    }
    if (whole)
        value->integers = start;
    else
        value->reals = start;
    return true;
}

static int value_fetch(struct handle_input *input, size_t index, struct error *error)
{
    const struct batch *batch = input->batch;
    size_t row = input->row, source = input->sources[index];
    struct tbon_value *value = &input->values[index];
    enum column_type type = type_of(&input->columns[index]);
    const char *name = input->columns[index].name;
    *value = (struct tbon_value){.missing = source == NO_SOURCE ||
                                            column_is_missing(&batch->columns[source], row)};
    if (value->missing)
        return 0;
    const struct column *column = &batch->columns[source];
    if (type == COLUMN_TEXT) {
        value->text = column_text(column, row).data;
        value->length = column_text(column, row).length;
        return 0;
    }
    if (column_type_is_number(type) && column_type_is_array(column->type))
        return batch_error(batch, row, error, "column '%s' holds arrays, not single numbers", name);
    bool whole = column_type_element(type) == COLUMN_INT;
    bool fits = column_type_is_array(type)
                    ? array_fetch(column, row, whole, &input->elements[index], value)
                    : number_convert(column, row, whole,
                                     whole ? (void *)&value->integer : (void *)&value->real);
    return fits ? 0 : batch_error(batch, row, error, "column '%s' is not a 64-bit integer", name);
}

static int rows_take(void *context, unsigned worker, const struct batch *batch, struct error *error)
{
    (void)worker;
    struct tbon *tbon = context;
    struct handle_input *input = &tbon->input;
    struct tbon_row row = {input->values, batch->origin->host, batch->origin->rank};
    int status = 0;
    input->batch = batch;
    for (input->row = 0; input->row < batch->row_count && status == 0; input->row++) {
        for (size_t i = 0; i < input->column_count && status == 0; i++)
            status = value_fetch(input, i, error);
        if (status == 0 && input->take)
            input->take(input->context, &row);
        if (tbon->failed) {
            *error = tbon->error;
            status = -1;
        }
    }
    input->batch = NULL;
    return status;
}

static int wave_take(void *context, const struct wave_mark *mark, struct error *error)
{
    (void)error;
    struct tbon *tbon = context;
    struct handle_input *input = &tbon->input;
    live_note(tbon, mark->live);
    coverage_clear(&input->last);
    coverage_add_leaves(&input->last, mark->leaf_count, &mark->ranks);
    coverage_add_missing(&input->last, mark->missing_count, mark->missing_hosts);
    input->last.mark.number = mark->number;
    const char *hosts = input->last.mark.missing_hosts;
    input->wave =
        (struct tbon_wave){mark->number, mark->leaf_count, mark->missing_count, hosts ? hosts : ""};
    input->unanswered = true;
    input->partial |= wave_mark_is_partial(mark);
    return 0;
}

static int idle_take(void *context, struct error *error)
{
    struct tbon *tbon = context;
    if (!tbon->output.writer || tbon_flush(tbon) == 0)
        return 0;
    *error = tbon->error;
    return -1;
}

int tbon_input(struct tbon *tbon, const struct tbon_column *columns, size_t column_count,
               char *const *paths, size_t path_count)
{
    struct handle_input *input = &tbon->input;
    if (handle_check(tbon, !input->gather, "tbon_input") < 0 ||
        handle_check_columns(tbon, columns, column_count, TBON_OPTIONAL) < 0)
        return -1;
    input->columns = columns;
    input->column_count = column_count;
    input->names = (const char **)memory_new(column_count + 1, sizeof *input->names);
    input->sources = memory_new(column_count, sizeof *input->sources);
    input->values = memory_new(column_count, sizeof *input->values);
    input->elements = memory_new(column_count, sizeof *input->elements);
    for (size_t i = 0; i < column_count; i++)
        input->names[i] = columns[i].name;
    input->consumer = (struct consumer){.context = tbon,
                                        .schema = schema_take,
                                        .rows = rows_take,
                                        .wave = wave_take,
                                        .idle = idle_take,
                                        .names = input->names};
    input->gather = gather_new(paths, path_count, &input->options, &input->consumer, &tbon->error);
    return handle_status(tbon, input->gather ? 0 : -1);
}

const struct tbon_wave *tbon_read_wave(struct tbon *tbon,
                                       void (*take)(void *context, const struct tbon_row *row),
                                       void *context)
{
    struct handle_input *input = &tbon->input;
    if (handle_check(tbon, input->gather != NULL, "tbon_input") < 0)
        return NULL;
    input->take = take;
    input->context = context;
    struct error error;
    int got = gather_wave(input->gather, &error);
    if (got < 0)
        tbon_fail(tbon, error.text);
    return got > 0 ? &input->wave : NULL;
}

void handle_input_free(struct handle_input *input)
{
    gather_free(input->gather);
    for (size_t i = 0; i < input->column_count; i++)
        buffer_free(&input->elements[i]);
    free((void *)input->names);
    free(input->sources);
    free(input->values);
    free(input->elements);
    coverage_free(&input->last);
}
