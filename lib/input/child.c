/* One input as a child of a node: choosing its format, and ending its parts. */
#include "input/child.h"

#include <assert.h>
#include <math.h>

#include "base/io.h"
#include "formats/formats.h"
#include "formats/keys.h"
#include "text/reader.h"

/*
 * An input is read in the first of these formats that matches it, or else as delimited text. When
 * the user gives a format or a delimiter, only the first so many are tried.
 */
static const struct input_format *const formats[] = {
    &records_format, &raw_format,    &npy_format,   &json_format,
    &access_format,  &syslog_format, &logfmt_format};
enum { FORMATS_ALWAYS_TRIED = 2 };

static const struct input_format *const named_formats[] = {
    [FROM_GUESS] = &delimited_format, [FROM_DELIMITED] = &delimited_format,
    [FROM_JSON] = &json_format,       [FROM_LOGFMT] = &logfmt_format,
    [FROM_ACCESS] = &access_format,   [FROM_SYSLOG] = &syslog_format,
    [FROM_NPY] = &npy_format,         [FROM_PATTERN] = &pattern_format};

enum { SNIFF_BYTES_MIN = 8 };
/* How long an unsure reader may hold rows back, where someone is waiting for them. */
static const double UNSURE_SECONDS = 0.2;

static void part_start(struct child *child)
{
    uint64_t every_rows = child->set->options->every_rows;
    child->reader.part_begun = false;
    child->reader.rows_left = every_rows ? every_rows : UINT64_MAX;
}

static void part_end(struct child *child)
{
    child->reader.part_count++;
    part_start(child);
}

struct child *child_new(struct input_set *set, struct input *input, const struct origin *origin)
{
    struct child *child = memory_new(1, sizeof *child);
    *child = (struct child){.set = set, .input = input, .wake_at = INFINITY};
    /* To tell when an input's next part has arrived, the line where this one ends must be known. */
    bool counts_lines = set->options->every_rows && set->inputs.count > 1;
    child->reader = (struct reader){.origin = *origin,
                                    .options = &set->options->text,
                                    .sink = &set->sink,
                                    .cuts = set->inputs.cuts,
                                    .counts_lines = counts_lines,
                                    .leaf_count = 1};
    set->sink.unended_count++;
    if ((child->reader.path = input->regular ? input->path : NULL))
        buffer_put(&set->sink.paths, (const void *)&input->path, sizeof input->path);
    part_start(child);
    return child;
}

void *child_open(struct child *child, const struct input_format *format)
{
    assert(child->state == CHILD_SNIFFING);
    child->state = CHILD_READING;
    child->format = format;
    child->reader.source = child->input->source;
    if (format != &records_format && format != &npy_format && format != &raw_format)
        source_expect_text(child->input->source, child->input->name);
    return child->format_state = format->open(&child->reader);
}

static void child_end(struct child *child)
{
    if (child->state == CHILD_READING)
        child->format->close(child->format_state);
    if (reader_schema_is_current(&child->reader))
        child->set->sink.schema_owner = NULL;
    if (--child->set->sink.unended_count == 0) {
        map_free(&child->set->sink.keys);
        buffer_free(&child->set->sink.paths);
    }
    child->state = CHILD_ENDED;
    buffer_free(&child->start);
    input_close(child->input);
}

void child_free(struct child *child)
{
    if (!child)
        return;
    if (child->state != CHILD_ENDED)
        child_end(child);
    if (child->is_deferred)
        free(child->input);
    free(child);
}

bool child_is_cut(const struct child *child)
{
    return child->reader.cuts && !child->reader.marks_parts;
}

uint64_t child_leaf_count(const struct child *child)
{
    const struct wave_mark *mark = child->reader.mark;
    return mark ? MAX(mark->leaf_count + mark->missing_count, 1) : 1;
}

void child_cut(struct child *child)
{
    const struct reader *reader = &child->reader;
    if (!reader->sink->discarding) {
        coverage_add_leaves(&child->set->coverage, reader->leaf_count,
                            reader->mark ? &reader->mark->ranks : &(struct rank_set){0});
        child->set->coverage.mark.live |= reader->cuts;
    }
    part_end(child);
}

