/* The reader of delimited text: it gathers a sample, guesses the layout, and then gives rows. */
#include "table/text_reader.h"

#include "base/threads.h"
#include "table/text_bulk.h"
#include "table/text_foreign.h"

/* The sample ends with the line that reaches either size; the last is for very long lines. */
enum { SAMPLE_LINES = 1000, SAMPLE_BYTES = 1 << 17, SAMPLE_LINES_LEAST = 3 };
/* A step's share of the text, for each thread, and how much text is worth starting threads. */
enum { STEP_CHUNKS = 64, BULK_AFTER_BYTES = 1 << 18 };

struct text_reader {
    const struct text_options *options;
    const struct consumer *consumer;
    struct text_cutter cutter;
    struct {
        size_t length, lines; /* whole lines so far, and those that are not empty or comments */
        size_t searched;      /* no further newline is before this offset */
    } sample;
    bool hurried, guessed, offered;
    struct text_layout layout;
    struct table table;
    struct head head;
    struct text_plan plan;
    enum want *wants;
    struct text_parser *parsers; /* the first serves when no threads do */
    size_t parser_count;
    size_t bulky_bytes; /* that came in chunks of some size */
};

struct text_reader *text_reader_new(struct source *source, const struct origin *origin,
                                    const struct text_options *options,
                                    const struct consumer *consumer)
{
    struct text_reader *reader = memory_new(1, sizeof *reader);
    reader->options = options;
    reader->consumer = consumer;
    reader->cutter = (struct text_cutter){.source = source, .file = origin->file};
    reader->plan = (struct text_plan){.layout = &reader->layout, .origin = origin};
    reader->parser_count = MIN(threads_count(), TEXT_WORKERS_MOST);
    reader->parsers = memory_new(reader->parser_count, sizeof *reader->parsers);
    return reader;
}

void text_reader_free(struct text_reader *reader)
{
    if (!reader)
        return;
    for (size_t i = 0; i < reader->parser_count; i++)
        text_parser_free(&reader->parsers[i]);
    free(reader->parsers);
    free(reader->wants);
    text_layout_free(&reader->layout);
    text_cutter_free(&reader->cutter);
    free(reader);
}

void text_reader_hurry(struct text_reader *reader)
{
    reader->hurried = true;
}

void text_reader_offer_again(struct text_reader *reader)
{
    reader->offered = false;
}

static bool sample_is_full(const struct text_reader *reader)
{
    size_t length = reader->sample.length, lines = reader->sample.lines;
    return lines >= SAMPLE_LINES || (length >= SAMPLE_BYTES && lines >= SAMPLE_LINES_LEAST) ||
           length > TEXT_LINE_MOST || (length && reader->options->delimiter == TEXT_VERBATIM);
}

static void sample_extend(struct text_reader *reader)
{
    const char *text = reader->cutter.pending.data, *end = text + reader->cutter.pending.length;
    for (const char *stop; !sample_is_full(reader);) {
        const char *line = text + reader->sample.length;
        if (!(stop = line_end(text + reader->sample.searched, end))) {
            reader->sample.searched = (size_t)(end - text);
            return;
        }
        reader->sample.lines += span_trimmed(line, stop).length && !text_is_comment(line);
        reader->sample.length = reader->sample.searched = (size_t)(stop + 1 - text);
    }
}

/* Whether the first line is so long, or so surely all there is, that returns must end lines. */
static bool returns_end_lines(const struct text_reader *reader)
{
    const struct text_cutter *cutter = &reader->cutter;
    size_t first = MIN(cutter->pending.length - cutter->newline_added, SAMPLE_BYTES);
    if (reader->options->delimiter == TEXT_VERBATIM || cutter->returns_end_lines || first < 2 ||
        (first < SAMPLE_BYTES && !cutter->ended))
        return false;
    return !memchr(cutter->pending.data, '\n', first) &&
           memchr(cutter->pending.data, '\r', first - 1);
}

static int sample_check(const struct text_reader *reader, struct error *error)
{
    const struct text_cutter *cutter = &reader->cutter;
    if (reader->options->delimiter == TEXT_VERBATIM)
        return 0;
    return text_foreign_refuse(buffer_span(&cutter->pending), cutter->file,
                               reader->options->delimiter != 0, error);
}

static int sample_refuse(const struct text_reader *reader, struct error *error)
{
    uint64_t line = 1;
    for (size_t at = 0; at < reader->sample.length; at++)
        line += reader->cutter.pending.data[at] == '\n';
    return sample_check(reader, error) < 0 ? -1 : text_cutter_refuse(&reader->cutter, line, error);
}

/* TEXT_MORE once the sample is as large as it will get. */
static enum text_step sample_gather(struct text_reader *reader, struct error *error)
{
    struct text_cutter *cutter = &reader->cutter;
    while (!sample_is_full(reader) && !cutter->ended) {
        if (cutter->pending.length - reader->sample.length > TEXT_LINE_MOST)
            return sample_refuse(reader, error);
        ssize_t got = text_cutter_read(cutter, 0, error);
        if (got == SOURCE_FAILED)
            return TEXT_FAILED;
        if (got == SOURCE_PAUSED)
            return reader->sample.lines ? TEXT_UNSURE : TEXT_PAUSED;
        if (returns_end_lines(reader)) {
            text_cutter_use_returns(cutter);
            reader->sample.searched = 0;
        }
        sample_extend(reader);
    }
    return TEXT_MORE;
}

