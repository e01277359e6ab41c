/*
 * Web servers' access logs, in the common and the combined format:
 * CLIENT IDENT USER [TIME] "REQUEST" STATUS BYTES, and then "REFERER" "AGENT" and any more fields.
 */
#include <stdio.h>

#include "formats/driver.h"
#include "formats/formats.h"
#include "formats/months.h"

/* A line's fields, numbered as its words are when none has a blank outside quotes. */
enum { CLIENT, IDENT, USER, STAMP, ZONE, REQUEST, STATUS, BYTES, REFERER, AGENT, FIELDS_MAX = 64 };
/* What is made of those fields. */
enum { TIME = FIELDS_MAX, METHOD, PATH, QUERY, VHOST, VALUE_COUNT };
enum { STAMP_LENGTH = sizeof "[10/Oct/2000:13:55:36" - 1, ZONE_LENGTH = sizeof "-0700]" - 1 };

static const char *const column_names[] = {"client", "user",  "time",    "method", "path",  "query",
                                           "status", "bytes", "referer", "agent",  "vhost", NULL};
static const int named_values[] = {CLIENT, USER,  TIME,    METHOD, PATH, QUERY,
                                   STATUS, BYTES, REFERER, AGENT,  VHOST};

struct access_line {
    struct span values[VALUE_COUNT];
    const char *rest, *end; /* what follows the bytes */
};

/* A row_input's state. */
struct access_input {
    int values[VALUE_COUNT + COUNT_OF(named_values)]; /* which one each slot has */
    size_t field_count;                               /* that are columns */
    bool has_vhost;
};

/* A row_scan's state: what the wanted columns need. */
struct access_scan {
    int slots[VALUE_COUNT + COUNT_OF(named_values)];
    size_t slot_count;
    bool needs_time, needs_request, needs_rest;
};

static const char *blank_find(const char *at)
{
    return byte_find(at, ' ', '\n');
}

/* Splits what comes before the time. A client may be a list, and a user may have blanks. */
static inline bool identity_split(const char *at, const char *stamp, struct span *values)
{
    const char *stop = blank_find(at);
    while (stop > at && stop[-1] == ',' && stop + 1 < stamp)
        stop = blank_find(stop + 1);
    values[CLIENT] = span_between(at, stop);
    if (stop == at || stop + 1 >= stamp)
        return false;
    at = stop + 1;
    stop = at[0] == '-' && at[1] == ' ' ? at + 1 : blank_find(at);
    if (stop + 1 >= stamp)
        return false;
    values[IDENT] = span_between(at, stop);
    struct span user = values[USER] = span_between(stop + 1, stamp - 1);
    /* More words than the format has would otherwise pass for a user's name. */
    return user.length == 1 || !memchr(user.data, ' ', user.length) ||
           (span_equal(values[IDENT], span_of("-")) && memcmp(user.data, "- ", 2) != 0);
}

static inline const char *stamp_find(const char *start, const char *end)
{
    for (const char *at = start; *(at = byte_find(at, '[', '\n')) == '['; at++) {
        const char *zone = at + STAMP_LENGTH + 1;
        if (at > start && at[-1] == ' ' && zone + ZONE_LENGTH + 2 <= end && at[3] == '/' &&
            at[7] == '/' && zone[-1] == ' ' && memcmp(zone + ZONE_LENGTH - 1, "] \"", 3) == 0)
            return at;
    }
    return NULL;
}

/* The quote that ends a field: one that is not escaped, and that a blank or the end follows. */
static inline const char *quote_find(const char *start, const char *end)
{
    for (const char *at = start; *(at = byte_find(at, '"', '\n')) == '"'; at++) {
        const char *slashes = at;
        while (slashes > start && slashes[-1] == '\\')
            slashes--;
        if ((at - slashes) % 2 == 0 && (at[1] == ' ' || at + 1 == end))
            return at;
    }
    return NULL;
}

