/* The one reader behind the formats of text: it samples the keys, and then gives rows. */
#include "formats/driver.h"

#include "base/threads.h"
#include "formats/batcher.h"
#include "formats/input.h"
#include "text/parallel.h"
#include "text/split.h"

enum { SAMPLE_BYTES = 1 << 17, MATCH_BYTES_MAX = 1 << 16 };
/* The chunks that each thread parses in a step, and how much text makes threads worth while. */
enum { STEP_CHUNKS = 64, PARALLEL_AFTER_BYTES = 1 << 18 };

struct driver {
    struct reader *reader;
    struct row_input input;
    enum {
        DRIVER_SAMPLING,
        DRIVER_SEEKING_KEYS, /* all columns are wanted, so more of the input is searched for them */
        DRIVER_READING,
    } state;
    struct head head;
    struct row_plan plan;     /* which owns its projections */
    struct batcher *batchers; /* the first serves when no threads do */
    size_t batcher_count;
    size_t large_chunk_bytes; /* the bytes read so far, except those that trickled in */
};

void *driver_open(struct reader *reader, const struct row_format *format)
{
    struct driver *driver = memory_new(1, sizeof *driver);
    driver->reader = reader;
    row_input_start(&driver->input, format, reader, reader->source);
    driver->plan = (struct row_plan){.input = &driver->input, .origin = &reader->origin};
    driver->head = (struct head){"", 1, &driver->input.keys.table};
    driver->batcher_count = MIN(threads_count(), TEXT_WORKERS_MAX);
    driver->batchers = memory_new(driver->batcher_count, sizeof *driver->batchers);
    return driver;
}

void driver_close(void *state)
{
    struct driver *driver = state;
    for (size_t i = 0; i < driver->batcher_count; i++)
        batcher_free(&driver->batchers[i]);
    free(driver->batchers);
    free(driver->plan.projections);
    row_input_free(&driver->input);
    free(driver);
}

static int schema_give(struct driver *driver, struct error *error)
{
    struct keys *keys = &driver->input.keys;
    struct schema schema = {.head = &driver->head,
                            .origin = driver->plan.origin,
                            .is_text = true,
                            .self_describing = true,
                            .projections =
                                memory_new(keys->table.field_count, sizeof(enum projection))};
    int status = reader_put_schema(driver->reader, &schema, error);
    if (driver->state == DRIVER_READING) {
        free(schema.projections); /* the consumer projects the same table in the same way */
        return status;
    }
    free(driver->plan.projections);
    driver->plan.projections = schema.projections;
    driver->plan.want_lines = schema.want_lines;
    keys_project(keys, schema.projections);
    return status;
}

static int table_give(struct driver *driver, struct error *error)
{
    struct row_input *input = &driver->input;
    const struct sink *sink = driver->reader->sink;
    bool expects_more =
        input->format->has_keys && (!input->chunker.ended || input->keys.overflowed ||
                                    sink->unended_count > 1 || sink->consumer->defers_keys);
    input->keys.may_vary = input->format->has_keys;
    if (input->format->has_keys)
        keys_inherit(&input->keys, sink);
    keys_make_table(&input->keys, input->names, expects_more);
    if (schema_give(driver, error) < 0)
        return -1;
    if (input->keys.overflowed && input->keys.wants_all)
        return error_set(
            error, "%s: there are more keys than the limit of %d; name the columns that you want",
            input->chunker.file, KEYS_MAX);
    return 0;
}

/* The program's other files are searched once. Their faults are reported when they are read. */
static void others_survey(struct driver *driver)
{
    const struct reader *reader = driver->reader;
    struct buffer *paths = &reader->sink->paths;
    for (size_t at = 0; at < paths->length; at += sizeof reader->path) {
        const char *path;
        struct error unused;
        memcpy((void *)&path, paths->data + at, sizeof path);
        if (path != reader->path)
            row_input_survey(&driver->input, reader, path, &unused);
    }
    buffer_free(paths);
}

/* A file is searched to its end. A stream is searched as far as it can be held. */
static enum read_step keys_seek(struct driver *driver, struct error *error)
{
    const struct reader *reader = driver->reader;
    struct row_input *input = &driver->input;
    enum read_step step = READ_MORE;
    if (!input->chunker.ended && !reader->path)
        step = row_input_sample(input, TEXT_LINE_MAX, reader->hurried, error);
    else if (!input->chunker.ended && row_input_survey(input, reader, reader->path, error) < 0)
        step = READ_FAILED;
    if (step == READ_MORE)
        others_survey(driver);
    return step;
}

static enum read_step columns_settle(struct driver *driver, struct error *error)
{
    struct row_input *input = &driver->input;
    bool is_first = driver->state == DRIVER_SAMPLING;
    enum read_step step =
        is_first ? row_input_sample(input, SAMPLE_BYTES, driver->reader->hurried, error)
                 : keys_seek(driver, error);
    if (step != READ_MORE)
        return step;
    if (table_give(driver, error) < 0)
        return READ_FAILED;
    bool seeks = is_first && input->format->has_keys && input->keys.wants_all &&
                 (!input->chunker.ended || driver->reader->sink->unended_count > 1);
    driver->state = seeks ? DRIVER_SEEKING_KEYS : DRIVER_READING;
    return READ_MORE;
}

