/* The public handle's output: rows of values, collected into batches. */
#include "api/handle.h"

#include <unistd.h>

#include "records/frame.h"

enum { BATCH_BYTES = 1 << 16 };

int tbon_output(struct tbon *tbon, const struct tbon_column *columns, size_t column_count,
                unsigned flags)
{
    struct handle_output *output = &tbon->output;
    if (handle_check(tbon, !output->writer, "tbon_output") < 0 ||
        handle_check_columns(tbon, columns, column_count, 0) < 0)
        return -1;
    struct field *fields = memory_new(column_count, sizeof *fields);
    for (size_t i = 0; i < column_count; i++)
        fields[i] = (struct field){columns[i].name, columns[i].type};
    output->rows = builder_new(&(struct table){"", column_count, fields});
    free(fields);
    output->flags = flags;
    struct writer_options options = {isatty(STDOUT_FILENO) ? FORMAT_TABLE : FORMAT_RECORDS,
                                     flags & TBON_DEFLATE, (flags & TBON_LIVE) || tbon->input.live};
    output->writer = writer_new(STDOUT_FILENO, "stdout", &options);
    struct head head = {"", 1, builder_table(output->rows)};
    return handle_status(tbon, writer_head(output->writer, &head, &tbon->error));
}

static int output_check(struct tbon *tbon)
{
    return handle_check(tbon, tbon->output.writer != NULL, "tbon_output");
}

static int rows_flush(struct tbon *tbon)
{
    struct handle_output *output = &tbon->output;
    if (output_check(tbon) < 0)
        return -1;
    if (output->held_bytes == 0)
        return 0;
    struct batch batch = builder_batch(output->rows);
    int status = writer_rows(output->writer, &batch, &tbon->error);
    builder_clear(output->rows);
    output->held_bytes = 0;
    return handle_status(tbon, status);
}

static const void *elements_of(struct handle_output *output, enum column_type type,
                               const struct tbon_value *value)
{
    if (type == COLUMN_TEXT)
        return value->text;
    if (type != COLUMN_FLOAT32_ARRAY)
        return type == COLUMN_INT_ARRAY ? (const void *)value->integers : value->reals;
    output->narrowed.length = 0;
    for (size_t i = 0; i < value->length; i++)
        buffer_put(&output->narrowed, &(float){(float)value->reals[i]}, sizeof(float));
    return output->narrowed.data;
}

static int value_put(struct tbon *tbon, size_t column, const struct tbon_value *value)
{
    struct handle_output *output = &tbon->output;
    const struct field *field = &builder_table(output->rows)->fields[column];
    size_t width = column_type_width(field->type);
    output->held_bytes += sizeof(double);
    if (value->missing) {
        builder_missing(output->rows, column);
    } else if (field->type == COLUMN_INT) {
        builder_int(output->rows, column, value->integer);
    } else if (column_type_is_number(field->type)) {
        builder_float(output->rows, column, value->real);
    } else if (value->length > FRAME_MAX / width) {
        return error_set(&tbon->error, "a value in column '%s' is over the limit of %d bytes",
                         field->name, FRAME_MAX);
    } else {
        builder_array(output->rows, column, elements_of(output, field->type, value), value->length);
        output->held_bytes += value->length * width;
    }
    return 0;
}

int tbon_write_row(struct tbon *tbon, const struct tbon_value *values)
{
    if (output_check(tbon) < 0)
        return -1;
    for (size_t i = 0; i < builder_table(tbon->output.rows)->field_count; i++)
        if (handle_status(tbon, value_put(tbon, i, &values[i])) < 0)
            return -1;
    return tbon->output.held_bytes < BATCH_BYTES ? 0 : rows_flush(tbon);
}

static int wave_end(struct tbon *tbon, const struct wave_mark *mark)
{
    if (rows_flush(tbon) < 0)
        return -1;
    return handle_status(tbon, writer_wave(tbon->output.writer, mark, &tbon->error));
}

int tbon_end_wave(struct tbon *tbon)
{
    if (wave_end(tbon, NULL) < 0)
        return -1;
    return tbon->output.flags & TBON_BUFFERED ? 0 : tbon_flush(tbon);
}

int tbon_answer_wave(struct tbon *tbon)
{
    if (handle_check(tbon, tbon->input.unanswered, "tbon_read_wave") < 0)
        return -1;
    tbon->input.unanswered = false;
    return wave_end(tbon, &tbon->input.last.mark);
}

int tbon_flush(struct tbon *tbon)
{
    if (rows_flush(tbon) < 0)
        return -1;
    return handle_status(tbon, writer_flush(tbon->output.writer, &tbon->error));
}

int handle_output_finish(struct tbon *tbon)
{
    struct handle_output *output = &tbon->output;
    if (!output->writer)
        return 0;
    if (rows_flush(tbon) < 0 ||
        handle_status(tbon, writer_finish(output->writer, &tbon->error)) < 0)
        return -1;
    handle_output_free(output);
    return 0;
}

void handle_output_free(struct handle_output *output)
{
    writer_free(output->writer);
    builder_free(output->rows);
    buffer_free(&output->narrowed);
    *output = (struct handle_output){0};
}
