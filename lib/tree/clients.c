/* Messages from the root's clients. Each client runs one stream, or changes the tree's hosts. */
#include "tree/internal.h"

static struct stream *client_stream(const struct node *node, const struct link *link)
{
    struct stream *stream = node->streams;
    while (stream && stream->uplink != link)
        stream = stream->next;
    return stream;
}

void client_link_greet(struct node *node, struct link *link)
{
    size_t start = message_begin(&link->out, MESSAGE_ROSTER, 0);
    buffer_put_varint(&link->out, PROTOCOL_VERSION);
    plan_encode(node->plan, &link->out);
    rank_set_encode(&node->dropped, &link->out);
    message_end(&link->out, start);
    membership_put(node, link);
}

void client_link_lost(struct node *node, struct link *link)
{
    struct stream *stream = client_stream(node, link);
    if (stream)
        stream_close(stream);
    link_enter(link, LINK_CLOSED);
}

static bool open_take(struct node *node, struct link *link, struct cursor *payload)
{
    struct job job;
    job_decode(&job, payload);
    if (!cursor_done(payload) || client_stream(node, link)) {
        job_free(&job);
        return false;
    }
    uint32_t id = rank_set_size(&node->stream_ids) + 1;
    stream_attach(stream_open(node, id, &job, true), link);
    return true;
}

/* New hosts come after the others, under relays of their own. */
static bool add_take(struct node *node, struct link *link, struct cursor *payload)
{
    struct hostlist *hosts = hostlist_new();
    hostlist_decode(hosts, payload);
    bool sound = cursor_done(payload) && node->plan->kind == PLAN_HOSTS &&
                 hostlist_count(hosts) * node->plan->per_host + node->plan->end_rank <= LEAVES_MAX;
    if (sound) {
        struct plan *added = plan_extend(node->plan, hosts);
        children_add(node, added);
        node->height = MAX(node->height, plan_height(added));
        node->settled = false;
        plan_free(added);
        client_link_greet(node, link);
    }
    hostlist_free(hosts);
    return sound;
}

bool client_link_message(struct node *node, struct link *link, struct message *message)
{
    struct stream *stream = client_stream(node, link);
    switch (message->type) {
    case MESSAGE_OPEN:
        return open_take(node, link, &message->payload);
    case MESSAGE_ADD:
        return add_take(node, link, &message->payload);
    case MESSAGE_DROP:
        children_drop(node, &message->payload);
        client_link_greet(node, link);
        return cursor_done(&message->payload);
    case MESSAGE_QUIT:
        node_quit(node, NODE_CLOSED);
        return true;
    default:
        return stream && stream_message_from_above(stream, message);
    }
}
