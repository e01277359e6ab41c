/*
 * formats NAME: random tables are written in a format, with all the freedom that it allows, and
 * must be read back with each value and line number, however the bytes arrive.
 */
#include "formats/formats.h"

#include "../fuzz/format_trial.h"
#include "base/threads.h"

enum { COLUMNS_MAX = 10, SEEDS = 132, LARGE_EVERY = 11, LARGE_ROWS = 6000 };

/* A table as it is written, and as trial_rows must show it. */
struct writing {
    uint64_t random;
    unsigned style;
    struct buffer text, expected, values[COLUMNS_MAX];
    size_t counted;
    unsigned line;
};

static unsigned pick(struct writing *w, unsigned bound)
{
    return (unsigned)random_below(&w->random, bound);
}

#define ANY_OF(w, ...)                                                                             \
    ((const char *[]){__VA_ARGS__}[pick(w, COUNT_OF(((const char *[]){__VA_ARGS__})))])

static void put(struct writing *w, const char *text)
{
    buffer_put_text(&w->text, text);
}

/* Writes text that is also a column's value. */
static void value_put(struct writing *w, size_t column, const char *text)
{
    put(w, text);
    buffer_put_text(&w->values[column], text);
}

static void absent(struct writing *w, size_t column)
{
    buffer_put_u8(&w->values[column], '~');
}

static void row_begin(struct writing *w)
{
    for (; w->counted < w->text.length; w->counted++)
        w->line += w->text.data[w->counted] == '\n';
    buffer_printf(&w->expected, "%u:", w->line + 1);
}

static void line_end_put(struct writing *w)
{
    put(w, w->style & 1 ? "\r\n" : "\n");
    put(w, pick(w, 20) ? "" : "\n");
}

static void string_put(struct writing *w, size_t column)
{
    static const char *const pieces[][2] = {{"x", "x"},
                                            {" ", " "},
                                            {"\\\"", "\""},
                                            {"\\\\", "\\"},
                                            {"\\n", "\n"},
                                            {"},{", "},{"},
                                            {"]", "]"},
                                            {"k=v", "k=v"},
                                            {"\\u00e9", "\xc3\xa9"},
                                            {"\xc3\xa9", "\xc3\xa9"},
                                            {"\\ud83d\\ude00", "\xf0\x9f\x98\x80"},
                                            {"more than sixteen bytes", "more than sixteen bytes"}};
    put(w, "\"");
    for (unsigned count = pick(w, 4); count > 0; count--) {
        unsigned piece = pick(w, COUNT_OF(pieces));
        put(w, pieces[piece][0]);
        buffer_put_text(&w->values[column], pieces[piece][1]);
    }
    put(w, "\"");
}

static const char *const keyed_names[] = {"a",    "ab",    "a_key_longer_than_two_vectors_are_wide",
                                          "u.id", "u.v.w", NULL};

/* The keys come in any order, each may be absent, and the second comes only late. */
static bool key_is_due(struct writing *w, size_t column, size_t row, size_t row_count)
{
    bool is_due = row + 1 == row_count || (pick(w, 6) && (column != 1 || row > row_count / 4 * 3));
    if (!is_due)
        absent(w, column);
    return is_due;
}

static void json_gap_put(struct writing *w)
{
    put(w, w->style & 2 ? ANY_OF(w, "\n  ", "\n  ", "\n  ", " ", "", "\t\r\n") : "");
}

static void json_value_put(struct writing *w, size_t column)
{
    unsigned kind = pick(w, 8);
    if (kind == 0) {
        put(w, "null");
        absent(w, column);
    } else if (kind < 4) {
        string_put(w, column);
    } else {
        value_put(w, column,
                  ANY_OF(w, "0", "-12", "1.10", "2E+5", "-0.5e-3", "12345678901234567890123",
                         "true", "false", "[]", "[1,[\"]\"]]"));
    }
}

static void json_row_put(struct writing *w, size_t row, size_t row_count)
{
    static const char *const openers[] = {
        "\"a\":", "\"\\u0061b\" :", "\"a_key_longer_than_two_vectors_are_wide\":", "\"u\":{\"id\":",
        "\"u.v\":{\"n\":{},\"w\":"};
    if (w->style >> 2) {
        put(w, row ? "," : w->style >> 2 == 1 ? "[" : "{\"n\":{\"s\":\"[{\"},\"list\":[");
        json_gap_put(w);
    }
    row_begin(w);
    put(w, "{\"other\":");
    put(w, ANY_OF(w, "1", "\"a\\\"\"", "{\"a\":2}"));
    for (size_t i = 0, first = pick(w, 8) ? 0 : pick(w, 5); i < 5; i++) {
        size_t column = (first + i) % 5;
        if (!key_is_due(w, column, row, row_count))
            continue;
        put(w, ",");
        json_gap_put(w);
        put(w, openers[column]);
        json_value_put(w, column);
        put(w, column < 3 ? "" : "}");
    }
    json_gap_put(w);
    put(w, "}");
    if (w->style >> 2 == 0)
        line_end_put(w);
    else if (row + 1 == row_count)
        put(w, w->style >> 2 == 1 ? "]" : "],\"tail\":[1,2],\"ok\":true}");
}

