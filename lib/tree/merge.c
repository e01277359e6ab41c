/* Waves at a node: waiting for the portions, joining them, and passing them through the reducer. */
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

static void leaf_portion_put(struct stream *stream, struct branch *leaf, uint64_t position,
                             struct portion *portion)
{
    portion->covered.count = 0;
    rank_set_add(&portion->covered, leaf->first_rank, leaf->end_rank);
    portion_put(stream, &leaf->inboxes[LANE_WAVES].spool, position, portion);
}

void stream_leaf_wave(struct stream *stream, struct branch *leaf, struct portion *portion,
                      const struct spool *spool, uint64_t start, uint64_t end)
{
    struct spool *inbox = &leaf->inboxes[LANE_WAVES].spool;
    uint64_t position = item_begin(inbox);
    spool_put_spooled(inbox, spool, start, end);
    leaf_portion_put(stream, leaf, position, portion);
    stream->bytes_in += end - start;
}

void stream_leaf_rows(struct stream *stream, struct branch *leaf, struct portion *portion,
                      struct span head, struct span rows)
{
    struct spool *inbox = &leaf->inboxes[LANE_WAVES].spool;
    uint64_t position = item_begin(inbox);
    spool_put(inbox, head.data, head.length);
    spool_put(inbox, rows.data, rows.length);
    portion->head_length = (uint32_t)head.length;
    leaf_portion_put(stream, leaf, position, portion);
    stream->bytes_in += head.length + rows.length;
}

/* A child may forget a wave only when the root has the wave of that number from this node. */
static void portion_consume(struct branch *branch)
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

/* Brings the branch to its next portion that is neither late nor counted already, or to its end. */
static void branch_advance(struct stream *stream, struct branch *branch)
{
    struct spool *inbox = &branch->inboxes[LANE_WAVES].spool;
    while (!branch->has_portion && !branch->ended) {
        if (!item_at(inbox, inbox->start, &branch->item)) {
            branch->ended = branch->closed;
            return;
        }
        /* An orphan has not ended before the waves that came through its dead relay are used. */
        if (branch->item.kind == ITEM_DONE && branch->inherited &&
            branch->next_wave > stream->next_wave)
            return;
        struct cursor description = item_description(inbox, &branch->item, &stream->scratch);
        if (branch->item.kind == ITEM_DONE) {
            outcome_merge(&stream->outcome, &description);
            spool_put_spooled(&stream->usages, inbox, branch->item.body, branch->item.body_end);
            spool_free(inbox);
            branch->closed = branch->ended = true;
        } else {
            portion_decode(&branch->portion, &description);
            portion_time(stream, branch);
            branch->has_portion = true;
        }
        if (!cursor_done(&description))
            stream_break(stream, "a child sent a damaged wave");
        else if (branch->has_portion &&
                 branch->portion.number < MAX(branch->next_wave, stream->next_wave))
            portion_consume(branch);
    }
}

static bool branch_is_in(const struct branch *branch, uint64_t number)
{
    return branch->has_portion && branch->portion.number == number;
}

static void text_refuse(struct stream *stream, const struct branch *branch)
{
    struct hostlist *names = plan_names_of(stream->node->plan, &branch->portion.covered);
    struct buffer folded = {0};
    hostlist_fold(names, &folded);
    stream_warn(stream, buffer_string(&folded), "left out: no records, where others gave records");
    buffer_free(&folded);
    hostlist_free(names);
}

/* Appends the portions of stream->portion's wave in rank order, and describes them there. */
static void portions_join(struct stream *stream, struct spool *target)
{
    struct portion *whole = &stream->portion;
    uint64_t start = target->end;
    for (size_t i = 0; i < stream->branch_count; i++) {
        struct branch *branch = stream->branches[i];
        const struct portion *portion = &branch->portion;
        if (!branch_is_in(branch, whole->number))
            continue;
        if (portion->records != whole->records) {
            text_refuse(stream, branch);
        } else if (!rank_set_overlaps(&whole->covered, &portion->covered)) {
            const struct spool *inbox = &branch->inboxes[LANE_WAVES].spool;
            const struct item *item = &branch->item;
            uint64_t from =
                splice_next(&stream->splice, portion, inbox, item->body, item->body_end);
            if (target->end == start)
                whole->head_length = portion->head_length;
            else
                whole->head_changes |= portion->head_length && from == item->body;
            whole->head_changes |= portion->head_changes;
            whole->live |= portion->live;
            spool_put_spooled(target, inbox, from, item->body_end);
            rank_set_union(&whole->covered, &portion->covered);
            rank_set_union(&whole->ended, &portion->ended);
        }
        portion_consume(branch);
    }
}

