/* Values of a batch as text or as numbers, whatever type they came in. */
#include "reduce/operand.h"

#include "reduce/written.h"
#include "table/cells.h"

enum { QUOTED_MAX = 60 };

static void operand_put_text(const struct operand *operand, size_t row, struct buffer *out)
{
    if (operand->field == FIELD_HOST)
        buffer_put_text(out, operand->batch->origin->host);
    else if (operand->field == FIELD_FILE)
        buffer_put_text(out, operand->batch->origin->file);
    else if (operand->field == FIELD_RANK)
        number_put_int(out, operand->batch->origin->rank);
    else if (!column_is_missing(operand->column, row))
        column_put_text(operand->column, row, out);
    else if (column_spelling(operand->column, row) == SPELLING_NA)
        buffer_put_text(out, "NA");
}

static void operand_put_plain(const struct operand *operand, size_t row, struct buffer *out)
{
    size_t start = out->length;
    operand_put_text(operand, row, out);
    char *at = buffer_string(out) + start;
    struct span text = {at, out->length - start};
    char *comma = batch_marks(operand->batch).commas ? memchr(at, ',', text.length) : NULL;
    struct number number;
    if (comma && batch_number(operand->batch, text, PROJECT_ANY, &number) == NUMBER_FLOAT)
        *comma = '.';
}

struct span operand_text(const struct operand *operand, size_t row, struct buffer *scratch)
{
    if (operand_is_plain_text(operand))
        return column_text(operand->column, row);
    scratch->length = 0;
    operand_put_plain(operand, row, scratch);
    return buffer_span(scratch);
}

void operand_texts(const struct operand *operand, const size_t *rows, size_t count,
                   struct span *texts, struct buffer *scratch)
{
    if (operand_has_type(operand, COLUMN_TEXT) && !batch_marks(operand->batch).commas) {
        const struct column column = *operand->column;
        for (size_t i = 0; i < count; i++)
            texts[i] = column_text(&column, rows[i]);
        for (size_t i = 0; column.missing && i < count; i++)
            texts[i].length *= !column.missing[rows[i]];
        return;
    }
    scratch->length = 0;
    for (size_t i = 0, start = 0; i < count; i++, start = scratch->length) {
        operand_put_plain(operand, rows[i], scratch);
        texts[i].length = scratch->length - start;
    }
    for (size_t i = 0, start = 0; i < count; start += texts[i++].length)
        texts[i].data = scratch->data + start;
}

int operand_sort_key(const struct operand *operand, size_t row, struct span text,
                     struct sort_key *key, struct error *error)
{
    *key = written_sort_key(text);
    struct number number;
    if (key->class != SORT_VERSION ||
        text_number(text, (struct decimal_marks){0}, PROJECT_FLOAT, &number) != NUMBER_INVALID ||
        !number.ambiguous)
        return 0;
    return batch_error(operand->batch, row, error, "column %s: \"%.*s\" %s", operand->name,
                       (int)MIN(text.length, QUOTED_MAX), text.data,
                       text_number_fault(text, (struct decimal_marks){0}));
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
    if (operand->field == FIELD_FILE)
        return number_parse(span_of(operand->batch->origin->file), number);
    if (operand->field == FIELD_RANK)
        return number_of_int(operand->batch->origin->rank, number);
    if (column_is_missing(column, row))
        return NUMBER_MISSING;
    if (column->type == COLUMN_TEXT)
        return batch_number(operand->batch, column_text(column, row), PROJECT_NUMBER, number);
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
    batch_error(operand->batch, row, error, "column %s: \"%.*s\" %s", operand->name,
                (int)MIN(text.length, QUOTED_MAX), text.data,
                text_number_fault(text, batch_marks(operand->batch)));
    buffer_free(&scratch);
    return kind;
}
