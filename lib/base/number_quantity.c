/* Reading a number with a unit: a size as bytes, or a duration as seconds. */
#include "base/number.h"

#include <math.h>

#include "base/number_digits.h"

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR, WEEK = 7 * DAY };

/* A unit of time is `seconds / divisor`, so that 250ms is rounded only once. */
static const struct time_unit {
    const char *name;
    double seconds, divisor;
} time_units[] = {
    {"w", WEEK, 1},     {"week", WEEK, 1},     {"d", DAY, 1},         {"day", DAY, 1},
    {"h", HOUR, 1},     {"hr", HOUR, 1},       {"hour", HOUR, 1},     {"m", MINUTE, 1},
    {"min", MINUTE, 1}, {"minute", MINUTE, 1}, {"s", 1, 1},           {"sec", 1, 1},
    {"second", 1, 1},   {"ms", 1, 1e3},        {"msec", 1, 1e3},      {"us", 1, 1e6},
    {"usec", 1, 1e6},   {"\xc2\xb5s", 1, 1e6}, {"\xce\xbcs", 1, 1e6}, {"ns", 1, 1e9}};

/* One amount and the letters after it, such as "3.7" and "Gi". */
struct term {
    struct span amount, unit;
};

static struct span run_take(struct span *text, bool of_digits, char point)
{
    size_t length = 0;
    while (length < text->length && text->data[length] != ' ' &&
           (is_digit(text->data[length]) || text->data[length] == point) == of_digits)
        length++;
    size_t blank = length + 1 < text->length && text->data[length] == ' ';
    struct span run = {text->data, length};
    *text = (struct span){text->data + length + blank, text->length - length - blank};
    return run;
}

static struct term term_take(struct span *text, char point)
{
    struct span amount = run_take(text, true, point);
    return (struct term){amount, run_take(text, false, point)};
}

static bool amount_parse(struct span text, char point, double *value)
{
    struct number number;
    bool valid =
        number_parse_styled(text, (struct number_style){.point = point}, &number) >= NUMBER_INT;
    *value = number.real;
    return valid;
}

/* The bytes in a unit, or 0. */
static double size_unit(struct span unit)
{
    static const char prefixes[] = {'K', 'M', 'G', 'T', 'P', 'E'};
    if (span_equal(unit, span_of("B")) || span_equal(unit, span_of("bytes")))
        return 1;
    const char *prefix =
        unit.length ? memchr(prefixes, *unit.data == 'k' ? 'K' : *unit.data, sizeof prefixes)
                    : NULL;
    if (!prefix)
        return 0;
    int power = (int)(prefix - prefixes) + 1;
    struct span rest = {unit.data + 1, unit.length - 1};
    if (span_equal(rest, span_of("B")))
        return powers_of_ten[3 * power];
    bool is_binary =
        !rest.length || span_equal(rest, span_of("i")) || span_equal(rest, span_of("iB"));
    return is_binary ? ldexp(1, 10 * power) : 0;
}

static const struct time_unit *time_unit(struct span name)
{
    if (name.length > 2 && name.data[name.length - 1] == 's' && (unsigned char)*name.data < 0x80)
        name.length--;
    for (size_t i = 0; i < COUNT_OF(time_units); i++)
        if (span_equal(name, span_of(time_units[i].name)))
            return &time_units[i];
    return NULL;
}

/* Terms whose units get shorter, as in 5m30s or "1h 5min". */
static bool duration_parse(struct span text, char point, double *seconds)
{
    double last = INFINITY;
    for (*seconds = 0; text.length;) {
        struct term term = term_take(&text, point);
        const struct time_unit *unit = time_unit(term.unit);
        double amount;
        if (!unit || unit->seconds / unit->divisor >= last ||
            !amount_parse(term.amount, point, &amount))
            return false;
        last = unit->seconds / unit->divisor;
        *seconds += amount * unit->seconds / unit->divisor;
    }
    return true;
}

