/* Finding where each field of a chunk lies, some thousands of rows at a time. */
#ifndef TABLE_TEXT_CELLS_H
#define TABLE_TEXT_CELLS_H

#include "table/text_cutter.h"
#include "table/text_layout.h"

/* A layout, and what is wanted of it. */
struct text_plan {
    const struct text_layout *layout;
    const struct origin *origin;
    const enum want *wants;
    bool want_lines, want_rest;
    size_t reach; /* no column from this one on is wanted */
};

/*
 * Cell i, counted along rows of `width`, is text[bounds[i]..bounds[i + 1] - 1). Plain rows are
 * seen in their chunk, blanks, quotes and all. Others are copied, with the wanted columns only.
 */
struct text_cells {
    const char *text; /* padded */
    uint32_t *bounds;
    size_t width, row_count;
    bool in_place;
    bool untrimmed;    /* a cell may have blanks or quotes around it */
    uint32_t *lines;   /* of copied rows, counted from the chunk's first */
    struct span *rows; /* copied rows as written, if they are wanted */

    size_t offset; /* how far the chunk has been split, */
    uint32_t line; /* and in lines */
    struct buffer copy;
    size_t bounds_capacity, lines_capacity, rows_capacity;
};

void text_cells_free(struct text_cells *cells);
/* Before the first split of each chunk. */
void text_cells_rewind(struct text_cells *cells);
/*
 * Replaces the cells with the next of the chunk; there are none at its end. They stop before a
 * malformed row, and it is a failure only when it comes first.
 */
int text_cells_split(struct text_cells *cells, const struct text_chunk *chunk,
                     const struct text_plan *plan, struct error *error);

/* A row as written, with its line end. */
struct span text_cells_row(const struct text_cells *cells, size_t row);

#endif
