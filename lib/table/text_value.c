/* What a field of text is worth as a number. */
#include "table/text_value.h"

#include "base/number_digits.h"

static struct span sign_dropped(struct span text)
{
    size_t sign = text.length && (text.data[0] == '-' || text.data[0] == '+');
    return (struct span){text.data + sign, text.length - sign};
}

static size_t digits_count(struct span text, size_t from)
{
    size_t at = from;
    while (at < text.length && is_digit(text.data[at]))
        at++;
    return at - from;
}

/* One at the end is punctuation. */
static bool has_inner_comma(struct span text)
{
    return text.length && memchr(text.data, ',', text.length - 1);
}

bool text_may_be_grouped(struct span text, char mark)
{
    text = sign_dropped(text);
    size_t lead = digits_count(text, 0);
    return lead >= 1 && lead <= 3 && text.length == lead + 4 && text.data[0] != '0' &&
           text.data[lead] == mark && digits_count(text, lead + 1) == 3;
}

static bool is_ambiguous(struct span text, struct decimal_marks marks)
{
    return (marks.comma_may_group && text_may_be_grouped(text, ',')) ||
           (marks.point_may_group && text_may_be_grouped(text, '.'));
}

/* Codes, modes and telephone numbers. */
static bool is_identifier(struct span text)
{
    if (text.length && text.data[0] == '+')
        return digits_count(text, 1) == text.length - 1;
    text = sign_dropped(text);
    return text.length > 1 && text.data[0] == '0' && is_digit(text.data[1]);
}

enum number_kind text_number(struct span text, struct decimal_marks marks, enum want want,
                             struct number *number)
{
    struct number_style style = {marks.commas && has_inner_comma(text) ? ',' : '.',
                                 want == WANT_SHARE};
    enum number_kind kind = number_parse_styled(text, style, number);
    if (kind == NUMBER_INVALID && want != WANT_ANY)
        return number_parse_time(text, number);
    if (is_ambiguous(text, marks) || (want == WANT_ANY && is_identifier(text)) ||
        (number->too_wide && want != WANT_FLOAT && want != WANT_SHARE))
        return NUMBER_INVALID;
    return kind;
}

/* The length of a separator of thousands at that offset, or 0. */
static size_t separator_length(struct span text, size_t at)
{
    static const char *const separators[] = {",", ".", " ", "'", "\xc2\xa0", "\xe2\x80\xaf"};
    for (size_t i = 0; i < COUNT_OF(separators); i++) {
        size_t length = strlen(separators[i]);
        if (text.length - at >= length && memcmp(text.data + at, separators[i], length) == 0)
            return length;
    }
    return 0;
}

/* 1,234,567 or 1.234,5 or 1 234, but no address such as 192.168.100.200. */
static bool has_thousands(struct span text)
{
    text = sign_dropped(text);
    size_t lead = digits_count(text, 0), at = lead, groups = 0;
    if (lead < 1 || lead > 3)
        return false;
    for (size_t length; (length = separator_length(text, at)); at += length + 3, groups++)
        if (text.data[at] != text.data[lead] || digits_count(text, at + length) != 3)
            break;
    if (!groups || at == text.length)
        return groups && (text.data[lead] != '.' || groups != 3);
    char point = text.data[at];
    return (point == '.' || point == ',') && point != text.data[lead] &&
           at + 1 + digits_count(text, at + 1) == text.length;
}

static bool parses_with(struct span text, char point)
{
    struct number number;
    return (point == '.' || has_inner_comma(text)) &&
           number_parse_styled(text, (struct number_style){.point = point}, &number) >= NUMBER_INT;
}

bool text_is_numeral(struct span text)
{
    if (text.length > 2 && text.data[0] == '(' && text.data[text.length - 1] == ')')
        text = (struct span){text.data + 1, text.length - 2};
    else if (text.length > 1 && text.data[text.length - 1] == '-')
        text.length--;
    return parses_with(text, '.') || parses_with(text, ',') || has_thousands(text);
}

const char *text_number_fault(struct span text, struct decimal_marks marks)
{
    struct number number;
    number_parse(text, &number);
    if (number.too_wide)
        return "does not fit a 64-bit integer; end it with .0 to read it as a float";
    if (is_ambiguous(text, marks) || text_may_be_grouped(text, ','))
        return "is ambiguous: its mark may be decimal or separate thousands; "
               "save numbers with a decimal point and no separators";
    if (has_thousands(text))
        return "is not a number: save it without separators of thousands";
    if (parses_with(text, ','))
        return "is not a number: a decimal comma needs semicolons or tabs between fields (-d ';')";
    if (digits_count(text, 0) == 4 && text.length >= 10 && text.data[4] == '-')
        return "is neither a number nor a valid ISO 8601 time";
    return "is not a number";
}
