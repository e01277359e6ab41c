/* The reader of delimited text: it gathers a sample, chooses the layout, and then gives rows. */
#include "text/reader.h"

#include "base/threads.h"
#include "text/foreign.h"
#include "text/parallel.h"

/* The sample ends at SAMPLE_LINES, or at SAMPLE_BYTES once it has SAMPLE_LINES_MIN lines.
 * A layout may ask for one that is SAMPLE_GROWTH times as large. */
enum { SAMPLE_GROWTH = 16, SAMPLE_LINES = 1000, SAMPLE_BYTES = 1 << 17, SAMPLE_LINES_MIN = 3 };
/* The chunks that each thread parses in a step, and how much text makes threads worth while. */
enum { STEP_CHUNKS = 64, PARALLEL_AFTER_BYTES = 1 << 18 };

struct text_reader {
    struct reader *reader;
    struct text_chunker chunker;
    struct {
        size_t length, lines; /* whole lines so far, and those that are not empty or comments */
        size_t searched;      /* no further newline is before this offset */
        bool grown;
    } sample;
    bool guessed;
    struct text_layout layout;
    struct table table;
    struct head head;
    struct text_plan plan;       /* which owns its projections */
    struct text_parser *parsers; /* the first serves when no threads do */
    size_t parser_count;
    size_t large_chunk_bytes; /* the bytes read so far, except those that trickled in */
};

static void *text_open(struct reader *reader)
{
    struct text_reader *text = memory_new(1, sizeof *text);
    text->reader = reader;
    text->chunker = (struct text_chunker){.source = reader->source, .file = reader->origin.file};
    text->plan = (struct text_plan){.layout = &text->layout, .origin = &reader->origin};
    text->parser_count = MIN(threads_count(), TEXT_WORKERS_MAX);
    text->parsers = memory_new(text->parser_count, sizeof *text->parsers);
    return text;
}

static void text_close(void *state)
{
    struct text_reader *text = state;
    for (size_t i = 0; i < text->parser_count; i++)
        text_parser_free(&text->parsers[i]);
    free(text->parsers);
    free(text->plan.projections);
    text_layout_free(&text->layout);
    text_chunker_free(&text->chunker);
    free(text);
}

static bool sample_is_full(const struct text_reader *text)
{
    size_t length = text->sample.length, lines = text->sample.lines;
    size_t scale = text->sample.grown ? SAMPLE_GROWTH : 1;
    return lines >= scale * SAMPLE_LINES ||
           (length >= scale * SAMPLE_BYTES && lines >= SAMPLE_LINES_MIN) ||
           length > TEXT_LINE_MAX || (length && text->reader->options->delimiter == TEXT_VERBATIM);
}

static void sample_extend(struct text_reader *text)
{
    const char *start = text->chunker.pending.data, *end = start + text->chunker.pending.length;
    for (const char *stop; !sample_is_full(text);) {
        const char *line = start + text->sample.length;
        if (!(stop = line_end(start + text->sample.searched, end))) {
            text->sample.searched = (size_t)(end - start);
            return;
        }
        text->sample.lines += span_trimmed(line, stop).length && !text_is_comment(line);
        text->sample.length = text->sample.searched = (size_t)(stop + 1 - start);
    }
}

/* Whether lines end in carriage returns: a whole sample, or input, has them and no newline. */
static bool returns_end_lines(const struct text_reader *text)
{
    const struct text_chunker *chunker = &text->chunker;
    size_t first = MIN(chunker->pending.length - chunker->newline_added, SAMPLE_BYTES);
    if (text->reader->options->delimiter == TEXT_VERBATIM || chunker->returns_end_lines ||
        first < 2 || (first < SAMPLE_BYTES && !chunker->ended))
        return false;
    return !memchr(chunker->pending.data, '\n', first) &&
           memchr(chunker->pending.data, '\r', first - 1);
}

static int sample_check(const struct text_reader *text, struct error *error)
{
    const struct text_chunker *chunker = &text->chunker;
    if (text->reader->options->delimiter == TEXT_VERBATIM)
        return 0;
    return text_foreign_refuse(buffer_span(&chunker->pending), chunker->file,
                               text->reader->options->delimiter != 0, error);
}

static int sample_refuse(const struct text_reader *text, struct error *error)
{
    uint64_t line = 1 + lines_count((struct span){text->chunker.pending.data, text->sample.length});
    return sample_check(text, error) < 0 ? -1 : text_chunker_refuse(&text->chunker, line, error);
}

/* Reads into the sample, and returns READ_MORE once that is as large as it will get. */
static enum read_step sample_gather(struct text_reader *text, struct error *error)
{
    struct text_chunker *chunker = &text->chunker;
    while (!sample_is_full(text) && !chunker->ended) {
        if (chunker->pending.length - text->sample.length > TEXT_LINE_MAX)
            return sample_refuse(text, error);
        ssize_t got = text_chunker_read(chunker, 0, error);
        if (got == SOURCE_FAILED)
            return READ_FAILED;
        if (got == SOURCE_PAUSED)
            return text->sample.lines ? READ_UNSURE : READ_PAUSED;
        if (returns_end_lines(text)) {
            text_chunker_use_returns(chunker);
            text->sample.searched = 0;
        }
        sample_extend(text);
    }
    return READ_MORE;
}

static void others_pass(void *layout, struct text_chunk *chunk)
{
    text_layout_pass_others(layout, chunk->text.data, chunk->text.length, chunk->first_line);
}

