/* Writing labelled lines and records, directly or through the converter. */
#include "cmd/spawn/outbuf.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/io.h"
#include "cli/progress.h"
#include "cmd/spawn/signals.h"
#include "output/escape.h"

enum { FLUSH_BYTES = 65536 };

void outbuf_convert(struct outbuf *out, enum format format, bool deflate)
{
    int ends[2];
    helper_pipe(HELPER_CONVERTER, ends);
    if (helper_fork(HELPER_CONVERTER, ends[0], out->fd)) {
        execl("/proc/self/exe", "tbon-cat", "--quiet", "--to", format_name(format),
              deflate ? "-z" : NULL, NULL);
        perror("tbon-cat");
        _exit(STATUS_FAILED);
    }
    close(ends[0]);
    out->fd = ends[1];
    out->converted = true;
}

/* A converter that failed has printed why. */
static void converter_await(struct outbuf *out)
{
    if (!out->converted)
        return;
    close(out->fd);
    out->converted = false;
    int status = helper_wait(HELPER_CONVERTER);
    if (status != STATUS_COMPLETE && status != STATUS_PARTIAL)
        exit(STATUS_FAILED);
}

void outbuf_flush(struct outbuf *out)
{
    if (out->bytes.length == 0)
        return;
    progress_clear();
    if (!out->reader_gone && io_write(out->fd, out->bytes.data, out->bytes.length) < 0 &&
        out->name) {
        if (errno != EPIPE)
            cli_fail("%s: %s", out->name, strerror(errno));
        converter_await(out);
        if (!out->outlives_reader)
            exit(STATUS_COMPLETE);
        out->reader_gone = true;
    }
    out->bytes.length = 0;
}

void outbuf_put(struct outbuf *out, struct span bytes)
{
    buffer_put(&out->bytes, bytes.data, bytes.length);
    if (out->bytes.length >= FLUSH_BYTES)
        outbuf_flush(out);
}

/* Escapes the control characters of a line, except tabs and newlines. */
static void line_escape(struct buffer *out, struct span line)
{
    for (size_t start = 0, at = 0; at <= line.length; at++) {
        if (at < line.length && line.data[at] != '\t' && line.data[at] != '\n')
            continue;
        escape_terminal(out, (struct span){line.data + start, at - start});
        buffer_put(out, line.data + at, at < line.length);
        start = at + 1;
    }
}

static void line_put(struct outbuf *out, struct span line)
{
    if (out->terminal)
        line_escape(&out->bytes, line);
    else
        buffer_put(&out->bytes, line.data, line.length);
}

void outbuf_put_text(struct outbuf *out, struct span lines)
{
    line_put(out, lines);
    if (out->bytes.length >= FLUSH_BYTES)
        outbuf_flush(out);
}

void outbuf_put_lines(struct outbuf *out, struct span label, const struct spool *lane,
                      const struct item *item)
{
    bool at_start = true;
    for (uint64_t at = item->body; at < item->body_end;) {
        struct span piece = spool_peek(lane, at, item->body_end);
        const char *newline = memchr(piece.data, '\n', piece.length);
        if (newline && (label.length || out->terminal))
            piece.length = (size_t)(newline - piece.data) + 1;
        if (at_start && label.length) {
            line_put(out, label);
            buffer_put_text(&out->bytes, ": ");
        }
        at += piece.length;
        at_start = newline != NULL;
        buffer_put(out->terminal ? &out->line : &out->bytes, piece.data, piece.length);
        if (out->terminal && (newline || at == item->body_end)) {
            line_put(out, buffer_span(&out->line));
            out->line.length = 0;
        }
        if (at_start && out->bytes.length >= FLUSH_BYTES)
            outbuf_flush(out);
    }
}

void outbuf_abandon(struct outbuf *out)
{
    if (!out->converted)
        return;
    helper_stop(HELPER_CONVERTER);
    close(out->fd);
    out->converted = false;
    out->bytes.length = 0;
}

void outbuf_finish(struct outbuf *out)
{
    outbuf_flush(out);
    converter_await(out);
    buffer_free(&out->bytes);
    buffer_free(&out->line);
}
