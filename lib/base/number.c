/* Numbers as text, both ways. */
#include "base/number.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

enum number_kind number_parse(struct span text, struct number *number)
{
    *number = (struct number){0};
    if (!text.length || span_equal(text, span_of("-")) || span_equal(text, span_of("NA")))
        return NUMBER_MISSING;
    number->percent = text.data[text.length - 1] == '%';
    size_t length = text.length - number->percent;
    char *copy = memory_copy(text.data, length), *end;
    enum number_kind kind = NUMBER_INVALID;
    number->real = strtod(copy, &end);
    if (length && end == copy + length && !strpbrk(copy, "xX( ")) {
        errno = 0;
        number->integer = strtoll(copy, &end, 10);
        kind = end == copy + length && !errno ? NUMBER_INT : NUMBER_FLOAT;
    }
    free(copy);
    return kind;
}

void number_put_int(struct buffer *out, int64_t value)
{
    buffer_printf(out, "%" PRId64, value);
}

void number_put_double(struct buffer *out, double value)
{
    char text[32];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            break;
    }
    buffer_put_text(out, text);
}

void number_put_float(struct buffer *out, float value)
{
    char text[32];
    for (int digits = 6; digits <= 9; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtof(text, NULL) == value)
            break;
    }
    buffer_put_text(out, text);
}
