/*
 * The system log, as rsyslog and journalctl write it: TIME HOST PROGRAM[PID]: MESSAGE, where the
 * time is ISO 8601 or "Mar  1 10:00:00"; and as RFC 5424 sends it.
 */
#include <stdio.h>
#include <strings.h>
#include <time.h>

#include "formats/driver.h"
#include "formats/formats.h"
#include "formats/months.h"

enum { TIME, HOST, PROGRAM, PID, MESSAGE, COLUMN_COUNT };
enum { OLD_LENGTH = sizeof "Mar  1 10:00:00" - 1, OLD_MINUTE_LENGTH = OLD_LENGTH - 3, DAY = 86400 };

static const char *const column_names[] = {"time", "host", "program", "pid", "message", NULL};

/* A row_scan's state: the last minute of an old time stamp, which saves working it out again. */
struct syslog_scan {
    char minute[OLD_MINUTE_LENGTH];
    char date[32], zone[16];
};

/* In the pattern, 9 is a digit, and _ a digit or a blank. */
static bool has_form(const char *at, const char *pattern)
{
    for (; *pattern; at++, pattern++)
        if (*pattern == '9'   ? !is_digit(*at)
            : *pattern == '_' ? !is_digit(*at) && *at != ' '
                              : *at != *pattern)
            return false;
    return true;
}

static bool is_old_time(const char *at)
{
    return !is_digit(*at) && month_number(at) && has_form(at + 3, " _9 99:99:99");
}

/* Gives the word at `*at`, and moves past it and a blank. */
static struct span word_take(const char **at, const char *end)
{
    const char *start = *at, *stop = MIN(byte_find(start, ' ', '\n'), end);
    *at = stop + (stop < end);
    return span_between(start, stop);
}

/* A line without a tag, such as "last message repeated 3 times", has only a message. */
static void tag_split(const char *at, const char *end, struct span *values)
{
    const char *after = at;
    struct span tag = word_take(&after, end);
    if (tag.length < 2 || tag.data[--tag.length] != ':') {
        values[MESSAGE] = span_between(at, end);
        return;
    }
    const char *bracket =
        tag.data[tag.length - 1] == ']' ? memrchr(tag.data, '[', tag.length) : NULL;
    values[PROGRAM] = bracket ? span_between(at, bracket) : tag;
    if (bracket)
        values[PID] = span_between(bracket + 1, at + tag.length - 1);
    values[MESSAGE] = span_between(after, end);
}

/* RFC 5424's message identifier and structured data stay in the message, unless they are "-". */
static void fields_split(const char *at, const char *end, struct span *values)
{
    for (size_t i = PROGRAM; i <= PID; i++)
        if (span_equal(values[i] = word_take(&at, end), span_of("-")))
            values[i] = (struct span){0};
    for (size_t i = 0; i < 2 && at < end && *at == '-' && (at[1] == ' ' || at + 1 == end); i++)
        word_take(&at, end);
    values[MESSAGE] = span_between(at, end);
}

static bool line_split(struct span line, struct span *values)
{
    const char *at = line.data, *end = at + line.length;
    size_t digits = *at == '<' ? strspn(at + 1, "0123456789") : 0;
    bool has_priority = digits && at[digits + 1] == '>';
    at += has_priority ? digits + 2 : 0;
    bool is_rfc5424 = has_priority && has_form(at, "1 ");
    at += is_rfc5424 ? 2 : 0;
    const char *time = at;
    if (is_old_time(at))
        at += OLD_LENGTH;
    else if (!has_form(at, "9999-99-99T99:99:99"))
        return false;
    struct span rest = word_take(&at, end);
    values[TIME] = span_between(time, rest.data + rest.length);
    values[HOST] = word_take(&at, end);
    values[PROGRAM] = values[PID] = (struct span){0};
    (is_rfc5424 ? fields_split : tag_split)(at, end, values);
    return values[HOST].length > 0;
}

static int two_digits(const char *at)
{
    return (at[0] == ' ' ? 0 : at[0] - '0') * 10 + at[1] - '0';
}

/* An old stamp is in this machine's zone, in the last year that puts it before tomorrow. */
static bool minute_convert(struct syslog_scan *state, const char *stamp)
{
    enum { LEAP_GAP_MAX = 8 };
    struct tm today, when;
    time_t now = time(NULL);
    localtime_r(&now, &today);
    for (int year = today.tm_year + 1; year >= today.tm_year - LEAP_GAP_MAX; year--) {
        const struct tm written = {.tm_year = year,
                                   .tm_mon = month_number(stamp) - 1,
                                   .tm_mday = two_digits(stamp + 4),
                                   .tm_hour = two_digits(stamp + 7),
                                   .tm_min = two_digits(stamp + 10),
                                   .tm_isdst = -1};
        when = written;
        if (mktime(&when) > now + DAY || when.tm_mday != written.tm_mday || written.tm_min > 59)
            continue;
        int ahead = (int)(when.tm_gmtoff / 60);
        strftime(state->date, sizeof state->date, "%Y-%m-%dT%H:%M", &when);
        snprintf(state->zone, sizeof state->zone, "%c%02d:%02d", ahead < 0 ? '-' : '+',
                 abs(ahead) / 60, abs(ahead) % 60);
        memcpy(state->minute, stamp, OLD_MINUTE_LENGTH);
        return true;
    }
    return false;
}

