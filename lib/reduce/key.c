/* The parts of a group's key, and their order. */
#include "reduce/key.h"

enum { ORDER_EMPTY, ORDER_NUMBER, ORDER_TEXT };

struct span key_part(struct span key, size_t index, size_t part_count)
{
    struct cursor cursor = cursor_of(key);
    for (size_t i = 0; i < index; i++)
        key_take_part(&cursor, false);
    return key_take_part(&cursor, index + 1 == part_count);
}

/* Ends with a 0, which the bytes 0 and 1 are escaped to stay above. */
static void text_put_order(struct buffer *out, struct span text)
{
    char *start = buffer_reserve(out, 2 * text.length + 1), *at = start;
    for (size_t i = 0; i < text.length; i++) {
        if ((unsigned char)text.data[i] <= 1)
            *at++ = 1;
        *at++ = text.data[i];
    }
    *at++ = 0;
    out->length += (size_t)(at - start);
}

void key_put_order(struct buffer *out, struct span part)
{
    struct number number;
    enum number_kind kind = number_parse(part, &number);
    bool is_number = kind >= NUMBER_INT && __builtin_isfinite(number.real);
    buffer_put_u8(out, is_number ? ORDER_NUMBER : part.length ? ORDER_TEXT : ORDER_EMPTY);
    if (is_number) {
        buffer_put_u64(out, __builtin_bswap64((uint64_t)ordinal_of(number.real) ^ 1ULL << 63));
        int64_t residue = (kind == NUMBER_INT ? rounding_residue(number.integer) : 0) + 0x8000;
        buffer_put_u8(out, (uint8_t)(residue >> 8));
        buffer_put_u8(out, (uint8_t)residue);
    }
    text_put_order(out, part);
}
