/* Waves at a node: waiting for the portions, and passing each whole wave through the reducer. */
#include <ctype.h>
#include <math.h>

#include "tree/internal.h"

static void portion_put(struct stream *stream, struct spool *spool, uint64_t position,
                        const struct portion *portion)
{
    stream->description.length = 0;
    portion_encode(portion, &stream->description);
    item_end(spool, position, ITEM_WAVE, buffer_span(&stream->description));
}

static void wave_emit(struct stream *stream, uint64_t position)
{
    struct spool *lane = &stream->lanes[LANE_WAVES].kept;
    portion_put(stream, lane, position, &stream->portion);
    marks_push(&stream->wave_ends, lane->end, stream->portion.number + 1);
}

void stream_leaf_wave(struct stream *stream, struct branch *leaf, struct portion *portion,
                      const struct spool *spool, uint64_t start, uint64_t end)
{
    struct spool *inbox = &leaf->inboxes[LANE_WAVES].spool;
    uint64_t position = item_begin(inbox);
    spool_put_spooled(inbox, spool, start, end);
    portion->covered.count = 0;
    rank_set_add(&portion->covered, leaf->first_rank, leaf->end_rank);
    portion_put(stream, inbox, position, portion);
    stream->bytes_in += end - start;
}

void stream_leaf_rows(struct stream *stream, struct branch *leaf, uint64_t number, struct span head,
                      struct span rows)
{
    assert(stream->reduces && stream->job.sync.kind != SYNC_NONE);
    if (stream->rows_head.length == 0)
        buffer_put(&stream->rows_head, head.data, head.length);
    item_put(&leaf->inboxes[LANE_WAVES].spool, ITEM_ROWS, rows,
             (struct span){(const char *)&number, sizeof number});
    stream->bytes_in += rows.length;
}

/* Every portion of a leaf covers just that leaf, so after the first little is left to set. */
static void rows_describe(struct branch *leaf)
{
    struct portion *portion = &leaf->portion;
    spool_read(&leaf->inboxes[LANE_WAVES].spool, leaf->item.body_end, &portion->number,
               sizeof portion->number);
    if (portion->covered.count == 0)
        rank_set_add(&portion->covered, leaf->first_rank, leaf->end_rank);
    portion->records = portion->live = true;
    portion->head_changes = false;
    portion->head_length = 0;
    portion_clear_inner(portion);
}

/* A child may forget a wave only when the root has the wave of that number from this node. */
void portion_consume(struct branch *branch)
{
    struct inbox *inbox = &branch->inboxes[LANE_WAVES];
    if (branch->link)
        marks_push(&inbox->receipts, branch->portion.number + 1, branch->item.end);
    branch->next_wave = MAX(branch->next_wave, branch->portion.number + 1);
    spool_drop(&inbox->spool, branch->item.end);
    branch->has_portion = false;
}

static void portion_time(const struct stream *stream, struct branch *branch)
{
    struct marks *arrivals = &branch->arrivals;
    uint64_t earlier = 0;
    marks_pop(arrivals, branch->item.end - 1, &earlier);
    branch->arrived_at = arrivals->first < arrivals->end
                             ? (double)arrivals->pairs[arrivals->first].value / 1e6
                             : stream->node->now;
}

/* Reads the portion that the branch's item describes, or ends the branch. */
static void item_take(struct stream *stream, struct branch *branch)
{
    struct spool *inbox = &branch->inboxes[LANE_WAVES].spool;
    struct cursor description = item_description(inbox, &branch->item, &stream->scratch);
    if (branch->item.kind == ITEM_DONE) {
        outcome_merge(&stream->outcome, &description);
        spool_put_spooled(&stream->usages, inbox, branch->item.body, branch->item.body_end);
        spool_free(inbox);
        branch_enter(branch, BRANCH_ENDED);
    } else {
        portion_decode(&branch->portion, &description);
    }
    if (!cursor_done(&description))
        stream_break(stream, "a child sent a damaged wave");
}

/* Moves the branch to its next portion that is neither late nor counted already, or to its end. */
static void branch_advance(struct stream *stream, struct branch *branch)
{
    struct spool *inbox = &branch->inboxes[LANE_WAVES].spool;
    while (!branch->has_portion && branch->state != BRANCH_ENDED) {
        if (!item_at(inbox, inbox->start, &branch->item)) {
            if (branch->state == BRANCH_DRAINING)
                branch_enter(branch, BRANCH_ENDED);
            return;
        }
        /* An orphan has not ended before the waves that came through its dead relay are used. */
        if (branch->item.kind == ITEM_DONE && branch->inherited &&
            branch->next_wave > stream->next_wave)
            return;
        if (branch->item.kind == ITEM_ROWS && branch->local)
            rows_describe(branch);
        else
            item_take(stream, branch);
        if (branch->state == BRANCH_ENDED)
            return;
        portion_time(stream, branch);
        branch->has_portion = true;
        if (branch->portion.number < MAX(branch->next_wave, stream->next_wave))
            portion_consume(branch);
    }
}

