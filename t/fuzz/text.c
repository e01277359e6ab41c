/*
 * Any bytes as delimited text, gzipped or not. The first byte picks the options and the wants.
 * Every number that arrives must be what the field's text gives by the slow and general way.
 */
#include <fcntl.h>

#include "input_file.h"
#include "table/text_reader.h"
#include "table/text_value.h"

struct reading {
    enum want want;
    size_t column_count;
    struct buffer numbers; /* a double for each cell that is a number */
    size_t row_count;
    enum want as; /* how a text is taken */
};

static int offer_take(void *context, struct offer *offer, struct error *error)
{
    (void)error;
    struct reading *reading = context;
    reading->column_count = offer->head->tables[0].field_count;
    for (size_t i = 0; i < reading->column_count; i++)
        offer->wants[i] = i + 1 < reading->column_count || i == 0 ? reading->want : WANT_ANY;
    offer->want_lines = true;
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
            else if (reading->want == WANT_TEXT && batch_number(batch, column_text(column, row),
                                                                reading->as, &number) >= NUMBER_INT)
                buffer_put_double(&reading->numbers, number.real);
        }
    }
    return 0;
}

static void warning_ignore(const char *format, ...)
{
    (void)format;
}

static enum text_step text_read(const char *path, uint8_t choice, struct reading *reading)
{
    static const char *const names[] = {"x", "c3", NULL};
    struct text_options options = {"\0\0\0\0, ;\n"[choice & 7], (choice >> 3 & 3) % 3,
                                   warning_ignore};
    struct consumer consumer = {reading, offer_take, rows_take,
                                .names = choice & 32 ? names : NULL};
    struct origin origin = {.file = "input"};
    int fd = open(path, O_RDONLY);
    struct source *source = source_new(fd, origin.file);
    struct text_reader *reader = text_reader_new(source, &origin, &options, &consumer);
    struct error error;
    enum text_step step;
    while ((step = text_reader_step(reader, NULL, &error)) == TEXT_MORE)
        continue;
    CHECK(step == TEXT_ENDED || (step == TEXT_FAILED && !strncmp(error.text, "input:", 6)), "%d",
          step);
    text_reader_free(reader);
    source_free(source);
    close(fd);
    return step;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    static const enum want wants[] = {WANT_ANY, WANT_NUMBER, WANT_FLOAT, WANT_SHARE};
    if (length == 0)
        return 0;
    const char *path = input_file(bytes + 1, length - 1);
    struct reading fast = {.want = wants[bytes[0] >> 6]}, slow = {WANT_TEXT, .as = fast.want};
    text_read(path, bytes[0], &fast);
    text_read(path, bytes[0], &slow);
    struct span same_rows = {slow.numbers.data, MIN(slow.numbers.length, fast.numbers.length)};
    CHECK(fast.want == WANT_ANY || span_equal(buffer_span(&fast.numbers), same_rows),
          "numbers differ");
    buffer_free(&fast.numbers);
    buffer_free(&slow.numbers);
    return 0;
}
