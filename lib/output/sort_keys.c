/* Writing values as bytes that sort as they do. */
#include "output/sort_keys.h"

#include <math.h>

#include "base/number_digits.h"
#include "table/order.h"
#include "table/value.h"

enum { MISSING_FIRST = 0x00, MISSING_LAST = 0xff };

static void number_put(struct sort_key key, struct buffer *out)
{
    uint16_t residue = __builtin_bswap16((uint16_t)(key.residue + 0x8000));
    buffer_put_u8(out, (uint8_t)key.class);
    buffer_put_u64(out, __builtin_bswap64(key.bits));
    buffer_put(out, &residue, sizeof residue);
}

static void array_put(const struct column *column, size_t row, struct buffer *out)
{
    struct column elements = {.type = column_type_element(column->type), .values = column->values};
    buffer_put_u8(out, SORT_TEXT);
    for (size_t i = column->offsets[row]; i < column->offsets[row + 1]; i++)
        number_put(sort_key_of_row(&elements, i), out);
    buffer_put_u8(out, 0);
}

static void witness_add(struct key_evidence *evidence, bool *seen, const struct column *column,
                        size_t row)
{
    *seen = true;
    evidence->witnesses.type = COLUMN_TEXT;
    cells_append(&evidence->witnesses, column, row, 1);
}

static void evidence_add(struct key_evidence *evidence, const struct column *column, size_t row,
                         struct sort_key key)
{
    struct number number = {0};
    if (key.class == SORT_VERSION) {
        evidence->has_version = true;
        if (!evidence->has_ambiguous)
            text_number(column_text(column, row), (struct decimal_marks){0}, PROJECT_FLOAT,
                        &number);
        if (number.ambiguous)
            witness_add(evidence, &evidence->has_ambiguous, column, row);
    }
    if (key.class == SORT_TEXT && column->type == COLUMN_TEXT)
        evidence->has_grouped |= text_may_be_grouped(column_text(column, row), ',');
    if (key.class != SORT_NUMBER)
        return;
    if (!evidence->has_nonzero && key.bits != sort_key_of_double(0).bits)
        witness_add(evidence, &evidence->has_nonzero, column, row);
    if (column->type != COLUMN_TEXT) {
        evidence->has_plain_number |= column_double(column, row) < 0;
        evidence->has_fraction |= column->type != COLUMN_INT;
        return;
    }
    struct span text = column_text(column, row);
    evidence->has_fraction = evidence->has_fraction || memchr(text.data, '.', text.length);
    for (size_t i = 0; i < text.length && !evidence->has_plain_number; i++)
        evidence->has_plain_number = !is_digit(text.data[i]) && text.data[i] != '.';
}

static struct sort_key key_find(const struct column *column, size_t row, bool is_sql)
{
    struct sort_key key = sort_key_of_row(column, row);
    if (column_is_missing(column, row) || column_type_is_array(column->type))
        return key;
    struct number number = {.real = NAN};
    if (column->type == COLUMN_TEXT) {
        struct span text = column_text(column, row);
        if (key.class == SORT_TEXT && text_is_placeholder(text))
            return (struct sort_key){.class = SORT_MISSING};
        if (key.class != SORT_TEXT || text.length > (is_sql ? 4 : 0))
            return key;
        enum number_kind kind = number_parse(text, &number);
        if (kind != NUMBER_FLOAT)
            return kind == NUMBER_MISSING ? (struct sort_key){.class = SORT_MISSING} : key;
        key = sort_key_of_double(number.real);
    }
    return key.class == SORT_MISSING && is_sql ? (struct sort_key){UINT64_MAX, 0, SORT_NUMBER}
                                               : key;
}

static void as_version_put(const struct column *column, size_t row, struct buffer *out)
{
    struct buffer text = {0};
    column_put_text(column, row, &text);
    buffer_put_u8(out, SORT_VERSION);
    version_put_sortable(out, buffer_span(&text));
    buffer_put(out, buffer_string(&text), text.length + 1);
    buffer_free(&text);
}

void sort_key_put(const struct column *column, size_t row, struct sort_direction direction,
                  bool is_sql, struct key_evidence *evidence, struct buffer *out)
{
    struct sort_key key = key_find(column, row, is_sql);
    if (key.class == SORT_MISSING) {
        buffer_put_u8(out, direction.missing_first ? MISSING_FIRST : MISSING_LAST);
        return;
    }
    size_t start = out->length;
    if (column_type_is_array(column->type))
        array_put(column, row, out);
    else if (key.class != SORT_NUMBER)
        text_put_sortable(out, column_text(column, row));
    else if (key_is_versions(evidence))
        as_version_put(column, row, out);
    else
        number_put(key, out);
    for (size_t i = start; direction.descending && i < out->length; i++)
        out->data[i] = (char)~out->data[i];
    evidence_add(evidence, column, row, key);
}
