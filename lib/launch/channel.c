/* Moves each link's bytes through its descriptors. */
#include "launch/channel.h"

#include <signal.h>

#include "base/io.h"
#include "launch/connect.h"
#include "launch/lifeline.h"

enum { LAUNCH_WINDOW = 32 };

/* How long a child has to end its commands and leave. */
static const double parting_seconds = 3;

static struct channel *channel_new(struct node_process *owner)
{
    struct channel *channel = memory_new(1, sizeof *channel), **last = &owner->channels;
    channel->owner = owner;
    while (*last)
        last = &(*last)->next;
    return *last = channel;
}

static bool root_has_died(const struct channel *channel, struct span bytes)
{
    const struct node *node = channel->owner->node;
    return channel->link->upward && lifeline_has_ended(bytes, node->settings.tree_id);
}

static void in_ready(void *owner)
{
    struct channel *channel = owner;
    struct node *node = channel->owner->node;
    struct span bytes = watch_read(&channel->in, SIZE_MAX);
    watch_carry(&channel->in, bytes.length);
    if (channel->phase == CHANNEL_ROUTING)
        buffer_put(&channel->heard, bytes.data, bytes.length);
    else if (channel->phase == CHANNEL_CONNECTING)
        connect_hear(channel, bytes);
    else if (channel->phase == CHANNEL_OPEN && root_has_died(channel, bytes))
        node_quit(node, NODE_CLOSED);
    else if (channel->phase == CHANNEL_OPEN && channel->in.open)
        node_receive(node, channel->link, bytes, loop_now());
    else if (channel->phase == CHANNEL_OPEN)
        node_link_lost(node, channel->link);
}

static void err_ready(void *owner)
{
    struct channel *channel = owner;
    connect_note(channel, watch_read(&channel->err, SIZE_MAX));
}

static void channel_watch(struct channel *channel, int in, int out)
{
    watch_open(&channel->out, out, NULL, NULL);
    watch_open(&channel->in, in, in_ready, channel);
    watch_set(&channel->in, INTEREST_READ);
}

struct link *channel_accept(struct node_process *owner, int in, int out)
{
    struct channel *channel = channel_new(owner);
    channel->phase = CHANNEL_OPEN;
    channel_watch(channel, in, out);
    return channel->link = node_accept(owner->node, channel);
}

void channel_attach(struct channel *channel, struct process *process, const int pipes[3])
{
    channel->process = process;
    channel_watch(channel, pipes[1], pipes[0]);
    watch_open(&channel->err, pipes[2], err_ready, channel);
    watch_set(&channel->err, INTEREST_READ);
}

void channel_attach_routes(struct channel *channel, int pipe)
{
    watch_open(&channel->in, pipe, in_ready, channel);
    watch_set(&channel->in, INTEREST_READ);
}

void channel_open(struct channel *channel)
{
    struct node *node = channel->owner->node;
    channel->phase = CHANNEL_OPEN;
    channel->has_lifeline = node->plan->depth == 0 && channel->out.open;
    if (channel->has_lifeline)
        lifeline_add(channel->out.fd, node->settings.tree_id);
    /* Slurm ends a step with its srun. */
    channel->link->holds_node = channel->is_here || node->settings.slurm;
    node_link_opened(node, channel->link, loop_now());
}

static void out_close(struct channel *channel)
{
    if (channel->has_lifeline)
        lifeline_remove(channel->out.fd);
    channel->has_lifeline = false;
    watch_close(&channel->out);
}

void channel_detach(struct channel *channel, double seconds)
{
    watch_close(&channel->in);
    out_close(channel);
    prompt_close(&channel->prompt);
    watch_close(&channel->err);
    if (channel->process)
        process_release(channel->process, seconds);
    channel->process = NULL;
    buffer_free(&channel->unsent);
    buffer_free(&channel->said);
    buffer_free(&channel->heard);
    channel->image.length = channel->image_wanted = 0;
}

void channel_begin(void *context, struct link *link)
{
    struct channel *channel = link->driver = channel_new(context);
    channel->link = link;
}

