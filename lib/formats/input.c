/* One input in a format of text: cutting it into chunks, and finding its keys in samples of it. */
#include "formats/input.h"

#include <fcntl.h>
#include <unistd.h>

#include "formats/arrays.h"
#include "table/value.h"
#include "text/split.h"

/* A key's type is judged by its first so many values. */
enum { TYPED_VALUES = 1000 };

void row_input_start(struct row_input *input, const struct row_format *format,
                     const struct reader *reader, struct source *source)
{
    *input = (struct row_input){.format = format,
                                .reader = reader,
                                .options = reader->options,
                                .names = reader->sink->consumer->names,
                                .prefers_names = reader->sink->consumer->prefers_names,
                                .chunker = {.source = source, .file = reader->origin.file}};
    keys_start(&input->keys);
}

void row_input_free(struct row_input *input)
{
    if (input->state)
        input->format->input_free(input->state);
    text_chunker_free(&input->chunker);
    keys_free(&input->keys);
}

static ssize_t bytes_read(struct row_input *input, int wait_ms, struct error *error)
{
    ssize_t got = text_chunker_read(&input->chunker, wait_ms, error);
    input->is_drained = got <= 0;
    return got;
}

static int rows_frame(struct row_input *input, struct error *error)
{
    struct text_chunker *chunker = &input->chunker;
    if (chunker->pending.length == 0)
        text_pad(&chunker->pending);
    if (input->format->frame) {
        if (input->format->frame(input, error) < 0)
            return -1;
    } else {
        const char *text = chunker->pending.data;
        const char *newline =
            memrchr(text + chunker->scanned, '\n', chunker->pending.length - chunker->scanned);
        chunker->whole = newline ? (size_t)(newline + 1 - text) : chunker->whole;
        chunker->scanned = chunker->pending.length;
    }
    if (!chunker->whole && chunker->pending.length > TEXT_LINE_MAX)
        return error_set(error, "%s:%llu: the row is longer than the limit of %d MiB",
                         chunker->file, (unsigned long long)chunker->lines_cut + 1,
                         TEXT_LINE_MAX >> 20);
    return 0;
}

ssize_t row_input_take(struct row_input *input, struct text_chunk *chunk, int wait_ms,
                       struct error *error)
{
    struct text_chunker *chunker = &input->chunker;
    for (ssize_t got = 1;;) {
        if (rows_frame(input, error) < 0)
            return SOURCE_FAILED;
        if (chunker->whole && (got <= 0 || chunker->pending.length >= TEXT_CHUNK_BYTES / 2))
            break;
        if (got <= 0)
            return got;
        if ((got = bytes_read(input, chunker->whole ? 0 : wait_ms, error)) == SOURCE_FAILED)
            return got;
    }
    text_chunker_cut(chunker, chunk);
    return (ssize_t)chunk->text.length;
}

/* Returns 0 for a value that is missing where a number is wanted. */
static enum column_type value_type(const struct row_format *format, struct span value)
{
    struct number number;
    if (format->has_arrays && value.length && value.data[0] == '[' && value.data[-1] != '"')
        return array_type(value);
    enum number_kind kind = text_number(value, (struct decimal_marks){0}, PROJECT_ANY, &number);
    return kind == NUMBER_MISSING ? 0
           : kind == NUMBER_INT   ? COLUMN_INT
           : kind == NUMBER_FLOAT ? COLUMN_FLOAT
                                  : COLUMN_TEXT;
}

static void values_note(struct row_scan *scan)
{
    struct keys *keys = &scan->input->keys;
    for (size_t slot = 0; slot < keys->map.count; slot++) {
        struct span value = scan->values[slot];
        if (!value.data)
            continue;
        scan->values[slot] = (struct span){0};
        struct row_key *key = keys_at(keys, slot);
        key->has_truths |= scan->input->format->has_arrays && value_is_truth(value);
        if (key->value_count++ >= TYPED_VALUES || key->type == COLUMN_TEXT)
            continue;
        enum column_type type = value_type(scan->input->format, value);
        if (type)
            key->type = key->type ? column_type_widen(key->type, type) : type;
    }
}

/* Notes the keys and types of a text's rows, and returns whether it has any. */
static int rows_note(struct row_scan *scan, struct row_input *input, struct span text,
                     uint64_t first_line, struct error *error)
{
    int status, found = 0;
    row_scan_start(scan, input, text);
    for (; (status = row_scan_next(scan, first_line, error)) > 0; found = 1)
        values_note(scan);
    return status < 0 ? -1 : found;
}

