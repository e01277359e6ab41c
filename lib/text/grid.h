/* The columns of a table whose fields are parted by blanks, and how a row is cut into them. */
#pragma once

#include "text/sample.h"

/* Positions count the places of a terminal, from 0. */
struct word {
    struct text_field field;
    uint32_t start, end;
};

struct grid_column {
    uint32_t start, end; /* of its name */
    uint32_t gutter;     /* the blank position that parts it from the next column */
    bool numeric;
};

struct grid {
    struct grid_column *columns;
    size_t count;
    bool aligned;   /* rows are cut at the gutters; otherwise their words are counted off */
    bool plain;     /* every row seen has one word for each column */
    bool irregular; /* before the last column, some cell is empty or has several words */
    bool has_numbers;
    bool clocked;    /* rows begin with the time of day, as those of sar do */
    bool remarks;    /* the last column has no name, and takes what follows a number */
    uint32_t indent; /* a marker such as systemctl's bullet may stand before this position */
};

/* How well a row fits, from worst to best. */
enum row_fit {
    FIT_NONE,  /* there is no telling which word belongs where */
    FIT_LOOSE, /* it is short or long, or has been pushed out of line */
    FIT_TIGHT, /* it has a word for each column, or each cell stands under its name */
};

/* Memory for cutting rows, which starts as all zeros. */
struct grid_cutter {
    struct word *words;
    size_t word_count, word_capacity;
    struct text_field *cells; /* the result: one for each column */
    size_t cell_capacity;
};

void grid_cutter_free(struct grid_cutter *cutter);
/* Fills the cutter's words from a line, which has its newline, less any marker before it. */
void grid_words(const struct grid *grid, struct grid_cutter *cutter, struct span line);
enum row_fit grid_cut(const struct grid *grid, struct grid_cutter *cutter, struct span line);
/* Cuts the cutter's words at the gutters only; FIT_NONE if a word lies across one. */
enum row_fit grid_cut_by_position(const struct grid *grid, struct grid_cutter *cutter);
/* The same, but such a word moves the later columns along. */
enum row_fit grid_cut_with_pushes(const struct grid *grid, struct grid_cutter *cutter);

/* The text from one word to a later one, as it was written. */
struct text_field words_join(const struct word *first, const struct word *last);