void channel_end(struct link *link)
{
    struct channel *channel = link->driver;
    bool open = channel->phase == CHANNEL_OPEN;
    if (link->given_up)
        connect_explain_loss(channel);
    /* A silent child is sent FENCE, but is hardly waited for. */
    bool answers = open && link->failure != FAILURE_SILENT;
    /* A child that goes on under another parent must not be ended with its process here. */
    enum exit_reason reason = channel->owner->node->exit_reason;
    if (open && link->holds_node && !link->given_up &&
        (reason == NODE_RUNNING || reason == NODE_FENCED))
        channel->process = NULL;
    if (!open && channel->process)
        process_signal(channel->process, SIGTERM);
    channel->unsent.length = 0;
    if (open)
        buffer_put(&channel->unsent, link->out.data, link->out.length);
    channel->link = NULL;
    channel->phase = CHANNEL_CLOSING;
    channel->deadline = loop_now() + (answers ? parting_seconds : parting_seconds / 10);
}

/*
 * Thousands of processes of one program queue for the kernel's locks on its file, so a node can
 * stand still for many seconds in a fork or a page fault, where even a thread could not send
 * heartbeats. The pipe is checked last: a node that is idle again has already sent one.
 */
bool channel_is_held_up(const struct link *link)
{
    const struct channel *channel = link->driver;
    return channel->is_here && channel->process &&
           (process_is_busy(channel->process) || watch_unread(&channel->in) > 0);
}

/* Returns whether all has gone. */
static bool buffer_send(struct channel *channel, struct buffer *buffer)
{
    buffer_drop(buffer, watch_write(&channel->out, buffer_span(buffer)));
    if (!channel->out.open)
        out_close(channel);
    return buffer->length == 0 || !channel->out.open;
}

static void open_step(struct channel *channel)
{
    struct buffer *out = &channel->link->out;
    bool was_full = out->length > 0;
    if (buffer_send(channel, out) && channel->owner->node->backlog && channel->out.open && was_full)
        loop_wake(loop_now());
    /* A relay has many links, and seldom much to send on them. */
    if (out->length == 0 && !channel->link->upward && out->capacity > 4096 &&
        !channel->owner->node->backlog)
        buffer_free(out);
}

/* Returns whether the channel can be freed. A child is given time to exit by itself. */
static bool closing_step(struct channel *channel)
{
    if (buffer_send(channel, &channel->unsent))
        out_close(channel);
    bool waits = channel->out.open || (channel->process && channel->process->running);
    if (waits && loop_now() < channel->deadline) {
        loop_wake(channel->deadline);
        return false;
    }
    /* A client learns from the end of its connection that the whole tree has ended. */
    if (!channel->process && !channel->owner->node && channel->in.open) {
        watch_set(&channel->in, INTEREST_NONE);
        watch_close(&channel->out);
        return false;
    }
    channel_detach(channel, 0);
    return true;
}

void channels_step(struct node_process *owner)
{
    size_t connecting = 0;
    for (const struct channel *channel = owner->channels; channel; channel = channel->next)
        connecting += channel->phase == CHANNEL_ROUTING || channel->phase == CHANNEL_CONNECTING;
    for (struct channel **at = &owner->channels, *channel; (channel = *at);) {
        if (channel->phase == CHANNEL_ROUTING)
            connecting -= !connect_check_routes(channel);
        if (channel->phase == CHANNEL_QUEUED && connecting < LAUNCH_WINDOW) {
            connecting += connect_start(channel);
            channels_beat(owner);
        }
        if (channel->phase == CHANNEL_CONNECTING && buffer_send(channel, &channel->unsent))
            connect_send_image(channel);
        if (channel->phase == CHANNEL_CONNECTING)
            connect_check(channel);
        if (channel->phase == CHANNEL_OPEN)
            open_step(channel);
        if (channel->phase == CHANNEL_CLOSING && closing_step(channel)) {
            *at = channel->next;
            free(channel);
        } else {
            at = &channel->next;
        }
    }
}

void channels_beat(struct node_process *owner)
{
    double now = io_now();
    if (!owner->node || now < loop_now() + owner->node->settings.heartbeat / 2)
        return;
    node_beat(owner->node, now);
    for (struct channel *channel = owner->channels; channel; channel = channel->next)
        if (channel->phase == CHANNEL_OPEN) {
            /* The loop has had no turn in which to see that a full pipe has room again. */
            watch_set(&channel->out, INTEREST_NONE);
            open_step(channel);
        }
}

bool channels_are_closing(const struct node_process *owner)
{
    for (const struct channel *channel = owner->channels; channel; channel = channel->next)
        if (channel->out.open || channel->process)
            return true;
    return false;
}

void channels_free(struct node_process *owner)
{
    for (struct channel *channel; (channel = owner->channels);) {
        owner->channels = channel->next;
        channel_detach(channel, 0);
        free(channel);
    }
    lifeline_finish();
}
