/* A node's links and heartbeats, and the step that advances the whole state machine. */
#include <math.h>

#include "tree/internal.h"

static const double membership_interval = 0.25;

static struct node *node_make(const struct node_driver *driver, const struct settings *settings,
                              struct plan *plan, double now)
{
    struct node *node = memory_new(1, sizeof *node);
    *node = (struct node){.driver = *driver,
                          .plan = plan,
                          .parent_name = memory_string(""),
                          .height = plan_height(plan),
                          .now = now,
                          .born_at = now,
                          .stepped_at = now,
                          .alone_since = INFINITY,
                          .patience = settings->grace,
                          .known = {.value_size = sizeof(bool)},
                          .membership_sent_at = now};
    settings_copy(&node->settings, settings);
    struct buffer name = {0};
    plan_node_name(plan, &name);
    node->name = buffer_string(&name);
    membership_set(&node->membership, STATE_OK, plan->first_rank, plan_own_end(plan));
    node->membership.delay = settings->delay;
    children_add(node, plan);
    return node;
}

struct node *node_new_root(const struct node_driver *driver, const struct settings *settings,
                           struct plan *plan, double idle, double now)
{
    struct node *node = node_make(driver, settings, plan, now);
    node->patience = idle;
    return node;
}

struct node *node_new(const struct node_driver *driver, struct hello *hello, double now)
{
    struct node *node = node_make(driver, &hello->settings, hello->plan, now);
    node->born_at = now - hello->age;
    hello->plan = NULL;
    return node;
}

struct link *link_new(struct node *node)
{
    struct link *link = memory_new(1, sizeof *link), **last = &node->links;
    link->heard_at = link->spoke_at = node->now;
    while (*last)
        last = &(*last)->next;
    return *last = link;
}

static void links_sweep(struct node *node)
{
    for (struct link **at = &node->links, *link; (link = *at);) {
        if (link->state != LINK_CLOSED) {
            at = &link->next;
            continue;
        }
        node->driver.link_end(link);
        if (link == node->asked)
            node->asked = NULL;
        *at = link->next;
        buffer_free(&link->in);
        buffer_free(&link->out);
        plan_free(link->plan);
        free(link);
    }
}

void node_quit(struct node *node, enum exit_reason reason)
{
    if (node->exit_reason != NODE_RUNNING)
        return;
    node->exit_reason = reason;
    node->parent = NULL;
    for (struct link *link = node->links; link; link = link->next) {
        bool listening = link->state == LINK_GREETED || link->state == LINK_READY;
        if (!link->upward && listening && reason != NODE_FENCED)
            message_put_number(&link->out, MESSAGE_QUIT, 0, reason == NODE_CLOSED);
        link_enter(link, LINK_CLOSED);
    }
}

void node_free(struct node *node)
{
    node_quit(node, NODE_FENCED);
    while (node->streams)
        stream_close(node->streams);
    links_sweep(node);
    settings_free(&node->settings);
    plan_free(node->plan);
    free(node->name);
    free(node->parent_name);
    rank_set_free(&node->stream_ids);
    rank_set_free(&node->dropped);
    membership_free(&node->membership);
    map_free(&node->known);
    buffer_free(&node->handed_up);
    node_forget_reply(node);
    free(node);
}

struct stream *stream_find(const struct node *node, uint32_t id)
{
    struct stream *stream = node->streams;
    while (stream && stream->id != id)
        stream = stream->next;
    return stream;
}

struct link *node_accept(struct node *node, void *driver)
{
    struct link *link = link_new(node);
    link->upward = true;
    link->driver = driver;
    if (node->exit_reason != NODE_RUNNING) {
        link_enter(link, LINK_CLOSED);
    } else if (node_is_root(node)) {
        link_enter(link, LINK_READY);
        client_link_greet(node, link);
    }
    return link;
}

static void link_fail(struct node *node, struct link *link, enum link_failure failure)
{
    if (link->state >= LINK_FAILED)
        return;
    if (!link->upward)
        child_fail(link, failure);
    else if (node_is_root(node))
        client_link_lost(node, link);
    else
        parent_lost(node, link);
}

void node_link_lost(struct node *node, struct link *link)
{
    link_fail(node, link, FAILURE_ENDED);
}

void node_link_refused(struct link *link)
{
    if (link->state < LINK_FAILED)
        child_fail(link, FAILURE_REFUSED);
}

void node_forget_reply(struct node *node)
{
    if (node->reply.data)
        explicit_bzero(node->reply.data, node->reply.length);
    buffer_free(&node->reply);
}

void node_ask(struct node *node, struct span question, bool echoes)
{
    node_forget_reply(node);
    for (struct link *link = node->links; link; link = link->next)
        if (link->upward && link->state == LINK_READY)
            node->asked = link;
    if (!node->asked)
        return;
    struct buffer *out = &node->asked->out;
    size_t start = message_begin(out, MESSAGE_PROMPT, 0);
    buffer_put_u8(out, echoes);
    buffer_put(out, question.data, question.length);
    message_end(out, start);
}

static bool message_take(struct node *node, struct link *link, struct message *message)
{
    if (message->type == MESSAGE_BEAT)
        return true;
    if (message->type == MESSAGE_REPLY && link == node->asked) {
        buffer_put(&node->reply, message->payload.at, message->payload.left);
        node->asked = NULL;
        return true;
    }
    if (!link->upward)
        return child_message(node, link, message);
    return (node_is_root(node) ? client_link_message : parent_message)(node, link, message);
}

