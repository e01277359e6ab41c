/* The interface of each kind of reduction. Callbacks return 0, or -1 with the error set. */
#pragma once

#include "reduce/reducer.h"
#include "reduce/result.h"

struct reduction {
    void *(*create)(struct reduce_plan *plan);
    void (*destroy)(void *self);

    /* Raw input, as in struct consumer. `bytes` is NULL where text is read as a table. */
    int (*schema)(void *self, struct schema *schema, struct error *error);
    int (*rows)(void *self, unsigned worker, const struct batch *batch, struct error *error);
    int (*bytes)(void *self, const struct origin *origin, struct span bytes, struct error *error);
    bool any_order;

    /* Begins an input of this plan's state, whose finished values name the columns. May be NULL. */
    void (*on_state_schema)(void *self, struct schema *schema);
    /* Takes those values too, if `on_state_schema` set want_both. */
    int (*merge_values)(void *self, const struct batch *batch, struct error *error);
    /* Merges the next entry; a malformed one fails the cursor. */
    int (*merge)(void *self, struct cursor *entries, const struct origin *origin,
                 struct error *error);

    /* Gives the wave's columns, rows and entries to the result, and forgets the wave. */
    int (*finish)(void *self, struct result *result, struct error *error);
    /* Of fold alone: appends a drawing instead. */
    int (*draw)(void *self, enum drawing drawing, struct buffer *out, struct error *error);
};

extern const struct reduction summary_reduction; /* measures, hist and align */
extern const struct reduction top_k_reduction;   /* top and first */
extern const struct reduction concat_reduction;
extern const struct reduction classes_reduction;
extern const struct reduction fold_reduction;