static inline bool line_split(struct span text, bool has_vhost, struct access_line *line)
{
    const char *at = text.data, *end = line->end = at + text.length, *stamp = stamp_find(at, end);
    struct span *values = line->values;
    if (stamp && has_vhost) {
        values[VHOST] = span_between(at, blank_find(at));
        at += values[VHOST].length + 1;
    }
    if (!stamp || !identity_split(at, stamp, values))
        return false;
    values[STAMP] = (struct span){stamp, STAMP_LENGTH};
    values[ZONE] = (struct span){stamp + STAMP_LENGTH + 1, ZONE_LENGTH};
    const char *request = values[ZONE].data + ZONE_LENGTH + 2, *quote = quote_find(request, end);
    if (!quote || end - quote < (ptrdiff_t)strlen("\" 200 1") || !is_digit(quote[2]) ||
        !is_digit(quote[3]) || !is_digit(quote[4]) || quote[5] != ' ')
        return false;
    values[REQUEST] = span_between(request, quote);
    values[STATUS] = (struct span){quote + 2, 3};
    line->rest = MIN(blank_find(quote + 6), end);
    values[BYTES] = span_between(quote + 6, line->rest);
    return is_digit(quote[6]) || quote[6] == '-';
}

/* Splits the fields after the bytes, and returns the number of all; or 0 if a quote is not closed.
 */
static size_t rest_split(struct access_line *line)
{
    size_t count = REFERER;
    for (const char *at = line->rest, *stop; at < line->end; at = stop) {
        at += strspn(at, " ");
        bool quoted = *at == '"';
        if (!(stop = quoted ? quote_find(++at, line->end) : MIN(blank_find(at), line->end)))
            return 0;
        if (count < FIELDS_MAX)
            line->values[count] = span_between(at, stop);
        count++;
        stop += quoted;
    }
    return count;
}

/* What is no request of HTTP, as scanners send, is all in the path. */
static inline void request_split(struct span *values)
{
    const char *at = values[REQUEST].data, *end = at + values[REQUEST].length, *start = at;
    while (*at >= 'A' && *at <= 'Z')
        at++;
    values[METHOD] = values[QUERY] = (struct span){0};
    values[PATH] = values[REQUEST];
    if (at == start || *at != ' ')
        return;
    values[METHOD] = span_between(start, at++);
    for (size_t length = strlen(" HTTP/1.1"); length >= strlen(" HTTP/2"); length -= 2)
        if ((size_t)(end - at) >= length && memcmp(end - length, " HTTP/", 6) == 0) {
            end -= length;
            break;
        }
    const char *mark = byte_find(at, '?', '"');
    if (*mark == '"' && mark < end)
        mark = byte_find(mark, '?', '\n');
    values[PATH] = span_between(at, MIN(mark, end));
    if (mark < end)
        values[QUERY] = span_between(mark + 1, end);
}

/* Writes [10/Oct/2000:13:55:36 -0700] as 2000-10-10T13:55:36-07:00. */
static bool time_convert(struct span *values, char *to)
{
    const char *stamp = values[STAMP].data, *zone = values[ZONE].data;
    int month = month_number(stamp + 4);
    static const char form[] = "YYYY-MM-DDThh:mm:ss+hh:mm";
    memcpy(to, form, sizeof form);
    memcpy(to, stamp + 8, 4);
    to[5] = (char)('0' + month / 10);
    to[6] = (char)('0' + month % 10);
    memcpy(to + 8, stamp + 1, 2);
    memcpy(to + 11, stamp + 13, 8);
    memcpy(to + 19, zone, 3);
    memcpy(to + 23, zone + 3, 2);
    values[TIME] = (struct span){to, sizeof form - 1};
    return month != 0;
}

static struct access_scan *scan_state_new(const struct row_input *input)
{
    const struct access_input *access = input->state;
    struct access_scan *state = memory_new(1, sizeof *state);
    for (size_t slot = 0; slot < input->keys.map.count; slot++) {
        int value = access->values[slot];
        if (!input->keys.open && !keys_at(&input->keys, slot)->wanted)
            continue;
        state->slots[state->slot_count++] = (int)slot;
        state->needs_time |= value == TIME;
        state->needs_request |= value >= METHOD && value <= QUERY;
        state->needs_rest |= value >= REFERER && value < FIELDS_MAX;
    }
    state->needs_rest |= input->keys.wants_all;
    return state;
}

