/* Reading values such as [1, 2.5] as arrays of numbers. */
#include "formats/arrays.h"

#include <math.h>

#include "base/number.h"

static bool is_space(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

static struct span inside(const char *start, const char *end)
{
    while (start < end && is_space(*start))
        start++;
    while (start < end && is_space(end[-1]))
        end--;
    return (struct span){start, (size_t)(end - start)};
}

/* The only strings taken are nan and the infinities, which JSON has no numbers for. */
static enum number_kind element_read(struct span text, struct number *number)
{
    bool quoted = text.length > 2 && text.data[0] == '"';
    enum number_kind kind =
        number_parse(quoted ? (struct span){text.data + 1, text.length - 2} : text, number);
    return kind < NUMBER_INT || number->too_wide || (quoted && isfinite(number->real))
               ? NUMBER_INVALID
               : kind;
}

/* Returns the array's type. If `out` is given, appends the elements to it in the type `as`. */
static enum column_type elements_read(struct span text, enum column_type as, struct buffer *out)
{
    if (text.length < 2 || text.data[0] != '[' || text.data[text.length - 1] != ']')
        return COLUMN_TEXT;
    enum column_type type = COLUMN_INT_ARRAY;
    text = inside(text.data + 1, text.data + text.length - 1);
    for (const char *at = text.data, *end = at + text.length; at < end;) {
        const char *comma = memchr(at, ',', (size_t)(end - at)), *stop = comma ? comma : end;
        struct number number;
        enum number_kind kind = element_read(inside(at, stop), &number);
        if (kind == NUMBER_INVALID)
            return COLUMN_TEXT;
        if (kind == NUMBER_FLOAT)
            type = COLUMN_FLOAT_ARRAY;
        if (out && as == COLUMN_INT_ARRAY)
            buffer_put_u64(out, (uint64_t)number.integer);
        else if (out)
            buffer_put_double(out, number.real);
        at = stop + 1;
    }
    return type;
}

enum column_type array_type(struct span text)
{
    return elements_read(text, COLUMN_TEXT, NULL);
}

bool arrays_read(struct column *column, struct column_buffers *buffers,
                 const struct cell_slice *slice)
{
    enum column_type type = COLUMN_INT_ARRAY;
    for (size_t row = 0; row < slice->count && type != COLUMN_TEXT; row++)
        if (slice_cell(slice, row).length)
            type = column_type_widen(type, array_type(slice_cell(slice, row)));
    if (type == COLUMN_TEXT)
        return false;
    buffers->values.length = buffers->offsets.length = buffers->missing.length = 0;
    buffer_reserve(&buffers->values, 1);
    buffer_put_u32(&buffers->offsets, 0);
    for (size_t row = 0; row < slice->count; row++) {
        elements_read(slice_cell(slice, row), type, &buffers->values);
        buffer_put_u32(&buffers->offsets, (uint32_t)(buffers->values.length / sizeof(double)));
        buffer_put_u8(&buffers->missing, slice_cell(slice, row).length == 0);
    }
    *column = (struct column){type, .values = buffers->values.data,
                              .offsets = (const void *)buffers->offsets.data,
                              .missing = (const uint8_t *)buffers->missing.data};
    return true;
}
