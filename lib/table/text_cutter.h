/* Cutting a source's text into chunks of whole rows, which can be parsed apart. */
#ifndef TABLE_TEXT_CUTTER_H
#define TABLE_TEXT_CUTTER_H

#include "table/source.h"

/* Small enough to stay in a core's own cache, with the columns that are made from it. */
enum { TEXT_CHUNK_BYTES = 1 << 17 };

struct text_chunk {
    struct buffer text; /* padded; it ends with a newline */
    uint64_t first_line;
    size_t line_count;
    bool has_quotes;
    bool newline_added;
};

/* All zeros but for the first two. */
struct text_cutter {
    struct source *source;
    const char *file;
    char delimiter; /* set before the first chunk is taken */
    bool ended;
    bool newline_added;
    bool returns_end_lines; /* as on the old Macintosh */
    bool after_return;
    struct buffer pending; /* read and not yet cut; it begins a row */
    uint64_t lines_cut;
    size_t scanned, whole; /* of the pending bytes: those looked at, and those in whole rows */
    size_t after_quote;    /* the offset that follows the last closing quote */
    bool in_quotes, has_quotes;
};

void text_cutter_free(struct text_cutter *cutter);

/* Reads once, as source_read does, into the pending bytes. At the end it ends their last line. */
ssize_t text_cutter_read(struct text_cutter *cutter, int wait_ms, struct error *error);
/* From now on, and in the pending bytes, a carriage return ends a line. */
void text_cutter_use_returns(struct text_cutter *cutter);
/* Drops whole lines from the front of the pending bytes, before the first chunk is taken. */
void text_cutter_skip(struct text_cutter *cutter, size_t length);

/* Replaces the chunk with the next and returns 1, or SOURCE_END, _FAILED or _PAUSED. */
int text_cutter_take(struct text_cutter *cutter, struct text_chunk *chunk, int wait_ms,
                     struct error *error);

/* Describes the row that begins on that line as past the limit. Returns -1. */
int text_cutter_refuse(const struct text_cutter *cutter, uint64_t line, struct error *error);

#endif
