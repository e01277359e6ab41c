/* Turning a chunk of text into batches. Each thread has a parser of its own. */
#ifndef TABLE_TEXT_PARSER_H
#define TABLE_TEXT_PARSER_H

#include "table/text_column.h"

/* All zeros is a parser whose chunk is used up. */
struct text_parser {
    struct text_chunk chunk;
    struct batch batch;

    struct text_cells cells;
    size_t row;       /* the next of the cells */
    size_t rows_most; /* in the next batch, after one that a change of type cut short; or 0 */
    struct place place;
    struct column *columns;
    struct text_store *stores;
    size_t store_count;
};

void text_parser_free(struct text_parser *parser);
/* After the chunk has been replaced. */
void text_parser_rewind(struct text_parser *parser);

static inline bool text_parser_is_done(const struct text_parser *parser)
{
    return parser->row == parser->cells.row_count &&
           parser->cells.offset == parser->chunk.text.length;
}

/*
 * Makes the chunk's next batch, of at most `most` rows, and returns 1; or 0 at its end. All the
 * rows before a bad one are given before it is a failure.
 */
int text_parser_next(struct text_parser *parser, const struct text_plan *plan, size_t most,
                     struct error *error);

#endif
