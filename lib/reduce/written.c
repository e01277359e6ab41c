/* Finding the type in which values read back as they were written. */
#include "reduce/written.h"

unsigned written_traits_add(unsigned traits, struct span text, struct buffer *scratch)
{
    struct number number;
    if (traits == WRITTEN_TEXT || text.length == 0)
        return traits;
    if (written_small_integer(text, &number.integer))
        return traits | WRITTEN_VALUE;
    enum number_kind kind = number_parse(text, &number);
    if (kind < NUMBER_INT || !__builtin_isfinite(number.real))
        return WRITTEN_TEXT;
    scratch->length = 0;
    if (kind == NUMBER_INT)
        number_put_int(scratch, number.integer);
    traits |= span_equal(text, buffer_span(scratch)) ? 0 : WRITTEN_NO_INT;
    scratch->length = 0;
    number_put_double(scratch, number.real);
    return traits | WRITTEN_VALUE | (span_equal(text, buffer_span(scratch)) ? 0 : WRITTEN_NO_FLOAT);
}

enum column_type written_type(unsigned traits)
{
    if (traits == 0 || traits == WRITTEN_TEXT)
        return COLUMN_TEXT;
    return traits & WRITTEN_NO_INT ? COLUMN_FLOAT : COLUMN_INT;
}
