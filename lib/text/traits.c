/* What the text of a cell looks like. */
#include "text/traits.h"

#include <ctype.h>

#include "base/number_digits.h"

unsigned traits_of(struct span text)
{
    unsigned traits = text.length > 1 ? TRAIT_LONG : 0;
    size_t capitals = 0, small = 0;
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.data[i];
        capitals += byte >= 'A' && byte <= 'Z';
        small += byte >= 'a' && byte <= 'z';
        traits |=
            i && isupper((uint8_t)byte) && islower((uint8_t)text.data[i - 1]) ? TRAIT_HUMP : 0;
        traits |= byte == ' ' ? TRAIT_BLANK : 0;
        traits |= is_digit(byte) ? TRAIT_DIGIT : byte == '_' ? TRAIT_UNDERSCORE : 0;
        traits |= byte == '/' || byte == '.' || byte == '@' || byte == ':' ? TRAIT_PUNCTUATION : 0;
    }
    traits |= text.length && isupper((unsigned char)*text.data) ? TRAIT_CAPITAL : 0;
    return traits | (capitals > 1 && !small ? TRAIT_ALL_CAPITALS : 0);
}

bool texts_are_akin(struct span a, struct span b)
{
    for (size_t i = 0, j = 0;; i++, j++) {
        if ((i < a.length && is_digit(a.data[i])) != (j < b.length && is_digit(b.data[j])))
            return false;
        while (i < a.length && is_digit(a.data[i]))
            i++;
        while (j < b.length && is_digit(b.data[j]))
            j++;
        if (i == a.length || j == b.length || a.data[i] != b.data[j])
            return i == a.length && j == b.length;
    }
}

bool looks_like_name(struct span text, size_t column)
{
    enum { BLANKS_MAX = 4 };
    size_t blanks = 0;
    for (size_t at = 0; at < text.length; at++) {
        blanks += text.data[at] == ' ';
        if (at && at + 1 < text.length && text.data[at - 1] == ' ' && text.data[at] == '/' &&
            text.data[at + 1] != ' ')
            return false;
    }
    if (blanks > 1 && is_digit(text.data[text.length - 1]))
        return false;
    char last = text.data[text.length - 1];
    return blanks <= BLANKS_MAX && *text.data != '/' && last != ',' && (last != ':' || !column) &&
           (last != '.' || text.length <= 4) && !memchr(text.data, '=', text.length) &&
           !memchr(text.data, '@', text.length - 1) && !memmem(text.data, text.length, "--", 2);
}

bool text_is_year(struct span text)
{
    return text.length == 4 && is_digit(text.data[2]) && is_digit(text.data[3]) &&
           (!memcmp(text.data, "19", 2) || !memcmp(text.data, "20", 2));
}
