/* The functions of times, which are seconds since 1970 and are shown in UTC. */
#include <math.h>
#include <strings.h>
#include <time.h>

#include "base/number.h"
#include "expr/calendar.h"
#include "expr/times.h"

/* Buckets are counted from Monday, 3 January 2000, as in DuckDB. */
#define BUCKET_ORIGIN INT64_C(946857600)

enum part {
    PART_MICROSECOND,
    PART_MILLISECOND,
    PART_SECOND,
    PART_MINUTE,
    PART_HOUR,
    PART_DAY,
    PART_WEEK,
    PART_MONTH,
    PART_QUARTER,
    PART_YEAR,
    PART_DOW,
    PART_ISODOW,
    PART_DOY,
    PART_EPOCH,
    PART_NAMED, /* by the call's first argument */
};

/* A part's length is in microseconds up to the week, and then in months. */
static const struct time_part {
    const char *name, *short_name;
    int64_t length;
} parts[] = {
    {"microsecond", "us", 1},
    {"millisecond", "ms", 1000},
    {"second", "sec", MICROS},
    {"minute", "min", INT64_C(60) * MICROS},
    {"hour", "h", INT64_C(3600) * MICROS},
    {"day", "d", INT64_C(86400) * MICROS},
    {"week", "w", INT64_C(604800) * MICROS},
    {"month", "mon", 1},
    {"quarter", "quarter", 3},
    {"year", "y", 12},
    {"dayofweek", "dow", 0},
    {"isodow", "isodow", 0},
    {"dayofyear", "doy", 0},
    {"epoch", "epoch", 0},
};

static bool word_names(struct span word, const char *name)
{
    size_t length = strlen(name);
    return (word.length == length ||
            (word.length == length + 1 && (word.data[length] | 32) == 's')) &&
           strncasecmp(word.data, name, length) == 0;
}

static const struct time_part *part_find(struct span word)
{
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (word_names(word, parts[i].name) || word_names(word, parts[i].short_name))
            return &parts[i];
    return word_names(word, "s")   ? &parts[PART_SECOND]
           : word_names(word, "m") ? &parts[PART_MINUTE]
                                   : NULL;
}

double time_unit_seconds(struct span word)
{
    const struct time_part *part = part_find(word);
    if (!part || part > &parts[PART_YEAR])
        return 0;
    return part <= &parts[PART_WEEK] ? (double)part->length / MICROS : (double)-part->length;
}

/* The variant is the last part that the function takes. */
static bool part_prepare(struct expr_pool *pool, struct expr *expr, struct error *error)
{
    const struct expr *name = expr->args[0];
    const struct time_part *part = name->kind == EXPR_LITERAL && name->type == EXPR_TEXT
                                       ? part_find(datum_span(name->value))
                                       : NULL;
    expr->prepared = part;
    if (part && (part <= &parts[PART_YEAR] || expr->function->variant == PART_NAMED))
        return true;
    return expr_fail(pool, name->at, error,
                     "%s takes 'second', 'minute', 'hour', 'day', 'week', 'month', 'quarter' or "
                     "'year'",
                     expr->name);
}

/* The number of the period, of that part's length, in which a time lies. */
static int64_t period_of(int64_t micros, const struct time_part *part)
{
    if (part <= &parts[PART_WEEK])
        return floor_divide(micros - BUCKET_ORIGIN * MICROS, part->length);
    struct tm calendar = calendar_of(micros);
    return floor_divide(calendar.tm_year * INT64_C(12) + calendar.tm_mon, part->length);
}

static int trunc_evaluate(struct expr_invocation *call)
{
    const struct time_part *part = call->expr->prepared;
    int64_t micros;
    if (time_arg(call, 1, &micros) < 0)
        return -1;
    int64_t start = period_of(micros, part) * part->length;
    if (part <= &parts[PART_WEEK])
        call->result = micros_time(start + BUCKET_ORIGIN * MICROS);
    else
        call->result = datum_int(timegm(&(struct tm){.tm_mon = (int)start, .tm_mday = 1}));
    return 0;
}

