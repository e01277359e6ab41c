/* The one writer of tables: it keeps track of waves, and decides when bytes go out. */
#include "output/writer.h"

#include <unistd.h>

#include "base/io.h"
#include "output/export.h"
#include "output/printer.h"
#include "records/frame.h"
#include "records/recorder.h"

enum {
    BLOCK_BYTES = 1 << 16,
    /* This much text is held back, to learn its widths and whether a second wave follows. */
    TEXT_HELD_BYTES = 1 << 20,
    TEXT_ROWS_AT_ONCE = 1024,
};

struct writer {
    int fd;
    char *name;
    struct writer_options options;
    struct buffer out;
    size_t announced; /* the bytes at the front of `out` that have been written already */
    size_t table_count;
    bool begun; /* it is too late to change whether the stream is live, or text a series */
    bool wave_open;
    uint64_t wave_count;
    struct wave_mark last; /* only its number and leaf_count are set */

    struct recorder recorder;
    struct printer *printer; /* NULL for records, and for the formats of `export` */
    struct export export;
    bool series;
};

const char *format_name(enum format format)
{
    static const char *const names[FORMAT_COUNT] = {"rec",   "csv",  "tsv", "json",
                                                    "table", "prom", "npy"};
    return names[format];
}

static bool writer_exports(const struct writer *writer)
{
    return writer->options.format == FORMAT_PROM || writer->options.format == FORMAT_NPY;
}

struct writer *writer_new(int fd, const char *name, const struct writer_options *options)
{
    struct writer *writer = memory_new(1, sizeof *writer);
    writer->fd = fd;
    writer->name = memory_string(name);
    writer->options = *options;
    writer->series = options->live;
    writer->recorder.deflate = options->deflate;
    if (options->format == FORMAT_RECORDS)
        frame_put_start(&writer->out, options->live);
    else if (!writer_exports(writer))
        writer->printer = printer_new(options->format, isatty(fd));
    return writer;
}

void writer_free(struct writer *writer)
{
    if (!writer)
        return;
    printer_free(writer->printer);
    export_free(&writer->export);
    recorder_free(&writer->recorder);
    buffer_free(&writer->out);
    free(writer->name);
    free(writer);
}

void writer_set_live(struct writer *writer, bool live)
{
    if (writer->begun || writer->options.live == live)
        return;
    writer->options.live = writer->series = live;
    if (writer_keeps_state(writer)) {
        struct buffer start = {0};
        frame_put_start(&start, live);
        memcpy(writer->out.data, start.data, start.length);
        buffer_free(&start);
    }
}

void writer_set_series(struct writer *writer)
{
    writer->series |= !writer->begun;
}

bool writer_keeps_state(const struct writer *writer)
{
    return writer->options.format == FORMAT_RECORDS;
}

/* Writes what is ready, if there are at least `least` bytes of it. */
static int out_write(struct writer *writer, size_t least, struct error *error)
{
    if (writer->out.length < least || writer->fd == WRITER_KEEPS)
        return 0;
    writer->begun = true;
    int status = io_write(writer->fd, writer->out.data + writer->announced,
                          writer->out.length - writer->announced);
    writer->out.length = writer->announced = 0;
    return status < 0 ? error_errno(error, "%s", writer->name) : 0;
}

int writer_announce(struct writer *writer, struct error *error)
{
    if (!writer_keeps_state(writer) || writer->begun || writer->announced ||
        writer->fd == WRITER_KEEPS)
        return 0;
    writer->announced = sizeof FRAME_MAGIC;
    int status = io_write(writer->fd, writer->out.data, writer->announced);
    return status < 0 ? error_errno(error, "%s", writer->name) : 0;
}

static void text_release(struct writer *writer, bool last)
{
    printer_release(writer->printer, writer->series ? &writer->last : NULL, last, &writer->out);
    writer->begun |= writer->out.length > 0;
}

/* Formats the held rows of a wave that has ended, if the format can take them yet. */
static int export_release(struct writer *writer, bool last, struct error *error)
{
    if (writer->options.format == FORMAT_NPY)
        return last ? export_npy(&writer->export, &writer->out, error) : 0;
    return export_prom(&writer->export, writer->series ? &writer->last.number : NULL, &writer->out,
                       error);
}

/* Text that has a second wave becomes a series, if none of the first has gone out yet. */
static int wave_begin(struct writer *writer, struct error *error)
{
    if (writer->wave_open)
        return 0;
    writer->wave_open = true;
    if (writer_keeps_state(writer) || writer->wave_count == 0)
        return 0;
    if (writer->options.format == FORMAT_NPY)
        return error_set(error, "npy holds one wave, and a second has come; write csv or records");
    writer_set_series(writer);
    if (!writer->series)
        return error_set(error, "a second wave follows rows that were written without their "
                                "wave's number; use tbon-cat --waves");
    if (writer_exports(writer))
        return export_release(writer, false, error);
    text_release(writer, false);
    return 0;
}

