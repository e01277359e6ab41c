/* Reading an ISO 8601 time as seconds since 1970. */
#include "base/number.h"
#include "base/number_digits.h"

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR, PLACES_MOST = 9 };

struct scan {
    const char *at, *end;
    bool failed;
};

static bool scan_skips(struct scan *scan, char byte)
{
    bool found = scan->at < scan->end && *scan->at == byte;
    scan->at += found;
    return found;
}

static void scan_expect(struct scan *scan, char byte)
{
    scan->failed |= !scan_skips(scan, byte);
}

static bool scan_at_digit(const struct scan *scan)
{
    return scan->at < scan->end && is_digit(*scan->at);
}

static int scan_digits(struct scan *scan, int count, int least, int most)
{
    int value = 0;
    for (; count && scan_at_digit(scan); count--)
        value = value * 10 + (*scan->at++ - '0');
    scan->failed |= count || value < least || value > most;
    return scan->failed ? least : value;
}

static int64_t date_scan(struct scan *scan)
{
    static const int days_before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    enum { DAYS_TO_1970 = 719162 };
    int year = scan_digits(scan, 4, 1, 9999);
    scan_expect(scan, '-');
    int month = scan_digits(scan, 2, 1, 12);
    scan_expect(scan, '-');
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    int length = days_before[month] - days_before[month - 1] + (leap && month == 2);
    int day = scan_digits(scan, 2, 1, length), past = year - 1;
    int64_t days = past * 365 + past / 4 - past / 100 + past / 400 - DAYS_TO_1970;
    return (days + days_before[month - 1] + (leap && month > 2) + day - 1) * DAY;
}

static int clock_scan(struct scan *scan)
{
    int seconds = scan_digits(scan, 2, 0, 24) * HOUR;
    scan_expect(scan, ':');
    seconds += scan_digits(scan, 2, 0, 59) * MINUTE;
    if (scan_skips(scan, ':'))
        seconds += scan_digits(scan, 2, 0, 60);
    scan->failed |= seconds > DAY;
    return seconds;
}

/* Digits past the nanosecond are far below what a double can hold of a date. */
static int64_t fraction_scan(struct scan *scan, size_t *places)
{
    int64_t fraction = 0;
    if (!scan_skips(scan, '.') && !scan_skips(scan, ','))
        return 0;
    scan->failed |= !scan_at_digit(scan);
    for (; scan_at_digit(scan); scan->at++) {
        if (*places < PLACES_MOST) {
            fraction = fraction * 10 + (*scan->at - '0');
            ++*places;
        }
    }
    return fraction;
}

/* Seconds ahead of UTC. */
static int zone_scan(struct scan *scan)
{
    scan_skips(scan, ' ');
    if (span_equal((struct span){scan->at, (size_t)(scan->end - scan->at)}, span_of("UTC")))
        scan->at = scan->end;
    if (scan->at == scan->end || scan_skips(scan, 'Z') || scan_skips(scan, 'z'))
        return 0;
    bool behind = scan_skips(scan, '-');
    if (!behind)
        scan_expect(scan, '+');
    int offset = scan_digits(scan, 2, 0, 23) * HOUR;
    if (scan_skips(scan, ':') || scan_at_digit(scan))
        offset += scan_digits(scan, 2, 0, 59) * MINUTE;
    return behind ? -offset : offset;
}

/* Rounded once, as the same time is when it is written in seconds. */
static double seconds_join(int64_t seconds, int64_t fraction, size_t places)
{
    int64_t scaled;
    if (__builtin_mul_overflow(seconds, integer_power_of_ten(places), &scaled) ||
        __builtin_add_overflow(scaled, fraction, &scaled))
        return (double)seconds + (double)fraction / powers_of_ten[places];
    double size = decimal_to_double((uint64_t)llabs(scaled), -(int)places);
    return scaled < 0 ? -size : size;
}

enum number_kind number_parse_time(struct span text, struct number *number)
{
    *number = (struct number){0};
    if (text.length < strlen("1970-01-01") || text.data[4] != '-')
        return NUMBER_INVALID;
    struct scan scan = {text.data, text.data + text.length, false};
    int64_t seconds = date_scan(&scan), fraction = 0;
    size_t places = 0;
    if (scan_skips(&scan, 'T') || scan_skips(&scan, 't') || scan_skips(&scan, ' ')) {
        seconds += clock_scan(&scan);
        fraction = fraction_scan(&scan, &places);
        seconds -= zone_scan(&scan);
    }
    if (scan.failed || scan.at != scan.end)
        return NUMBER_INVALID;
    number->integer = seconds;
    number->real = fraction ? seconds_join(seconds, fraction, places) : (double)seconds;
    return fraction ? NUMBER_FLOAT : NUMBER_INT;
}
