/*
 * The frames of a record stream, without what is in their tables; tbon-records(5) has the bytes.
 *
 *     stream  = segment+
 *     segment = START (TABLES | ORIGIN | ROWS | FAULT | WAVE)* END
 *
 * Every frame stands alone, so a node can splice the frames of its children's waves into one wave.
 */
#ifndef TABLE_FRAME_H
#define TABLE_FRAME_H

#include "table/consumer.h"

enum {
    RECORDS_VERSION = 1,
    FRAME_ALIGNMENT = 8,  /* every frame's size is a multiple of this */
    FRAME_HEADER = 8,     /* bytes before a payload; the magic is as long */
    FRAME_MOST = 1 << 28, /* bytes in a payload, deflated or inflated */
};

enum frame_flag {
    FRAME_OPTIONAL = 1, /* a reader that does not know this frame may skip it */
    FRAME_DEFLATED = 2, /* of ROWS */
    FRAME_LIVE = 4,     /* of START */
    FRAME_RETYPED = 8,  /* of TABLES: these are the last ones again, with columns of other types */
};

enum frame_kind {
    FRAME_START,   /* magic, version, and whether the segment is live */
    FRAME_TABLES,  /* the head of the rows that follow; may come again, within a wave too */
    FRAME_ORIGIN,  /* the rank and host of the rows that follow, until the next ORIGIN or WAVE */
    FRAME_ROWS,    /* a batch */
    FRAME_FAULT,   /* why this wave has no finished values, though its state is sound */
    FRAME_WAVE,    /* the end mark of a wave */
    FRAME_END,     /* of the segment */
    FRAME_UNKNOWN, /* from a later version, and optional */
};

struct frame {
    enum frame_kind kind;
    struct span whole; /* all its bytes */
    struct span payload;
    unsigned flags;
    bool live; /* of FRAME_START */
};

/* No text begins with its first byte, or with that byte after one bit of it has flipped. */
#define FRAME_MAGIC "\x81\xfetbon\n"

enum frame_sniff { SNIFF_NEED_MORE, SNIFF_RECORDS, SNIFF_OTHER };

/* Whether a stream that begins so is records, damaged ones included. */
enum frame_sniff frame_sniff(struct span bytes);

/* Checks the frame at the front of `bytes`: 1 if it is whole, 0 if more is needed, or -1. */
int frame_parse(struct span bytes, struct frame *frame, struct error *error);

/* As frame_parse, but checks only the header, and gives the size without the frame being whole. */
int frame_measure(struct span bytes, struct frame *frame, struct error *error);

/* The payload of a frame, inflated into `room` if it is deflated. */
int frame_inflate(const struct frame *frame, struct buffer *room, struct span *payload,
                  struct error *error);
/* `host` is set to a string inside the frame. */
int frame_read_origin(const struct frame *frame, int64_t *rank, const char **host,
                      struct error *error);
/* The number of ROWS frames that a WAVE says were in it, or -1 if it does not say. */
int64_t frame_wave_batches(const struct frame *frame);

/* Fills a mark that is zeroed or was filled before; wave_mark_free releases it. */
int frame_read_wave(const struct frame *frame, struct wave_mark *mark, struct error *error);
void wave_mark_free(struct wave_mark *mark);

void frame_put_start(struct buffer *out, bool live);
void frame_put_origin(struct buffer *out, int64_t rank, const char *host);
void frame_put_wave(struct buffer *out, const struct wave_mark *mark);
/* As frame_put_wave, for a writer that knows how many ROWS frames the wave had. */
void frame_put_counted_wave(struct buffer *out, const struct wave_mark *mark, int64_t batches);
void frame_put_end(struct buffer *out);
void frame_put(struct buffer *out, enum frame_kind kind, unsigned flags, struct span payload);

/* A frame made in place: open it, append the payload, and close it at what opening returned. */
size_t frame_open(struct buffer *out);
void frame_close(struct buffer *out, size_t opened, enum frame_kind kind, unsigned flags);
/* Deflates the payload of an open frame if that shrinks it. Returns the flags to close it with. */
unsigned frame_deflate(struct buffer *out, size_t opened, struct buffer *room);

#endif
