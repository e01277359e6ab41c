/* A column of a batch, or _host or _rank, read a value at a time as text or as a number. */
#ifndef REDUCE_OPERAND_H
#define REDUCE_OPERAND_H

#include "base/number.h"
#include "table/consumer.h"

/* In place of the index of a field. */
#define FIELD_HOST SIZE_MAX
#define FIELD_RANK (SIZE_MAX - 1)

struct operand {
    const struct batch *batch;
    size_t field;
    const char *name;            /* for messages */
    const struct column *column; /* NULL for _host and _rank */
};

static inline struct operand operand_of(const struct batch *batch, size_t field, const char *name)
{
    return (struct operand){batch, field, name, field < FIELD_RANK ? &batch->columns[field] : NULL};
}

static inline bool operand_has_type(const struct operand *operand, enum column_type type)
{
    return operand->column && operand->column->type == type;
}

static inline bool operand_is_array(const struct operand *operand)
{
    return operand->column && column_type_is_array(operand->column->type);
}

/* Whether operand_text gives each value just as the column holds it. */
bool operand_is_plain_text(const struct operand *operand);
/*
 * The value as text, in place or else in `scratch`, whose contents it replaces. A missing one is
 * empty, and a decimal comma is a point.
 */
struct span operand_text(const struct operand *operand, size_t row, struct buffer *scratch);
enum number_kind operand_try_number(const struct operand *operand, size_t row,
                                    struct number *number);
/* As operand_try_number; NUMBER_INVALID comes with an error that names the row and the column. */
enum number_kind operand_number(const struct operand *operand, size_t row, struct number *number,
                                struct error *error);

#endif
