/* The reader that passes bytes on unparsed. With --every, it cuts them at the ends of lines. */
#include "text/reader.h"

enum { RAW_BLOCK = 1 << 16 };

struct raw_reader {
    struct reader *reader;
    struct buffer held;
    size_t given; /* the bytes at the front of `held` that have been delivered */
};

static enum format_match raw_match(const struct reader *reader, struct span start, bool is_all)
{
    (void)start, (void)is_all;
    return reader->sink->consumer->bytes ? FORMAT_MATCHES : FORMAT_DIFFERS;
}

static void *raw_open(struct reader *reader)
{
    struct raw_reader *raw = memory_new(1, sizeof *raw);
    raw->reader = reader;
    return raw;
}

static void raw_close(void *state)
{
    buffer_free(&((struct raw_reader *)state)->held);
    free(state);
}

static int bytes_give(struct raw_reader *raw, size_t length, struct error *error)
{
    struct reader *reader = raw->reader;
    const struct consumer *consumer = reader->sink->consumer;
    struct span bytes = {raw->held.data + raw->given, length};
    raw->given += length;
    reader->part_begun |= length > 0;
    if (reader->sink->discarding)
        return 0;
    return consumer->bytes(consumer->context, &reader->origin, bytes, error);
}

/* Counts as many held lines as fit into the current part, and returns their length in bytes. */
static size_t lines_take(struct raw_reader *raw, size_t searched)
{
    const char *start = raw->held.data + raw->given, *taken = start;
    const char *at = start + searched, *end = raw->held.data + raw->held.length;
    while (raw->reader->rows_left && (at = memchr(at, '\n', (size_t)(end - at)))) {
        taken = ++at;
        raw->reader->rows_left--;
        raw->reader->units_taken++;
    }
    return (size_t)(taken - start);
}

static enum read_step raw_step(void *state, struct error *error)
{
    struct raw_reader *raw = state;
    const struct reader *reader = raw->reader;
    struct buffer *held = &raw->held;
    size_t length = reader->cuts && raw->given ? lines_take(raw, 0) : 0;
    ssize_t got = 1;
    if (length == 0) {
        buffer_drop(held, raw->given);
        raw->given = 0;
        size_t searched = held->length;
        got = source_read(reader->source, buffer_reserve(held, RAW_BLOCK), RAW_BLOCK, 0, error);
        if (got < 0)
            return read_step_of(got);
        held->length += (size_t)got;
        length = reader->cuts && got ? lines_take(raw, searched) : held->length;
    }
    bool empty = got == SOURCE_END && !reader->part_begun && reader->part_count == 0;
    if ((length || empty) && bytes_give(raw, length, error) < 0)
        return READ_FAILED;
    return got == SOURCE_END ? READ_ENDED : READ_MORE;
}

const struct input_format raw_format = {raw_match, raw_open, raw_step, raw_close, false};