static void logfmt_row_put(struct writing *w, size_t row, size_t row_count)
{
    row_begin(w);
    put(w, ANY_OF(w, "other=1", " b=\"a=1 \\\" ab=2\"", "abc= flag"));
    for (size_t i = 0, first = pick(w, 5); i < 5; i++) {
        size_t column = (first + i) % 5;
        if (!key_is_due(w, column, row, row_count))
            continue;
        buffer_printf(&w->text, "%s%s=", ANY_OF(w, " ", "  ", "\t"), keyed_names[column]);
        if (pick(w, 2))
            string_put(w, column);
        else
            value_put(w, column,
                      ANY_OF(w, "", "1.10", "/p?q=1", "a\"b", "longer-than-a-vector-is-wide"));
    }
    line_end_put(w);
}

static const char *const access_names[] = {"client", "user",  "time",    "method", "path", "query",
                                           "status", "bytes", "referer", "agent",  NULL};

static void access_row_put(struct writing *w, size_t row, size_t row_count)
{
    (void)row, (void)row_count;
    unsigned month = pick(w, 12), day = 1 + pick(w, 28);
    row_begin(w);
    value_put(w, 0,
              ANY_OF(w, "192.0.2.1", "::1", "[::1]", "192.0.2.2, 198.51.100.1, unknown", "-"));
    put(w, " - ");
    value_put(w, 1, ANY_OF(w, "-", "jo", "Jo Doe", "a [b] c", "\"\""));
    buffer_printf(&w->text, " [%02u/%.3s/2024:01:02:03 -0930] \"", day,
                  &"JanFebMarAprMayJunJulAugSepOctNovDec"[(size_t)month * 3]);
    buffer_printf(&w->values[2], "2024-%02u-%02uT01:02:03-09:30", month + 1, day);
    value_put(w, 3, ANY_OF(w, "GET", "OPTIONS"));
    put(w, " ");
    value_put(w, 4,
              ANY_OF(w, "/", "*", "/a b", "/\\\" 200 1 ", "/a/path/of/more/than/sixteen/bytes"));
    if (pick(w, 2)) {
        put(w, "?");
        value_put(w, 5, ANY_OF(w, "", "a=1?b", "q=\\\\"));
    } else {
        absent(w, 5);
    }
    put(w, ANY_OF(w, " HTTP/1.1\" ", " HTTP/2\" ", " HTTP/2.0\" "));
    value_put(w, 6, ANY_OF(w, "200", "503"));
    put(w, " ");
    value_put(w, 7, ANY_OF(w, "-", "0", "1234567"));
    for (size_t column = 8, common = !pick(w, 4); column < 10; column++) {
        put(w, common ? "" : " \"");
        if (common)
            absent(w, column);
        else
            value_put(w, column, ANY_OF(w, "-", "", "http://r/?x", "M (a; \\\"b\\\" c)"));
        put(w, common ? "" : "\"");
    }
    line_end_put(w);
}

static const char *const syslog_names[] = {"time", "host", "program", "pid", "message", NULL};

static void syslog_row_put(struct writing *w, size_t row, size_t row_count)
{
    (void)row, (void)row_count;
    row_begin(w);
    value_put(w, 0, ANY_OF(w, "2024-03-01T10:00:00Z", "2024-03-01T10:00:00.123456+01:00"));
    put(w, " ");
    value_put(w, 1, ANY_OF(w, "n1", "node-2.example.org"));
    put(w, " ");
    value_put(w, 2, ANY_OF(w, "kernel", "postfix/smtpd", "(sd-pam)"));
    if (pick(w, 2)) {
        put(w, "[");
        value_put(w, 3, ANY_OF(w, "1", "40321"));
        put(w, "]");
    } else {
        absent(w, 3);
    }
    put(w, ": ");
    value_put(w, 4, ANY_OF(w, "up", "a[1]: b: \"c", " indented", "one\n    two\n\tthree"));
    line_end_put(w);
}

static const char *const pattern_names[] = {"z", "n", NULL};

