/* Cutting a source's text into chunks of whole rows, which can be parsed apart. */
#pragma once

#include "base/source.h"

/* A chunk is small enough to stay in a core's own cache, with the columns made from it. */
enum { TEXT_CHUNK_BYTES = 1 << 17 };

struct text_chunk {
    struct buffer text; /* padded; it ends with a newline */
    uint64_t first_line;
    size_t line_count;
    bool has_quotes;
    bool newline_added;
};

/* Set `source` and `file`, and leave the rest zero. */
struct text_chunker {
    struct source *source;
    const char *file;
    char delimiter;    /* set before the first chunk is taken */
    bool plain_quotes; /* no row goes on past a newline, whatever its quotes */
    /* If set, it may change the bytes of each chunk that is taken, but not its lines. */
    void (*edit)(void *context, struct text_chunk *chunk);
    void *edit_context;
    bool ended;
    bool newline_added;
    bool returns_end_lines; /* a lone carriage return ends a line, as on the old Macintosh */
    bool after_return;
    struct buffer pending; /* read and not yet cut; it begins a row */
    uint64_t lines_cut;
    size_t scanned, whole; /* of the pending bytes: those looked at, and those in whole rows */
    size_t after_quote;    /* the offset that follows the last closing quote */
    bool in_quotes, has_quotes;
};

void text_chunker_free(struct text_chunker *chunker);

/* Reads once, as source_read does, into the pending bytes. At the end it ends their last line. */
ssize_t text_chunker_read(struct text_chunker *chunker, int wait_ms, struct error *error);
/* From now on, and in the pending bytes, a carriage return ends a line. */
void text_chunker_use_returns(struct text_chunker *chunker);
/* Drops whole lines from the front of the pending bytes, before the first chunk is taken. */
void text_chunker_skip(struct text_chunker *chunker, size_t length);

/* Replaces the chunk with the next and returns 1, or SOURCE_END, _FAILED or _PAUSED. */
int text_chunker_take(struct text_chunker *chunker, struct text_chunk *chunk, int wait_ms,
                      struct error *error);

/* Replaces the chunk with the first `whole` pending bytes, for a format that finds its own rows. */
void text_chunker_cut(struct text_chunker *chunker, struct text_chunk *chunk);

/* Sets the error that the row beginning on that line is too long. Returns -1. */
int text_chunker_refuse(const struct text_chunker *chunker, uint64_t line, struct error *error);
