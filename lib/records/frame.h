/*
 * The frames of a record stream, without what is in their tables; tbon-records(5) has the bytes.
 *
 *     stream  = segment+
 *     segment = START (TABLES | ORIGIN | ROWS | FAULT | READING | FAILED | WAVE)* END
 *
 * Every frame stands alone, so a node can splice the frames of its children's waves into one wave.
 */
#pragma once

#include "table/consumer.h"

enum {
    RECORDS_VERSION = 1,
    FRAME_ALIGNMENT = 8, /* every frame's size is a multiple of this */
    FRAME_HEADER = 8,    /* bytes before a payload; the magic is as long */
    FRAME_MAX = 1 << 28, /* bytes in a payload, deflated or inflated */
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
    FRAME_FAILED,  /* optional: the leaves of this wave whose command failed */
    FRAME_READING, /* optional: how the leaves of this wave read their text */
    FRAME_ABORT,   /* optional: why the writer failed; no END follows */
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

/* Tells from its first bytes whether a stream is records, damaged ones included. */
enum frame_sniff frame_sniff(struct span bytes);

/* Checks the frame at the front of `bytes`: 1 if it is whole, 0 if more is needed, or -1. */
int frame_parse(struct span bytes, struct frame *frame, struct error *error);

/* As frame_parse, but checks only the header, and gives the size without the frame being whole. */
int frame_measure(struct span bytes, struct frame *frame, struct error *error);
/* Whether the checksum is right, of a frame that was measured and is whole. */
bool frame_is_sound(const struct frame *frame);

/* The payload of a frame, inflated into `room` if it is deflated. */
int frame_inflate(const struct frame *frame, struct buffer *room, struct span *payload,
                  struct error *error);
/* Decodes an ORIGIN frame. `host` is set to a string inside it. */
int frame_read_origin(const struct frame *frame, int64_t *rank, const char **host,
                      struct error *error);
/* The number of ROWS frames that a WAVE says were in it, or -1 if it does not say. */
int64_t frame_wave_batches(const struct frame *frame);
/* Whether it is the well-formed end of that wave, of so many batches, with no leaf missing. */
bool frame_wave_is_whole(const struct frame *frame, uint64_t number, int64_t batches);

/* Decodes a WAVE into a mark that is zeroed or was filled before; wave_mark_free releases it. */
int frame_read_wave(const struct frame *frame, struct wave_mark *mark, struct error *error);
/* Adds a FAILED frame to such a mark. It comes before the WAVE, which leaves these members alone.
 */
int frame_read_failed(const struct frame *frame, struct wave_mark *mark, struct error *error);
/* Call this when the mark of a WAVE has been used, before the next wave's frames are read. */
void wave_mark_forget_failed(struct wave_mark *mark);
void wave_mark_free(struct wave_mark *mark);

void frame_put_start(struct buffer *out, bool live);
void frame_put_origin(struct buffer *out, int64_t rank, const char *host);
/* Also puts a FAILED frame, if the mark calls for one. */
void frame_put_wave(struct buffer *out, const struct wave_mark *mark);
/* As frame_put_wave, for a writer that knows how many ROWS frames the wave had. */
void frame_put_counted_wave(struct buffer *out, const struct wave_mark *mark, int64_t batches);
void frame_put_end(struct buffer *out);
/* Puts a segment that says why its writer failed, and has no end. */
void frame_put_abort(struct buffer *out, const char *reason);
void frame_put(struct buffer *out, enum frame_kind kind, unsigned flags, struct span payload);

/* To make a frame in place, open it, append the payload, and close it with the offset returned. */
size_t frame_open(struct buffer *out);
void frame_close(struct buffer *out, size_t opened, enum frame_kind kind, unsigned flags);
/* Deflates the payload of an open frame if that shrinks it. Returns the flags to close it with. */
unsigned frame_deflate(struct buffer *out, size_t opened, struct buffer *room);