static bool has_words(const struct spool *text, uint64_t start, uint64_t end)
{
    while (start < end) {
        struct span piece = spool_peek(text, start, end);
        for (size_t i = 0; i < piece.length; i++)
            if (!isspace((unsigned char)piece.data[i]))
                return true;
        start += piece.length;
    }
    return false;
}

static void feed_frame(struct stream *stream)
{
    spool_put(&stream->reducer.bytes, stream->scratch.data, stream->scratch.length);
}

static void wave_reduce(struct stream *stream)
{
    struct stdin_queue *feed = &stream->reducer;
    struct portion *whole = &stream->portion;
    if (feed->state >= QUEUE_CLOSED || (feed->state == QUEUE_OPEN && !whole->records)) {
        stream_break(stream, feed->state == QUEUE_READER_GONE
                                 ? "the reducer ended before the last wave"
                                 : "some leaves gave text and some gave records");
        return;
    }
    if (whole->records && feed->state == QUEUE_UNUSED) {
        stream->scratch.length = 0;
        frame_put_start(&stream->scratch, true);
        feed_frame(stream);
    }
    feed->state = whole->records ? QUEUE_OPEN : QUEUE_CLOSED;
    portions_join(stream, &feed->bytes);
    if (whole->records) {
        struct wave_mark mark = {.number = stream->waves_fed++,
                                 .leaf_count = rank_set_size(&whole->covered),
                                 .ranks = whole->covered};
        stream->scratch.length = 0;
        frame_put_wave(&stream->scratch, &mark);
        feed_frame(stream);
    } else {
        stream->fed_words = has_words(&feed->bytes, feed->bytes.start, feed->bytes.end);
    }
    portion_put(stream, &stream->asked, item_begin(&stream->asked), whole);
}

static void wave_release(struct stream *stream, uint64_t number)
{
    struct portion *whole = &stream->portion;
    *whole = (struct portion){.number = number,
                              .covered = whole->covered,
                              .ended = whole->ended,
                              .inner_missing = whole->inner_missing,
                              .inner_failed = whole->inner_failed};
    whole->covered.count = whole->ended.count = 0;
    portion_clear_inner(whole);
    outcome_collect(&stream->outcome, STATE_OK, &whole->ended);
    uint64_t leaf_count = 0;
    for (size_t i = 0; i < stream->branch_count; i++) {
        if (branch_is_in(stream->branches[i], number)) {
            whole->records |= stream->branches[i]->portion.records;
            leaf_count += rank_set_size(&stream->branches[i]->portion.covered);
        }
    }
    stream->next_wave = number + 1;
    /* The text of one leaf has been through that leaf's reducer, and needs no other. */
    bool is_final = !whole->records && leaf_count == 1 && stream->reducer.state == QUEUE_UNUSED;
    if (stream->reduces && !is_final) {
        wave_reduce(stream);
        return;
    }
    struct spool *lane = &stream->lanes[LANE_WAVES].kept;
    /* A warning made while joining goes to the lane of notes, so it cannot split this item. */
    uint64_t position = item_begin(lane);
    stream->splice.head.length = 0;
    portions_join(stream, lane);
    wave_emit(stream, position);
}

/* Under --sync none, a leaf's waves go up as notes. Other branches then bring only their end. */
static void waves_forward(struct stream *stream)
{
    for (size_t i = 0; i < stream->branch_count; i++) {
        struct branch *branch = stream->branches[i];
        branch_advance(stream, branch);
        while (branch->has_portion && !stream_notes_are_full(stream) &&
               stream->state != STREAM_DONE) {
            notes_put_wave(stream, branch);
            portion_consume(branch);
            branch_advance(stream, branch);
        }
    }
}

static void feed_close(struct stream *stream)
{
    if (stream->reducer.state != QUEUE_OPEN)
        return;
    stream->scratch.length = 0;
    frame_put_end(&stream->scratch);
    feed_frame(stream);
    stream->reducer.state = QUEUE_CLOSED;
}

