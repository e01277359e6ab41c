/* Messages from the parent, and from a node that comes to replace the parent. */
#include "tree/internal.h"

static void parent_leave(struct node *node)
{
    if (node->parent)
        link_enter(node->parent, LINK_CLOSED);
    node->parent = NULL;
    for (struct stream *stream = node->streams; stream; stream = stream->next)
        stream->uplink = NULL;
}

/* The end of a connection cancels nothing: the parent may connect again, or another may. */
void parent_lost(struct node *node, struct link *link)
{
    link_enter(link, LINK_CLOSED);
    if (link == node->parent)
        parent_leave(node);
}

static void parent_change(struct node *node, struct link *link, struct hello *hello)
{
    if (hello->epoch < node->epoch) {
        message_put(&link->out, MESSAGE_FENCE, 0, (struct span){0});
        link_enter(link, LINK_CLOSED);
        return;
    }
    if (node->parent && hello->epoch > node->epoch)
        message_put(&node->parent->out, MESSAGE_FENCE, 0, (struct span){0});
    parent_leave(node);
    node->parent = link;
    node->epoch = hello->epoch;
    free(node->parent_name);
    node->parent_name = memory_string(hello->parent_name);
    link_enter(link, LINK_READY);
    message_put(&link->out, MESSAGE_READY, 0, (struct span){0});
    buffer_put(&link->out, node->handed_up.data, node->handed_up.length);
    node->membership_stale = true;
    node->lost_sent = 0;
}

static bool hello_take(struct node *node, struct link *link, struct cursor *payload)
{
    struct hello hello;
    bool sound = hello_decode(&hello, payload) && plan_id(hello.plan) == plan_id(node->plan) &&
                 hello.settings.tree_id == node->settings.tree_id;
    if (sound)
        parent_change(node, link, &hello);
    hello_free(&hello);
    return sound;
}

/* A stream that is open resumes where it was. One that has been closed never runs again. */
static bool open_take(struct node *node, struct message *message)
{
    struct job job;
    job_decode(&job, &message->payload);
    bool may_start = cursor_u8(&message->payload);
    double offset = cursor_double(&message->payload), error = cursor_double(&message->payload);
    struct stream *stream = stream_find(node, message->stream);
    bool sound = cursor_done(&message->payload) && message->stream - 1 < UINT32_MAX - 1;
    if (sound && !stream) {
        bool runs = may_start && !rank_set_has(&node->stream_ids, message->stream);
        stream = stream_open(node, message->stream, &job, runs);
        stream->clock_offset = offset;
        stream->clock_error = error;
    } else {
        job_free(&job);
    }
    if (sound)
        stream_attach(stream, node->parent);
    return sound;
}

static void keep_take(struct node *node, struct cursor *payload)
{
    struct rank_set kept = {0};
    rank_set_decode(&kept, payload);
    for (struct stream *stream = node->streams, *next; stream; stream = next) {
        next = stream->next;
        if (!rank_set_has(&kept, stream->id))
            stream_close(stream);
    }
    rank_set_free(&kept);
}

static void ping_answer(struct node *node, struct link *link, uint32_t stream)
{
    size_t start = message_begin(&link->out, MESSAGE_PONG, stream);
    buffer_put_double(&link->out, node->driver.wall_clock());
    message_end(&link->out, start);
}

bool parent_message(struct node *node, struct link *link, struct message *message)
{
    if (link != node->parent)
        return message->type == MESSAGE_HELLO && hello_take(node, link, &message->payload);
    struct stream *stream = stream_find(node, message->stream);
    switch (message->type) {
    case MESSAGE_OPEN:
        return open_take(node, message);
    case MESSAGE_KEEP:
        keep_take(node, &message->payload);
        break;
    case MESSAGE_PING:
        ping_answer(node, link, message->stream);
        break;
    case MESSAGE_DROP:
        children_drop(node, &message->payload);
        break;
    case MESSAGE_QUIT:
        node_quit(node, cursor_varint(&message->payload) ? NODE_CLOSED : NODE_CANCELLED);
        break;
    case MESSAGE_FENCE:
        node_quit(node, NODE_FENCED);
        break;
    default:
        return stream && stream->uplink && stream_message_from_above(stream, message);
    }
    return cursor_done(&message->payload);
}
