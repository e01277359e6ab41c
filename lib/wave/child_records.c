/* The steps of a child whose input is records: which wave each of its segments' frames is for. */
#include "wave/child.h"

#include <inttypes.h>

enum { FRAMES_IN_A_STEP = 64 };

/*
 * A segment that is not live may have siblings after it, so its later waves must wait. They go on
 * a shelf: a child that reads them back as a segment of its own.
 */
static void shelf_start(struct child *child)
{
    struct input *input = memory_new(1, sizeof *input);
    input_of_backlog(input, child->input->name);
    input->all = child->input->all;
    child->shelf = child_new(child->family, input, &child->feed.own);
    child->shelf->is_shelf = true;
    child->shelf->wave_due = child->stream.mark.number + (child->stream.wave_count == 1);
    struct buffer frames = {0};
    frame_put_start(&frames, false);
    if (child->feed.has_tables)
        frame_put(&frames, FRAME_TABLES, 0, buffer_span(&child->feed.head.payload));
    spool_put(&input->backlog, frames.data, frames.length);
    buffer_free(&frames);
}

static void shelf_end(struct child *child)
{
    struct child *before = child->last_shelf ? child->last_shelf : child;
    if (child->stream.wave_count > 1) {
        /* It begins with the wave after the child's, which may itself be some waves late. */
        child->shelf->gave = child->debts == 0;
        child->shelf->debts = child->debts ? child->debts - 1 : 0;
        child->shelf->next = before->next;
        before->next = child->last_shelf = child->shelf;
    } else {
        child_free(child->shelf);
    }
    child->shelf = NULL;
}

static bool frame_must_wait(const struct child *child, const struct frame *frame)
{
    const struct record_stream *stream = &child->stream;
    if (stream->live || child->is_shelf || child_is_cut(child))
        return false;
    return child->shelf ||
           (frame->kind != FRAME_END && stream->wave_count > (frame->kind == FRAME_WAVE));
}

static int frame_shelve(struct child *child, const struct frame *frame, struct error *error)
{
    if (!child->shelf)
        shelf_start(child);
    spool_put(&child->shelf->input->backlog, frame->whole.data, frame->whole.length);
    if (frame->kind == FRAME_END)
        shelf_end(child);
    return spool_check(error);
}

/* Each segment is an anonymous leaf, with the next rank that is free. */
static void segment_start(struct child *child)
{
    struct family *family = child->family;
    struct origin origin = child->origin;
    if (child->segment_count++ && !origin.in_tree)
        origin.rank = family->in_order ? child->input - family->inputs.each + ++family->extra_leaves
                                       : (int64_t)family->inputs.count + family->extra_leaves++;
    feed_start(&child->feed, &origin, child->stream.live);
}

static int number_check(struct child *child, struct error *error)
{
    struct family *family = child->family;
    uint64_t number = child->stream.mark.number;
    if (family->inputs.count == 1 && child->part_count == 0 && !child->part_begun &&
        !child->is_shelf)
        family->number = child->wave_due = number;
    if (number < child->wave_due)
        return error_set(error,
                         "%s: wave %" PRIu64 " comes again after it was passed on; give live "
                         "streams as separate FILEs, not one after another",
                         child->input->name, number);
    if (number > child->wave_due)
        return error_set(error, "%s: wave %" PRIu64 " comes where %" PRIu64 " is due",
                         child->input->name, number, child->wave_due);
    return 0;
}

/* Rows that are cut anew keep of their own waves only the word that leaves were missing. */
static void lack_tell(struct child *child)
{
    const struct wave_mark *mark = &child->stream.mark;
    if (mark->missing_count == 0 || child->lack_told || child->family->audience.absent)
        return;
    coverage_add_missing(&child->family->coverage, mark->missing_count, mark->missing_hosts);
    child->lack_told = child->part_begun = true;
}

static enum child_step wave_take(struct child *child, struct error *error)
{
    struct family *family = child->family;
    const struct wave_mark *mark = &child->stream.mark;
    if (child_is_cut(child)) {
        lack_tell(child);
        return CHILD_MORE;
    }
    if (number_check(child, error) < 0)
        return CHILD_FAILED;
    if (!family->audience.absent) {
        coverage_add_leaves(&family->coverage, mark->leaf_count, &mark->ranks);
        coverage_add_missing(&family->coverage, mark->missing_count, mark->missing_hosts);
        family->coverage.mark.live |= child->stream.live;
    }
    if (child->stream.wave_count == 1 && !child->is_shelf && family->in_order)
        family->extra_leaves += (int64_t)child_leaf_count(child) - 1;
    child->part_begun = true;
    if (!child->stream.live && !child->is_shelf)
        return CHILD_MORE;
    child->wave_due++;
    return CHILD_PART;
}

static enum child_step frame_take(struct child *child, const struct frame *frame,
                                  struct error *error)
{
    child->input->units_taken += frame->kind == FRAME_WAVE
                                     ? child->stream.live
                                     : frame->kind == FRAME_ROWS && child->family->cuts;
    if (frame->kind == FRAME_START) {
        segment_start(child);
        return CHILD_MORE;
    }
    if (frame_must_wait(child, frame))
        return frame_shelve(child, frame, error) < 0 ? CHILD_FAILED : CHILD_MORE;
    if (feed_frame(&child->feed, frame, error) < 0)
        return CHILD_FAILED;
    return frame->kind == FRAME_WAVE ? wave_take(child, error) : CHILD_MORE;
}

static enum child_step rows_give(struct child *child, struct error *error)
{
    bool counts = child_is_cut(child) && child->feed.batch.table == 0;
    uint64_t count = counts ? MIN(child->feed.waiting, child->rows_left) : child->feed.waiting;
    if (counts)
        child->rows_left -= count;
    return feed_deliver(&child->feed, count, error) < 0 ? CHILD_FAILED : CHILD_MORE;
}

static enum child_step frame_step(struct child *child, struct error *error)
{
    struct frame frame;
    int got = record_stream_next(&child->stream, child->patient ? -1 : 0, &frame, error);
    child->patient = false;
    if (got > 0)
        return frame_take(child, &frame, error);
    return got == SOURCE_PAUSED ? CHILD_PAUSED : got == SOURCE_END ? CHILD_ENDED : CHILD_FAILED;
}

enum child_step child_records_step(struct child *child, struct error *error)
{
    enum child_step step = CHILD_MORE;
    for (int i = 0; i < FRAMES_IN_A_STEP && step == CHILD_MORE && child->rows_left; i++)
        step = child->feed.waiting ? rows_give(child, error) : frame_step(child, error);
    return step;
}