static bool time_convert(struct row_scan *scan, struct span *time)
{
    if (!scan->state)
        scan->state = memory_new(1, sizeof(struct syslog_scan));
    struct syslog_scan *state = scan->state;
    if (memcmp(state->minute, time->data, OLD_MINUTE_LENGTH) != 0 &&
        !minute_convert(state, time->data))
        return false;
    char *to = mempcpy(stpcpy(scan->spare, state->date), time->data + OLD_MINUTE_LENGTH,
                       time->length - OLD_MINUTE_LENGTH);
    *time = span_between(scan->spare, stpcpy(to, state->zone));
    return true;
}

/* journalctl's own notes, such as "-- Boot 5f3a... --" and "-- No entries --". */
static bool is_note(struct span line)
{
    return line.length > 6 && !memcmp(line.data, "-- ", 3) &&
           !memcmp(line.data + line.length - 2, "--", 2);
}

static bool is_indented(const char *line)
{
    return *line == ' ' || *line == '\t';
}

/* Adds the indented lines that follow to the row and to its message. */
static void continuations_take(struct row_scan *scan, struct span *message)
{
    while (scan->at < scan->end && is_indented(scan->at)) {
        const char *newline = memchr(scan->at, '\n', (size_t)(scan->end - scan->at));
        struct span line = line_content(scan->at, newline);
        if (line.length)
            *message = span_between(message->data, line.data + line.length);
        scan->at = newline + 1;
        scan->line++;
    }
    scan->written = span_between(scan->written.data, scan->at);
}

static int syslog_parse(struct row_scan *scan, struct error *error)
{
    const struct keys *keys = &scan->input->keys;
    struct span line = row_line_take(scan), *values = scan->values;
    if (line.length == 0 || is_note(line))
        return row_line_pass(scan, 0);
    bool wants_time = keys->open || keys_at(keys, TIME)->wanted;
    if (!line_split(line, values) ||
        (wants_time && !is_digit(values[TIME].data[0]) && !time_convert(scan, &values[TIME])))
        return row_line_refuse(line, "a line of syslog; --from blanks reads it as words", error);
    row_line_pass(scan, 1);
    continuations_take(scan, &values[MESSAGE]);
    return 1;
}

/* A row ends before a line that is not indented, and where the input ends or pauses after a line.
 */
static int syslog_frame(struct row_input *input, struct error *error)
{
    (void)error;
    struct text_chunker *chunker = &input->chunker;
    const char *text = chunker->pending.data, *end = text + chunker->pending.length, *at = end;
    const char *from = text + chunker->scanned - (chunker->scanned > 0);
    while ((at = memrchr(from, '\n', (size_t)(at - from))))
        if (at + 1 == end ? input->is_drained : !is_indented(at + 1)) {
            chunker->whole = (size_t)(at + 1 - text);
            break;
        }
    chunker->scanned = chunker->pending.length;
    return 0;
}

static int syslog_start(struct row_input *input, enum sample_extent extent, struct error *error)
{
    (void)extent, (void)error;
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        keys_slot(&input->keys, span_of(column_names[i]));
    return 1;
}

/* Without a tag, a line could be of any log that begins with a time. */
/* Many a program's own log has a level where syslog has the host. */
static bool is_level(struct span word)
{
    static const char *const levels[] = {"[",    "trace", "debug", "info", "notice",
                                         "warn", "err",   "crit",  "fatal"};
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(levels); i++)
        found |= word.length >= strlen(levels[i]) &&
                 strncasecmp(word.data, levels[i], strlen(levels[i])) == 0;
    return found;
}

static bool line_fits(struct span line, const char *const *names)
{
    struct span values[COLUMN_COUNT];
    return is_note(line) ||
           (line_split(line, values) && (values[PROGRAM].data || !is_digit(*line.data)) &&
            !memchr(values[TIME].data, ',', values[TIME].length) &&
            !memchr(values[TIME].data, '\t', values[TIME].length) &&
            !memchr(values[HOST].data, '=', values[HOST].length) &&
            (names_include(names, column_names) ||
             (values[PROGRAM].data && !is_level(values[HOST]))));
}

static enum format_match syslog_match(const struct reader *reader, struct span start, bool is_all)
{
    const char *const *names = reader->sink->consumer->names;
    bool has_named = names_include(names, column_names);
    if (reader->options->header == HEADER_PRESENT ||
        !(has_named || reader->sink->consumer->prefers_names) || names_include_position(names))
        return FORMAT_DIFFERS;
    return lines_match(reader, start, is_all, has_named, line_fits);
}

static void *syslog_open(struct reader *reader)
{
    static const struct row_format rows = {
        .start = syslog_start, .frame = syslog_frame, .parse = syslog_parse, .scan_free = free};
    return driver_open(reader, &rows);
}

const struct input_format syslog_format = {syslog_match, syslog_open, driver_step, driver_close,
                                           false};
