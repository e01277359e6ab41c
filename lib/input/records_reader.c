/* The input format of records: it decides which wave each frame of each segment belongs to. */
#include <inttypes.h>

#include "input/child.h"
#include "records/feed.h"
#include "records/stream.h"

enum { FRAMES_IN_A_STEP = 64 };

struct records_reader {
    struct child *child;
    struct record_stream stream;
    struct feed feed;
    uint64_t wave_due, segment_count;
    uint64_t parts_told;    /* missing leaves have been reported for the parts before this one */
    struct child *deferred; /* the child that is being filled with this segment's later waves */
};

/* Whether --every cuts the rows anew, as it does unless the consumer keeps their waves. */
static bool is_cut(const struct records_reader *records)
{
    return records->child->reader.cuts && records->feed.raw;
}

/*
 * A segment that is not live may have siblings after it, so its later waves must wait for theirs.
 * They are spooled for a deferred child, which reads them back as a segment of its own.
 */
static void deferred_start(struct records_reader *records)
{
    struct child *child = records->child;
    struct input *input = input_of_backlog(child->input);
    records->deferred = child_new(child->set, input, &records->feed.own);
    records->deferred->is_deferred = true;
    struct records_reader *replay = child_open(records->deferred, &records_format);
    replay->wave_due = records->stream.mark.number + (records->stream.wave_count == 1);
    struct buffer frames = {0};
    frame_put_start(&frames, false);
    if (records->feed.has_tables)
        frame_put(&frames, FRAME_TABLES, 0, buffer_span(&records->feed.head.payload));
    spool_put(&input->backlog, frames.data, frames.length);
    buffer_free(&frames);
}

static void deferred_end(struct records_reader *records)
{
    struct child *child = records->child, *deferred = records->deferred;
    struct child *before = child->last_deferred ? child->last_deferred : child;
    records->deferred = NULL;
    if (records->stream.wave_count <= 1) {
        child_free(deferred);
        return;
    }
    /* It begins with the wave after the child's, which may itself be some waves late. */
    deferred->gave_part = child->late_parts == 0;
    deferred->late_parts = child->late_parts ? child->late_parts - 1 : 0;
    deferred->next = before->next;
    before->next = child->last_deferred = deferred;
}

static bool frame_must_wait(const struct records_reader *records, const struct frame *frame)
{
    const struct record_stream *stream = &records->stream;
    if (stream->live || records->child->is_deferred || is_cut(records))
        return false;
    return records->deferred ||
           (frame->kind != FRAME_END && stream->wave_count > (frame->kind == FRAME_WAVE));
}

static int frame_defer(struct records_reader *records, const struct frame *frame,
                       struct error *error)
{
    if (!records->deferred)
        deferred_start(records);
    spool_put(&records->deferred->input->backlog, frame->whole.data, frame->whole.length);
    if (frame->kind == FRAME_END)
        deferred_end(records);
    return spool_check(error);
}

/* Each segment is an anonymous leaf, with the next rank that is free. */
static void segment_start(struct records_reader *records)
{
    struct input_set *set = records->child->set;
    struct origin origin = records->child->reader.origin;
    if (records->segment_count++ && !origin.in_tree)
        origin.rank = set->in_order ? records->child->input - set->inputs.each + ++set->extra_leaves
                                    : (int64_t)set->inputs.count + set->extra_leaves++;
    feed_start(&records->feed, &origin, records->stream.live);
}

static int number_check(struct records_reader *records, struct error *error)
{
    const struct child *child = records->child;
    uint64_t number = records->stream.mark.number;
    if (child->set->inputs.count == 1 && child->reader.part_count == 0 &&
        !child->reader.part_begun && !child->is_deferred)
        child->set->number = records->wave_due = number;
    if (number < records->wave_due)
        return error_set(error,
                         "%s: wave %" PRIu64 " comes again after it was passed on; give live "
                         "streams as separate FILEs, not one after another",
                         child->input->name, number);
    if (number > records->wave_due)
        return error_set(error, "%s: wave %" PRIu64 " comes where %" PRIu64 " is due",
                         child->input->name, number, records->wave_due);
    return 0;
}

