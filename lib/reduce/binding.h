/* Where the columns that a plan reads are in the table of the current input. */
#pragma once

#include "reduce/groups.h"
#include "reduce/operand.h"
#include "reduce/plan.h"

/* With only its plan set, it is bound to no table yet. */
struct binding {
    struct reduce_plan *plan;
    size_t *fields;      /* the index in the table of each input of the plan */
    struct table *table; /* a copy of the table that the fields are in */
    uint64_t changes;    /* counts the tables that were bound */
};

/* Finds the plan's columns, unless the table is the same as the last, and projects them. */
int binding_on_schema(struct binding *binding, struct schema *schema, struct error *error);
void binding_free(struct binding *binding);

static inline struct operand binding_operand(const struct binding *binding,
                                             const struct batch *batch, size_t input)
{
    size_t field = binding->fields[input];
    return operand_of(batch, field, table_field(binding->table, field).name);
}

/* Where one thread makes keys. All zeros is ready. */
struct key_maker {
    struct key_part *parts;
    size_t part_count;
    struct buffer bytes;
};

/*
 * Gives the key of each of up to SLICE_ROWS rows; they last until the next call. `bins`, unless it
 * is NULL, is a last part.
 */
void binding_make_keys(const struct binding *binding, struct key_maker *maker,
                       const struct batch *batch, const size_t *rows, const int64_t *bins,
                       size_t count, struct span *keys);
void key_maker_free(struct key_maker *maker);