static int diff_evaluate(struct expr_invocation *call)
{
    const struct time_part *part = call->expr->prepared;
    int64_t from, to;
    if (time_arg(call, 1, &from) < 0 || time_arg(call, 2, &to) < 0)
        return -1;
    const struct time_part *counted = part == &parts[PART_WEEK] ? &parts[PART_DAY] : part;
    int64_t count = period_of(to, counted) - period_of(from, counted);
    call->result = datum_int(counted == part ? count : count / 7);
    return 0;
}

/* Whether a value is a length of time, as the difference of two times is. */
static bool is_duration(const struct expr *expr)
{
    return expr->type == EXPR_INTERVAL ||
           (expr_is_call(expr, "-") && MAX(expr->args[0]->type, expr->args[1]->type) <= EXPR_TEXT);
}

/* An interval is so many days, hours, minutes and seconds. */
static int64_t duration_part(int64_t micros, enum part part)
{
    if (part > PART_WEEK)
        return 0;
    if (part < PART_DAY)
        micros %= parts[MAX(part + 1, PART_MINUTE)].length;
    return micros / parts[part].length;
}

static int part_evaluate(struct expr_invocation *call)
{
    const struct time_part *named = call->expr->prepared;
    enum part part = named ? (enum part)(named - parts) : (enum part)call->expr->function->variant;
    int64_t micros;
    if (time_arg(call, named != NULL, &micros) < 0)
        return -1;
    if (part != PART_EPOCH && is_duration(call->expr->args[named != NULL])) {
        call->result = datum_int(duration_part(micros, part));
        return 0;
    }
    struct tm at = calendar_of(micros);
    char week[4] = "";
    if (part == PART_WEEK)
        strftime(week, sizeof week, "%V", &at);
    int64_t of_minute = at.tm_sec * (int64_t)MICROS + micros_fraction(micros);
    const int64_t values[] = {[PART_MICROSECOND] = of_minute,
                              [PART_MILLISECOND] = of_minute / 1000,
                              [PART_SECOND] = at.tm_sec,
                              [PART_MINUTE] = at.tm_min,
                              [PART_HOUR] = at.tm_hour,
                              [PART_DAY] = at.tm_mday,
                              [PART_WEEK] = strtol(week, NULL, 10),
                              [PART_MONTH] = at.tm_mon + 1,
                              [PART_QUARTER] = at.tm_mon / 3 + 1,
                              [PART_YEAR] = at.tm_year + 1900,
                              [PART_DOW] = at.tm_wday,
                              [PART_ISODOW] = at.tm_wday ? at.tm_wday : 7,
                              [PART_DOY] = at.tm_yday + 1};
    call->result = part == PART_EPOCH ? micros_time(micros) : datum_int(values[part]);
    return 0;
}

/* A day that the new month lacks becomes its last. */
static int months_add_evaluate(struct expr_invocation *call)
{
    int64_t micros;
    if (time_arg(call, 0, &micros) < 0)
        return -1;
    struct tm moved = calendar_of(micros);
    int day = moved.tm_mday;
    moved.tm_mon += (int)MAX(MIN(call->args[1].integer, 1 << 20), -(1 << 20));
    int64_t seconds = timegm(&moved);
    if (moved.tm_mday != day)
        seconds -= (int64_t)moved.tm_mday * DAY_SECONDS;
    call->result = micros_time(seconds * MICROS + micros_fraction(micros));
    return 0;
}

static int months_evaluate(struct expr_invocation *call)
{
    return evaluator_fail(call->evaluator, call->row, MONTHS_FAULT);
}

static int month_bucket_evaluate(struct expr_invocation *call)
{
    enum { MONTHS_TO_2000 = 1200 };
    int64_t width = call->args[0].integer, micros;
    if (time_arg(call, 1, &micros) < 0)
        return -1;
    if (width <= 0 || width > 1 << 20)
        return evaluator_fail(call->evaluator, call->row, "time_bucket needs a width above 0");
    int64_t month = period_of(micros, &parts[PART_MONTH]) - MONTHS_TO_2000;
    month = floor_divide(month, width) * width + MONTHS_TO_2000;
    call->result = datum_int(timegm(&(struct tm){.tm_mon = (int)month, .tm_mday = 1}));
    return 0;
}