/* Rows that are cut anew lose their own waves, but missing leaves are reported once a part. */
static void missing_report(struct records_reader *records)
{
    struct reader *reader = &records->child->reader;
    const struct wave_mark *mark = &records->stream.mark;
    if (!wave_mark_is_partial(mark) || records->parts_told > reader->part_count ||
        reader->sink->discarding)
        return;
    coverage_add_losses(&records->child->set->coverage, mark);
    records->parts_told = reader->part_count + 1;
    reader->part_begun = true;
}

static enum read_step wave_take(struct records_reader *records, struct error *error)
{
    struct child *child = records->child;
    struct input_set *set = child->set;
    const struct record_stream *stream = &records->stream;
    if (is_cut(records)) {
        missing_report(records);
        return READ_MORE;
    }
    if (number_check(records, error) < 0)
        return READ_FAILED;
    if (!set->sink.discarding) {
        const struct wave_mark *mark = &stream->mark;
        coverage_add_leaves(&set->coverage, mark->leaf_count, &mark->ranks);
        coverage_add_losses(&set->coverage, mark);
        set->coverage.mark.live |= stream->live;
    }
    if (stream->wave_count == 1 && !child->is_deferred && set->in_order)
        set->extra_leaves += (int64_t)child_leaf_count(child) - 1;
    child->reader.part_begun = true;
    if (!stream->live && !child->is_deferred)
        return READ_MORE;
    records->wave_due++;
    return READ_PART;
}

static enum read_step frame_step(struct records_reader *records, struct error *error)
{
    struct reader *reader = &records->child->reader;
    struct frame frame;
    int got = record_stream_next(&records->stream, reader->may_block ? -1 : 0, &frame, error);
    reader->may_block = false;
    reader->is_drained = got > 0 && frame.kind == FRAME_WAVE && records->stream.live &&
                         records->stream.taken == records->stream.window.length;
    if (got <= 0)
        return read_step_of(got);
    reader->units_taken += arrivals_frame_counts(&frame, records->stream.live, reader->cuts);
    if (frame.kind == FRAME_START) {
        segment_start(records);
        return READ_MORE;
    }
    if (frame_must_wait(records, &frame))
        return frame_defer(records, &frame, error) < 0 ? READ_FAILED : READ_MORE;
    if (feed_frame(&records->feed, &frame, error) < 0)
        return READ_FAILED;
    return frame.kind == FRAME_WAVE ? wave_take(records, error) : READ_MORE;
}

static enum read_step rows_give(struct records_reader *records, struct error *error)
{
    uint64_t count = records->feed.waiting, *rows_left = &records->child->reader.rows_left;
    if (is_cut(records) && records->feed.batch.table == 0) {
        count = MIN(count, *rows_left);
        *rows_left -= count;
    }
    return feed_deliver(&records->feed, count, error) < 0 ? READ_FAILED : READ_MORE;
}

static enum read_step records_step(void *state, struct error *error)
{
    struct records_reader *records = state;
    struct reader *reader = &records->child->reader;
    enum read_step step = READ_MORE;
    for (int i = 0; i < FRAMES_IN_A_STEP && step == READ_MORE && reader->rows_left; i++)
        step = records->feed.waiting ? rows_give(records, error) : frame_step(records, error);
    reader->has_rows = records->feed.waiting;
    reader->marks_parts = !is_cut(records);
    reader->leaf_count = records->stream.wave_count ? records->stream.mark.leaf_count : 1;
    return step;
}

static enum format_match records_match(const struct reader *reader, struct span start, bool is_all)
{
    (void)reader, (void)is_all;
    enum frame_sniff sniff = frame_sniff(start);
    return sniff == SNIFF_RECORDS ? FORMAT_MATCHES
           : sniff == SNIFF_OTHER ? FORMAT_DIFFERS
                                  : FORMAT_UNDECIDED;
}

static void *records_open(struct reader *reader)
{
    struct records_reader *records = memory_new(1, sizeof *records);
    records->child = (struct child *)reader;
    records->stream = (struct record_stream){.source = reader->source, .name = reader->origin.file};
    records->feed.sink = reader->sink;
    reader->marks_parts = true;
    reader->mark = &records->stream.mark;
    return records;
}

static void records_close(void *state)
{
    struct records_reader *records = state;
    records->child->reader.mark = NULL;
    child_free(records->deferred);
    feed_free(&records->feed);
    record_stream_free(&records->stream);
    free(records);
}

const struct input_format records_format = {records_match, records_open, records_step,
                                            records_close, .has_waves = true};
