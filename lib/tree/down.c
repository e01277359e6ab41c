/*
 * Input on its way down. A node logs each entry until every leaf that it is for has read it, so
 * that it can be sent again to an adopted child. The child skips the numbers that it has seen.
 */
#include "tree/internal.h"

enum { SLACK_STEP = 4 << 20 };

/* In the log, each entry is followed by its bytes. */
struct entry {
    uint64_t number;
    uint32_t target, length;
};

static size_t down_begin(struct buffer *out, uint32_t stream, uint64_t number, uint32_t target)
{
    size_t start = message_begin(out, MESSAGE_DOWN, stream);
    buffer_put_varint(out, number);
    buffer_put_u32(out, target);
    return start;
}

void down_put(struct buffer *out, uint32_t stream, uint64_t number, uint32_t target,
              struct span bytes)
{
    size_t start = down_begin(out, stream, number, target);
    buffer_put(out, bytes.data, bytes.length);
    message_end(out, start);
}

/* Behind a filter, a node numbers the entries itself. */
static void log_put(struct stream *stream, uint32_t target, struct span bytes)
{
    uint64_t number = *stream->job.down_filter ? stream->down_logged++ : stream->down_next - 1;
    struct entry entry = {number, target, (uint32_t)bytes.length};
    spool_put(&stream->down_log, &entry, sizeof entry);
    spool_put(&stream->down_log, bytes.data, bytes.length);
}

void down_receive(struct stream *stream, struct cursor *payload)
{
    uint64_t number = cursor_bounded(payload, INT64_MAX);
    uint32_t target = cursor_u32(payload);
    struct span bytes = cursor_take(payload, payload->left);
    if (payload->failed || number < stream->down_next)
        return;
    stream->down_next = number + 1;
    if (stream->state == STREAM_DONE)
        return;
    struct stdin_queue *filter = &stream->down_filter;
    if (target == DOWN_FILE) {
        stream->node->driver.stream_file(stream, bytes);
    } else if (target == DOWN_FILES_END) {
        stream->state = STREAM_RUNNING;
    } else if (*stream->job.down_filter) {
        enum queue_state state = target == DOWN_END ? QUEUE_CLOSED : QUEUE_OPEN;
        filter->state = MAX(filter->state, state);
        if (filter->state != QUEUE_READER_GONE)
            spool_put(&filter->bytes, bytes.data, bytes.length);
        return;
    }
    log_put(stream, target, bytes);
}

void stream_filter_output(struct stream *stream, struct span bytes)
{
    log_put(stream, DOWN_ALL, bytes);
}

void stream_filter_end(struct stream *stream, int exit)
{
    stream->down_filter.state = QUEUE_READER_GONE;
    spool_free(&stream->down_filter.bytes);
    if (exit == 0)
        log_put(stream, DOWN_END, (struct span){0});
    else
        stream_break(stream, "the downward filter failed (exit %d)", exit);
}

static bool entry_is_for(const struct entry *entry, const struct branch *branch)
{
    if (entry->target == DOWN_FILE || entry->target == DOWN_FILES_END)
        return !branch->local;
    return entry->target >= DOWN_END ||
           (entry->target >= branch->first_rank && entry->target < branch->end_rank);
}

/* Moves the branch on to the next entry that has something for it, if there is one. */
static bool entry_next(const struct stream *stream, struct branch *branch, struct entry *entry)
{
    const struct spool *log = &stream->down_log;
    branch->down_at = MAX(branch->down_at, log->start);
    for (; branch->down_at < log->end; branch->down_at += sizeof *entry + entry->length) {
        spool_read(log, branch->down_at, entry, sizeof *entry);
        bool used =
            branch->local && entry->target != DOWN_END && branch->down_used == entry->length;
        if (entry_is_for(entry, branch) && !used)
            return true;
        branch->down_used = 0;
    }
    return false;
}

struct span stream_leaf_input(struct stream *stream, struct branch *leaf, bool *at_end)
{
    struct entry entry;
    bool found = entry_next(stream, leaf, &entry);
    *at_end = found && entry.target == DOWN_END;
    if (!found || *at_end)
        return (struct span){0};
    uint64_t bytes = leaf->down_at + sizeof entry;
    return spool_peek(&stream->down_log, bytes + leaf->down_used, bytes + entry.length);
}

void stream_leaf_input_used(struct branch *leaf, size_t length)
{
    leaf->down_used += (uint32_t)length;
}

void down_send(struct stream *stream, struct branch *branch)
{
    struct buffer *out = &branch->link->out;
    struct entry entry;
    while (branch->state == BRANCH_LIVE && entry_next(stream, branch, &entry) &&
           link_has_room(stream->node, branch->link)) {
        size_t start = down_begin(out, stream->id, entry.number, entry.target);
        branch->down_at += sizeof entry;
        spool_read(&stream->down_log, branch->down_at, buffer_reserve(out, entry.length),
                   entry.length);
        branch->down_at += entry.length;
        out->length += entry.length;
        message_end_spooled(out, start);
    }
}

static bool entry_is_needed(struct stream *stream, uint64_t at, const struct entry *entry,
                            bool counts_held)
{
    for (size_t i = 0; i < stream->branch_count; i++) {
        struct branch *branch = stream->branches[i];
        if (branch->state != BRANCH_LIVE || !entry_is_for(entry, branch) ||
            (branch->local && !counts_held && stream_leaf_is_ahead(branch)))
            continue;
        struct entry next;
        if (branch->local)
            entry_next(stream, branch, &next);
        if (branch->local ? branch->down_at <= at : branch->down_acked <= entry->number)
            return true;
    }
    return false;
}

/*
 * A leaf that is held back for being waves ahead reads no input, while the leaf that it waits for
 * may need more input before it can write. So when no wave moves, the log is allowed to grow.
 */
static bool slack_is_left(struct stream *stream)
{
    static const double stall_seconds = 0.25;
    if (stream->down_passed - stream->down_log.start < stream->down_slack)
        return true;
    struct node *node = stream->node;
    if (stream->stalled_wave != stream->next_wave + 1) {
        stream->stalled_wave = stream->next_wave + 1;
        stream->stalled_at = node->now;
    }
    if (node->now < stream->stalled_at + stall_seconds) {
        node_wake(node, stream->stalled_at + stall_seconds);
        return false;
    }
    stream->stalled_wave = 0;
    stream->down_slack += SLACK_STEP;
    return true;
}

uint64_t down_trim(struct stream *stream)
{
    struct spool *log = &stream->down_log;
    struct entry entry = {0};
    while (spool_size(log) > 0) {
        spool_read(log, log->start, &entry, sizeof entry);
        if (entry_is_needed(stream, log->start, &entry, true))
            break;
        spool_drop(log, log->start + sizeof entry + entry.length);
    }
    uint64_t *passed = &stream->down_passed;
    for (*passed = MAX(*passed, log->start); *passed < log->end;
         *passed += sizeof entry + entry.length) {
        spool_read(log, *passed, &entry, sizeof entry);
        if (stream->job.sync.kind != SYNC_ALL || entry_is_needed(stream, *passed, &entry, false) ||
            !slack_is_left(stream))
            break;
    }
    if (!*stream->job.down_filter)
        return *passed < log->end ? entry.number : stream->down_next;
    bool full = spool_size(&stream->down_filter.bytes) + log->end - *passed >= DOWN_WINDOW;
    /* A child that has yet to answer may be handed up, and will then need the parent's log. */
    for (size_t i = 0; i < stream->branch_count; i++)
        full |= stream->branches[i]->link && !stream->branches[i]->opened;
    return full ? stream->down_ack_sent : stream->down_next;
}
