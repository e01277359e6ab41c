/* The inside of a derivation: what was asked for, and what that means for the current input. */
#pragma once

#include "expr/derive.h"
#include "expr/join.h"
#include "expr/rows.h"
#include "expr/where.h"

/* A derivation bound to one table. */
struct derived_table {
    struct expr_pool pool;
    struct table *input;
    bool is_raw;
    size_t source_count; /* the fields of the input and of the joined table */
    struct expr_list conditions, outputs;
    struct table table;
    enum projection *wanted; /* for each output, by the inner consumer */
    enum projection *given;  /* for each source, by the reader */
    bool *used;              /* for each source */
};

struct derive_worker {
    struct evaluator evaluator;
    struct row_selection selection;
    struct row_store store;
};

struct derivation {
    struct expr_pool pool;
    struct buffer identity, conditions;
    struct filter *filters;
    size_t filter_count;
    struct expr_list sets, selected, order;
    struct join_options join_options;

    const struct consumer *inner;
    bool (*is_raw)(void *context, const struct schema *schema);
    struct consumer outer;
    struct column_list names;
    struct join *join;
    struct error join_error; /* why there is no join, though one was asked for */
    bool retypes_own;
    bool deriving; /* the current input is not simply passed on */
    struct derived_table bound;
    struct derive_worker *workers;
};

/* Binds the derivation to an input's table, unless it is bound to an equal one. */
int derivation_bind(struct derivation *derivation, const struct table *input, bool is_raw,
                    struct error *error);
/* Lists in `names` the columns that the input itself must have. */
void derivation_list_names(struct derivation *derivation);
