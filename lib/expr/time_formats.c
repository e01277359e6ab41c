/* Writing and reading times by the formats of strftime and strptime, and durations. */
#include <ctype.h>
#include <strings.h>

#include "base/number.h"
#include "expr/calendar.h"

static bool format_prepare(struct expr_pool *pool, struct expr *expr, struct error *error)
{
    const struct expr *format = expr->args[1];
    if (format->kind != EXPR_LITERAL || format->type != EXPR_TEXT)
        return expr_fail(pool, format->at, error, "a format must be text in single quotes");
    for (const char *at = format->value.text; (at = strchr(at, '%')); at++) {
        at += 1 + (at[1] == '-');
        if (!*at || !strchr("aAbBdefFgGhHIjmMpsSTuUVwWyYz%", *at))
            return expr_fail(pool, format->at, error, "%s does not know %%%.1s", expr->name, at);
    }
    return true;
}

/* The length of the directive or plain character with which a format begins. */
static size_t directive_length(const char *format)
{
    return format[0] != '%' ? 1 : format[1] == '-' ? 3 : 2;
}

/* A variant is the letter of a directive that stands for the format. */
static int strftime_evaluate(struct expr_invocation *call)
{
    int64_t micros;
    if (time_arg(call, 0, &micros) < 0)
        return -1;
    struct tm calendar = calendar_of(micros);
    struct buffer *out = evaluator_scratch(call->evaluator);
    char own[4] = {'%', (char)call->expr->function->variant, 0};
    for (const char *at = own[1] ? own : call->args[1].text; *at; at += directive_length(at)) {
        char directive[4] = "", text[32];
        size_t length = directive_length(at);
        char letter = (char)(length > 1 ? at[length - 1] : 0);
        memcpy(directive, at, length);
        if (letter == 'f' || letter == 'g')
            padded_digits_put(out, 0, micros_fraction(micros) / (letter == 'f' ? 1 : 1000),
                              letter == 'f' ? 6 : 3);
        else if (letter == 's')
            number_put_int(out, floor_divide(micros, MICROS));
        else
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
            buffer_put(out, text, strftime(text, sizeof text, directive, &calendar));
#pragma GCC diagnostic pop
    }
    return invocation_return_scratch(call);
}

/* Z, +hh, +hhmm or +hh:mm. */
static const char *zone_read(const char *text, double *extra_seconds)
{
    if (*text == 'Z')
        return text + 1;
    struct tm zone = {0};
    int sign = *text == '+' ? 1 : *text == '-' ? -1 : 0;
    if (!sign || !(text = strptime(text + 1, "%H", &zone)))
        return NULL;
    if (*text == ':' || isdigit((uint8_t)*text))
        text = strptime(text + (*text == ':'), "%M", &zone);
    *extra_seconds -= sign * (zone.tm_hour * 3600 + zone.tm_min * 60);
    return text;
}

/* Reads %F, %p, %s, %z, or the fraction of %f and %g. Returns what follows it, or NULL. */
static const char *own_directive_read(const char *text, char letter, struct tm *calendar,
                                      double *extra_seconds)
{
    if (letter == 'F')
        return strptime(text, "%Y-%m-%d", calendar);
    if (letter == 'z')
        return zone_read(text, extra_seconds);
    if (letter == 'p') {
        bool is_late = strncasecmp(text, "PM", 2) == 0;
        *extra_seconds += is_late ? 12 * 3600 : 0;
        return is_late || strncasecmp(text, "AM", 2) == 0 ? text + 2 : NULL;
    }
    double value = 0, scale = 1;
    for (int count = 0; isdigit((uint8_t)*text) && count < 15; count++) {
        value = value * 10 + (*text++ - '0');
        scale *= 10;
    }
    if (letter == 's')
        gmtime_r(&(time_t){(time_t)value}, calendar);
    else
        *extra_seconds += value / scale;
    return scale > 1 ? text : NULL;
}

/* libc reads the stretches between those directives. It changes the format. */
static bool time_read(const char *text, char *format, struct datum *time)
{
    struct tm calendar = {.tm_mday = 1};
    double extra_seconds = 0;
    for (char *at = format, *stretch = format;;) {
        size_t length = *at ? directive_length(at) : 0;
        if (length && (length == 1 || !strchr("Ffgpsz", at[length - 1]))) {
            at += length;
            continue;
        }
        *at = '\0';
        if (!(text = strptime(text, stretch, &calendar)))
            return false;
        if (length == 0)
            break;
        if (!(text = own_directive_read(text, at[length - 1], &calendar, &extra_seconds)))
            return false;
        stretch = at += length;
    }
    int day = calendar.tm_mday;
    *time = datum_number((double)timegm(&calendar) + extra_seconds);
    return *text == '\0' && calendar.tm_mday == day;
}

/* The variant says that text which does not fit gives NULL. */
static int strptime_evaluate(struct expr_invocation *call)
{
    struct span text = datum_span(call->args[0]), format = datum_span(call->args[1]);
    struct buffer *both = evaluator_scratch(call->evaluator);
    buffer_put(both, format.data, format.length + 1);
    buffer_put(both, text.data, text.length);
    char *copy = buffer_string(both);
    if (time_read(copy + format.length + 1, copy, &call->result))
        return 0;
    call->result.kind = DATUM_NULL;
    if (call->expr->function->variant || call->evaluator->lenient ||
        datum_is_missing(call->args[0], call->expr->args[0]->type))
        return 0;
    return evaluator_fail(call->evaluator, call->row, "\"%.*s\" does not fit the format '%.100s'",
                          (int)MIN(text.length, 60), text.data, format.data);
}

/* Settles the two spellings that are ambiguous elsewhere: 3:04 and 47m are in minutes. */
static int duration_evaluate(struct expr_invocation *call)
{
    struct span text = datum_span(call->args[0]);
    struct buffer *whole = evaluator_scratch(call->evaluator);
    const char *colon = memchr(text.data, ':', text.length);
    buffer_put(whole, text.data, text.length);
    if (text.length && text.data[text.length - 1] == 'm')
        buffer_put_text(whole, "in");
    else if (colon && colon + 3 == text.data + text.length)
        buffer_put_text(whole, ".0");
    struct number number;
    if (number_parse_quantity(buffer_span(whole), (struct number_style){.point = '.'}, &number) >=
            NUMBER_INT &&
        number.unit == UNIT_SECONDS) {
        call->result = datum_number(number.real);
        return 0;
    }
    call->result.kind = DATUM_NULL;
    if (call->evaluator->lenient || datum_is_missing(call->args[0], call->expr->args[0]->type))
        return 0;
    return evaluator_fail(call->evaluator, call->row, "\"%.*s\" is no duration",
                          (int)MIN(text.length, 60), text.data);
}

const struct expr_function time_format_functions[] = {
    {"duration", "nt", .of_row = duration_evaluate},
    {"strftime", "twt", strftime_evaluate, .prepare = format_prepare},
    {"dayname", "tw", strftime_evaluate, .variant = 'A'},
    {"monthname", "tw", strftime_evaluate, .variant = 'B'},
    {"strptime", "wtt", strptime_evaluate, .prepare = format_prepare},
    {"try_strptime", "wtt", strptime_evaluate, .prepare = format_prepare, .variant = true},
    {0},
};
