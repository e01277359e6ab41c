/* The cells that each group keeps for a plan's measures. Measures share those that they can. */
#pragma once

#include <stdatomic.h>

#include "reduce/aggregate.h"
#include "reduce/plan.h"

#define NO_CELL SIZE_MAX
#define NO_COLUMN SIZE_MAX

/* What a cell gets of a sample under align: all of it, value times share, or the share. */
enum sample_share { SHARE_WHOLE, SHARE_VALUE, SHARE_WEIGHT };

struct accumulator {
    const struct aggregate *aggregate;
    size_t input, second_input;
    enum sample_share share;
    size_t offset;       /* among a group's cells */
    size_t value_column; /* the column of the result that holds all its elements, or NO_COLUMN */
};

/* The offsets of the cells that a measure is made from, or NO_CELL. */
struct measure_cells {
    size_t main, second, vector;
};

struct accumulator_layout {
    const struct reduce_plan *plan;
    struct accumulator *accumulators;
    size_t accumulator_count, cell_size;
    struct measure_cells *offsets; /* of each measure */
    bool *refuses_arrays;          /* of each input */
    bool counts_na;                /* some accumulator is the na_aggregate */
};

void accumulators_init(struct accumulator_layout *layout, const struct reduce_plan *plan);
void accumulators_free(struct accumulator_layout *layout);

/* How cells are encoded. */
enum cells_form {
    CELLS_DUMPED, /* for this process alone */
    CELLS_STATE,
    /* Without groups, an array is not repeated, which halves what a wave of arrays costs. */
    CELLS_AFTER_VALUES,
};

/*
 * Appends the first or a later piece of a group's cells, and returns whether any is left. Nothing
 * is added to them after this. An entry of state is a key and one piece.
 */
bool accumulators_encode(const struct accumulator_layout *layout, char *cells, enum cells_form form,
                         bool is_first, struct buffer *out);
/* Asks for the finished values that the entries of this input leave out. */
void accumulators_project_values(const struct accumulator_layout *layout, struct schema *schema);
/* Merges those values. */
int accumulators_merge_values(const struct accumulator_layout *layout, char *cells,
                              const struct batch *batch, struct error *error);
/* Merges one piece. State of the first version has no counts of NA. */
int accumulators_merge(const struct accumulator_layout *layout, char *cells, bool has_na,
                       struct cursor *piece, struct error *error);
/* Notes, in a flag for each accumulator, which of these cells are wide. */
void accumulators_survey(const struct accumulator_layout *layout, const char *cells,
                         atomic_uint *are_wide);
/* Widens the cells that are wide in any group. */
void accumulators_widen(const struct accumulator_layout *layout, char *cells,
                        const atomic_uint *are_wide);
void accumulators_release(const struct accumulator_layout *layout, char *cells);
