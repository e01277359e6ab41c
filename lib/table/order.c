/* The one order of values. */
#include "table/order.h"

#include <ctype.h>
#include <math.h>

#include "base/number_digits.h"
#include "table/value.h"

struct sort_key sort_key_of_double(double value)
{
    if (isnan(value))
        return (struct sort_key){.class = SORT_MISSING};
    return (struct sort_key){(uint64_t)ordinal_of(value) ^ UINT64_C(1) << 63, 0, SORT_NUMBER};
}

static struct sort_key sort_key_of_integer(int64_t value)
{
    struct sort_key key = sort_key_of_double((double)value);
    key.residue = (int32_t)rounding_residue(value);
    return key;
}

/* 3.0.11, v1.2, 1:2.36-9 and 10.0.0.1 are versions, and "12 (3m ago)" is ordered as one. */
static bool is_version(struct span text)
{
    size_t start = text.length && *text.data == 'v', at = start;
    while (at < text.length && is_digit(text.data[at]))
        at++;
    if (at == start || at + 1 >= text.length)
        return false;
    return text.data[at] == ' ' ||
           ((text.data[at] == '.' || text.data[at] == ':') && is_digit(text.data[at + 1]));
}

struct sort_key sort_key_of_text(struct span text)
{
    struct number number;
    enum number_kind kind = text_number(text, (struct decimal_marks){0}, PROJECT_FLOAT, &number);
    double amount;
    if (kind == NUMBER_INVALID && text_amount(text, &amount) == AMOUNT_MONEY)
        return sort_key_of_double(amount);
    /* Values such as 20m and 100m are in the order of versions, whichever way they are read. */
    if (kind == NUMBER_INVALID && (number.ambiguous || is_version(text)))
        return (struct sort_key){.class = SORT_VERSION};
    if (kind == NUMBER_INT)
        return sort_key_of_integer(number.integer);
    if (kind == NUMBER_FLOAT && isfinite(number.real))
        return sort_key_of_double(number.real);
    uint64_t start = 0;
    if (text.length)
        memcpy(&start, text.data, MIN(text.length, sizeof start));
    return (struct sort_key){__builtin_bswap64(start), 0, SORT_TEXT};
}

struct sort_key sort_key_of_row(const struct column *column, size_t row)
{
    if (column_is_missing(column, row))
        return (struct sort_key){.class = SORT_MISSING};
    if (column->type == COLUMN_TEXT)
        return sort_key_of_text(column_text(column, row));
    if (column->type == COLUMN_INT)
        return sort_key_of_integer(((const int64_t *)column->values)[row]);
    if (column_type_is_array(column->type))
        return (struct sort_key){.class = SORT_TEXT};
    return sort_key_of_double(column_double(column, row));
}

/* The end of a run of other bytes than digits sorts after a ~ and before any other byte. */
enum { VERSION_TILDE = 1, VERSION_RUN_END };

/* Takes a byte that is no digit, and gives its rank; letters come before the others. */
static unsigned version_byte_take(struct span *text)
{
    if (!text->length || is_digit(*text->data))
        return VERSION_RUN_END;
    unsigned char byte = (unsigned char)*text->data++;
    text->length--;
    return byte == '~' ? VERSION_TILDE : isalpha(byte) ? byte : byte + 256U;
}

/* Takes a run of digits, and gives it without leading zeros. */
static struct span version_digits_take(struct span *text)
{
    for (; text->length && *text->data == '0'; text->length--)
        text->data++;
    struct span digits = {text->data, 0};
    for (; text->length && is_digit(*text->data); text->length--, digits.length++)
        text->data++;
    return digits;
}

int version_compare(struct span a, struct span b)
{
    for (struct span x = a, y = b; x.length || y.length;) {
        unsigned left = version_byte_take(&x), right = version_byte_take(&y);
        if (left != right)
            return left < right ? -1 : 1;
        if (left != VERSION_RUN_END)
            continue;
        struct span first = version_digits_take(&x), second = version_digits_take(&y);
        if (first.length != second.length)
            return first.length < second.length ? -1 : 1;
        if (!span_equal(first, second))
            return span_compare(first, second);
    }
    return span_compare(a, b);
}

int text_compare(struct span a, struct span b)
{
    struct sort_key key = sort_key_of_text(a);
    int order = sort_key_compare(key, sort_key_of_text(b));
    return order ? order : key.class == SORT_VERSION ? version_compare(a, b) : span_compare(a, b);
}

void version_put_sortable(struct buffer *out, struct span text)
{
    for (unsigned rank = 0; text.length || rank != VERSION_RUN_END;) {
        rank = version_byte_take(&text);
        buffer_put(out, (uint8_t[]){(uint8_t)(rank >> 8), (uint8_t)rank}, 2);
        if (rank != VERSION_RUN_END)
            continue;
        struct span digits = version_digits_take(&text);
        buffer_put_u32(out, __builtin_bswap32((uint32_t)digits.length));
        buffer_put(out, digits.data, digits.length);
    }
    buffer_put(out, (uint8_t[]){0, VERSION_RUN_END}, 2);
}

void text_put_sortable(struct buffer *out, struct span text)
{
    struct sort_key key = sort_key_of_text(text);
    buffer_put_u8(out, text.length ? (uint8_t)key.class : 0);
    if (key.class == SORT_NUMBER) {
        uint16_t residue = __builtin_bswap16((uint16_t)(key.residue + 0x8000));
        buffer_put_u64(out, __builtin_bswap64(key.bits));
        buffer_put(out, &residue, sizeof residue);
    }
    if (key.class == SORT_VERSION)
        version_put_sortable(out, text);
    /* A 0 ends the text, so the bytes 0 and 1 are escaped to sort after that end. */
    char *start = buffer_reserve(out, 2 * text.length + 1), *at = start;
    for (size_t i = 0; i < text.length; i++) {
        if ((unsigned char)text.data[i] <= 1)
            *at++ = 1;
        *at++ = text.data[i];
    }
    *at++ = 0;
    out->length += (size_t)(at - start);
}
