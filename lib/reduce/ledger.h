/* The cells that each group keeps for a plan's measures. Measures share those that they can. */
#ifndef REDUCE_LEDGER_H
#define REDUCE_LEDGER_H

#include "reduce/aggregate.h"
#include "reduce/groups.h"
#include "reduce/plan.h"

#define NO_CELL SIZE_MAX
#define NO_COLUMN SIZE_MAX

/* What a cell is fed of a sample that align shares out. */
enum portion { PORTION_WHOLE, PORTION_SHARED, PORTION_WEIGHT };

struct account {
    const struct aggregate *aggregate;
    size_t input;
    enum portion portion;
    size_t offset; /* among a group's cells */
    size_t shown;  /* the column of the result that holds all its elements, or NO_COLUMN */
};

/* The offsets of the cells that a measure is made from, or NO_CELL. */
struct reading {
    size_t main, second, vector;
};

struct ledger {
    const struct plan *plan;
    struct account *accounts;
    size_t account_count, cell_size;
    struct reading *readings; /* of each measure */
    bool *refuses_arrays;     /* of each input */
};

void ledger_init(struct ledger *ledger, const struct plan *plan);
void ledger_free(struct ledger *ledger);

/*
 * Appends a group's entry: its key, and then its cells. Nothing is added to it after this. Without
 * groups, an array that `follows_values` is not repeated, which halves what a wave of arrays costs.
 */
void ledger_encode(const struct ledger *ledger, const struct groups *groups, char *cells,
                   bool follows_values, struct buffer *out);
/* Asks for the finished values that the entries of this input leave out. */
void ledger_want_values(const struct ledger *ledger, struct offer *offer);
/* Merges those values. */
int ledger_merge_values(const struct ledger *ledger, struct groups *groups,
                        const struct batch *batch, struct error *error);
/* Merges the next entry into its group. */
int ledger_merge(const struct ledger *ledger, struct groups *groups, struct cursor *entries,
                 struct error *error);
/* Makes each kind of cell float in every group, if it is in any. */
void ledger_widen(const struct ledger *ledger, struct groups *groups);
/* Releases the cells and drops the groups. */
void ledger_clear(const struct ledger *ledger, struct groups *groups);

#endif
