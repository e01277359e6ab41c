/* Finding where each field of a chunk lies, some thousands of rows at a time. */
#pragma once

#include "text/chunker.h"
#include "text/layout.h"

/* A layout, with the consumer's projection of it. */
struct text_plan {
    const struct text_layout *layout;
    const struct origin *origin;
    enum projection *projections;
    bool want_lines, want_rest, want_empty_rows;
    size_t wanted_end; /* no column from this one on is wanted */
};

/*
 * Cell i, counted along rows of `width`, is text[bounds[i]..bounds[i + 1] - 1). Simple rows stay in
 * place in their chunk, with their blanks and quotes. Others are copied, in the wanted columns
 * only.
 */
struct text_cells {
    const char *text; /* padded */
    uint32_t *bounds;
    size_t width, row_count;
    bool in_place;
    bool untrimmed;    /* a cell may have blanks or quotes around it */
    uint32_t *lines;   /* of copied rows, counted from the chunk's first */
    struct span *rows; /* copied rows as written, if they are wanted */

    size_t offset; /* the bytes of the chunk that have been split */
    uint32_t line; /* the lines of it that have been split */
    struct buffer copy;
    struct grid_cutter cutter;
    size_t bounds_capacity, lines_capacity, rows_capacity;
};

void text_cells_free(struct text_cells *cells);
/* Call this before the first split of each chunk. */
void text_cells_rewind(struct text_cells *cells);
/*
 * Replaces the cells with the next of the chunk; there are none at its end. They stop before a
 * malformed row, so the call fails only when that row is the first.
 */
int text_cells_split(struct text_cells *cells, const struct text_chunk *chunk,
                     const struct text_plan *plan, struct error *error);

/* Makes room for so many bounds. */
void text_cells_reserve(struct text_cells *cells, size_t count);
/* The way of text_cells_split for any chunk, however its rows are written. */
int text_cells_copy(struct text_cells *cells, const struct text_chunk *chunk,
                    const struct text_plan *plan, struct error *error);

/* Returns a row as written, with its line end. */
struct span text_cells_row(const struct text_cells *cells, size_t row);
