/* The names that the user gave for columns, as evidence of how a text is laid out. */
#include "text/names.h"

#include <ctype.h>

#include "base/number_digits.h"

static bool name_fits(const char *name, struct span text, bool or_first_words)
{
    size_t at = 0;
    for (; name[at]; at++)
        if (at == text.length ||
            (tolower((unsigned char)text.data[at]) != tolower((unsigned char)name[at]) &&
             !(text.data[at] == ' ' && name[at] == '_')))
            return false;
    return at && (at == text.length || (or_first_words && text.data[at] == ' '));
}

bool names_fit_text(const char *const *names, struct span text, bool or_first_words)
{
    for (; names && *names; names++)
        if (name_fits(*names, text, or_first_words))
            return true;
    return false;
}

size_t name_position(const char *name)
{
    const char *digits = name + (*name == 'c' || *name == 'C');
    char *end;
    size_t number = is_digit(*digits) ? strtoul(digits, &end, 10) : 0;
    return number && !*end && number <= TEXT_COLUMNS_MAX ? number : 0;
}

struct names_match names_match(const char *const *names, const struct sample_row *row)
{
    struct names_match match = {0};
    for (; names && *names; names++) {
        size_t position = name_position(*names), i = 0;
        if (!**names || (position && position <= row->width && is_digit(**names)))
            continue;
        while (i < row->width && !name_fits(*names, row_text(row, i), !position))
            i++;
        match.found += i < row->width;
        match.lacking += i == row->width && !position && **names != '_';
    }
    return match;
}

bool names_are_default(const char *const *names)
{
    for (; names && *names; names++)
        if (name_position(*names) && !is_digit(**names))
            return true;
    return false;
}

size_t names_highest_position(const char *const *names)
{
    size_t highest = 0;
    for (; names && *names; names++)
        highest = MAX(highest, name_position(*names));
    return highest;
}

bool text_is_count(struct span text, size_t count)
{
    size_t at = text.length;
    do {
        if (!at || text.data[--at] != (char)('0' + count % 10))
            return false;
    } while (count /= 10);
    return at == 0;
}
