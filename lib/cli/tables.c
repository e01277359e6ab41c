/* The options, inputs and output of a program that reads or writes tables. */
#include "cli/tables.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <strings.h>
#include <unistd.h>

#include "cli/outfile.h"
#include "cli/progress.h"
#include "topo/hostlist.h"

enum { MISSING_NAMES_BYTES = 2000 };

/* The first of each format is its name for --to; the others are endings of files. */
static const struct {
    const char *name;
    enum format format;
} formats[] = {{"rec", FORMAT_RECORDS}, {"csv", FORMAT_CSV},     {"tsv", FORMAT_TSV},
               {"json", FORMAT_JSON},   {"table", FORMAT_TABLE}, {"tbon", FORMAT_RECORDS},
               {"jsonl", FORMAT_JSON},  {"ndjson", FORMAT_JSON}, {"txt", FORMAT_TABLE}};
enum { FORMAT_NAMES = 5 };

static bool format_find(const char *name, size_t among, enum format *format)
{
    for (size_t i = 0; i < among; i++)
        if (strcasecmp(name, formats[i].name) == 0) {
            *format = formats[i].format;
            return true;
        }
    return false;
}

static enum format format_named(const char *name)
{
    enum format format = FORMAT_RECORDS;
    if (!format_find(name, FORMAT_NAMES, &format))
        cli_usage("--to takes rec, csv, tsv, json or table, not '%s'", name);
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

/* A file with such an ending would not be what its name says. */
static void ending_check(const char *path)
{
    static const char *const endings[] = {".gz", ".bz2", ".xz", ".zst", ".xlsx", ".parquet"};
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
    case OPTION_HEADER:
    case OPTION_NO_HEADER:
        tables->input.text.header = option == OPTION_HEADER ? HEADER_PRESENT : HEADER_ABSENT;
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
    static const double SECONDS_LEAST = 0.001;
    struct gather_options *input = &tables->input;
    bool is_time = *text && isalpha((unsigned char)text[strlen(text) - 1]);
    input->every_rows = is_time ? 0 : (uint64_t)cli_integer("--every", text, 1, INT64_MAX);
    input->every_seconds = is_time ? cli_duration("--every", text) : 0;
    if (is_time && input->every_seconds < SECONDS_LEAST)
        cli_usage("--every must be at least 1ms, not %s", text);
}

enum format tables_format(const struct tables *tables, int fd)
{
    if (tables->format_name)
        return format_named(tables->format_name);
    const char *dot = tables->output_path ? strrchr(tables->output_path, '.') : NULL;
    enum format format = FORMAT_RECORDS;
    if (dot && format_find(dot + 1, COUNT_OF(formats), &format))
        return format;
    if (isatty(fd))
        return FORMAT_TABLE;
    return tables->text_by_default ? FORMAT_CSV : FORMAT_RECORDS;
}

/* Tells the writer, once there is one, what the input has shown of the waves. */
static void waves_describe(struct tables *tables, bool live, bool series)
{
    tables->live |= live;
    tables->series |= series;
    if (tables->writer && tables->live)
        writer_set_live(tables->writer, true);
    if (tables->writer && tables->series)
        writer_set_series(tables->writer);
}

struct writer *tables_writer(struct tables *tables)
{
    if (tables->writer)
        return tables->writer;
    tables->output_fd = outfile_open(tables->output_path);
    struct writer_options options = {tables_format(tables, tables->output_fd), tables->deflate,
                                     false};
    const char *name = tables->output_fd == STDOUT_FILENO ? "stdout" : tables->output_path;
    tables->writer = writer_new(tables->output_fd, name, &options);
    waves_describe(tables, false, false);
    return tables->writer;
}

/* Stands between the reader and a program's consumer. */
struct reading {
    struct tables *tables;
    const struct consumer *consumer;
    bool shapes_output; /* the output has a wave for each that is read */
    bool shows_progress;
    bool batch_records; /* the last offer was of records that are not live */
    atomic_uint_fast64_t row_count;
};

static int offer_relay(void *context, struct offer *offer, struct error *error)
{
    struct reading *reading = context;
    reading->batch_records = !offer->is_text && !offer->live;
    if (reading->shapes_output)
        waves_describe(reading->tables, offer->live, false);
    return reading->consumer->offer(reading->consumer->context, offer, error);
}

static int rows_relay(void *context, unsigned worker, const struct batch *batch,
                      struct error *error)
{
    struct reading *reading = context;
    if (reading->shows_progress && !reading->tables->live)
        progress_show("%" PRIu64 " rows read",
                      atomic_fetch_add(&reading->row_count, batch->row_count) + batch->row_count);
    return reading->consumer->rows(reading->consumer->context, worker, batch, error);
}

static int bytes_relay(void *context, const struct origin *origin, struct span bytes,
                       struct error *error)
{
    const struct consumer *consumer = ((struct reading *)context)->consumer;
    return consumer->bytes(consumer->context, origin, bytes, error);
}

static int fault_relay(void *context, const char *reason, struct error *error)
{
    const struct consumer *consumer = ((struct reading *)context)->consumer;
    return consumer->fault(consumer->context, reason, error);
}

/* The names are kept between commas, so that a list that is there already is found. */
static void missing_note(struct tables *tables, const struct wave_mark *mark)
{
    struct buffer *hosts = &tables->missing.hosts;
    tables->partial = true;
    tables->missing.waves++;
    if (mark->missing_count > tables->missing.leaves) {
        tables->missing.leaves = mark->missing_count;
        tables->missing.of_leaves = mark->missing_count + mark->leaf_count;
    }
    if (!mark->missing_hosts || !*mark->missing_hosts || hosts->length > MISSING_NAMES_BYTES)
        return;
    size_t before = hosts->length;
    buffer_printf(hosts, ",%s,", mark->missing_hosts);
    if (memmem(hosts->data, before, hosts->data + before, hosts->length - before))
        hosts->length = before;
}

static int wave_relay(void *context, const struct wave_mark *mark, struct error *error)
{
    struct reading *reading = context;
    const struct consumer *consumer = reading->consumer;
    if (reading->shows_progress)
        progress_clear();
    if (mark->missing_count)
        missing_note(reading->tables, mark);
    if (reading->shapes_output)
        waves_describe(reading->tables, mark->live, mark->followed);
    return consumer->wave ? consumer->wave(consumer->context, mark, error) : 0;
}

/* Text made of batch records is not hurried, so that its form cannot depend on their timing. */
static int idle_relay(void *context, struct error *error)
{
    struct reading *reading = context;
    const struct consumer *consumer = reading->consumer;
    struct writer *writer = reading->tables->writer;
    if (consumer->idle && consumer->idle(consumer->context, error) < 0)
        return -1;
    if (!writer ||
        (reading->batch_records && !reading->tables->live && !writer_keeps_state(writer)))
        return 0;
    return writer_flush(writer, error);
}

static void reading_run(struct reading *reading, char *const *paths, size_t path_count)
{
    const struct consumer *consumer = reading->consumer;
    struct consumer relay = {.context = reading,
                             .offer = offer_relay,
                             .rows = rows_relay,
                             .wave = wave_relay,
                             .idle = idle_relay,
                             .any_order = consumer->any_order,
                             .names = consumer->names,
                             .fault = consumer->fault ? fault_relay : NULL,
                             .bytes = consumer->bytes ? bytes_relay : NULL};
    struct gather_options options = reading->tables->input;
    options.text.warn = cli_warn;
    reading->shows_progress = isatty(STDERR_FILENO) && !(options.prompt && isatty(STDOUT_FILENO));
    struct error error;
    int status = gather_run(paths, path_count, &options, &relay, &error);
    progress_clear();
    if (status < 0)
        cli_die(&error);
}

void tables_read(struct tables *tables, char *const *paths, size_t path_count,
                 const struct consumer *consumer)
{
    reading_run(&(struct reading){.tables = tables, .consumer = consumer, .shapes_output = true},
                paths, path_count);
}

void tables_read_aside(struct tables *tables, char *const *paths, size_t path_count,
                       const struct consumer *consumer)
{
    reading_run(&(struct reading){.tables = tables, .consumer = consumer}, paths, path_count);
}

void tables_put_hosts(const char *lists, struct buffer *out)
{
    struct hostlist *hosts = hostlist_new();
    struct error unused;
    if (hostlist_add(hosts, lists, &unused) == 0)
        hostlist_fold(hosts, out);
    else
        buffer_put_text(out, lists);
    hostlist_free(hosts);
}

static void missing_tell(struct tables *tables)
{
    struct buffer *noted = &tables->missing.hosts, lists = {0}, text = {0};
    for (size_t i = 1; i + 1 < noted->length; i++)
        if (noted->data[i] != ',' || noted->data[i + 1] != ',')
            buffer_put_u8(&lists, (uint8_t)noted->data[i]);
    if (tables->missing.waves > 1)
        buffer_printf(&text, "%" PRIu64 " waves are partial, with up to ", tables->missing.waves);
    else
        buffer_put_text(&text, "the result is partial, with ");
    buffer_printf(&text, "%" PRIu64 " of %" PRIu64 " leaves missing", tables->missing.leaves,
                  tables->missing.of_leaves);
    if (lists.length) {
        buffer_put_text(&text, ": ");
        tables_put_hosts(buffer_string(&lists), &text);
    }
    cli_warn("%s", buffer_string(&text));
    buffer_free(&lists);
    buffer_free(&text);
}

int tables_finish(struct tables *tables, enum status status)
{
    struct error error;
    progress_clear();
    if (tables->writer) {
        if (writer_finish(tables->writer, &error) < 0)
            cli_die(&error);
        writer_free(tables->writer);
        tables->writer = NULL;
        outfile_commit(tables->output_fd);
    }
    if (tables->missing.waves && !tables->quiet)
        missing_tell(tables);
    buffer_free(&tables->missing.hosts);
    return cli_finish(status == STATUS_COMPLETE && tables->partial ? STATUS_PARTIAL : status);
}