static int line_read(struct row_scan *scan, struct span text, struct error *error)
{
    static const char what[] = "a line of an access log; --from blanks reads it as words";
    const struct access_input *access = scan->input->state;
    const struct access_scan *state = scan->state;
    struct access_line line;
    if (!line_split(text, access->has_vhost, &line) ||
        (state->needs_time && !time_convert(line.values, scan->spare)))
        return row_line_refuse(text, what, error);
    if (state->needs_request)
        request_split(line.values);
    if (state->needs_rest) {
        size_t count = rest_split(&line);
        if (count == 0 && !scan->input->keys.open)
            return row_line_refuse(text, what, error);
        if (count > access->field_count && scan->input->keys.wants_all)
            return error_set(
                error,
                "this line has more fields than the first ones; name the columns that you want");
        for (count = MAX(count, REFERER); count < access->field_count; count++)
            line.values[count] = (struct span){0};
    }
    for (size_t i = 0; i < state->slot_count; i++)
        scan->values[state->slots[i]] = line.values[access->values[state->slots[i]]];
    return 1;
}

static int access_parse(struct row_scan *scan, struct error *error)
{
    struct span text = row_line_take(scan);
    if (text.length == 0)
        return row_line_pass(scan, 0);
    if (!scan->state)
        scan->state = scan_state_new(scan->input);
    return line_read(scan, text, error) < 0 ? -1 : row_line_pass(scan, 1);
}

/* Apache's vhost_combined begins with HOST:PORT. */
static bool line_has_vhost(struct span text)
{
    struct access_line line;
    return !line_split(text, false, &line) && line_split(text, true, &line) &&
           memchr(line.values[VHOST].data, ':', line.values[VHOST].length);
}

static void sample_measure_fields(struct access_input *access, struct span sample)
{
    struct access_line line;
    access->field_count = REFERER;
    for (const char *at = sample.data, *end = at + sample.length, *newline;
         (newline = memchr(at, '\n', (size_t)(end - at))); at = newline + 1) {
        struct span text = line_content(at, newline);
        access->has_vhost |= at == sample.data && line_has_vhost(text);
        size_t count = line_split(text, access->has_vhost, &line) ? rest_split(&line) : 0;
        access->field_count = MAX(access->field_count, MIN(count, FIELDS_MAX));
    }
}

static void column_add(struct row_input *input, const char *name, int value)
{
    char numbered[16];
    snprintf(numbered, sizeof numbered, "c%d", value + 1);
    int slot = keys_slot(&input->keys, span_of(name ? name : numbered));
    ((struct access_input *)input->state)->values[slot] = value;
}

/* The columns are numbered unless the user asks for names. Who gives both kinds gets both. */
static int access_start(struct row_input *input, enum sample_extent extent, struct error *error)
{
    (void)extent, (void)error;
    struct access_input *access = input->state = memory_new(1, sizeof *access);
    sample_measure_fields(access, buffer_span(&input->chunker.pending));
    bool is_forced = input->options->from == FROM_ACCESS;
    bool has_names = is_forced || names_include(input->names, column_names) ||
                     (input->prefers_names && !names_include_position(input->names));
    bool has_numbers = !has_names || (!is_forced && names_include_position(input->names));
    if (has_names)
        access->field_count = MAX(access->field_count, AGENT + 1);
    for (size_t i = 0; has_numbers && i < access->field_count; i++)
        column_add(input, NULL, (int)i);
    for (size_t i = 0; has_names && i < COUNT_OF(named_values); i++)
        if (named_values[i] != VHOST || access->has_vhost)
            column_add(input, column_names[i], named_values[i]);
    for (size_t i = AGENT + 1; !has_numbers && i < access->field_count; i++)
        column_add(input, NULL, (int)i);
    return 1;
}

static bool line_fits(struct span text, const char *const *names)
{
    struct access_line line;
    return line_split(text, false, &line) ||
           (line_has_vhost(text) && names_include(names, column_names) &&
            !names_include_position(names));
}

static enum format_match access_match(const struct reader *reader, struct span start, bool is_all)
{
    if (reader->options->header == HEADER_PRESENT)
        return FORMAT_DIFFERS;
    return lines_match(reader, start, is_all,
                       names_include(reader->sink->consumer->names, column_names), line_fits);
}

static void *access_open(struct reader *reader)
{
    static const struct row_format rows = {
        .start = access_start, .parse = access_parse, .input_free = free, .scan_free = free};
    return driver_open(reader, &rows);
}

const struct input_format access_format = {access_match, access_open, driver_step, driver_close,
                                           false};
