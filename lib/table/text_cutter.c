/* Cutting a source's text into chunks of whole rows. */
#include "table/text_cutter.h"

#include <inttypes.h>

#include "table/text_bytes.h"
#include "table/text_split.h"

enum { READ_LEAST = 1 << 14 };

void text_cutter_free(struct text_cutter *cutter)
{
    buffer_free(&cutter->pending);
}

static void returns_translate(struct text_cutter *cutter, size_t from)
{
    char *text = cutter->pending.data;
    size_t kept = from;
    for (size_t at = from; at < cutter->pending.length; at++) {
        char byte = text[at];
        if (byte != '\n' || !cutter->after_return)
            text[kept++] = (char)(byte == '\r' ? '\n' : byte);
        cutter->after_return = byte == '\r';
    }
    cutter->pending.length = kept;
}

void text_cutter_use_returns(struct text_cutter *cutter)
{
    cutter->returns_end_lines = true;
    returns_translate(cutter, 0);
    text_pad(&cutter->pending);
}

ssize_t text_cutter_read(struct text_cutter *cutter, int wait_ms, struct error *error)
{
    struct buffer *pending = &cutter->pending;
    if (cutter->ended)
        return SOURCE_END;
    /* The first reads are small, so that a small input takes little memory. */
    size_t start = pending->length, room = READ_LEAST;
    if (cutter->lines_cut && start + room < TEXT_CHUNK_BYTES)
        room = TEXT_CHUNK_BYTES - start;
    char *space = buffer_reserve(pending, room + TEXT_PADDING);
    ssize_t got = source_read(cutter->source, space, room, wait_ms, error);
    pending->length += (size_t)MAX(got, 0);
    if (cutter->returns_end_lines)
        returns_translate(cutter, start);
    cutter->ended = got == SOURCE_END;
    if (cutter->ended && start && pending->data[start - 1] != '\n') {
        buffer_put_u8(pending, '\n');
        cutter->newline_added = true;
    }
    text_pad(pending);
    return got;
}

void text_cutter_skip(struct text_cutter *cutter, size_t length)
{
    for (size_t at = 0; at < length; at++)
        cutter->lines_cut += cutter->pending.data[at] == '\n';
    buffer_drop(&cutter->pending, length);
    text_pad(&cutter->pending);
}

/* As in text_split, a quote opens only at the start of a field, or to double the one before. */
static bool quote_opens(const struct text_cutter *cutter, size_t at)
{
    const char *text = cutter->pending.data;
    if (at == cutter->after_quote)
        return true;
    while (at && text[at - 1] != cutter->delimiter && is_blank(text[at - 1]))
        at--;
    if (at && text[at - 1] == cutter->delimiter)
        return true;
    if (at >= 3)
        at -= mark_length(text + at - 3);
    return at == 0 || text[at - 1] == '\n';
}

/* Finds the end of the last whole row. */
static void pending_scan(struct text_cutter *cutter)
{
    const char *text = cutter->pending.data;
    size_t at = cutter->scanned, length = cutter->pending.length;
    bool quotes_span_lines = cutter->delimiter != TEXT_BLANKS && cutter->delimiter != TEXT_VERBATIM;
    const char *quote = memchr(text + at, '"', length - at);
    size_t plain = quote && quotes_span_lines ? (size_t)(quote - text) : length;
    const char *newline = cutter->in_quotes ? NULL : memrchr(text + at, '\n', plain - at);
    if (newline)
        cutter->whole = (size_t)(newline + 1 - text);
    for (at = plain; at < length; at += 64) {
        for (uint64_t bits = block_find(text + at, '"', '\n'); bits; bits &= bits - 1) {
            size_t found = at + (size_t)__builtin_ctzll(bits);
            if (text[found] == '\n') {
                cutter->whole = cutter->in_quotes ? cutter->whole : found + 1;
            } else if (cutter->in_quotes) {
                cutter->in_quotes = false;
                cutter->after_quote = found + 1;
            } else {
                cutter->in_quotes = quote_opens(cutter, found);
            }
        }
    }
    cutter->has_quotes |= quote != NULL;
    cutter->scanned = length;
}

/* The chunk takes the pending buffer, and gives its own to hold what is left. */
static void chunk_cut(struct text_cutter *cutter, struct text_chunk *chunk)
{
    struct buffer rest = chunk->text;
    rest.length = 0;
    buffer_put(&rest, cutter->pending.data + cutter->whole, cutter->pending.length - cutter->whole);
    text_pad(&rest);
    *chunk = (struct text_chunk){.text = cutter->pending,
                                 .first_line = cutter->lines_cut + 1,
                                 .has_quotes = cutter->has_quotes,
                                 .newline_added = cutter->newline_added};
    chunk->text.length = cutter->whole;
    text_pad(&chunk->text);
    chunk->line_count = bytes_count(buffer_span(&chunk->text), '\n', false);
    cutter->lines_cut += chunk->line_count;
    cutter->pending = rest;
    cutter->scanned = cutter->whole = cutter->after_quote = 0;
    cutter->in_quotes = cutter->has_quotes = false;
}

int text_cutter_refuse(const struct text_cutter *cutter, uint64_t line, struct error *error)
{
    return error_set(error, "%s:%" PRIu64 ": %s than the limit of %d MiB", cutter->file, line,
                     cutter->in_quotes ? "a quote is not closed, or its row is longer"
                                       : "the line is longer",
                     TEXT_LINE_MOST >> 20);
}

int text_cutter_take(struct text_cutter *cutter, struct text_chunk *chunk, int wait_ms,
                     struct error *error)
{
    for (pending_scan(cutter); !cutter->whole || cutter->pending.length < TEXT_CHUNK_BYTES / 2;) {
        if (cutter->pending.length > TEXT_LINE_MOST)
            return text_cutter_refuse(cutter, cutter->lines_cut + 1, error);
        ssize_t got = text_cutter_read(cutter, cutter->whole ? 0 : wait_ms, error);
        pending_scan(cutter);
        if (got == SOURCE_END && !cutter->whole)
            cutter->whole = cutter->pending.length; /* with an open quote, which the parser names */
        if (got == SOURCE_FAILED || (got <= 0 && !cutter->whole))
            return (int)got;
        if (got <= 0)
            break;
    }
    chunk_cut(cutter, chunk);
    return 1;
}
