/*
 * Which leaves may run. The root permits ranks to start for --at-once and halts for --max-failures;
 * the client cancels, and answers sudo. Every node passes all this on in PERMIT.
 */
#include "tree/internal.h"

/* After a cancellation, a node waits so long for its children, for each level under it. */
static const double cancel_seconds = 0.4;

void permit_put(struct buffer *out, uint32_t id, uint32_t end_rank, enum permit_order order,
                const char *password)
{
    size_t start = message_begin(out, MESSAGE_PERMIT, id);
    buffer_put_varint(out, end_rank);
    buffer_put_u8(out, (uint8_t)order);
    buffer_put_u8(out, password != NULL);
    if (password)
        buffer_put_span(out, span_of(password));
    message_end(out, start);
}

static void order_raise(struct stream *stream, enum permit_order order)
{
    if (order <= stream->order)
        return;
    stream->order = order;
    stream->permit_version++;
    if (order == ORDER_CANCEL)
        stream->cancelled_at = stream->node->now;
    node_wake(stream->node, stream->node->now);
}

void permit_take(struct stream *stream, struct cursor *payload)
{
    uint32_t end_rank = (uint32_t)cursor_bounded(payload, UINT32_MAX);
    stream->permit = MAX(stream->permit, end_rank);
    order_raise(stream, (enum permit_order)cursor_bounded(payload, ORDER_CANCEL));
    if (cursor_u8(payload)) {
        stream->permit_version += !stream->password;
        free(stream->password);
        stream->password = cursor_string(payload);
    }
}

void permit_send(struct stream *stream, struct branch *branch)
{
    uint32_t end_rank = stream->permit;
    bool starts_more = stream->job.at_once && end_rank > branch->first_rank &&
                       branch->permit_sent < MIN(end_rank, branch->end_rank);
    if (!starts_more && branch->permit_version_sent == stream->permit_version)
        return;
    permit_put(&branch->link->out, stream->id, end_rank, stream->order, stream->password);
    branch->permit_sent = end_rank;
    branch->permit_version_sent = stream->permit_version;
}

/*
 * The root permits the lowest ranks that have not finished. A host that is down counts as a failure
 * only when its turn has come.
 */
static void permit_advance(struct stream *stream)
{
    const struct job *job = &stream->job;
    struct rank_set unfinished = {0};
    rank_set_copy(&unfinished, &job->selected);
    rank_set_subtract(&unfinished, &stream->finished);
    uint32_t end_rank = rank_set_at(&unfinished, job->at_once);
    rank_set_free(&unfinished);
    uint32_t last_failure =
        job->max_failures ? rank_set_at(&stream->failed, job->max_failures - 1) : UINT32_MAX;
    if (last_failure < end_rank) {
        end_rank = last_failure + 1;
        order_raise(stream, ORDER_HALT);
    }
    stream->permit = MAX(stream->permit, end_rank);
}

static void branch_give_up(struct stream *stream, struct branch *branch, enum state state)
{
    rank_set_add_within(outcome_ranks(&stream->outcome, state, EXIT_NONE), &stream->job.selected,
                        branch->first_rank, branch->end_rank);
    branch_close(stream, branch);
}

/* A cancelled stream does not wait for a child that is still being reached, or is slow to end. */
static void children_cancel(struct stream *stream)
{
    struct node *node = stream->node;
    double deadline = stream->cancelled_at + cancel_seconds * node->height;
    for (size_t i = 0; i < stream->branch_count; i++) {
        struct branch *branch = stream->branches[i];
        if (!branch->link || branch->state != BRANCH_LIVE)
            continue;
        if (!branch->opened && !branch->inherited)
            branch_give_up(stream, branch, STATE_SKIPPED);
        else if (node->now >= deadline)
            branch_give_up(stream, branch, STATE_INTERRUPTED);
        else
            node_wake(node, deadline);
    }
}

void permit_step(struct stream *stream)
{
    if (stream->order == ORDER_CANCEL)
        children_cancel(stream);
    else if (stream->order == ORDER_GO && stream->job.at_once && node_is_root(stream->node))
        permit_advance(stream);
}

bool stream_leaf_may_start(const struct stream *stream, const struct branch *leaf)
{
    return stream->state == STREAM_RUNNING && stream->order != ORDER_CANCEL &&
           leaf->first_rank < stream->permit;
}

bool stream_leaf_is_skipped(const struct stream *stream, const struct branch *leaf)
{
    return stream->order == ORDER_CANCEL ||
           (stream->order == ORDER_HALT && leaf->first_rank >= stream->permit);
}
