/* The frames of a source of records, checked one by one and for their order. */
#ifndef TABLE_RECORD_STREAM_H
#define TABLE_RECORD_STREAM_H

#include "table/frame.h"
#include "table/source.h"

/* Zeros, a source and its name are ready. */
struct record_stream {
    struct source *source;
    const char *name;
    bool live;             /* the segment of the last frame */
    struct wave_mark mark; /* of the last WAVE */

    struct buffer window;
    size_t taken;    /* of the window */
    size_t block;    /* how much to read at a time */
    uint64_t offset; /* in the stream, of the next frame */
    bool in_segment, wave_open;
    uint64_t wave_count; /* in this segment */
    int64_t batches;     /* in this wave */
};

/*
 * Gives 1 and a frame, which lasts until the next call; or what source_read gives, with
 * SOURCE_END only after a whole segment. Optional frames of later versions are passed over.
 */
int record_stream_next(struct record_stream *stream, int wait_ms, struct frame *frame,
                       struct error *error);
void record_stream_free(struct record_stream *stream);

#endif
