/* Values of a batch as numbers, words and names of categories. */
#include "learn/cell.h"

#include <strings.h>

#include "table/value.h"

double feature_read(const struct batch *batch, const struct column *column, size_t row,
                    bool *is_word)
{
    *is_word = false;
    if (column_is_missing(column, row))
        return NAN;
    if (column->type != COLUMN_TEXT)
        return feature_round(column_double(column, row));
    struct number number;
    enum number_kind kind = batch_number(batch, column_text(column, row), PROJECT_FLOAT, &number);
    *is_word = kind == NUMBER_INVALID;
    return *is_word || kind == NUMBER_MISSING ? NAN : feature_round(number.real);
}

void feature_put(struct buffer *out, double value)
{
    if (!feature_is_large(value) && (float)value == value)
        number_put_float(out, (float)value);
    else
        number_put_double(out, value);
}

struct span category_of_number(double value, struct buffer *scratch)
{
    scratch->length = 0;
    if (value == floor(value) && fabs(value) < 0x1p63)
        number_put_int(scratch, (int64_t)value);
    else if (!isnan(value))
        feature_put(scratch, value);
    return buffer_span(scratch);
}

struct span category_read(const struct column *column, size_t row, struct buffer *scratch)
{
    if (column_is_missing(column, row))
        return span_of("");
    struct number number = {0};
    enum number_kind kind = column->type == COLUMN_INT ? NUMBER_INT : NUMBER_FLOAT;
    if (column->type == COLUMN_TEXT)
        kind =
            text_number(column_text(column, row), (struct decimal_marks){0}, PROJECT_ANY, &number);
    else if (column->type == COLUMN_INT)
        number.integer = ((const int64_t *)column->values)[row];
    else
        number.real = column_double(column, row);
    if (kind == NUMBER_FLOAT)
        return category_of_number(number.real, scratch);
    if (kind != NUMBER_INT)
        return column_text(column, row);
    scratch->length = 0;
    number_put_int(scratch, number.integer);
    return buffer_span(scratch);
}

bool word_means_missing(struct span word)
{
    static const char *const words[] = {"?", "n/a", "#n/a", "na", "null", "none"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (word.length == strlen(words[i]) && strncasecmp(word.data, words[i], word.length) == 0)
            return true;
    return false;
}