static ssize_t chunk_take(void *context, unsigned worker, int wait_ms, struct error *error)
{
    struct driver *driver = context;
    struct batcher *batcher = &driver->batchers[worker];
    ssize_t length = row_input_take(&driver->input, &batcher->chunk, wait_ms, error);
    if (length > 0)
        batcher_rewind(batcher, &driver->plan);
    return length;
}

static int batch_make(void *context, unsigned worker, size_t limit, const struct batch **batch,
                      struct error *error)
{
    struct driver *driver = context;
    *batch = &driver->batchers[worker].batch;
    return batcher_next(&driver->batchers[worker], &driver->plan, limit, error);
}

/* Gives what is left of the first batcher's chunk, or as much of it as may be given. */
static int chunk_finish(struct driver *driver, uint64_t *rows_left, struct error *error)
{
    struct batcher *batcher = driver->batchers;
    while (*rows_left && !batcher_is_done(batcher)) {
        if (!reader_schema_is_current(driver->reader) && schema_give(driver, error) < 0)
            return -1;
        int status = batcher_next(batcher, &driver->plan, *rows_left, error);
        if (status <= 0)
            return status;
        *rows_left -= batcher->batch.row_count;
        if (reader_put_rows(driver->reader, 0, &batcher->batch, error) < 0)
            return -1;
    }
    return 0;
}

static enum read_step rows_give(struct driver *driver, struct error *error)
{
    struct reader *reader = driver->reader;
    uint64_t unlimited = UINT64_MAX, *left = reader->cuts ? &reader->rows_left : &unlimited;
    for (size_t i = 0;; i++) {
        if (chunk_finish(driver, left, error) < 0)
            return READ_FAILED;
        if (*left == 0 || i == STEP_CHUNKS)
            return READ_MORE;
        if (!reader->cuts && reader_schema_is_current(reader) && driver->batcher_count > 1 &&
            driver->large_chunk_bytes >= PARALLEL_AFTER_BYTES) {
            driver->large_chunk_bytes = PARALLEL_AFTER_BYTES - 1;
            int status = chunks_parse_parallel(
                &(struct chunk_parser){driver, chunk_take, batch_make}, driver->batcher_count,
                STEP_CHUNKS * driver->batcher_count, reader, error);
            return status < 0 ? READ_FAILED : READ_MORE;
        }
        ssize_t length = chunk_take(driver, 0, 0, error);
        if (length <= 0)
            return read_step_of(length);
        if (length >= TEXT_CHUNK_BYTES / 64)
            driver->large_chunk_bytes += (size_t)length;
    }
}

enum read_step driver_step(void *state, struct error *error)
{
    struct driver *driver = state;
    if (driver->state != DRIVER_READING)
        return columns_settle(driver, error);
    enum read_step step = rows_give(driver, error);
    if (step == READ_ENDED && driver->input.format->has_keys)
        keys_report(&driver->input.keys, driver->reader);
    return step;
}

static bool line_has_name(struct span line, const char *const *names)
{
    char *text = memory_copy(line.data, line.length);
    bool found = false;
    for (; names && *names && !found; names++)
        found = strcasestr(text, *names) != NULL;
    free(text);
    return found;
}

/* Formats look at a line as they do in a chunk, with its newline and padding after it. */
static bool padded_fits(struct span line, const char *const *names,
                        bool (*fits)(struct span, const char *const *))
{
    struct buffer padded = {0};
    buffer_put(&padded, line.data, line.length);
    buffer_put_u8(&padded, '\n');
    text_pad(&padded);
    bool result = fits((struct span){padded.data, line.length}, names);
    buffer_free(&padded);
    return result;
}

enum format_match lines_match(const struct reader *reader, struct span start, bool is_all,
                              bool has_named,
                              bool (*fits)(struct span line, const char *const *names))
{
    const char *const *names = reader->sink->consumer->names;
    const char *at = start.data, *end = at + MIN(start.length, MATCH_BYTES_MAX);
    for (bool may_go_on = has_named; at < end;) {
        const char *newline = memchr(at, '\n', (size_t)(end - at));
        if (!newline && !is_all && start.length < MATCH_BYTES_MAX)
            return FORMAT_UNDECIDED;
        struct span line = line_content(at, newline ? newline : end);
        at = newline ? newline + 1 : end;
        if (line.length == 0)
            continue;
        if (padded_fits(line, names, fits))
            return FORMAT_MATCHES;
        if (!may_go_on || line_has_name(line, names))
            return FORMAT_DIFFERS;
        may_go_on = false;
    }
    return is_all || start.length >= MATCH_BYTES_MAX ? FORMAT_DIFFERS : FORMAT_UNDECIDED;
}
