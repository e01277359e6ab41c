/* A stream's messages: lanes going up, their acknowledgements, clocks and progress. */
#include <math.h>

#include "tree/internal.h"

enum { PINGS = 8 };
static const double progress_interval = 0.2;

/* A new parent is sent again all that the root has not acknowledged. */
void stream_attach(struct stream *stream, struct link *uplink)
{
    stream->uplink = uplink;
    for (int i = 0; i < LANE_COUNT; i++)
        stream->lanes[i].sent = stream->lanes[i].link_base = stream->lanes[i].kept.start;
    stream->down_ack_sent = 0;
    stream->progress_stale |= stream->finished.count > 0;
}

static void ack_take(struct stream *stream, struct cursor *payload)
{
    for (int i = 0; i < LANE_COUNT; i++) {
        struct lane *lane = &stream->lanes[i];
        uint64_t position = lane->link_base + cursor_bounded(payload, lane->sent - lane->link_base);
        spool_drop(&lane->kept, MAX(position, lane->kept.start));
    }
    marks_pop(&stream->wave_ends, stream->lanes[LANE_WAVES].kept.start, &stream->waves_acked);
}

bool stream_message_from_above(struct stream *stream, struct message *message)
{
    if (message->type == MESSAGE_ACK) {
        ack_take(stream, &message->payload);
    } else if (message->type == MESSAGE_DOWN) {
        down_receive(stream, &message->payload);
    } else if (message->type == MESSAGE_PERMIT) {
        permit_take(stream, &message->payload);
    } else {
        return false;
    }
    return cursor_done(&message->payload);
}

/* The child read its clock during the round trip, so the midpoint errs by at most half the trip. */
static void pong_take(struct stream *stream, struct branch *branch, double child_time)
{
    double half = fabs(stream->node->driver.wall_clock() - branch->ping_sent_at) / 2;
    if (branch->pings++ == 0 || half < branch->clock_error) {
        branch->clock_error = half;
        branch->clock_offset = child_time - (branch->ping_sent_at + half);
    }
    branch->ping_sent_at = 0;
}

static void lane_take(struct stream *stream, struct branch *branch, enum lane_name lane,
                      struct span bytes)
{
    if (branch->state == BRANCH_ENDED)
        return;
    struct spool *inbox = &branch->inboxes[lane].spool;
    spool_put(inbox, bytes.data, bytes.length);
    stream->bytes_in += bytes.length;
    if (lane == LANE_WAVES && stream->job.sync.kind == SYNC_TIMEOUT)
        marks_push(&branch->arrivals, inbox->end, (uint64_t)(branch->link->heard_at * 1e6));
}

bool stream_message_from_below(struct stream *stream, struct branch *branch,
                               struct message *message)
{
    struct cursor *payload = &message->payload;
    switch (message->type) {
    case MESSAGE_WAVES:
    case MESSAGE_NOTES:
        lane_take(stream, branch, message->type == MESSAGE_WAVES ? LANE_WAVES : LANE_NOTES,
                  cursor_take(payload, payload->left));
        break;
    case MESSAGE_DOWN_ACK:
        branch->down_acked = cursor_varint(payload);
        break;
    case MESSAGE_PROGRESS:
        ranks_merge(&stream->finished, payload);
        ranks_merge(&stream->failed, payload);
        stream->progress_stale = true;
        break;
    case MESSAGE_PONG:
        pong_take(stream, branch, cursor_double(payload));
        break;
    default:
        return false;
    }
    return cursor_done(payload);
}

/* Returns whether all of the lane has gone. */
static bool lane_send(struct stream *stream, enum lane_name name)
{
    struct lane *lane = &stream->lanes[name];
    struct buffer *out = &stream->uplink->out;
    if (lane->sent < lane->kept.end && link_has_room(stream->node, stream->uplink)) {
        size_t length = MIN(lane->kept.end - lane->sent, CHUNK_BYTES);
        size_t start =
            message_begin(out, name == LANE_WAVES ? MESSAGE_WAVES : MESSAGE_NOTES, stream->id);
        spool_read(&lane->kept, lane->sent, buffer_reserve(out, length), length);
        out->length += length;
        message_end_spooled(out, start);
        lane->sent += length;
    }
    stream->node->backlog |= lane->sent < lane->kept.end;
    return lane->sent == lane->kept.end;
}