static void pattern_row_put(struct writing *w, size_t row, size_t row_count)
{
    (void)row, (void)row_count;
    row_begin(w);
    value_put(w, 0, ANY_OF(w, "", "word", "two words"));
    put(w, ":");
    if (pick(w, 3))
        value_put(w, 1, ANY_OF(w, "1", "007"));
    else
        absent(w, 1);
    line_end_put(w);
}

static const char *const npy_names[] = {"i", "u", "f", NULL};

static void npy_row_put(struct writing *w, size_t row, size_t row_count)
{
    bool is_big = w->style & 1;
    char order = is_big ? '>' : '<';
    size_t size = (size_t)1 << (w->style >> 1 & 3);
    if (row == 0) {
        buffer_put(&w->text, "\x93NUMPY\1\0\x80\0", 10);
        buffer_printf(&w->text,
                      "{'descr': [('i', '%ci%zu'), ('u', '%cu%zu'), ('f', '%cf8')], "
                      "'fortran_order': False, 'shape': (%zu,), }",
                      order, size, order, size, order, row_count);
        buffer_printf(&w->text, "%*s", (int)(138 - w->text.length), "\n");
    }
    int64_t integer = (int64_t)pick(w, 256) - 128;
    double real = (double)integer + 0.5;
    uint64_t bits[] = {(uint64_t)integer, pick(w, 256), 0};
    memcpy(&bits[2], &real, sizeof real);
    for (size_t i = 0; i < 3; i++)
        for (size_t length = i == 2 ? 8 : size, at = 0; at < length; at++)
            buffer_put_u8(&w->text, (uint8_t)(bits[i] >> 8 * (is_big ? length - 1 - at : at)));
    buffer_printf(&w->expected, "%zu:", row + 1);
    buffer_printf(&w->values[0], "%d", (int)integer);
    buffer_printf(&w->values[1], "%u", (unsigned)bits[1]);
    buffer_printf(&w->values[2], "%g", real);
}

static const struct subject {
    const char *name;
    const struct input_format *format;
    const char *const *names;
    void (*row_put)(struct writing *w, size_t row, size_t row_count);
} subjects[] = {{"json", &json_format, keyed_names, json_row_put},
                {"logfmt", &logfmt_format, keyed_names, logfmt_row_put},
                {"access", &access_format, access_names, access_row_put},
                {"syslog", &syslog_format, syslog_names, syslog_row_put},
                {"pattern", &pattern_format, pattern_names, pattern_row_put},
                {"npy", &npy_format, npy_names, npy_row_put}};

static void table_write(const struct subject *subject, struct writing *w, size_t row_count)
{
    for (size_t row = 0; row < row_count; row++) {
        subject->row_put(w, row, row_count);
        for (size_t i = 0; subject->names[i]; i++) {
            buffer_printf(&w->expected, "%s|", buffer_string(&w->values[i]));
            buffer_free(&w->values[i]);
        }
        buffer_put_u8(&w->expected, '\n');
    }
}

static void seed_check(const struct subject *subject, unsigned seed)
{
    struct writing w = {.random = seed, .style = seed % 12};
    table_write(subject, &w, seed % LARGE_EVERY == 0 ? LARGE_ROWS : 1 + pick(&w, 40));
    struct trial trial = {.format = subject->format,
                          .options.from_name = "re:^(?<z>[^:]*)(:)(?<n>\\d+)?$",
                          .names = subject->names,
                          .projection = PROJECT_TEXT,
                          .pieces = pick(&w, 3) ? seed : 0,
                          .with_lines = true};
    CHECK(trial_run(&trial, buffer_span(&w.text)), "seed %u: %s", seed, trial.error.text);
    const char *read = buffer_string(&trial.rows), *expected = buffer_string(&w.expected);
    size_t same = 0;
    while (read[same] && read[same] == expected[same])
        same++;
    size_t shown = same - MIN(same, 60);
    CHECK(read[same] == expected[same], "seed %u: read\n%.120s\nfor\n%.120s", seed, read + shown,
          expected + shown);
    buffer_free(&trial.rows);
    buffer_free(&w.text);
    buffer_free(&w.expected);
}

int main(int argc, char **argv)
{
    const struct subject *subject = NULL;
    for (size_t i = 0; argc == 2 && i < COUNT_OF(subjects); i++)
        if (strcmp(argv[1], subjects[i].name) == 0)
            subject = &subjects[i];
    CHECK(subject, "name a format");
    threads_set_count(3);
    for (unsigned seed = 0; seed < SEEDS; seed++)
        seed_check(subject, seed);
    return 0;
}
