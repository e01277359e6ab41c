/* The lines that end a table by their look alone, whatever its columns are. */
#include "text/footer.h"

#include <ctype.h>

#include "text/vocabulary.h"

/* Whether the last line is a sentence, or a label and its value, under rows that are spaced out. */
static bool signs_off(const struct sample *sample, size_t r)
{
    const struct sample_row *row = &sample->rows[r];
    if (r < 2 || r + 1 < sample->row_count || sample->dialect.delimiter != TEXT_BLANKS ||
        !isupper((unsigned char)*row->line.data))
        return false;
    struct span line = row_trimmed(row), above = row_trimmed(row - 1);
    if (memmem(line.data, line.length, "  ", 2) || memchr(line.data, '\t', line.length) ||
        !memmem(above.data, above.length, "  ", 2) || row[-1].width < 2)
        return false;
    const char *second = memmem(above.data, above.length, "  ", 2);
    if (row->width > 1 && line.length <= (size_t)(second - above.data) + strspn(second, " "))
        return false; /* it may be a first cell, as Acme Inc. is */
    if (span_ends_with(row_text(row, 0), ':'))
        return row->width < row[-1].width && !span_ends_with(row_text(row - 1, 0), ':');
    return span_ends_with(line, '.') && !row_value_count(row) && !span_ends_with(above, '.') &&
           row->width != row[-1].width;
}

bool line_is_footer(const struct sample *sample, size_t r)
{
    const struct sample_row *row = &sample->rows[r];
    return (memchr(row->line.data, ' ', row->line.length) && line_is_row_count(row_trimmed(row))) ||
           signs_off(sample, r);
}