static void progress_send(struct stream *stream)
{
    struct node *node = stream->node;
    if (!stream->progress_stale || !(stream->job.at_once || stream->job.flags & JOB_PROGRESS))
        return;
    if (!stream->job.at_once && node->now < stream->progress_sent_at + progress_interval) {
        node_wake(node, stream->progress_sent_at + progress_interval);
        return;
    }
    struct buffer *out = &stream->uplink->out;
    size_t start = message_begin(out, MESSAGE_PROGRESS, stream->id);
    rank_set_encode(&stream->finished, out);
    rank_set_encode(&stream->failed, out);
    message_end(out, start);
    stream->progress_stale = false;
    stream->progress_sent_at = node->now;
}

/* Each acknowledgement wakes every process on the way, so one covers many bytes or a short time. */
static void down_ack_send(struct stream *stream, uint64_t used)
{
    static const double delay_seconds = 0.02;
    struct node *node = stream->node;
    if (used <= stream->down_ack_sent)
        return;
    if (stream->down_passed - stream->down_ack_position < DOWN_WINDOW / 4 &&
        node->now < stream->down_ack_sent_at + delay_seconds) {
        node_wake(node, stream->down_ack_sent_at + delay_seconds);
        return;
    }
    message_put_number(&stream->uplink->out, MESSAGE_DOWN_ACK, stream->id, used);
    stream->down_ack_sent = used;
    stream->down_ack_position = stream->down_passed;
    stream->down_ack_sent_at = node->now;
}

void stream_send_up(struct stream *stream)
{
    uint64_t used = down_trim(stream);
    if (!stream->uplink)
        return;
    down_ack_send(stream, used);
    progress_send(stream);
    /* The item that ends the stream must not overtake a note. */
    if (stream->state != STREAM_DONE)
        lane_send(stream, LANE_WAVES);
    if (lane_send(stream, LANE_NOTES) && stream->state == STREAM_DONE)
        lane_send(stream, LANE_WAVES);
}

/* Returns whether the child's clock is known as well as it is going to be. */
static bool clock_probe(struct stream *stream, struct branch *branch)
{
    if (!(stream->job.flags & JOB_CLOCKS) || branch->pings >= PINGS)
        return true;
    if (branch->ping_sent_at == 0) {
        branch->ping_sent_at = stream->node->driver.wall_clock();
        message_put(&branch->link->out, MESSAGE_PING, stream->id, (struct span){0});
    }
    return false;
}

static void open_put(struct stream *stream, struct branch *branch)
{
    struct buffer *out = &branch->link->out;
    size_t start = message_begin(out, MESSAGE_OPEN, stream->id);
    job_encode(&stream->job, branch->first_rank, branch->end_rank, out);
    /* A leaf that began now would miss the input that is no longer kept. */
    bool too_late =
        branch->state == BRANCH_ENDED || (branch->inherited && stream->down_log.start > 0);
    buffer_put_u8(out, !too_late);
    buffer_put_double(out, stream->clock_offset + branch->clock_offset);
    buffer_put_double(out, stream->clock_error + branch->clock_error);
    message_end(out, start);
    branch->opened = true;
}

static void ack_send(struct stream *stream, struct branch *branch)
{
    struct inbox *waves = &branch->inboxes[LANE_WAVES], *notes = &branch->inboxes[LANE_NOTES];
    bool moved = marks_pop(&waves->receipts, stream->waves_acked, &waves->acked);
    moved |= marks_pop(&notes->receipts, stream->lanes[LANE_NOTES].kept.start, &notes->acked);
    if (!moved)
        return;
    struct buffer *out = &branch->link->out;
    size_t start = message_begin(out, MESSAGE_ACK, stream->id);
    buffer_put_varint(out, waves->acked);
    buffer_put_varint(out, notes->acked);
    message_end(out, start);
}

void stream_send_down(struct stream *stream, struct branch *branch)
{
    if (!branch->opened) {
        if (stream->node->alone_since < INFINITY || !clock_probe(stream, branch))
            return;
        open_put(stream, branch);
    }
    ack_send(stream, branch);
    permit_send(stream, branch);
    down_send(stream, branch);
}
