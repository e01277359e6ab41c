/* logfmt: a row is a line of key=value pairs, with quotes around a value that has blanks. */
#include <ctype.h>
#include <strings.h>

#include "formats/driver.h"
#include "formats/formats.h"
#include "formats/json_token.h"

enum { REMEMBERED_KEYS = 64 };

struct pair {
    struct span key, value; /* the value is NULL if the key stands alone */
    bool has_escapes;
};

/* A row_scan's state: the keys of the last rows by their positions, which saves looking them up. */
struct logfmt_scan {
    struct remembered {
        byte_vector bytes;
        size_t length;
        int slot;
    } keys[REMEMBERED_KEYS];
};

static bool is_gap(char byte)
{
    return (unsigned char)byte <= ' ';
}

/* The first blank or control character, or the first `other`. */
static inline const char *word_end(const char *at, char other)
{
    for (;; at += sizeof(byte_vector)) {
        byte_vector bytes = vector_load(at);
        uint64_t bits =
            vector_bits((byte_vector)((count_vector)bytes <= ' ') | (byte_vector)(bytes == other));
        if (bits)
            return at + __builtin_ctzll(bits);
    }
}

static inline const char *quoted_take(const char *start, struct pair *pair)
{
    const char *at = start;
    while (*(at = json_plain_end(at)) != '"') {
        if (*at == '\n' || (*at == '\\' && at[1] == '\n'))
            return NULL;
        pair->has_escapes |= *at == '\\';
        at += 1 + (*at == '\\');
    }
    pair->value = span_between(start, at);
    return is_gap(at[1]) ? at + 1 : NULL;
}

/* Reads the pair at `at`, and returns the start of the next; or NULL if it is malformed. */
static inline const char *pair_take(const char *at, const char *end, struct pair *pair)
{
    const char *stop = word_end(at, '=');
    *pair = (struct pair){.key = span_between(at, stop)};
    if (stop == at)
        return NULL;
    if (*stop == '=' && stop[1] == '"') {
        stop = quoted_take(stop + 2, pair);
    } else if (*stop == '=') {
        at = stop + 1;
        for (stop = word_end(at, ' '); stop < end && *stop != ' ' && *stop != '\t';)
            stop = word_end(stop + 1, ' ');
        pair->value = span_between(at, stop);
    }
    while (stop && stop < end && is_gap(*stop))
        stop++;
    return stop;
}

static const char *gap_skip(struct span line)
{
    const char *at = line.data;
    while (at < line.data + line.length && is_gap(*at))
        at++;
    return at;
}

static inline int slot_find(struct row_scan *scan, size_t position, struct span key)
{
    if (position >= REMEMBERED_KEYS || key.length > sizeof(byte_vector))
        return keys_slot(&scan->input->keys, key);
    struct remembered *last = &((struct logfmt_scan *)scan->state)->keys[position];
    byte_vector bytes = vector_load(key.data);
    uint64_t differences = ~vector_bits((byte_vector)(bytes == last->bytes));
    if (last->length != key.length || differences & ((UINT64_C(1) << key.length) - 1))
        *last = (struct remembered){bytes, key.length, keys_slot(&scan->input->keys, key)};
    return last->slot;
}

static struct span value_of(struct row_scan *scan, const struct pair *pair)
{
    static const char true_word[TEXT_PADDING] = "true";
    if (!pair->has_escapes)
        return pair->value.data ? pair->value : span_of(true_word);
    const char *start = scan->spare;
    scan->spare = json_unescape(pair->value, scan->spare);
    return span_between(start, scan->spare);
}

static int logfmt_parse(struct row_scan *scan, struct error *error)
{
    struct span line = row_line_take(scan);
    const char *at = gap_skip(line), *end = line.data + line.length;
    if (at == end)
        return row_line_pass(scan, 0);
    if (at - line.data > 2)
        return row_line_refuse(line,
                               "logfmt: it is indented, as the rest of a record is; have each "
                               "record written on one line",
                               error);
    if (!scan->state)
        scan->state = memory_new(1, sizeof(struct logfmt_scan));
    bool has_value = false;
    struct span late = {0};
    struct pair pair;
    for (size_t position = 0; at < end; position++) {
        if (!(at = pair_take(at, end, &pair)))
            return row_line_refuse(
                line, "logfmt: a key is empty, or a quote does not end its value", error);
        has_value |= pair.value.data != NULL;
        int slot = slot_find(scan, position, pair.key);
        if (slot >= 0)
            scan->values[slot] = value_of(scan, &pair);
        else if (slot == SLOT_LATE)
            late = pair.key;
    }
    if (!has_value)
        return row_line_refuse(line, "logfmt: it has no key=value", error);
    return late.data ? keys_refuse_late(late, error) : row_line_pass(scan, 1);
}

static bool is_plain_key(struct span key)
{
    for (size_t i = 0; i < key.length; i++)
        if (!isalnum((unsigned char)key.data[i]) && !strchr("_-.@/#:", key.data[i]))
            return false;
    return true;
}

static bool is_named(struct span key, const char *const *names)
{
    for (; names && *names; names++)
        if (strlen(*names) == key.length && strncasecmp(*names, key.data, key.length) == 0)
            return true;
    return false;
}

/* A line is logfmt if it is several pairs and nothing else, or has a pair that the user named. */
static bool line_fits(struct span line, const char *const *names)
{
    const char *at = gap_skip(line), *end = line.data + line.length;
    size_t pairs = 0, others = 0;
    bool has_named = false;
    struct pair pair = {0};
    while (at < end) {
        if (!(at = pair_take(at, end, &pair)))
            return false;
        bool is_pair = pair.value.data && is_plain_key(pair.key);
        pairs += is_pair;
        others += !is_pair;
        has_named |= is_pair && is_named(pair.key, names);
    }
    /* A lone pair with a comma is more likely a line of CSV. */
    if (pairs + others == 1 && memchr(line.data, ',', line.length))
        return false;
    return has_named || (pairs > 1 && others == 0 && !names_include_position(names));
}

static enum format_match logfmt_match(const struct reader *reader, struct span start, bool is_all)
{
    const char *const *names = reader->sink->consumer->names;
    if (reader->options->header != HEADER_GUESS)
        return FORMAT_DIFFERS;
    return lines_match(reader, start, is_all, names && *names && !names_include_position(names),
                       line_fits);
}

static void *logfmt_open(struct reader *reader)
{
    static const struct row_format rows = {
        .has_keys = true, .parse = logfmt_parse, .scan_free = free};
    return driver_open(reader, &rows);
}

const struct input_format logfmt_format = {logfmt_match, logfmt_open, driver_step, driver_close,
                                           false};