/* Of a cancelled stream only the outcomes are wanted. */
static void waves_discard(struct stream *stream)
{
    stream->reducer.state = QUEUE_READER_GONE;
    stream->next_wave = UINT64_MAX;
    for (size_t i = 0; i < stream->branch_count; i++) {
        if (stream->branches[i]->has_portion)
            portion_consume(stream->branches[i]);
        branch_advance(stream, stream->branches[i]);
    }
}

void merge_step(struct stream *stream)
{
    if (stream->order == ORDER_CANCEL) {
        waves_discard(stream);
        return;
    }
    if (stream->job.sync.kind == SYNC_NONE) {
        waves_forward(stream);
        return;
    }
    for (;;) {
        uint64_t lowest = UINT64_MAX, awaited = UINT64_MAX;
        double first_at = INFINITY;
        for (size_t i = 0; i < stream->branch_count; i++) {
            struct branch *branch = stream->branches[i];
            branch_advance(stream, branch);
            if (!branch->has_portion && branch->state != BRANCH_ENDED)
                awaited = MIN(awaited, branch->next_wave);
            if (branch->has_portion && branch->portion.number <= lowest) {
                first_at = branch->portion.number < lowest ? INFINITY : first_at;
                first_at = MIN(first_at, branch->arrived_at);
                lowest = branch->portion.number;
            }
        }
        if (stream->state != STREAM_DONE && awaited == UINT64_MAX && lowest == UINT64_MAX)
            feed_close(stream);
        if (stream->state == STREAM_DONE || lowest == UINT64_MAX)
            return;
        double deadline = sync_deadline(&stream->job.sync, first_at, stream->node->height);
        if (awaited <= lowest && stream->node->now < deadline) {
            node_wake(stream->node, deadline);
            return;
        }
        if (spool_size(&stream->lanes[LANE_WAVES].kept) >=
                WAVE_WINDOW + window_growth(stream->node->settings.delay) ||
            spool_size(&stream->reducer.bytes) >= FEED_WINDOW)
            return;
        wave_release(stream, lowest);
    }
}

/* The reducer's answer gets the number and the coverage of the oldest wave that it was given. */
static void answer_take(void *context, struct portion *answer, const struct spool *spool,
                        uint64_t start, uint64_t end)
{
    struct stream *stream = context;
    struct item item;
    if (stream->state == STREAM_DONE)
        return;
    if (!item_at(&stream->asked, stream->asked.start, &item)) {
        stream_break(stream, "the reducer wrote more waves than it read");
        return;
    }
    struct cursor description = item_description(&stream->asked, &item, &stream->scratch);
    portion_decode(&stream->portion, &description);
    spool_drop(&stream->asked, item.end);
    stream->portion.records = answer->records;
    /* Blank text passes any further check, so a reducer that turns its own words into it fails
     * here. */
    if ((stream->job.flags & JOB_CHECKED) && !answer->records)
        stream->portion.refuted |=
            stream->refuted || (stream->fed_words && !has_words(spool, start, end));
    stream->portion.head_length = answer->head_length;
    stream->portion.head_changes = answer->head_changes;
    struct spool *lane = &stream->lanes[LANE_WAVES].kept;
    uint64_t position = item_begin(lane);
    spool_put_spooled(lane, spool, start, end);
    wave_emit(stream, position);
}

void merge_start(struct stream *stream)
{
    stream->answers = (struct cutter){
        .context = stream, .wave = answer_take, .at_once = true, .trusts_rows = true};
}

void stream_reducer_output(struct stream *stream, struct span bytes)
{
    struct error error;
    if (stream->state != STREAM_DONE && cutter_feed(&stream->answers, bytes, &error) < 0)
        stream_break(stream, "the reducer's output: %s", error.text);
}

void stream_reducer_refute(struct stream *stream)
{
    stream->refuted = true;
}

/* The whole records of a reducer that then fails are passed on. Text does not show if it is whole.
 */
void stream_reducer_end(struct stream *stream, int exit, bool killed)
{
    struct error error;
    stream->reducer.state = QUEUE_READER_GONE;
    bool wrote = stream->answers.form == SNIFF_RECORDS;
    bool sound = !killed && (exit == 0 || wrote) && cutter_finish(&stream->answers, &error) == 0;
    if (!sound || spool_size(&stream->asked) > 0) {
        if (exit == 0)
            stream_break(stream, "the reducer did not answer every wave");
        else
            stream_break(stream, "the reducer failed (exit %d)", exit);
    } else if (exit != 0) {
        stream_warn(stream, stream->node->name, "the reducer failed (exit %d)", exit);
        stream->outcome.fault = true;
    }
}
