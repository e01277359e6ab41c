/* The frames of a source of records, checked one by one and for their order. */
#pragma once

#include "base/source.h"
#include "records/frame.h"

/* Set `source` and `name`, and leave the rest zero. */
struct record_stream {
    struct source *source;
    const char *name;
    bool live;             /* whether the current segment is live */
    struct wave_mark mark; /* of the last WAVE */

    struct buffer window;
    size_t taken;    /* the bytes of the window that have been returned */
    size_t block;    /* how much to read at a time */
    uint64_t offset; /* in the stream, of the next frame */
    bool in_segment, wave_open;
    uint64_t wave_count; /* in this segment */
    int64_t batches;     /* in this wave */
};

/*
 * Returns 1 and a frame, which lasts until the next call; or else what source_read returns, with
 * SOURCE_END only after a whole segment. Optional frames of later versions are skipped.
 */
int record_stream_next(struct record_stream *stream, int wait_ms, struct frame *frame,
                       struct error *error);
void record_stream_free(struct record_stream *stream);