static int pending_note(struct row_input *input, struct error *error)
{
    struct text_chunker *chunker = &input->chunker;
    struct row_scan scan = {0};
    input->keys.open = true;
    int found = rows_note(&scan, input, (struct span){chunker->pending.data, chunker->whole},
                          chunker->lines_cut + 1, error);
    row_scan_free(&scan);
    if (found == 0 && chunker->whole) {
        struct text_chunk rowless = {0};
        text_chunker_cut(chunker, &rowless);
        buffer_free(&rowless.text);
    }
    return found;
}

static int format_start(struct row_input *input, bool final, struct error *error)
{
    const struct text_chunker *chunker = &input->chunker;
    if (input->started || !input->format->start)
        return 1;
    enum sample_extent extent = chunker->ended ? SAMPLE_WHOLE : final ? SAMPLE_FINAL : SAMPLE_PART;
    int status = input->format->start(input, extent, error);
    input->started = status > 0;
    return status;
}

/* Whether lines end in carriage returns: a whole sample, or input, has them and no newline. */
static bool returns_end_lines(const struct text_chunker *chunker)
{
    size_t length = chunker->pending.length - chunker->newline_added;
    return length > 1 && !chunker->lines_cut && !memchr(chunker->pending.data, '\n', length) &&
           memchr(chunker->pending.data, '\r', length - 1);
}

/* Returns 1 if the pending bytes are a sample with rows. */
static int sample_try(struct row_input *input, bool paused, struct error *error)
{
    struct text_chunker *chunker = &input->chunker;
    if (!chunker->scanned && returns_end_lines(chunker))
        text_chunker_use_returns(chunker);
    int status = format_start(input, chunker->pending.length > TEXT_LINE_MAX, error);
    if (status == 0 && paused && chunker->pending.data[chunker->pending.length - 1] == '\n')
        status = format_start(input, true, error);
    for (size_t before = SIZE_MAX; status > 0 && chunker->pending.length < before;) {
        before = chunker->pending.length;
        int found = rows_frame(input, error) < 0 ? -1 : pending_note(input, error);
        if (found != 0)
            return found;
    }
    return MIN(status, 0);
}

enum read_step row_input_sample(struct row_input *input, size_t bytes, bool hurried,
                                struct error *error)
{
    struct text_chunker *chunker = &input->chunker;
    for (;;) {
        size_t wanted = MAX(bytes, input->sample_bytes);
        ssize_t got = 1;
        while (got > 0 && chunker->pending.length < wanted)
            got = bytes_read(input, 0, error);
        if (got == SOURCE_FAILED)
            return READ_FAILED;
        if (got == SOURCE_PAUSED && (!hurried || chunker->pending.length == 0))
            return chunker->pending.length ? READ_UNSURE : READ_PAUSED;
        int found = sample_try(input, got == SOURCE_PAUSED, error);
        if (found != 0)
            return found > 0 ? READ_MORE : READ_FAILED;
        if (got <= 0)
            return read_step_of(got);
        input->sample_bytes = MIN(2 * chunker->pending.length, TEXT_LINE_MAX + 1);
    }
}

static int file_note(struct row_input *again, struct error *error)
{
    struct text_chunk chunk = {0};
    struct row_scan scan = {0};
    ssize_t got = row_input_sample(again, TEXT_CHUNK_BYTES, false, error) == READ_FAILED ? -1 : 1;
    while (got > 0 && !again->keys.overflowed &&
           (got = row_input_take(again, &chunk, -1, error)) > 0)
        if (rows_note(&scan, again, buffer_span(&chunk.text), chunk.first_line, error) < 0)
            got = -1;
    row_scan_free(&scan);
    buffer_free(&chunk.text);
    return got < 0 ? -1 : 0;
}

static void keys_swap(struct keys *a, struct keys *b)
{
    struct keys held = *a;
    *a = *b;
    *b = held;
}

int row_input_survey(struct row_input *input, const struct reader *reader, const char *path,
                     struct error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(error, "%s", path);
    struct source *source = source_new(fd, path);
    source_expect_text(source, path);
    struct row_input again;
    row_input_start(&again, input->format, reader, source);
    keys_swap(&again.keys, &input->keys);
    int status = file_note(&again, error);
    keys_swap(&again.keys, &input->keys);
    row_input_free(&again);
    source_free(source);
    close(fd);
    return status;
}