/* [D-]H:MM:SS[.F], as ps and Slurm write it, or M:SS.F, as top and time do. */
static bool clock_parse(struct span text, double *seconds)
{
    double days = 0, part;
    const char *dash = memchr(text.data, '-', text.length), *end = text.data + text.length;
    const char *at = dash ? dash + 1 : text.data;
    if (dash && (!amount_parse((struct span){text.data, (size_t)(dash - text.data)}, '.', &days) ||
                 days != floor(days)))
        return false;
    size_t count = 0, digits = 0;
    for (*seconds = 0; at < end; at += digits + 1) {
        for (digits = 0; at + digits < end && is_digit(at[digits]);)
            digits++;
        if (count++ ? digits != 2 : digits == 0)
            return false;
        bool has_fraction = at + digits < end && at[digits] == '.';
        for (digits += has_fraction; has_fraction && at + digits < end && is_digit(at[digits]);)
            digits++;
        if (!amount_parse((struct span){at, digits}, '.', &part) || (count > 1 && part >= MINUTE))
            return false;
        *seconds = *seconds * MINUTE + part;
        if (at + digits == end) {
            *seconds += days * DAY;
            return count == 3 || (count == 2 && has_fraction && !dash);
        }
        if (has_fraction || at[digits] != ':')
            return false;
    }
    return false;
}

/* A decimal unit scales the digits, so that 1.1kB is exactly 1100. */
static double size_scale(struct span amount_text, char point, double amount, double unit)
{
    const char *mark = memchr(amount_text.data, point, amount_text.length);
    size_t places = mark ? (size_t)(amount_text.data + amount_text.length - mark) - 1 : 0;
    bool is_whole =
        fmod(unit, 1000) == 0 && places <= EXACT_POWER_MAX && powers_of_ten[places] <= unit;
    return is_whole ? round(amount * unit) : amount * unit;
}

static bool magnitude_parse(struct span text, struct number_style style, struct number *number)
{
    struct span rest = text;
    struct term term = term_take(&rest, style.point);
    double amount, unit = size_unit(term.unit);
    number->unit = UNIT_SECONDS;
    if (memchr(text.data, ':', text.length))
        return clock_parse(text, &number->real);
    if (!amount_parse(term.amount, style.point, &amount))
        return false;
    if (style.size && term.unit.length == 1 && *term.unit.data && strchr("mgtp", *term.unit.data))
        unit = size_unit((struct span){&(char){(char)(*term.unit.data - 'a' + 'A')}, 1});
    if (!rest.length && !unit && span_equal(term.unit, span_of("m"))) {
        number->unit = UNIT_NONE;
        number->real = amount / 1000;
        number->ambiguous = !style.milli;
        return style.milli;
    }
    if (rest.length || !unit)
        return duration_parse(text, style.point, &number->real);
    number->unit = UNIT_BYTES;
    number->real = size_scale(term.amount, style.point, amount, unit);
    return true;
}

/* 3:04 is minutes and seconds to ps, and hours and minutes to uptime. */
static bool is_short_clock(struct span text)
{
    size_t digits = 0;
    while (digits < text.length && is_digit(text.data[digits]))
        digits++;
    return digits && text.length == digits + 3 && text.data[digits] == ':' &&
           text.data[digits + 1] >= '0' && text.data[digits + 1] <= '5' &&
           is_digit(text.data[digits + 2]);
}

enum number_kind number_parse_quantity(struct span text, struct number_style style,
                                       struct number *number)
{
    *number = (struct number){0};
    bool is_rounded = text.length && *text.data == '<' && text.data[text.length - 1] >= 'a';
    size_t sign = is_rounded || (text.length && (*text.data == '-' || *text.data == '+'));
    if (text.length < sign + 2 || !is_digit(text.data[sign]))
        return NUMBER_INVALID;
    number->ambiguous = is_short_clock(text);
    if (!magnitude_parse((struct span){text.data + sign, text.length - sign}, style, number) ||
        !isfinite(number->real) || (is_rounded && number->unit != UNIT_BYTES))
        return NUMBER_INVALID;
    if (*text.data == '-')
        number->real = 0 - number->real;
    if (number->real != floor(number->real) || fabs(number->real) >= 0x1p63)
        return NUMBER_FLOAT;
    number->integer = (int64_t)number->real;
    return NUMBER_INT;
}
