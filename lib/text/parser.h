/* Turning a chunk of text into batches. Each thread has a parser of its own. */
#pragma once

#include "text/column.h"

/* All zeros is a parser whose chunk is used up. */
struct text_parser {
    struct text_chunk chunk;
    struct batch batch;

    struct text_cells cells;
    size_t row;       /* the next row of `cells` to parse */
    size_t row_limit; /* for the next batch, if a change of type cut the last short; or 0 */
    struct place place;
    struct column *columns;
    struct column_buffers *buffers;
    size_t column_count;
};

void text_parser_free(struct text_parser *parser);
/* Call this after the chunk has been replaced. */
void text_parser_rewind(struct text_parser *parser);

static inline bool text_parser_is_done(const struct text_parser *parser)
{
    return parser->row == parser->cells.row_count &&
           parser->cells.offset == parser->chunk.text.length;
}

/*
 * Makes the chunk's next batch, of at most `limit` rows, and returns 1; or 0 at its end. All the
 * rows before a bad one are returned first, and the next call fails.
 */
int text_parser_next(struct text_parser *parser, const struct text_plan *plan, size_t limit,
                     struct error *error);