static enum text_step layout_settle(struct text_reader *reader, struct error *error)
{
    struct text_cutter *cutter = &reader->cutter;
    enum text_step step = sample_gather(reader, error);
    bool early = step == TEXT_UNSURE && reader->hurried;
    if (step != TEXT_MORE && !early)
        return step;
    struct span sample = {cutter->pending.data, reader->sample.length};
    bool is_all = cutter->ended && sample.length == cutter->pending.length;
    if (sample_check(reader, error) < 0 ||
        text_layout_guess(&reader->layout, sample, is_all, cutter->file, reader->options,
                          reader->consumer->names, error) < 0)
        return TEXT_FAILED;
    if (early && reader->layout.tentative) {
        text_layout_free(&reader->layout);
        reader->hurried = false;
        return TEXT_PAUSED;
    }
    text_cutter_skip(cutter, reader->layout.body);
    cutter->delimiter = reader->layout.delimiter;
    if (reader->layout.column_count == 0 && !is_all) {
        text_layout_free(&reader->layout);
        memset(&reader->sample, 0, sizeof reader->sample);
        sample_extend(reader);
        return TEXT_MORE;
    }
    reader->guessed = true;
    return TEXT_MORE;
}

static int offer_make(struct text_reader *reader, struct error *error)
{
    const struct text_layout *layout = &reader->layout;
    size_t count = layout->column_count;
    enum want *wants = memory_new(count, sizeof *wants);
    struct offer offer = {.head = &reader->head,
                          .origin = reader->plan.origin,
                          .is_text = true,
                          .header_line = buffer_span(&layout->noise.header),
                          .wants = wants};
    reader->table = (struct table){"", count, layout->fields};
    reader->head = (struct head){"", 1, &reader->table};
    int status = reader->consumer->offer(reader->consumer->context, &offer, error);
    if (reader->wants) {
        free(wants); /* the same table gets the same answer */
        reader->offered = true;
        return status;
    }
    reader->plan.wants = reader->wants = wants;
    reader->plan.want_lines = offer.want_lines;
    reader->plan.want_rest = offer.want_rest;
    while (count && wants[count - 1] == WANT_NOTHING)
        count--;
    reader->plan.reach = count;
    reader->offered = true;
    return status;
}

/* Gives what is left of the first parser's chunk, or as much of it as may be given. */
static int chunk_finish(struct text_reader *reader, uint64_t *rows_left, struct error *error)
{
    const struct consumer *consumer = reader->consumer;
    struct text_parser *parser = reader->parsers;
    while (*rows_left && !text_parser_is_done(parser)) {
        if (!reader->offered && offer_make(reader, error) < 0)
            return -1;
        int status = text_parser_next(parser, &reader->plan,
                                      MIN(*rows_left, text_batch_most(consumer)), error);
        if (status <= 0)
            return status;
        *rows_left -= parser->batch.row_count;
        if (consumer->rows(consumer->context, 0, &parser->batch, error) < 0)
            return -1;
    }
    return 0;
}

static enum text_step rows_give(struct text_reader *reader, uint64_t *rows_left,
                                struct error *error)
{
    uint64_t unlimited = UINT64_MAX, *left = rows_left ? rows_left : &unlimited;
    struct text_parser *parser = reader->parsers;
    for (size_t i = 0; i < STEP_CHUNKS; i++) {
        if (chunk_finish(reader, left, error) < 0)
            return TEXT_FAILED;
        if (*left == 0)
            break;
        if (!rows_left && reader->offered && reader->parser_count > 1 &&
            reader->bulky_bytes >= BULK_AFTER_BYTES) {
            reader->bulky_bytes = BULK_AFTER_BYTES - 1;
            int status = text_bulk_run(&reader->cutter, reader->parsers, reader->parser_count,
                                       STEP_CHUNKS * reader->parser_count, &reader->plan,
                                       reader->consumer, error);
            return status < 0 ? TEXT_FAILED : TEXT_MORE;
        }
        int taken = text_cutter_take(&reader->cutter, &parser->chunk, 0, error);
        if (taken <= 0)
            return taken == SOURCE_END      ? TEXT_ENDED
                   : taken == SOURCE_PAUSED ? TEXT_PAUSED
                                            : TEXT_FAILED;
        text_parser_rewind(parser);
        if (parser->chunk.text.length >= TEXT_CHUNK_BYTES / 64)
            reader->bulky_bytes += parser->chunk.text.length;
    }
    return TEXT_MORE;
}

enum text_step text_reader_step(struct text_reader *reader, uint64_t *rows_left,
                                struct error *error)
{
    if (!reader->guessed) {
        enum text_step step = layout_settle(reader, error);
        if (!reader->guessed)
            return step;
        if (reader->layout.column_count && offer_make(reader, error) < 0)
            return TEXT_FAILED;
    }
    return reader->layout.column_count ? rows_give(reader, rows_left, error) : TEXT_ENDED;
}
