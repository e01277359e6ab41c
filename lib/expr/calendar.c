/* Times as microseconds since 1970, and as days of the calendar in UTC. */
#include "expr/calendar.h"

#include <math.h>

#define TIME_MIN (-62135596800.0)
#define TIME_END 253402300800.0

int64_t floor_divide(int64_t a, int64_t b)
{
    return a / b - (a % b < 0);
}

static bool micros_of(struct datum time, int64_t *micros)
{
    double seconds = datum_real(time), whole = floor(seconds);
    if (!(seconds >= TIME_MIN && seconds < TIME_END))
        return false;
    *micros = (int64_t)whole * MICROS + llround((seconds - whole) * MICROS);
    return true;
}

struct datum micros_time(int64_t micros)
{
    return micros % MICROS ? datum_float((double)micros / MICROS) : datum_int(micros / MICROS);
}

struct tm calendar_of(int64_t micros)
{
    time_t seconds = floor_divide(micros, MICROS);
    struct tm calendar;
    gmtime_r(&seconds, &calendar);
    calendar.tm_zone = "UTC";
    return calendar;
}

int64_t micros_fraction(int64_t micros)
{
    return micros - floor_divide(micros, MICROS) * MICROS;
}

void padded_digits_put(struct buffer *out, char before, int64_t value, size_t count)
{
    if (before)
        buffer_put_u8(out, (uint8_t)before);
    char *digits = buffer_reserve(out, count);
    out->length += count;
    for (; count-- > 0; value /= 10)
        digits[count] = (char)('0' + value % 10);
}

void calendar_put_date(const struct tm *calendar, struct buffer *out)
{
    padded_digits_put(out, 0, calendar->tm_year + 1900, 4);
    padded_digits_put(out, '-', calendar->tm_mon + 1, 2);
    padded_digits_put(out, '-', calendar->tm_mday, 2);
}

bool time_put(struct datum time, struct buffer *out)
{
    int64_t micros;
    if (!micros_of(time, &micros))
        return false;
    struct tm calendar = calendar_of(micros);
    calendar_put_date(&calendar, out);
    padded_digits_put(out, ' ', calendar.tm_hour, 2);
    padded_digits_put(out, ':', calendar.tm_min, 2);
    padded_digits_put(out, ':', calendar.tm_sec, 2);
    if (micros_fraction(micros)) {
        padded_digits_put(out, '.', micros_fraction(micros), 6);
        while (out->data[out->length - 1] == '0')
            out->length--;
    }
    return true;
}

int time_arg(struct expr_invocation *call, size_t index, int64_t *micros)
{
    if (micros_of(call->args[index], micros))
        return 0;
    evaluator_fail(call->evaluator, call->row,
                   "%s: %g seconds is not a time in the years 1 to 9999", call->expr->name,
                   datum_real(call->args[index]));
    return -1;
}
