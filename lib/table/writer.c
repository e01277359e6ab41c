/* The one writer of tables: it keeps track of waves, and decides when bytes go out. */
#include "table/writer.h"

#include <unistd.h>

#include "base/io.h"
#include "table/frame.h"
#include "table/printer.h"
#include "table/recorder.h"

enum {
    BLOCK_BYTES = 1 << 16,
    /* So much text waits to see whether it is the first of several waves, and how wide it is. */
    TEXT_HELD_BYTES = 1 << 20,
    TEXT_ROWS_AT_ONCE = 1024,
};

struct writer {
    int fd;
    char *name;
    struct writer_options options;
    struct buffer out;
    size_t table_count;
    bool begun; /* it is too late to change whether the stream is live, or text a series */
    bool wave_open;
    uint64_t wave_count;
    struct wave_mark last; /* its number and leaves only */

    struct recorder recorder;
    struct printer *printer; /* NULL for records */
    bool series;
};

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
    else
        writer->printer = printer_new(options->format, isatty(fd));
    return writer;
}

void writer_free(struct writer *writer)
{
    if (!writer)
        return;
    printer_free(writer->printer);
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
    if (!writer->printer) {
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
    return !writer->printer;
}

/* Writes what is ready, if there are at least `least` bytes of it. */
static int out_write(struct writer *writer, size_t least, struct error *error)
{
    if (writer->out.length < least || writer->fd == WRITER_KEEPS)
        return 0;
    writer->begun = true;
    int status = io_write(writer->fd, writer->out.data, writer->out.length);
    writer->out.length = 0;
    return status < 0 ? error_errno(error, "%s", writer->name) : 0;
}

static void text_release(struct writer *writer, bool last)
{
    printer_release(writer->printer, writer->series ? &writer->last : NULL, last, &writer->out);
    writer->begun |= writer->out.length > 0;
}

/* Text that has a second wave becomes a series, if none of the first has gone out yet. */
static int wave_begin(struct writer *writer, struct error *error)
{
    if (writer->wave_open)
        return 0;
    writer->wave_open = true;
    if (!writer->printer || writer->wave_count == 0)
        return 0;
    writer_set_series(writer);
    if (!writer->series)
        return error_set(error, "a second wave follows rows that were written without their "
                                "wave's number; use tbon-cat --waves");
    text_release(writer, false);
    return 0;
}

int writer_head(struct writer *writer, const struct head *head, struct error *error)
{
    if (head->table_count == 0)
        return error_set(error, "%s: a head needs a table", writer->name);
    writer->table_count = head->table_count;
    if (writer->printer)
        return printer_head(writer->printer, head->tables, error);
    return recorder_head(&writer->recorder, head, error);
}

void writer_origin(struct writer *writer, const struct origin *origin)
{
    if (writer->printer)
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
    if (writer->printer)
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
    if (!writer->printer)
        recorder_wave(&writer->recorder, mark, &writer->out);
    else if (writer->series)
        text_release(writer, false);
    return out_write(writer, BLOCK_BYTES, error);
}

int writer_flush(struct writer *writer, struct error *error)
{
    if (writer->printer && !writer->series)
        text_release(writer, false);
    /* A lone START would settle too early that the stream is not live. */
    if (!writer->printer && !writer->options.live && !writer->wave_open && !writer->wave_count)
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
    else
        recorder_end(&writer->recorder, &writer->out);
    return out_write(writer, 1, error);
}

struct span writer_take(struct writer *writer)
{
    struct span bytes = buffer_span(&writer->out);
    writer->out.length = 0;
    return bytes;
}
