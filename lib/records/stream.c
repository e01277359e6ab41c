/* The frames of a source of records, checked one by one and for their order. */
#include "records/stream.h"

#include <inttypes.h>

enum { BLOCK_MIN = 1 << 12, BLOCK_MAX = 1 << 18 };

static int wave_check(struct record_stream *stream, const struct frame *frame, struct error *error)
{
    uint64_t due = stream->mark.number + 1;
    if (frame_read_wave(frame, &stream->mark, error) < 0)
        return -1;
    if (stream->wave_count++ && stream->mark.number != due)
        return error_set(error, "damaged records: wave %" PRIu64 " comes where %" PRIu64 " is due",
                         stream->mark.number, due);
    int64_t stated = frame_wave_batches(frame);
    if (stated >= 0 && stated != stream->batches)
        return error_set(error,
                         "damaged records: a wave has %" PRId64 " of its %" PRId64 " batches",
                         stream->batches, stated);
    stream->batches = 0;
    stream->wave_open = false;
    return 0;
}

static int order_check(struct record_stream *stream, const struct frame *frame, struct error *error)
{
    if (!stream->wave_open)
        wave_mark_forget_failed(&stream->mark);
    if (stream->in_segment == (frame->kind == FRAME_START))
        return error_set(error, stream->in_segment
                                    ? "the records are cut short, and another stream follows"
                                    : "damaged records: a segment has no start");
    switch (frame->kind) {
    case FRAME_START:
        stream->in_segment = true;
        stream->live = frame->live;
        stream->wave_count = 0;
        return 0;
    case FRAME_ROWS:
    case FRAME_FAULT:
        stream->batches += frame->kind == FRAME_ROWS;
        stream->wave_open = true;
        return 0;
    case FRAME_FAILED:
        stream->wave_open = true;
        return frame_read_failed(frame, &stream->mark, error);
    case FRAME_WAVE:
        return wave_check(stream, frame, error);
    case FRAME_END:
        stream->in_segment = false;
        if (stream->wave_open || (stream->wave_count == 0 && !stream->live))
            return error_set(error, "damaged records: a wave has no end");
        return 0;
    default:
        return 0;
    }
}

/* Each read that is filled makes the next larger, so a small stream touches little memory. */
static ssize_t window_fill(struct record_stream *stream, int wait_ms, struct error *error)
{
    buffer_drop(&stream->window, stream->taken);
    stream->taken = 0;
    size_t block = MAX(stream->block, BLOCK_MIN);
    ssize_t got =
        source_read(stream->source, buffer_reserve(&stream->window, block), block, wait_ms, error);
    if (got > 0)
        stream->window.length += (size_t)got;
    if (got == (ssize_t)block)
        stream->block = MIN(4 * block, BLOCK_MAX);
    if (got == SOURCE_END && (stream->in_segment || stream->window.length))
        return error_set(error, "%s: the records are cut short, at byte %" PRIu64, stream->name,
                         stream->offset + stream->window.length);
    return got;
}

/* A writer that fails puts a START and an ABORT in one write, wherever its stream had got to. */
static int abort_check(struct span rest, const struct frame *frame, struct error *error)
{
    struct frame abort = *frame;
    struct span after = {rest.data + frame->whole.length, rest.length - frame->whole.length};
    if (frame->kind == FRAME_START &&
        (frame_measure(after, &abort, error) <= 0 || abort.kind != FRAME_ABORT ||
         frame_parse(after, &abort, error) <= 0))
        return 0;
    if (abort.kind != FRAME_ABORT)
        return 0;
    return error_set(error, "the records are cut short, because their writer failed: %.*s",
                     (int)abort.payload.length, abort.payload.data);
}

static int frame_take(struct record_stream *stream, struct frame *frame, struct error *error)
{
    if (stream->taken == stream->window.length)
        return 0;
    struct span rest = {stream->window.data + stream->taken, stream->window.length - stream->taken};
    if (!stream->in_segment && frame_sniff(rest) == SNIFF_OTHER)
        return error_set(error, "the records are followed by something that is not records");
    /* A writer that got no further than the magic has begun a segment all the same. */
    if (rest.length >= 2 * (size_t)FRAME_HEADER &&
        memcmp(rest.data, FRAME_MAGIC "\0" FRAME_MAGIC, 2 * (size_t)FRAME_HEADER) == 0) {
        stream->in_segment = true;
        stream->taken += FRAME_HEADER;
        stream->offset += FRAME_HEADER;
        rest = (struct span){rest.data + FRAME_HEADER, rest.length - FRAME_HEADER};
    }
    int parsed = frame_parse(rest, frame, error);
    if (parsed <= 0)
        return parsed;
    if (abort_check(rest, frame, error) < 0 || order_check(stream, frame, error) < 0)
        return -1;
    stream->taken += frame->whole.length;
    stream->offset += frame->whole.length;
    return 1;
}

int record_stream_next(struct record_stream *stream, int wait_ms, struct frame *frame,
                       struct error *error)
{
    for (;;) {
        int taken = frame_take(stream, frame, error);
        if (taken < 0)
            return error_prefix(error, "%s: byte %" PRIu64, stream->name, stream->offset);
        if (taken && frame->kind != FRAME_UNKNOWN)
            return 1;
        ssize_t got = taken ? 1 : window_fill(stream, wait_ms, error);
        if (got <= 0)
            return (int)got;
    }
}

void record_stream_free(struct record_stream *stream)
{
    buffer_free(&stream->window);
    wave_mark_free(&stream->mark);
}
