/* Keeping the numbers of a web server's fields steady, although a client or a user has blanks. */
#include "text/web_log.h"

#include "base/number_digits.h"

/* The blank before the stamp, if that comes before the request; or NULL. */
static const char *stamp_find(const char *at)
{
    while (*at != '[' && *at != '"' && *at != '\n')
        at++;
    return *at == '[' && is_digit(at[1]) && is_digit(at[2]) && at[3] == '/' ? at - 1 : NULL;
}

bool rows_are_web_log(struct row_range rows)
{
    size_t count = 0;
    for (size_t r = 0; r < rows.count; r++) {
        const char *line = rows.rows[r].line.data, *stamp = stamp_find(line);
        count += stamp && stamp > line && memmem(line, (size_t)(stamp - line), " - ", 3);
    }
    return count * 2 > rows.count;
}

void web_log_stretch(struct text_split *split, struct text_field *field, bool after_dash)
{
    const char *stamp = after_dash && split->at[1] != '[' ? stamp_find(split->at) : NULL;
    struct text_field next;
    while (!field->quoted && *split->at == ' ' &&
           (stamp ? split->at < stamp : span_ends_with(field->text, ',')) &&
           text_split_next(split, &next))
        field->text.length = (size_t)(split->at - field->text.data);
}
