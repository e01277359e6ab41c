/* Reading a field of text as a number, and saying why it is not one. */
#include "table/value.h"

#include <ctype.h>
#include <time.h>

#include "base/number_digits.h"

#define EURO "\xe2\x82\xac"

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

/* A comma at the very end is punctuation, and does not count. */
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

/* Whether it is like 007, 0644 or +4930123, which would lose something as a number. */
static bool is_identifier(struct span text)
{
    if (text.length && text.data[0] == '+')
        return digits_count(text, 1) == text.length - 1;
    text = sign_dropped(text);
    return text.length > 1 && text.data[0] == '0' && is_digit(text.data[1]);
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

/* How a number with separators of thousands is written. */
struct grouping {
    char separator; /* its first byte; 0 if the number is not written so */
    char point;     /* 0 if it has no fraction */
    size_t groups;
};

/* Finds 1,234,567 and 1.234,5 and 1 234, but no address such as 192.168.100.200. */
static struct grouping grouping_find(struct span text)
{
    struct grouping found = {0}, none = {0};
    text = sign_dropped(text);
    size_t lead = digits_count(text, 0), at = lead;
    if (lead < 1 || lead > 3 || text.data[0] == '0')
        return none;
    for (size_t length; (length = separator_length(text, at)); at += length + 3, found.groups++)
        if (text.data[at] != text.data[lead] || digits_count(text, at + length) != 3)
            break;
    if (!found.groups)
        return none;
    found.separator = text.data[lead];
    if (at == text.length)
        return found.separator == '.' && found.groups == 3 ? none : found;
    found.point = text.data[at];
    bool is_fraction = (found.point == '.' || found.point == ',') &&
                       found.point != found.separator &&
                       at + 1 + digits_count(text, at + 1) == text.length;
    return is_fraction ? found : none;
}

char text_thousands_mark(struct span text)
{
    struct grouping grouping = grouping_find(text);
    bool is_mark = grouping.separator == ',' || grouping.separator == '.';
    return (char)(is_mark && (grouping.groups > 1 || grouping.point) ? grouping.separator : 0);
}

/* Where 1.234 would be taken for a fraction, 1.234.567 is refused, and likewise with commas. */
static bool grouping_is_sure(struct span text, char separator, struct decimal_marks marks)
{
    if (separator != ',' && separator != '.')
        return separator != 0;
    bool is_decimal =
        separator == ',' ? marks.commas && !marks.comma_may_group : !marks.point_may_group;
    return marks.thousands == separator || (!is_decimal && text_thousands_mark(text));
}

static enum number_kind grouped_parse(struct span text, struct decimal_marks marks,
                                      struct number *number)
{
    char plain[64];
    struct grouping grouping = grouping_find(text);
    if (text.length > sizeof plain || !grouping_is_sure(text, grouping.separator, marks))
        return NUMBER_INVALID;
    size_t length = 0;
    for (size_t i = 0; i < text.length; i++)
        if (i == 0 || is_digit(text.data[i]) || (grouping.point && text.data[i] == grouping.point))
            plain[length++] = text.data[i];
    struct number_style style = {.point = (char)(grouping.point == ',' ? ',' : '.')};
    return number_parse_styled((struct span){plain, length}, style, number);
}

/* A comma in a quantity, as in 1,5G, is decimal unless it may separate thousands. */
static enum number_kind quantity_parse(struct span text, struct decimal_marks marks,
                                       struct number *number)
{
    struct span amount = {text.data, text.length > 0};
    while (amount.length < text.length &&
           (is_digit(text.data[amount.length]) || text.data[amount.length] == '.' ||
            text.data[amount.length] == ','))
        amount.length++;
    bool has_comma = has_inner_comma(amount);
    if (is_ambiguous(amount, marks) ||
        (has_comma && !marks.commas && text_may_be_grouped(amount, ',')))
        return NUMBER_INVALID;
    struct number_style style = {.point = has_comma ? ',' : '.', .size = marks.small_units};
    return number_parse_quantity(text, style, number);
}

/* 01:20:01 PM or 1:20 PM, as the seconds of its day. */
static enum number_kind twelve_hour_parse(struct span text, struct number *number)
{
    char copy[sizeof "01:20:01 PM"] = "";
    if (text.length < strlen("1:20PM") || text.length >= sizeof copy ||
        text.data[text.length - 1] != 'M' || !strchr("AP", text.data[text.length - 2]))
        return NUMBER_INVALID;
    struct span digits = span_trim((struct span){text.data, text.length - 2});
    memcpy(copy, digits.data, digits.length);
    struct tm clock = {0};
    const char *end = strptime(copy, digits.length > 5 ? "%I:%M:%S" : "%I:%M", &clock);
    if (!end || *end)
        return NUMBER_INVALID;
    int hour = clock.tm_hour % 12 + (text.data[text.length - 2] == 'P') * 12;
    int seconds = (hour * 60 + clock.tm_min) * 60 + clock.tm_sec;
    *number = (struct number){.integer = seconds, .real = seconds};
    return NUMBER_INT;
}

/* The forms that are numbers only where a number is asked for. */
static enum number_kind other_form_parse(struct span text, struct decimal_marks marks,
                                         struct number *number)
{
    enum number_kind kind = number_parse_time(text, number);
    if (kind == NUMBER_INVALID && !number->ambiguous &&
        digits_count(sign_dropped(text), text.length && *text.data == '<')) {
        kind = grouped_parse(text, marks, number);
        if (kind == NUMBER_INVALID)
            kind = twelve_hour_parse(text, number);
        if (kind == NUMBER_INVALID)
            kind = quantity_parse(text, marks, number);
    }
    return kind;
}

/* Passed on as typed, 1.200 would become a fraction. 10.200.100.100 may be an address, and stays.
 */
static bool is_point_grouped(struct span text, struct decimal_marks marks)
{
    struct grouping grouping = grouping_find(text);
    return marks.thousands == '.' && grouping.separator == '.' &&
           (grouping.groups == 1 || grouping.point);
}

/* Most numbers are a few digits and nothing else, which mean the same under any marks. */
static bool plain_integer_parse(struct span text, struct number *number)
{
    enum { PLAIN_DIGITS_MAX = 15 };
    if (text.length - 1 >= PLAIN_DIGITS_MAX || (*text.data == '0' && text.length > 1))
        return false;
    int64_t value = 0;
    for (size_t i = 0; i < text.length; i++) {
        if (!is_digit(text.data[i]))
            return false;
        value = value * 10 + (text.data[i] - '0');
    }
    *number = (struct number){.integer = value, .real = (double)value};
    return true;
}

enum number_kind text_number(struct span text, struct decimal_marks marks,
                             enum projection projection, struct number *number)
{
    if (plain_integer_parse(text, number))
        return NUMBER_INT;
    struct number_style style = {.point = marks.commas && has_inner_comma(text) ? ',' : '.',
                                 .share = projection == PROJECT_SHARE};
    enum number_kind kind = number_parse_styled(text, style, number);
    if (kind == NUMBER_INVALID || is_ambiguous(text, marks) ||
        (marks.thousands && text_may_be_grouped(text, marks.thousands)))
        kind = projection != PROJECT_ANY       ? other_form_parse(text, marks, number)
               : is_point_grouped(text, marks) ? grouped_parse(text, marks, number)
                                               : NUMBER_INVALID;
    if ((projection == PROJECT_ANY && is_identifier(text)) ||
        (number->too_wide && projection != PROJECT_FLOAT && projection != PROJECT_SHARE))
        return NUMBER_INVALID;
    return kind;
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
    return parses_with(text, '.') || parses_with(text, ',') || grouping_find(text).separator;
}

static bool is_currency(struct span sign)
{
    static const char *const signs[] = {"$", "\xc2\xa3", "\xc2\xa5", EURO, "\xe2\x82\xb9"};
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        found |= span_equal(sign, span_of(signs[i]));
    return found;
}

enum amount_kind text_amount(struct span text, double *value)
{
    const char *end = text.data + text.length, *start = sign_dropped(text).data, *first = start;
    while (first < end && !isalnum((unsigned char)*first))
        first++;
    if (first == end || !is_digit(*first))
        return AMOUNT_NONE;
    const char *last = end;
    while (!is_digit(last[-1]))
        last--;
    struct span before = span_trim((struct span){start, (size_t)(first - start)});
    struct span after = span_trim((struct span){last, (size_t)(end - last)});
    struct span digits = {first, (size_t)(last - first)}, sign = before.length ? before : after;
    if (!sign.length || !text_is_numeral(digits))
        return AMOUNT_NONE;
    bool is_negative = *text.data == '-' || span_ends_with(before, '-');
    sign.length -= span_ends_with(before, '-');
    if ((before.length && after.length) || !is_currency(sign))
        return AMOUNT_OTHER;
    struct decimal_marks marks = {.thousands = ','};
    if (span_equal(sign, span_of(EURO))) {
        if (text_thousands_mark(digits) == '.' || text_may_be_grouped(digits, '.'))
            marks.thousands = '.';
        marks.commas = text_thousands_mark(digits) != ',' && !text_may_be_grouped(digits, ',');
    }
    struct number number;
    if (text_number(digits, marks, PROJECT_FLOAT, &number) < NUMBER_INT)
        return AMOUNT_OTHER;
    *value = is_negative ? -number.real : number.real;
    return AMOUNT_MONEY;
}

bool text_is_placeholder(struct span text)
{
    if (text.length == strlen("[N/A]") && *text.data == '[' && span_ends_with(text, ']'))
        text = (struct span){text.data + 1, text.length - 2};
    else if (text.length == strlen("#N/A") && *text.data == '#')
        text = (struct span){text.data + 1, text.length - 1};
    return span_equal(text, span_of("N/A")) || span_equal(text, span_of("n/a")) ||
           span_equal(text, span_of("-"));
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
    if (grouping_find(text).separator)
        return "is not a number: save it without separators of thousands";
    if (number_parse_time(text, &number) == NUMBER_INVALID && number.ambiguous)
        return "is ambiguous: the day or the month may come first; save dates as 2024-03-31";
    if (quantity_parse(text, marks, &number) == NUMBER_INVALID && number.ambiguous)
        return text.data[text.length - 1] == 'm'
                   ? "is ambiguous: m may be minutes, mebibytes or "
                     "thousandths; write min, Mi or a plain number, or read it with duration()"
                   : "is ambiguous: it may be hours and minutes, or "
                     "minutes and seconds; write it as 0:03:04, or read it with duration()";
    if (parses_with(text, ','))
        return "is not a number: a decimal comma needs semicolons or tabs between fields (-d ';')";
    if (digits_count(text, 0) == 4 && text.length >= 10 && text.data[4] == '-')
        return "is neither a number nor a valid ISO 8601 time";
    return "is not a number";
}