/* A failed <(ssh ...) leaves an empty input, which must not pass for a leaf without rows. */
static int emptiness_check(const struct input_set *set, struct error *error)
{
    if (set->empty_name && set->records_name)
        return error_set(error, "%s: empty, while %s has records; did its command fail?",
                         set->empty_name, set->records_name);
    if (set->empty_name && set->options->refuse_empty)
        return error_set(error, "%s: empty", set->empty_name);
    return 0;
}

/* Returns NULL if more bytes are needed to tell. */
static const struct input_format *format_choose(const struct child *child, bool is_all)
{
    const struct text_options *options = child->reader.options;
    bool guesses = options->from == FROM_GUESS && !options->delimiter;
    for (size_t i = 0; i < (guesses ? COUNT_OF(formats) : FORMATS_ALWAYS_TRIED); i++) {
        enum format_match match =
            formats[i]->match(&child->reader, buffer_span(&child->start), is_all);
        if (match == FORMAT_MATCHES)
            return formats[i];
        if (match == FORMAT_UNDECIDED && !is_all)
            return NULL;
    }
    return named_formats[options->from];
}

static enum read_step sniff_step(struct child *child, struct error *error)
{
    struct input *input = child->input;
    struct buffer *start = &child->start;
    if (input_open(input, error) < 0)
        return READ_FAILED;
    size_t room = MAX(start->length, SNIFF_BYTES_MIN);
    ssize_t got = source_read(input->source, buffer_reserve(start, room), room, 0, error);
    if (got < 0)
        return read_step_of(got);
    start->length += (size_t)got;
    const struct input_format *format = format_choose(child, got == SOURCE_END);
    if (!format)
        return READ_MORE;
    if (format->has_waves)
        child->set->records_name = input->name;
    if (start->length == 0)
        child->set->empty_name = input->name;
    else
        source_unread(input->source, buffer_span(start));
    child_open(child, format);
    return emptiness_check(child->set, error) < 0 ? READ_FAILED : READ_MORE;
}

static enum read_step format_step(struct child *child, struct error *error)
{
    const struct gather_options *options = child->set->options;
    if (child->wake_at != INFINITY && io_now() >= child->wake_at) {
        child->reader.hurried = true;
        child->wake_at = INFINITY;
    }
    enum read_step step = child->format->step(child->format_state, error);
    if (step != READ_UNSURE)
        return step;
    double seconds = options->every_seconds > 0 ? options->every_seconds / 4 : INFINITY;
    if (child->wake_at == INFINITY && (options->prompt || child->reader.cuts))
        child->wake_at = io_now() + fmin(seconds, UNSURE_SECONDS);
    return READ_PAUSED;
}

/* Rows that no mark has ended are a last part. An input without marks has at least one part. */
static enum read_step end_reach(struct child *child)
{
    const struct reader *reader = &child->reader;
    bool has_part = reader->part_begun || (!reader->marks_parts && reader->part_count == 0);
    if (has_part && !reader->marks_parts)
        child_cut(child);
    child_end(child);
    return has_part ? READ_PART : READ_ENDED;
}

enum read_step child_step(struct child *child, struct error *error)
{
    assert(child->state != CHILD_ENDED);
    struct reader *reader = &child->reader;
    uint64_t rows_left = reader->rows_left;
    enum read_step step =
        child->state == CHILD_SNIFFING ? sniff_step(child, error) : format_step(child, error);
    child->input->awaited = step == READ_PAUSED;
    child->input->units_taken = reader->units_taken;
    reader->part_begun |= reader->rows_left != rows_left;
    if (step == READ_FAILED)
        return step;
    if (step == READ_ENDED && reader->sink->unended_count == 1 &&
        keys_check_all_seen(reader->sink, error) < 0)
        return READ_FAILED;
    if (step == READ_ENDED)
        return end_reach(child);
    if (step == READ_PART)
        part_end(child);
    else if (reader->rows_left == 0)
        child_cut(child);
    else
        return step;
    child->input->awaited = false;
    return input_drain(child->input, error) < 0 ? READ_FAILED : READ_PART;
}
