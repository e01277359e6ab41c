/* Evaluating bound expressions on batches. Each thread needs an evaluator of its own. */
#pragma once

#include "expr/tree.h"
#include "table/cells.h"
#include "table/consumer.h"

enum { EXPR_SLICE_ROWS = 256 };

/* All zeros is ready. */
struct evaluator {
    const struct batch *batch;
    struct error *error;
    enum expr_type wanted; /* of the call that is about to be evaluated */
    bool lenient;          /* inside TRY_CAST: text that cannot be converted is NULL */
    struct buffer scratch;
    struct buffer spares; /* pointers to slices' worth of values, of which `borrowed` are in use */
    size_t borrowed;
    struct buffer blocks; /* pointers to the blocks of text made for this slice */
    char *room;           /* the unused end of the last block */
    size_t room_left;
    void *match; /* PCRE2's memory for matching */
    void (*match_free)(void *match);
};

/* Rows of a batch, by their indexes. */
struct row_selection {
    uint32_t *rows;
    size_t count, capacity;
};

/* Selects every row of a batch of that many. */
void selection_fill(struct row_selection *selection, size_t count);

/* Keeps only the selected rows for which the condition is true. */
int evaluator_filter(struct evaluator *evaluator, const struct expr *condition,
                     const struct batch *batch, struct row_selection *selection,
                     struct error *error);
/* Replaces the cells by the value for each selected row, as that projection has it. */
int evaluator_column(struct evaluator *evaluator, const struct expr *expr,
                     const struct batch *batch, const struct row_selection *selection,
                     enum projection projection, struct cells *cells, struct error *error);
/* Begins work on a slice of this batch, which ends the life of earlier values. */
void evaluator_begin(struct evaluator *evaluator, const struct batch *batch, struct error *error);
void evaluator_free(struct evaluator *evaluator);