void node_receive(struct node *node, struct link *link, struct span bytes, double now)
{
    node->now = link->heard_at = now;
    bool joined = link->in.length > 0;
    if (joined) {
        buffer_put(&link->in, bytes.data, bytes.length);
        bytes = buffer_span(&link->in);
    }
    struct message message;
    for (int found; link->state < LINK_FAILED && (found = message_parse(bytes, &message)) != 0;) {
        if (found < 0 || !message_take(node, link, &message)) {
            link_fail(node, link, FAILURE_DAMAGED);
            return;
        }
        bytes.data += message.whole.length;
        bytes.length -= message.whole.length;
    }
    if (joined)
        buffer_drop(&link->in, link->in.length - bytes.length);
    else if (link->state < LINK_FAILED)
        buffer_put(&link->in, bytes.data, bytes.length);
    if (link->in.length == 0)
        buffer_free(&link->in);
}

void node_say(struct node *node, const char *text)
{
    for (struct link *link = node->links; link; link = link->next)
        if (link->upward && link->state == LINK_READY && link->out.length < MESSAGE_MAX)
            message_put(&link->out, MESSAGE_SAY, 0, span_of(text));
}

void membership_put(const struct node *node, struct link *link)
{
    size_t start = message_begin(&link->out, MESSAGE_MEMBERSHIP, 0);
    buffer_put_u8(&link->out, node->settled);
    membership_encode(&node->membership, &link->out);
    message_end(&link->out, start);
}

/*
 * Changes are gathered for a moment, so that the root's traffic does not grow with the leaves.
 * But a loss must be known above before the acknowledgements that no longer wait for that node.
 */
static void membership_step(struct node *node)
{
    bool settled = true;
    for (const struct link *link = node->links; link; link = link->next)
        settled &= link->upward || link->settled || link->state == LINK_CLOSED;
    node->membership_stale |= settled != node->settled;
    node->settled = settled;
    if (!node->membership_stale)
        return;
    uint32_t lost = rank_set_size(&node->membership.lost);
    if (!settled && lost == node->lost_sent &&
        node->now < node->membership_sent_at + membership_interval) {
        node_wake(node, node->membership_sent_at + membership_interval);
        return;
    }
    node->membership_stale = false;
    node->membership_sent_at = node->now;
    node->lost_sent = lost;
    for (struct link *link = node->links; link; link = link->next)
        if (link->upward && link->state == LINK_READY)
            membership_put(node, link);
}

/* Whether the node only relays, and all of its children have been adopted. */
static bool node_is_superseded(const struct node *node)
{
    bool superseded = plan_own_end(node->plan) == node->plan->first_rank;
    for (const struct link *link = node->links; link; link = link->next)
        superseded &= link->upward || link->failure == FAILURE_TAKEN;
    return superseded;
}

/* Ends a node that has been alone for too long. Returns whether it may start or adopt children. */
static bool orphan_step(struct node *node)
{
    bool attended = false;
    if (node_is_root(node)) {
        for (const struct link *link = node->links; link; link = link->next)
            attended |= link->upward && link->state == LINK_READY;
    } else if (node->parent && node->now < node->parent->heard_at + node_silence(node)) {
        node_wake(node, node->parent->heard_at + node_silence(node));
        attended = true;
    }
    node->alone_since = attended ? INFINITY : MIN(node->alone_since, node->now);
    if (node->now >= node->alone_since + node->patience)
        node_quit(node, node_is_root(node) ? NODE_CLOSED : NODE_CANCELLED);
    else if (!attended && !node->parent && !node_is_root(node) && node_is_superseded(node))
        node_quit(node, NODE_FENCED);
    node_wake(node, node->alone_since + node->patience);
    return node->exit_reason == NODE_RUNNING && (attended || node_is_root(node));
}

void node_beat(struct node *node, double now)
{
    for (struct link *link = node->links; link; link = link->next) {
        if (link->state != LINK_READY || (link->upward && node_is_root(node)))
            continue;
        if (link->out.length == 0 && now >= link->spoke_at + node->settings.heartbeat)
            message_put(&link->out, MESSAGE_BEAT, 0, (struct span){0});
        if (link->out.length > 0)
            link->spoke_at = now;
        node_wake(node, link->spoke_at + node->settings.heartbeat);
    }
}

void node_step(struct node *node, double now)
{
    /* A node that was itself stalled could not hear its children, so their silence starts anew. */
    if (now > node->stepped_at + 2 * node->settings.heartbeat)
        for (struct link *link = node->links; link; link = link->next)
            if (!link->upward)
                link->heard_at = now;
    node->now = node->stepped_at = now;
    node->wake_at = now + node->settings.heartbeat;
    node->backlog = false;
    if (orphan_step(node))
        children_step(node);
    if (node->exit_reason != NODE_RUNNING)
        return;
    /* Why a child was lost must be said before the end of a stream that no longer waits for it. */
    links_sweep(node);
    membership_step(node);
    for (struct stream *stream = node->streams; stream; stream = stream->next)
        stream_step(stream);
    /* Rotate the streams, so that each in turn has first use of a full link. */
    struct stream *first = node->streams, **last = &node->streams;
    if (node->backlog && first && first->next) {
        for (*last = first->next; *last;)
            last = &(*last)->next;
        *last = first;
        first->next = NULL;
    }
    node_beat(node, now);
}
