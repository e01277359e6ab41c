/* Buffered output to stdout, stderr or a file. On a terminal, text from hosts is escaped. */
#pragma once

#include "cli/tables.h"
#include "wave/item.h"

struct outbuf {
    int fd;
    const char *name; /* for the message if a write fails; NULL if failures are ignored */
    bool terminal;
    bool converted; /* `fd` is a pipe to the converter, a tbon-cat that turns records into text */
    bool outlives_reader; /* there are files to write even if the reader of the result goes */
    bool reader_gone;
    struct buffer bytes, line;
};

/* Starts the converter, which from now on stands between the buffer and its descriptor. */
void outbuf_convert(struct outbuf *out, enum format format, bool deflate);
void outbuf_put(struct outbuf *out, struct span bytes);
/* As outbuf_put, for whole lines that came from a host. */
void outbuf_put_text(struct outbuf *out, struct span lines);
/* Appends the text of an item, with "LABEL: " before each line unless the label is empty. */
void outbuf_put_lines(struct outbuf *out, struct span label, const struct spool *lane,
                      const struct item *item);
/* If the reader of the result has gone, this process exits with success, or else notes it. */
void outbuf_flush(struct outbuf *out);
/* Ends the converter, if there is one, and drops what was meant for it. */
void outbuf_abandon(struct outbuf *out);
/* Flushes, waits for the converter if there is one, and frees the buffers. */
void outbuf_finish(struct outbuf *out);
