/* The options that say how tables are read and written. */
#include "cli/tables.h"

#include <ctype.h>
#include <strings.h>
#include <unistd.h>

#include "formats/from.h"

static bool format_find(const char *name, enum format *format)
{
    for (*format = 0; *format < FORMAT_COUNT; ++*format)
        if (strcasecmp(name, format_name(*format)) == 0)
            return true;
    return false;
}

static bool ending_find(const char *ending, enum format *format)
{
    static const struct {
        const char *ending;
        enum format format;
    } others[] = {{"tbon", FORMAT_RECORDS},
                  {"jsonl", FORMAT_JSON},
                  {"ndjson", FORMAT_JSON},
                  {"txt", FORMAT_TABLE}};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (strcasecmp(ending, others[i].ending) == 0) {
            *format = others[i].format;
            return true;
        }
    return format_find(ending, format);
}

static enum format format_named(const char *name)
{
    enum format format;
    if (!format_find(name, &format))
        cli_usage("--to takes rec, csv, tsv, json or table, or else prom or npy, not '%s'", name);
    return format;
}

static char delimiter_named(const char *text)
{
    if (strcmp(text, "\\t") == 0 || strcmp(text, "tab") == 0)
        return '\t';
    if (strcmp(text, "\\n") == 0)
        return '\n';
    if (strlen(text) != 1 || *text == '"' || *text == '\r')
        cli_usage("-d takes one character other than a quote, \\t or \\n, not '%s'", text);
    return *text;
}

/* Refuses the endings of formats that cannot be written, since the name would mislead. */
static void ending_check(const char *path)
{
    static const char *const endings[] = {".gz",      ".bz2",   ".xz",      ".zst", ".xlsx",
                                          ".parquet", ".arrow", ".feather", ".npz"};
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < COUNT_OF(endings); i++)
        if (strcasecmp(dot, endings[i]) == 0)
            cli_usage("-o cannot write a %s file; pipe --to csv into a program that does", dot);
}

bool tables_option(struct tables *tables, int option)
{
    struct error error;
    switch (option) {
    case 'd':
        tables->input.text.delimiter = delimiter_named(optarg);
        return true;
    case OPTION_FROM:
        if (from_parse(optarg, &tables->input.text, &error) < 0)
            cli_die(&error);
        return true;
    case OPTION_HEADER:
    case OPTION_NO_HEADER:
        tables->input.text.header = option == OPTION_HEADER ? HEADER_PRESENT : HEADER_ABSENT;
        return true;
    case OPTION_KEEP_TOTALS:
        tables->input.text.keeps_totals = true;
        return true;
    case OPTION_SYNC:
        if (sync_parse(optarg, &tables->input.sync, &error) < 0)
            cli_die(&error);
        return true;
    case OPTION_EXPECT:
        tables->input.expect = (uint64_t)cli_integer("--expect", optarg, 1, UINT32_MAX);
        return true;
    case 'o':
        ending_check(optarg);
        tables->output_path = optarg;
        return true;
    case 'z':
        tables->deflate = true;
        return true;
    case OPTION_TO:
        format_named(optarg);
        tables->format_name = optarg;
        return true;
    default:
        return false;
    }
}

void tables_set_every(struct tables *tables, const char *text)
{
    static const double SECONDS_MIN = 0.001;
    struct gather_options *input = &tables->input;
    bool is_time = *text && isalpha((unsigned char)text[strlen(text) - 1]);
    input->every_rows = is_time ? 0 : (uint64_t)cli_integer("--every", text, 1, INT64_MAX);
    input->every_seconds = is_time ? cli_duration("--every", text) : 0;
    if (is_time && input->every_seconds < SECONDS_MIN)
        cli_usage("--every must be at least 1ms, not %s", text);
}

enum format tables_format(const struct tables *tables, int fd)
{
    if (tables->format_name)
        return format_named(tables->format_name);
    const char *dot = tables->output_path ? strrchr(tables->output_path, '.') : NULL;
    enum format format = FORMAT_RECORDS;
    if (dot && ending_find(dot + 1, &format))
        return format;
    if (isatty(fd))
        return FORMAT_TABLE;
    return tables->text_by_default ? FORMAT_CSV : FORMAT_RECORDS;
}
