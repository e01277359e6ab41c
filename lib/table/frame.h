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

enum frame_sniff { SNIFF_NEED_MORE, SNIFF_RECORDS, SNIFF_OTHER };

/* Whether a stream that begins so is records, damaged ones included. */
enum frame_sniff frame_sniff(struct span bytes);

/* Checks the frame at the front of `bytes`: 1 if it is whole, 0 if more is needed, or -1. */
int frame_parse(struct span bytes, struct frame *frame, struct error *error);

/* Fills a mark that is zeroed or was filled before; wave_mark_free releases it. */
int frame_read_wave(const struct frame *frame, struct wave_mark *mark, struct error *error);
void wave_mark_free(struct wave_mark *mark);

void frame_put_start(struct buffer *out, bool live);
void frame_put_origin(struct buffer *out, int64_t rank, const char *host);
void frame_put_wave(struct buffer *out, const struct wave_mark *mark);
void frame_put_end(struct buffer *out);

#endif
