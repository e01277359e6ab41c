/* Cutting a source's text into chunks of whole rows. */
#include "text/chunker.h"

#include <inttypes.h>

#include "text/bytes.h"
#include "text/split.h"

enum { READ_MIN = 1 << 14 };

void text_chunker_free(struct text_chunker *chunker)
{
    buffer_free(&chunker->pending);
}

static void returns_translate(struct text_chunker *chunker, size_t from)
{
    char *text = chunker->pending.data;
    size_t kept = from;
    for (size_t at = from; at < chunker->pending.length; at++) {
        char byte = text[at];
        if (byte != '\n' || !chunker->after_return)
            text[kept++] = (char)(byte == '\r' ? '\n' : byte);
        chunker->after_return = byte == '\r';
    }
    chunker->pending.length = kept;
}

void text_chunker_use_returns(struct text_chunker *chunker)
{
    chunker->returns_end_lines = true;
    returns_translate(chunker, 0);
    text_pad(&chunker->pending);
}

ssize_t text_chunker_read(struct text_chunker *chunker, int wait_ms, struct error *error)
{
    struct buffer *pending = &chunker->pending;
    if (chunker->ended)
        return SOURCE_END;
    /* The first reads are small, so that a small input takes little memory. */
    size_t start = pending->length, room = READ_MIN;
    if (chunker->lines_cut && start + room < TEXT_CHUNK_BYTES)
        room = TEXT_CHUNK_BYTES - start;
    char *space = buffer_reserve(pending, room + TEXT_PADDING);
    ssize_t got = source_read(chunker->source, space, room, wait_ms, error);
    pending->length += (size_t)MAX(got, 0);
    if (chunker->returns_end_lines)
        returns_translate(chunker, start);
    chunker->ended = got == SOURCE_END;
    if (chunker->ended && start && pending->data[start - 1] != '\n') {
        buffer_put_u8(pending, '\n');
        chunker->newline_added = true;
    }
    text_pad(pending);
    return got;
}

void text_chunker_skip(struct text_chunker *chunker, size_t length)
{
    chunker->lines_cut += lines_count((struct span){chunker->pending.data, length});
    buffer_drop(&chunker->pending, length);
    text_pad(&chunker->pending);
}

/* As in text_split, a quote opens only at the start of a field, or to double the one before. */
static bool quote_opens(const struct text_chunker *chunker, size_t at)
{
    const char *text = chunker->pending.data;
    if (at == chunker->after_quote)
        return true;
    while (at && text[at - 1] != chunker->delimiter && is_blank(text[at - 1]))
        at--;
    if (at && text[at - 1] == chunker->delimiter)
        return true;
    if (at >= 3)
        at -= mark_length(text + at - 3);
    return at == 0 || text[at - 1] == '\n';
}

/* Finds the end of the last whole row. */
static void pending_scan(struct text_chunker *chunker)
{
    const char *text = chunker->pending.data;
    size_t at = chunker->scanned, length = chunker->pending.length;
    bool quotes_span_lines = !chunker->plain_quotes && chunker->delimiter != TEXT_BLANKS &&
                             chunker->delimiter != TEXT_VERBATIM;
    const char *quote = memchr(text + at, '"', length - at);
    size_t plain = quote && quotes_span_lines ? (size_t)(quote - text) : length;
    const char *newline = chunker->in_quotes ? NULL : memrchr(text + at, '\n', plain - at);
    if (newline)
        chunker->whole = (size_t)(newline + 1 - text);
    for (at = plain; at < length; at += 64) {
        for (uint64_t bits = block_find(text + at, '"', '\n'); bits; bits &= bits - 1) {
            size_t found = at + (size_t)__builtin_ctzll(bits);
            if (text[found] == '\n') {
                chunker->whole = chunker->in_quotes ? chunker->whole : found + 1;
            } else if (chunker->in_quotes) {
                chunker->in_quotes = false;
                chunker->after_quote = found + 1;
            } else {
                chunker->in_quotes = quote_opens(chunker, found);
            }
        }
    }
    chunker->has_quotes |= quote != NULL;
    chunker->scanned = length;
}

/* The chunk takes the pending buffer, and gives its own to hold what is left. */
void text_chunker_cut(struct text_chunker *chunker, struct text_chunk *chunk)
{
    struct buffer rest = chunk->text;
    rest.length = 0;
    buffer_put(&rest, chunker->pending.data + chunker->whole,
               chunker->pending.length - chunker->whole);
    text_pad(&rest);
    *chunk = (struct text_chunk){.text = chunker->pending,
                                 .first_line = chunker->lines_cut + 1,
                                 .has_quotes = chunker->has_quotes,
                                 .newline_added = chunker->newline_added};
    chunk->text.length = chunker->whole;
    text_pad(&chunk->text);
    chunk->line_count = bytes_count(buffer_span(&chunk->text), '\n', false);
    chunker->lines_cut += chunk->line_count;
    chunker->pending = rest;
    chunker->scanned = chunker->whole = chunker->after_quote = 0;
    chunker->in_quotes = chunker->has_quotes = false;
}

int text_chunker_refuse(const struct text_chunker *chunker, uint64_t line, struct error *error)
{
    return error_set(error, "%s:%" PRIu64 ": %s than the limit of %d MiB", chunker->file, line,
                     chunker->in_quotes ? "a quote is not closed, or its row is longer"
                                        : "the line is longer",
                     TEXT_LINE_MAX >> 20);
}

int text_chunker_take(struct text_chunker *chunker, struct text_chunk *chunk, int wait_ms,
                      struct error *error)
{
    for (pending_scan(chunker);
         !chunker->whole || chunker->pending.length < TEXT_CHUNK_BYTES / 2;) {
        if (chunker->pending.length > TEXT_LINE_MAX)
            return text_chunker_refuse(chunker, chunker->lines_cut + 1, error);
        ssize_t got = text_chunker_read(chunker, chunker->whole ? 0 : wait_ms, error);
        pending_scan(chunker);
        if (got == SOURCE_END && !chunker->whole)
            chunker->whole =
                chunker->pending.length; /* with an open quote, which the parser names */
        if (got == SOURCE_FAILED || (got <= 0 && !chunker->whole))
            return (int)got;
        if (got <= 0)
            break;
    }
    text_chunker_cut(chunker, chunk);
    if (chunker->edit)
        chunker->edit(chunker->edit_context, chunk);
    return 1;
}
