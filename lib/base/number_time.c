/* Reading a date and time as seconds since 1970. */
#include "base/number.h"
#include <strings.h>

#include "base/number_digits.h"

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR, PLACES_MAX = 9 };

struct scan {
    const char *at, *end;
    bool failed;
    bool ambiguous; /* day and month could change places */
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

/* A day, month or hour: one digit or two. */
static int scan_short(struct scan *scan, int least, int most)
{
    bool has_two = scan->end - scan->at > 1 && is_digit(scan->at[1]);
    return scan_digits(scan, has_two ? 2 : 1, least, most);
}

static bool scan_skips_word(struct scan *scan, const char *word, size_t length)
{
    bool found =
        (size_t)(scan->end - scan->at) >= length && strncasecmp(scan->at, word, length) == 0;
    scan->at += found ? length : 0;
    return found;
}

/* Skips one of the names, whole or as its first three letters. Returns its number from 1, or 0. */
static int scan_name(struct scan *scan, const char *const *names, int count)
{
    for (int i = 0; i < count && !scan_at_digit(scan); i++)
        if (scan_skips_word(scan, names[i], strlen(names[i])) || scan_skips_word(scan, names[i], 3))
            return i + 1;
    return 0;
}

static int month_scan(struct scan *scan)
{
    static const char *const months[] = {"January",   "February", "March",    "April",
                                         "May",       "June",     "July",     "August",
                                         "September", "October",  "November", "December"};
    return scan_name(scan, months, COUNT_OF(months));
}

static void weekday_skip(struct scan *scan)
{
    static const char *const days[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                       "Friday", "Saturday", "Sunday"};
    if (scan_name(scan, days, COUNT_OF(days))) {
        scan_skips(scan, ',');
        scan_expect(scan, ' ');
    }
}

static char separator_scan(struct scan *scan)
{
    for (const char *separator = "-/. "; *separator; separator++)
        if (scan_skips(scan, *separator))
            return *separator;
    scan->failed = true;
    return '-';
}

/* The year is 0 until it is read: date(1) writes it after the time. */
struct date {
    int year, month, day;
};

static int year_scan(struct scan *scan)
{
    return scan_digits(scan, 4, 1, 9999);
}

/* 2024-03-31, 2024/3/31 or 2024.03.31. */
static struct date year_first_scan(struct scan *scan)
{
    struct date date = {.year = year_scan(scan)};
    char separator = separator_scan(scan);
    bool is_padded = separator != '/';
    scan->failed |= separator == ' ';
    date.month = is_padded ? scan_digits(scan, 2, 1, 12) : scan_short(scan, 1, 12);
    scan_expect(scan, separator);
    date.day = is_padded ? scan_digits(scan, 2, 1, 31) : scan_short(scan, 1, 31);
    return date;
}

/* 31 Mar 2024, 31/Mar/2024 or 31.03.2024. With slashes or dashes the month may come first. */
static struct date year_last_scan(struct scan *scan)
{
    struct date date = {.day = scan_short(scan, 1, 31)};
    char separator = separator_scan(scan);
    if (!(date.month = month_scan(scan))) {
        int first = date.day, second = scan_short(scan, 1, 31);
        bool month_first = separator != '.' && second > 12;
        scan->failed |= separator == ' ';
        scan->ambiguous = separator != '.' && first != second && MAX(first, second) <= 12;
        date = (struct date){0, month_first ? first : second, month_first ? second : first};
    }
    scan_expect(scan, separator);
    date.year = year_scan(scan);
    return date;
}

/* "Mar 31, 2024", or "Mar 31" before a time. */
static struct date month_first_scan(struct scan *scan)
{
    struct date date = {.month = month_scan(scan)};
    scan_expect(scan, ' ');
    scan_skips(scan, ' ');
    date.day = scan_short(scan, 1, 31);
    scan_skips(scan, ',');
    if (scan->end - scan->at > 4 && is_digit(scan->at[2]) && is_digit(scan->at[3])) {
        scan_expect(scan, ' ');
        date.year = year_scan(scan);
    }
    return date;
}

static struct date date_scan(struct scan *scan)
{
    weekday_skip(scan);
    if (!scan_at_digit(scan))
        return month_first_scan(scan);
    bool is_year = scan->end - scan->at > 2 && is_digit(scan->at[1]) && is_digit(scan->at[2]);
    return is_year ? year_first_scan(scan) : year_last_scan(scan);
}

/* The seconds from 1970 to a date's start; a date that does not exist fails the scan. */
static int64_t date_seconds(struct scan *scan, struct date date)
{
    static const int days_before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    enum { DAYS_TO_1970 = 719162 };
    if ((scan->failed |= date.month < 1 || date.month > 12))
        return 0;
    bool leap = date.year % 4 == 0 && (date.year % 100 != 0 || date.year % 400 == 0);
    int past = date.year - 1, before = days_before[date.month - 1];
    scan->failed |= date.day > days_before[date.month] - before + (leap && date.month == 2);
    int64_t days = past * 365 + past / 4 - past / 100 + past / 400 - DAYS_TO_1970;
    return (days + before + (leap && date.month > 2) + date.day - 1) * DAY;
}

/* Digits past the nanosecond are far below what a double can hold of a date. */
static int64_t fraction_scan(struct scan *scan, size_t *places)
{
    int64_t fraction = 0;
    if (!scan_skips(scan, '.') && !scan_skips(scan, ','))
        return 0;
    scan->failed |= !scan_at_digit(scan);
    for (; scan_at_digit(scan); scan->at++) {
        if (*places < PLACES_MAX) {
            fraction = fraction * 10 + (*scan->at - '0');
            ++*places;
        }
    }
    return fraction;
}

/* A time of day: whole seconds, and a fraction of a second with so many decimal places. */
struct clock {
    int64_t seconds, fraction;
    size_t places;
};

/* A fraction belongs to the last field, so 10:00.5 is 10:00:30. */
static struct clock clock_scan(struct scan *scan)
{
    struct clock clock = {0};
    int hour = scan_short(scan, 0, 24);
    scan_expect(scan, ':');
    clock.seconds = scan_digits(scan, 2, 0, 59) * MINUTE;
    bool has_seconds = scan_skips(scan, ':');
    if (has_seconds)
        clock.seconds += scan_digits(scan, 2, 0, 60);
    clock.fraction = fraction_scan(scan, &clock.places) * (has_seconds ? 1 : MINUTE);
    int64_t second = (int64_t)integer_power_of_ten(clock.places);
    clock.seconds += clock.fraction / second;
    clock.fraction %= second;
    bool is_afternoon = scan_skips_word(scan, " PM", 3);
    if (is_afternoon || scan_skips_word(scan, " AM", 3)) {
        scan->failed |= hour < 1 || hour > 12;
        hour = hour % 12 + (is_afternoon ? 12 : 0);
    }
    clock.seconds += hour * HOUR;
    scan->failed |= clock.seconds > DAY;
    return clock;
}

/* Seconds ahead of UTC. Other zones' names are not read, because several zones share them. */
static int zone_scan(struct scan *scan)
{
    const char *start = scan->at;
    scan_skips(scan, ' ');
    if (scan_skips_word(scan, "Z", 1) || scan_skips_word(scan, "UTC", 3) ||
        scan_skips_word(scan, "GMT", 3))
        return 0;
    bool behind = scan_skips(scan, '-');
    if (!behind && !scan_skips(scan, '+')) {
        scan->at = scan->at == scan->end ? scan->end : start;
        return 0;
    }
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

/* A quick test that passes every date and few other texts. */
static bool may_be_date(struct span text)
{
    enum { LENGTH_MIN = 8, LENGTH_MAX = 80 };
    if (text.length < LENGTH_MIN || text.length > LENGTH_MAX)
        return false;
    return is_digit(*text.data) ||
           memchr(text.data + 3, ' ', MIN(text.length - 3, strlen("nesday, ")));
}

enum number_kind number_parse_time(struct span text, struct number *number)
{
    *number = (struct number){0};
    if (!may_be_date(text))
        return NUMBER_INVALID;
    struct scan scan = {.at = text.data, .end = text.data + text.length};
    struct date date = date_scan(&scan);
    struct clock clock = {0};
    if (scan.failed)
        return NUMBER_INVALID;
    if (scan_skips_word(&scan, "T", 1) || scan_skips(&scan, ' ') || scan_skips(&scan, ':')) {
        clock = clock_scan(&scan);
        clock.seconds -= zone_scan(&scan);
    }
    if (!date.year) {
        scan_expect(&scan, ' ');
        date.year = year_scan(&scan);
    }
    int64_t seconds = date_seconds(&scan, date) + clock.seconds;
    if (scan.failed || scan.at != scan.end || (number->ambiguous = scan.ambiguous))
        return NUMBER_INVALID;
    number->integer = seconds;
    number->real =
        clock.fraction ? seconds_join(seconds, clock.fraction, clock.places) : (double)seconds;
    return clock.fraction ? NUMBER_FLOAT : NUMBER_INT;
}
