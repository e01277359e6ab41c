/*
 * What top, first and concat share: choosing the columns that a row keeps, and its way to the
 * result. An entry of their state is a layout, or else ENTRY_ROW, a key, the row's place, and its
 * cells.
 */
#pragma once

#include "reduce/binding.h"
#include "reduce/key.h"
#include "reduce/rowset.h"

struct kept_rows {
    struct reduce_plan *plan;
    struct binding binding;
    struct rowset rowset;
    struct key_form form;
    atomic_uint *key_traits;

    /* Of the raw input: the fields that make a row's cells, and their layout. */
    size_t *fields, field_count, raw_layout;
    uint64_t binding_changes;
    bool is_text, in_tree;

    size_t state_layout; /* of the entries that follow */
};

struct kept_row {
    struct span key;
    struct span place; /* the bytes of its entry that say where it is sorted */
    size_t layout;
    struct span cells;
    size_t number; /* for --number: its place in its group, from 1 */
};

void kept_rows_init(struct kept_rows *kept, struct reduce_plan *plan);
void kept_rows_free(struct kept_rows *kept);

int kept_rows_on_schema(struct kept_rows *kept, struct schema *schema, struct error *error);
/* Appends the cells of a raw row, which has the layout `raw_layout`. */
void kept_rows_encode(const struct kept_rows *kept, const struct batch *batch, size_t row,
                      struct buffer *out, struct buffer *scratch);

/* Reads an entry up to its place. False if it was a layout, which is taken. */
bool kept_rows_begin_entry(struct kept_rows *kept, struct cursor *entries, struct kept_row *row);
/* Reads the cells after the place. False, with the cursor failed, if they are malformed. */
bool kept_rows_end_entry(const struct kept_rows *kept, struct cursor *entries,
                         struct kept_row *row);

/* A result is made in this order. Several threads may survey or put at once. */
void kept_rows_survey(const struct kept_rows *kept, const struct kept_row *row,
                      struct buffer *scratch);
int kept_rows_begin_result(struct kept_rows *kept, struct result *result, struct error *error);
int kept_rows_put(const struct kept_rows *kept, const struct kept_row *row, struct result *result,
                  struct buffer *scratch, struct error *error);
