/* The inputs and output of a program that reads or writes tables. */
#include "cli/tables.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <unistd.h>

#include "cli/outfile.h"
#include "cli/progress.h"
#include "cli/role.h"
#include "topo/hostlist.h"

enum { MISSING_NAMES_BYTES = 2000 };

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
    role_end_check(tables);
    tables->output_fd = outfile_open(tables->output_path);
    struct writer_options options = {tables_format(tables, tables->output_fd), tables->deflate,
                                     false};
    const char *name = tables->output_fd == STDOUT_FILENO ? "stdout" : tables->output_path;
    tables->writer = writer_new(tables->output_fd, name, &options);
    role_on_output(tables);
    waves_describe(tables, false, false);
    return tables->writer;
}

/* Wraps a program's consumer, to show progress, note missing leaves and flush the output. */
struct reading {
    struct tables *tables;
    const struct consumer *consumer;
    bool shapes_output; /* the output has a wave for each that is read */
    bool shows_progress;
    bool needs_state;   /* this is a reducer above the leaves of a tree */
    bool batch_records; /* the last schema was of records that are not live */
    atomic_uint_fast64_t row_count;
};

static int schema_relay(void *context, struct schema *schema, struct error *error)
{
    struct reading *reading = context;
    reading->batch_records = !schema->is_text && !schema->live;
    if (reading->shapes_output)
        waves_describe(reading->tables, schema->live, false);
    int status = reading->consumer->schema(reading->consumer->context, schema, error);
    if (reading->needs_state && !schema->want_state && !schema->want_both &&
        schema->head->tables[0].field_count)
        return role_refuse(schema->is_text ? NULL : schema->head->maker, error);
    return status;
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
    if (((struct reading *)context)->needs_state && bytes.length)
        return role_refuse(NULL, error);
    return consumer->bytes(consumer->context, origin, bytes, error);
}

static int fault_relay(void *context, const char *reason, struct error *error)
{
    const struct consumer *consumer = ((struct reading *)context)->consumer;
    return consumer->fault(consumer->context, reason, error);
}

/* Notes a partial wave. Each list of hosts is kept between commas, so that repeats are found. */
static void losses_note(struct losses *losses, uint64_t count, const char *names,
                        const struct wave_mark *mark)
{
    struct buffer *hosts = &losses->hosts;
    losses->waves += count > 0;
    if (mark->leaf_count)
        losses->size = mark->missing_count + mark->leaf_count;
    if (count > losses->leaves) {
        losses->leaves = count;
        losses->of_leaves = MAX(losses->size, count);
    }
    if (!count || !names || !*names || hosts->length > MISSING_NAMES_BYTES)
        return;
    size_t before = hosts->length;
    buffer_printf(hosts, ",%s,", names);
    if (memmem(hosts->data, before, hosts->data + before, hosts->length - before))
        hosts->length = before;
}

static int wave_relay(void *context, const struct wave_mark *mark, struct error *error)
{
    struct reading *reading = context;
    const struct consumer *consumer = reading->consumer;
    if (reading->shows_progress)
        progress_clear();
    reading->tables->partial |= wave_mark_is_partial(mark);
    losses_note(&reading->tables->missing, mark->missing_count, mark->missing_hosts, mark);
    losses_note(&reading->tables->failed, mark->failed_count, mark->failed_hosts, mark);
    if (reading->shapes_output)
        waves_describe(reading->tables, mark->live, mark->followed);
    return consumer->wave ? consumer->wave(consumer->context, mark, error) : 0;
}

/* Flushes the output, except text made from batch records, whose form must not vary by timing. */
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
    struct consumer relay = *consumer;
    relay.context = reading;
    relay.schema = schema_relay;
    relay.rows = rows_relay;
    relay.wave = wave_relay;
    relay.idle = idle_relay;
    relay.fault = consumer->fault ? fault_relay : NULL;
    relay.bytes = consumer->bytes ? bytes_relay : NULL;
    struct gather_options options = reading->tables->input;
    role_end_check(reading->tables);
    reading->needs_state = role_needs_state(reading->tables);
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

static void losses_report(const struct losses *losses, const char *how)
{
    const struct buffer *noted = &losses->hosts;
    struct buffer lists = {0}, text = {0};
    for (size_t i = 1; i + 1 < noted->length; i++)
        if (noted->data[i] != ',' || noted->data[i + 1] != ',')
            buffer_put_u8(&lists, (uint8_t)noted->data[i]);
    if (losses->waves > 1)
        buffer_printf(&text, "%" PRIu64 " waves are partial, with up to ", losses->waves);
    else
        buffer_put_text(&text, "the result is partial, with ");
    buffer_printf(&text, "%" PRIu64 " of %" PRIu64 " leaves %s", losses->leaves, losses->of_leaves,
                  how);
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
    if (!tables->writer) {
        role_on_output(tables);
    } else {
        if (writer_finish(tables->writer, &error) < 0)
            cli_die(&error);
        writer_free(tables->writer);
        tables->writer = NULL;
        outfile_commit(tables->output_fd);
    }
    if (tables->missing.waves && !tables->quiet)
        losses_report(&tables->missing, "missing");
    if (tables->failed.waves && !tables->quiet)
        losses_report(&tables->failed, "failed");
    buffer_free(&tables->missing.hosts);
    buffer_free(&tables->failed.hosts);
    return cli_finish(status == STATUS_COMPLETE && tables->partial ? STATUS_PARTIAL : status);
}
