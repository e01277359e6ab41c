/* Reading bytes in one of the formats, for their fuzz targets and their seeded test. */
#pragma once

#include "../unit/check.h"
#include "base/hash.h"
#include "formats/keys.h"
#include "table/cells.h"

struct trial {
    const struct input_format *format;
    struct text_options options;
    const char *const *names; /* the columns to read; NULL for all */
    enum projection projection;
    uint64_t pieces; /* if not 0, the seed by which the bytes arrive a few at a time */
    bool with_lines; /* each row begins with the number of its line */

    struct span left;
    size_t *columns, column_count;
    struct buffer rows; /* a line for each, with | after each value and ~ for a missing one */
    struct error error;
};

static inline ssize_t trial_read(void *context, void *bytes, size_t room, int wait_ms,
                                 struct error *error)
{
    (void)wait_ms, (void)error;
    struct trial *trial = context;
    size_t length = MIN(room, trial->left.length);
    if (trial->pieces) {
        size_t most =
            1 + random_below(&trial->pieces, random_below(&trial->pieces, 8) ? 40 : 30000);
        length = MIN(length, most);
    }
    if (length)
        memcpy(bytes, trial->left.data, length);
    trial->left = (struct span){trial->left.data + length, trial->left.length - length};
    return (ssize_t)length;
}

static inline int trial_schema(void *context, struct schema *schema, struct error *error)
{
    struct trial *trial = context;
    const struct table *table = schema->head->tables;
    trial->column_count = trial->names ? 0 : table->field_count;
    while (trial->names && trial->names[trial->column_count])
        trial->column_count++;
    trial->columns = memory_resize(trial->columns, trial->column_count, sizeof *trial->columns);
    for (size_t i = 0; i < trial->column_count; i++) {
        trial->columns[i] = i;
        if (trial->names && table_find(table, trial->names[i], &trial->columns[i], error) < 0)
            return error_prefix(error, "input");
        schema->projections[trial->columns[i]] = trial->projection;
    }
    schema->want_lines = true;
    return 0;
}

static inline int trial_rows(void *context, unsigned worker, const struct batch *batch,
                             struct error *error)
{
    (void)worker, (void)error;
    struct trial *trial = context;
    for (size_t row = 0; row < batch->row_count; row++) {
        if (trial->with_lines)
            buffer_printf(&trial->rows, "%u:", (unsigned)place_of_row(batch->place, row));
        for (size_t i = 0; i < trial->column_count; i++) {
            const struct column *column = &batch->columns[trial->columns[i]];
            if (column_is_missing(column, row))
                buffer_put_u8(&trial->rows, '~');
            else
                column_put_text(column, row, &trial->rows);
            buffer_put_u8(&trial->rows, '|');
        }
        buffer_put_u8(&trial->rows, '\n');
    }
    return 0;
}

/* Returns whether all was read. If not, the error must name the input. The caller frees `rows`. */
static inline bool trial_run(struct trial *trial, struct span bytes)
{
    trial->left = bytes;
    struct consumer consumer = {trial, trial_schema, trial_rows, .names = trial->names};
    struct sink sink = {.consumer = &consumer, .unended_count = 1};
    struct reader reader = {
        source_of_function(trial_read, trial), {.file = "input"}, &trial->options, .sink = &sink};
    if (trial->format->match)
        CHECK(trial->format->match(&reader, bytes, true) != FORMAT_UNDECIDED,
              "undecided at the end");
    void *state = trial->format->open(&reader);
    enum read_step step;
    while ((step = trial->format->step(state, &trial->error)) == READ_MORE)
        continue;
    CHECK(step == READ_ENDED || (step == READ_FAILED && !strncmp(trial->error.text, "input:", 6)),
          "%d %s", step, trial->error.text);
    bool is_whole = step == READ_ENDED && keys_check_all_seen(&sink, &trial->error) == 0;
    trial->format->close(state);
    source_free(reader.source);
    map_free(&sink.keys);
    agreement_free(&sink.agreement);
    free(trial->columns);
    return is_whole;
}

/* The first byte picks the columns and their types. The rows must not depend on how bytes arrive.
 */
static inline int format_fuzz(struct trial trial, const char *const *names, const uint8_t *bytes,
                              size_t length)
{
    static const enum projection projections[] = {PROJECT_TEXT, PROJECT_ANY, PROJECT_NUMBER,
                                                  PROJECT_FLOAT};
    if (length == 0)
        return 0;
    trial.names = bytes[0] & 4 ? names : NULL;
    trial.projection = projections[bytes[0] & 3];
    trial.with_lines = true;
    struct trial trickled = trial;
    trickled.pieces = 1 + bytes[0];
    struct span text = {(const char *)bytes + 1, length - 1};
    bool is_whole = trial_run(&trial, text);
    CHECK(trial_run(&trickled, text) == is_whole, "%s",
          is_whole ? trickled.error.text : trial.error.text);
    CHECK(!is_whole || trial.projection != PROJECT_TEXT ||
              span_equal(buffer_span(&trial.rows), buffer_span(&trickled.rows)),
          "rows differ");
    buffer_free(&trial.rows);
    buffer_free(&trickled.rows);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);