static int bucket_evaluate(struct expr_invocation *call)
{
    int64_t width, micros, origin = BUCKET_ORIGIN * MICROS;
    if (time_arg(call, 0, &width) < 0 || time_arg(call, 1, &micros) < 0 ||
        (call->expr->arg_count > 2 && time_arg(call, 2, &origin) < 0))
        return -1;
    if (width <= 0)
        return evaluator_fail(call->evaluator, call->row, "time_bucket needs a width above 0");
    if (call->expr->arg_count > 2 && call->expr->args[2]->type == EXPR_INTERVAL)
        origin += BUCKET_ORIGIN * MICROS;
    call->result = micros_time(floor_divide(micros - origin, width) * width + origin);
    return 0;
}

static int date_evaluate(struct expr_invocation *call)
{
    int64_t micros;
    if (time_arg(call, 0, &micros) < 0)
        return -1;
    struct tm calendar = calendar_of(micros);
    calendar_put_date(&calendar, evaluator_scratch(call->evaluator));
    return invocation_return_scratch(call);
}

static int epoch_ms_evaluate(struct expr_invocation *call)
{
    int64_t micros;
    if (call->expr->type == EXPR_TIME)
        call->result = datum_number(datum_real(call->args[0]) / 1000);
    else if (time_arg(call, 0, &micros) < 0)
        return -1;
    else
        call->result = datum_int(floor_divide(micros, 1000));
    return 0;
}

/* It turns a time into milliseconds, and milliseconds into a time. */
static bool epoch_ms_prepare(struct expr_pool *pool, struct expr *expr, struct error *error)
{
    enum expr_type type = expr->args[0]->type;
    expr->type = type == EXPR_NUMBER ? EXPR_TIME : EXPR_NUMBER;
    return type > EXPR_TEXT ||
           expr_fail(pool, expr->at, error,
                     "say which way epoch_ms converts: give it x::BIGINT or x::TIMESTAMP");
}

const struct expr_function time_functions[] = {
    {"date_trunc", "wtw", trunc_evaluate, .prepare = part_prepare},
    {"date_diff", "ntww", diff_evaluate, .prepare = part_prepare},
    {"date_part", "ntw", part_evaluate, .prepare = part_prepare, .variant = PART_NAMED},
    {"second", "nw", part_evaluate, .variant = PART_SECOND},
    {"minute", "nw", part_evaluate, .variant = PART_MINUTE},
    {"hour", "nw", part_evaluate, .variant = PART_HOUR},
    {"day", "nw", part_evaluate, .variant = PART_DAY},
    {"week", "nw", part_evaluate, .variant = PART_WEEK},
    {"month", "nw", part_evaluate, .variant = PART_MONTH},
    {"quarter", "nw", part_evaluate, .variant = PART_QUARTER},
    {"year", "nw", part_evaluate, .variant = PART_YEAR},
    {"dayofweek", "nw", part_evaluate, .variant = PART_DOW},
    {"isodow", "nw", part_evaluate, .variant = PART_ISODOW},
    {"dayofyear", "nw", part_evaluate, .variant = PART_DOY},
    {"time_bucket", "wnw|w", .of_row = bucket_evaluate},
    {"month_bucket", "wiw", .of_row = month_bucket_evaluate},
    {"add_months", "wwi", .of_row = months_add_evaluate},
    /* The parser turns each proper use of it into one of those two. */
    {"to_months", "ni", .of_row = months_evaluate},
    {"CAST DATE", "aw", date_evaluate, .syntax = SYNTAX_CAST},
    {"epoch_ms", "nn", epoch_ms_evaluate, .prepare = epoch_ms_prepare},
    {0},
};
