/*
 * Any bytes as delimited text, gzipped or not. The first byte picks the options and the wants.
 * Every number that arrives must be what the field's text gives by the slow and general way.
 */
#include <fcntl.h>

#include "input_file.h"
#include "table/value.h"
#include "text/reader.h"

struct reading {
    enum projection projection;
    size_t column_count;
    struct buffer numbers; /* a double for each cell that is a number */
    size_t row_count;
    enum projection as; /* how a text is taken */
};

static int schema_take(void *context, struct schema *schema, struct error *error)
{
    (void)error;
    struct reading *reading = context;
    reading->column_count = schema->head->tables[0].field_count;
    for (size_t i = 0; i < reading->column_count; i++)
        schema->projections[i] =
            i + 1 < reading->column_count || i == 0 ? reading->projection : PROJECT_ANY;
    schema->want_lines = true;
    return 0;
}

static int rows_take(void *context, unsigned worker, const struct batch *batch, struct error *error)
{
    (void)worker, (void)error;
    struct reading *reading = context;
    for (size_t row = 0; row < batch->row_count; row++) {
        CHECK(column_text(&batch->columns[reading->column_count], row).length, "an empty line");
        CHECK(place_of_row(batch->place, row) > reading->row_count++, "a row before its line");
        for (size_t i = 0; i + 1 < reading->column_count; i++) {
            const struct column *column = &batch->columns[i];
            struct number number;
            if (column->type != COLUMN_TEXT && !column_is_missing(column, row))
                buffer_put_double(&reading->numbers, column_double(column, row));
            else if (reading->projection == PROJECT_TEXT &&
                     batch_number(batch, column_text(column, row), reading->as, &number) >=
                         NUMBER_INT)
                buffer_put_double(&reading->numbers, number.real);
        }
    }
    return 0;
}

static enum read_step text_read(const char *path, uint8_t choice, struct reading *reading)
{
    static const char *const names[] = {"x", "c3", NULL};
    struct text_options options = {.delimiter = "\0\0\0\0, ;\n"[choice & 7],
                                   .header = (choice >> 3 & 3) % 3};
    struct consumer consumer = {reading, schema_take, rows_take,
                                .names = choice & 32 ? names : NULL};
    int fd = open(path, O_RDONLY);
    struct source *source = source_new(fd, "input");
    struct sink sink = {.consumer = &consumer};
    struct reader reader = {source, {.file = "input"}, &options, .sink = &sink};
    void *state = delimited_format.open(&reader);
    struct error error;
    enum read_step step;
    while ((step = delimited_format.step(state, &error)) == READ_MORE)
        continue;
    CHECK(step == READ_ENDED || (step == READ_FAILED && !strncmp(error.text, "input:", 6)), "%d",
          step);
    delimited_format.close(state);
    agreement_free(&sink.agreement);
    source_free(source);
    close(fd);
    return step;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    static const enum projection projections[] = {PROJECT_ANY, PROJECT_NUMBER, PROJECT_FLOAT,
                                                  PROJECT_SHARE};
    if (length == 0)
        return 0;
    const char *path = input_file(bytes + 1, length - 1);
    struct reading fast = {.projection = projections[bytes[0] >> 6]},
                   slow = {PROJECT_TEXT, .as = fast.projection};
    text_read(path, bytes[0], &fast);
    text_read(path, bytes[0], &slow);
    struct span same_rows = {slow.numbers.data, MIN(slow.numbers.length, fast.numbers.length)};
    CHECK(fast.projection == PROJECT_ANY || span_equal(buffer_span(&fast.numbers), same_rows),
          "numbers differ");
    buffer_free(&fast.numbers);
    buffer_free(&slow.numbers);
    return 0;
}
