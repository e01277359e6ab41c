/* A column of a batch, or _host, _rank or _file, read a value at a time as text or as a number. */
#pragma once

#include "base/number.h"
#include "table/columns.h"
#include "table/order.h"
#include "table/value.h"

struct operand {
    const struct batch *batch;
    size_t field;
    const char *name;            /* for messages */
    const struct column *column; /* NULL for those three */
};

static inline struct operand operand_of(const struct batch *batch, size_t field, const char *name)
{
    return (struct operand){batch, field, name,
                            field_is_virtual(field) ? NULL : &batch->columns[field]};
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
static inline bool operand_is_plain_text(const struct operand *operand)
{
    return operand_has_type(operand, COLUMN_TEXT) && !operand->column->missing &&
           !batch_marks(operand->batch).commas;
}

/*
 * The value as text, in place or else in `scratch`, whose contents it replaces. A missing one is
 * empty, and a decimal comma is a point.
 */
struct span operand_text(const struct operand *operand, size_t row, struct buffer *scratch);
/* As operand_text, for several rows at once. */
void operand_texts(const struct operand *operand, const size_t *rows, size_t count,
                   struct span *texts, struct buffer *scratch);
/* A value's place in the one order. It is an error if that depends on how the value is read. */
int operand_sort_key(const struct operand *operand, size_t row, struct span text,
                     struct sort_key *key, struct error *error);
enum number_kind operand_try_number(const struct operand *operand, size_t row,
                                    struct number *number);
/* As operand_try_number; NUMBER_INVALID comes with an error that names the row and the column. */
enum number_kind operand_number(const struct operand *operand, size_t row, struct number *number,
                                struct error *error);