static void feed_frame(struct stream *stream)
{
    spool_put(&stream->reducer.bytes, stream->scratch.data, stream->scratch.length);
}

static void wave_reduce(struct stream *stream)
{
    struct supply *feed = &stream->reducer;
    struct portion *whole = &stream->portion;
    if (feed->closed || feed->ended || (feed->wanted && !whole->records)) {
        stream_break(stream, feed->ended ? "the reducer ended before the last wave"
                                         : "some leaves gave text and some gave records");
        return;
    }
    if (whole->records && !feed->wanted) {
        stream->scratch.length = 0;
        frame_put_start(&stream->scratch, true);
        feed_frame(stream);
    }
    feed->wanted = true;
    feed->closed = !whole->records;
    portions_join(stream, &feed->bytes);
    if (whole->records) {
        struct wave_mark mark = {.number = stream->waves_fed++,
                                 .leaf_count = rank_set_size(&whole->covered),
                                 .ranks = whole->covered};
        stream->scratch.length = 0;
        frame_put_wave(&stream->scratch, &mark);
        feed_frame(stream);
    }
    portion_put(stream, &stream->asked, item_begin(&stream->asked), whole);
}

static void wave_release(struct stream *stream, uint64_t number)
{
    struct portion *whole = &stream->portion;
    *whole = (struct portion){.number = number, .covered = whole->covered, .ended = whole->ended};
    whole->covered.count = 0;
    rank_set_copy(&whole->ended, outcome_ranks(&stream->outcome, STATE_OK, 0));
    for (size_t i = 0; i < stream->branch_count; i++)
        if (branch_is_in(stream->branches[i], number))
            whole->records |= stream->branches[i]->portion.records;
    stream->next_wave = number + 1;
    if (stream->reduces) {
        wave_reduce(stream);
        return;
    }
    struct spool *lane = &stream->lanes[LANE_WAVES].kept;
    /* A warning takes the other lane, so this item stays in one piece. */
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
        while (branch->has_portion && !stream_notes_are_full(stream) && !stream->done) {
            notes_put_wave(stream, branch);
            portion_consume(branch);
            branch_advance(stream, branch);
        }
    }
}

static void feed_close(struct stream *stream)
{
    if (!stream->reducer.wanted || stream->reducer.closed)
        return;
    stream->scratch.length = 0;
    frame_put_end(&stream->scratch);
    feed_frame(stream);
    stream->reducer.closed = true;
}

void merge_step(struct stream *stream)
{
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
            if (!branch->has_portion && !branch->ended)
                awaited = MIN(awaited, branch->next_wave);
            if (branch->has_portion && branch->portion.number <= lowest) {
                first_at = branch->portion.number < lowest ? INFINITY : first_at;
                first_at = MIN(first_at, branch->arrived_at);
                lowest = branch->portion.number;
            }
        }
        if (!stream->done && awaited == UINT64_MAX && lowest == UINT64_MAX)
            feed_close(stream);
        if (stream->done || lowest == UINT64_MAX)
            return;
        double deadline = sync_deadline(&stream->job.sync, first_at, stream->node->height);
        if (awaited <= lowest && stream->node->now < deadline) {
            node_wake(stream->node, deadline);
            return;
        }
        if (spool_size(&stream->lanes[LANE_WAVES].kept) >= WAVE_WINDOW ||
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
    if (stream->done)
        return;
    if (!item_at(&stream->asked, stream->asked.start, &item)) {
        stream_break(stream, "the reducer wrote more waves than it read");
        return;
    }
    struct cursor description = item_description(&stream->asked, &item, &stream->scratch);
    portion_decode(&stream->portion, &description);
    spool_drop(&stream->asked, item.end);
    stream->portion.records = answer->records;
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
    if (!stream->done && cutter_feed(&stream->answers, bytes, &error) < 0)
        stream_break(stream, "the reducer's output: %s", error.text);
}

/* As with a command, what a reducer wrote counts even if it then exits with a failure. */
void stream_reducer_end(struct stream *stream, int exit, bool killed)
{
    struct error error;
    stream->reducer.ended = true;
    bool wrote = stream->answers.form != SNIFF_NEED_MORE;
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
