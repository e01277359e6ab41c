/* Values of a batch as text or as numbers, whatever type they came in. */
#include "reduce/operand.h"

#include "table/cells.h"
#include "table/text_value.h"

enum { QUOTED_MOST = 60 };

static void operand_put_text(const struct operand *operand, size_t row, struct buffer *out)
{
    if (operand->field == FIELD_HOST)
        buffer_put_text(out, operand->batch->origin->host);
    else if (operand->field == FIELD_RANK)
        number_put_int(out, operand->batch->origin->rank);
    else if (!column_is_missing(operand->column, row))
        column_put_text(operand->column, row, out);
}

static bool has_decimal_commas(const struct batch *batch)
{
    const struct place *place = batch->place;
    return place && place->marks.commas;
}

bool operand_is_plain_text(const struct operand *operand)
{
    return operand_has_type(operand, COLUMN_TEXT) && !operand->column->missing &&
           !has_decimal_commas(operand->batch);
}

struct span operand_text(const struct operand *operand, size_t row, struct buffer *scratch)
{
    if (operand_is_plain_text(operand))
        return column_text(operand->column, row);
    scratch->length = 0;
    operand_put_text(operand, row, scratch);
    struct span text = {buffer_string(scratch), scratch->length};
    char *comma =
        has_decimal_commas(operand->batch) ? memchr(scratch->data, ',', text.length) : NULL;
    struct number number;
    if (comma && batch_number(operand->batch, text, WANT_ANY, &number) == NUMBER_FLOAT)
        *comma = '.';
    return text;
}

static enum number_kind number_of_int(int64_t value, struct number *number)
{
    *number = (struct number){.integer = value, .real = (double)value};
    return NUMBER_INT;
}

enum number_kind operand_try_number(const struct operand *operand, size_t row,
                                    struct number *number)
{
    const struct column *column = operand->column;
    if (operand->field == FIELD_HOST)
        return number_parse(span_of(operand->batch->origin->host), number);
    if (operand->field == FIELD_RANK)
        return number_of_int(operand->batch->origin->rank, number);
    if (column_is_missing(column, row))
        return NUMBER_MISSING;
    if (column->type == COLUMN_TEXT)
        return batch_number(operand->batch, column_text(column, row), WANT_NUMBER, number);
    if (column->type == COLUMN_INT)
        return number_of_int(((const int64_t *)column->values)[row], number);
    if (operand_is_array(operand))
        return NUMBER_INVALID;
    *number = (struct number){.real = column_double(column, row)};
    return NUMBER_FLOAT;
}

enum number_kind operand_number(const struct operand *operand, size_t row, struct number *number,
                                struct error *error)
{
    enum number_kind kind = operand_try_number(operand, row, number);
    if (kind != NUMBER_INVALID)
        return kind;
    if (operand_is_array(operand)) {
        batch_error(operand->batch, row, error, "column %s holds arrays, where a number is needed",
                    operand->name);
        return kind;
    }
    struct buffer scratch = {0};
    struct span text = operand_text(operand, row, &scratch);
    const struct place *place = operand->batch->place;
    batch_error(operand->batch, row, error, "column %s: \"%.*s\" %s", operand->name,
                (int)MIN(text.length, QUOTED_MOST), text.data,
                text_number_fault(text, place ? place->marks : (struct decimal_marks){0}));
    buffer_free(&scratch);
    return kind;
}
