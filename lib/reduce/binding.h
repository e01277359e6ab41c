/* Where the columns that a plan reads are in the table of the current input. */
#ifndef REDUCE_BINDING_H
#define REDUCE_BINDING_H

#include "reduce/plan.h"

/* All zeros but the plan is bound to nothing yet. */
struct binding {
    struct plan *plan;
    size_t *fields; /* of each input */
    char **names;   /* of the table's fields */
    size_t name_count;
    uint64_t changes; /* of the table */
};

/* Finds the plan's columns, unless the table has the names of the last one, and asks for them. */
int binding_offer(struct binding *binding, struct offer *offer, struct error *error);
void binding_free(struct binding *binding);

static inline struct operand binding_operand(const struct binding *binding,
                                             const struct batch *batch, size_t input)
{
    size_t field = binding->fields[input];
    return operand_of(batch, field,
                      field < FIELD_RANK ? binding->names[field]
                                         : binding->plan->inputs[input].name);
}

/* 1 if the row passes every --where, 0 if not, or -1. */
int binding_selects(const struct binding *binding, const struct batch *batch, size_t row,
                    struct buffer *scratch, struct error *error);
/* Appends the row's value in each group column to a key that has `part_count` parts in all. */
void binding_put_key(const struct binding *binding, const struct batch *batch, size_t row,
                     size_t part_count, struct buffer *key, struct buffer *scratch);

#endif