int writer_head(struct writer *writer, const struct head *head, struct error *error)
{
    if (head->table_count == 0)
        return error_set(error, "%s: a head needs a table", writer->name);
    writer->table_count = head->table_count;
    if (writer_keeps_state(writer))
        return recorder_head(&writer->recorder, head, error);
    writer_add_keys_of(writer, head);
    if (writer_exports(writer))
        layout_set_input(&writer->export.layout, head->tables);
    else
        printer_head(writer->printer, head->tables);
    return 0;
}

void writer_add_key(struct writer *writer, const char *name)
{
    struct column_list *keys = &writer->export.keys;
    for (size_t i = 0; i < keys->count; i++)
        if (strcmp(keys->names[i], name) == 0)
            return;
    column_list_add(keys, span_of(name));
}

/* A reducer's first columns are those that its -g lists. */
void writer_add_keys_of(struct writer *writer, const struct head *head)
{
    const char *at = head->maker ? strstr(head->maker, " -g ") : NULL;
    size_t count = at != NULL;
    for (at = at ? at + strlen(" -g ") : ""; *at && *at != ' '; at++)
        count += *at == ',';
    for (size_t i = 0; i < MIN(count, head->tables->field_count); i++)
        writer_add_key(writer, head->tables->fields[i].name);
}

void writer_origin(struct writer *writer, const struct origin *origin)
{
    if (!writer_keeps_state(writer))
        return;
    writer->wave_open = true;
    frame_put_origin(&writer->out, origin->rank, origin->host);
}

static int text_rows(struct writer *writer, const struct batch *batch, size_t *first,
                     struct error *error)
{
    size_t count = MIN(batch->row_count - *first, TEXT_ROWS_AT_ONCE);
    if (batch->table == 0 && printer_rows(writer->printer, batch, *first, count, error) < 0)
        return -1;
    *first += count;
    if (!writer->series &&
        printer_held(writer->printer) >= (writer->begun ? BLOCK_BYTES : TEXT_HELD_BYTES))
        text_release(writer, false);
    return 0;
}

int writer_rows(struct writer *writer, const struct batch *batch, struct error *error)
{
    if (batch->table >= writer->table_count)
        return error_set(error, "%s: rows of a table that was not declared", writer->name);
    if (wave_begin(writer, error) < 0)
        return -1;
    if (writer_exports(writer))
        return batch->table == 0 ? export_hold(&writer->export, batch, error) : 0;
    for (size_t first = 0; first < batch->row_count;) {
        int status = writer->printer
                         ? text_rows(writer, batch, &first, error)
                         : recorder_rows(&writer->recorder, batch, &first, &writer->out, error);
        if (status < 0 || out_write(writer, BLOCK_BYTES, error) < 0)
            return -1;
    }
    return 0;
}

int writer_fault(struct writer *writer, const char *reason, struct error *error)
{
    if (!writer_keeps_state(writer))
        return error_set(error, "%s", reason);
    writer->wave_open = true;
    recorder_fault(&writer->recorder, reason, &writer->out);
    return 0;
}

int writer_wave(struct writer *writer, const struct wave_mark *mark, struct error *error)
{
    struct wave_mark next = {.number = writer->wave_count ? writer->last.number + 1 : 0,
                             .leaf_count = 1};
    if (!mark)
        mark = &next;
    if (wave_begin(writer, error) < 0)
        return -1;
    writer->wave_open = false;
    writer->wave_count++;
    writer->last.number = mark->number;
    writer->last.leaf_count = mark->leaf_count;
    if (writer_keeps_state(writer))
        recorder_wave(&writer->recorder, mark, &writer->out);
    else if (writer->series && writer->printer)
        text_release(writer, false);
    else if (writer->series && export_release(writer, false, error) < 0)
        return -1;
    return out_write(writer, BLOCK_BYTES, error);
}

int writer_flush(struct writer *writer, struct error *error)
{
    if (writer->printer && !writer->series)
        text_release(writer, false);
    /* A lone START would settle too early that the stream is not live. */
    if (writer_keeps_state(writer) && !writer->options.live && !writer->wave_open &&
        !writer->wave_count)
        return 0;
    return out_write(writer, 1, error);
}

int writer_finish(struct writer *writer, struct error *error)
{
    bool wave_due = writer->wave_open || (writer->wave_count == 0 && !writer->options.live);
    if (wave_due && writer_wave(writer, NULL, error) < 0)
        return -1;
    if (writer->printer)
        text_release(writer, true);
    else if (writer_keeps_state(writer))
        recorder_end(&writer->recorder, &writer->out);
    else if (export_release(writer, true, error) < 0)
        return -1;
    return out_write(writer, 1, error);
}

struct span writer_take(struct writer *writer)
{
    struct span bytes = buffer_span(&writer->out);
    writer->out.length = 0;
    return bytes;
}