static enum read_step layout_adopt(struct text_reader *text, struct error *error)
{
    struct text_chunker *chunker = &text->chunker;
    struct text_layout *layout = &text->layout;
    chunker->delimiter = layout->dialect.delimiter;
    chunker->plain_quotes = layout->dialect.plain_quotes;
    chunker->edit = layout->others.headers.length ? others_pass : NULL;
    chunker->edit_context = layout;
    if (agreement_add_reading(&text->reader->sink->agreement, buffer_span(&layout->reading),
                              &text->reader->origin, error) < 0)
        return READ_FAILED;
    text->guessed = true;
    return READ_MORE;
}

static enum read_step layout_settle(struct text_reader *text, struct error *error)
{
    struct text_chunker *chunker = &text->chunker;
    struct reader *reader = text->reader;
    enum read_step step = sample_gather(text, error);
    bool early = step == READ_UNSURE && reader->hurried;
    if (step != READ_MORE && !early)
        return step;
    bool is_all = chunker->ended && text->sample.length == chunker->pending.length;
    struct text_start start = {chunker->pending.data, text->sample.length, chunker->lines_cut + 1,
                               chunker->file,
                               is_all               ? START_IS_ALL
                               : early              ? START_MAY_WAIT
                               : text->sample.grown ? START_FULL
                                                    : START_MAY_GROW};
    if (sample_check(text, error) < 0)
        return READ_FAILED;
    enum layout_result result =
        text_layout_choose(&text->layout, &start, reader->options, reader->sink->consumer, error);
    if (result == LAYOUT_FAILED)
        return READ_FAILED;
    if (result == LAYOUT_CHOSEN) {
        text_chunker_skip(chunker, text->layout.body);
        if (text->layout.column_count || is_all)
            return layout_adopt(text, error);
        memset(&text->sample, 0, sizeof text->sample);
    }
    text_layout_free(&text->layout);
    text->sample.grown |= result == LAYOUT_NEEDS_MORE && !early;
    reader->hurried &= !early;
    sample_extend(text);
    return early ? READ_PAUSED : READ_MORE;
}

static int schema_give(struct text_reader *text, struct error *error)
{
    const struct text_layout *layout = &text->layout;
    size_t count = layout->column_count;
    enum projection *projections = memory_new(count, sizeof *projections);
    struct schema schema = {.head = &text->head,
                            .origin = text->plan.origin,
                            .is_text = true,
                            .header_line = buffer_span(&layout->filter.header),
                            .projections = projections};
    text->table = (struct table){"", count, layout->fields};
    text->head = (struct head){"", 1, &text->table};
    int status = reader_put_schema(text->reader, &schema, error);
    if (text->plan.projections) {
        free(projections); /* the consumer projects the same table in the same way */
        return status;
    }
    text->plan.projections = projections;
    text->plan.want_lines = schema.want_lines;
    text->plan.want_rest = schema.want_rest;
    text->plan.want_empty_rows = schema.want_empty_rows;
    while (count && projections[count - 1] == PROJECT_NONE)
        count--;
    text->plan.wanted_end = count;
    return status;
}

/* Gives what is left of the first parser's chunk, or as much of it as may be given. */
static int chunk_finish(struct text_reader *text, uint64_t *rows_left, struct error *error)
{
    struct text_parser *parser = text->parsers;
    while (*rows_left && !text_parser_is_done(parser)) {
        if (!reader_schema_is_current(text->reader) && schema_give(text, error) < 0)
            return -1;
        int status = text_parser_next(parser, &text->plan,
                                      MIN(*rows_left, text_batch_limit(text->reader)), error);
        if (status <= 0)
            return status;
        *rows_left -= parser->batch.row_count;
        if (reader_put_rows(text->reader, 0, &parser->batch, error) < 0)
            return -1;
    }
    return 0;
}

static enum read_step rows_give(struct text_reader *text, struct error *error)
{
    struct reader *reader = text->reader;
    uint64_t unlimited = UINT64_MAX, *left = reader->cuts ? &reader->rows_left : &unlimited;
    struct text_parser *parser = text->parsers;
    for (size_t i = 0; i < STEP_CHUNKS; i++) {
        if (chunk_finish(text, left, error) < 0)
            return READ_FAILED;
        if (*left == 0)
            break;
        if (!reader->cuts && reader_schema_is_current(reader) && text->parser_count > 1 &&
            text->large_chunk_bytes >= PARALLEL_AFTER_BYTES) {
            text->large_chunk_bytes = PARALLEL_AFTER_BYTES - 1;
            int status =
                text_parse_parallel(&text->chunker, text->parsers, text->parser_count,
                                    STEP_CHUNKS * text->parser_count, &text->plan, reader, error);
            return status < 0 ? READ_FAILED : READ_MORE;
        }
        int taken = text_chunker_take(&text->chunker, &parser->chunk, 0, error);
        if (taken <= 0)
            return read_step_of(taken);
        text_parser_rewind(parser);
        if (parser->chunk.text.length >= TEXT_CHUNK_BYTES / 64)
            text->large_chunk_bytes += parser->chunk.text.length;
    }
    return READ_MORE;
}

static enum read_step text_step(void *state, struct error *error)
{
    struct text_reader *text = state;
    if (!text->guessed) {
        enum read_step step = layout_settle(text, error);
        if (!text->guessed)
            return step;
        if (text->layout.column_count && schema_give(text, error) < 0)
            return READ_FAILED;
    }
    return text->layout.column_count ? rows_give(text, error) : READ_ENDED;
}

const struct input_format delimited_format = {NULL, text_open, text_step, text_close, false};
