/* Carrying links' bytes. */
#include "launch/channel.h"

#include <signal.h>

#include "base/io.h"
#include "launch/reach.h"

enum { LAUNCH_WINDOW = 32, SAID_MOST = 4096 };

/* How long a child has to end its commands and leave. */
static const double parting_seconds = 3;

static struct channel *channel_new(struct site *site)
{
    struct channel *channel = memory_new(1, sizeof *channel), **last = &site->channels;
    channel->site = site;
    while (*last)
        last = &(*last)->next;
    return *last = channel;
}

static void in_ready(void *owner)
{
    struct channel *channel = owner;
    struct span bytes = watch_read(&channel->in, SIZE_MAX);
    if (channel->phase == CHANNEL_REACHING)
        reach_hear(channel, bytes);
    else if (channel->phase == CHANNEL_OPEN && channel->in.open)
        node_receive(channel->site->node, channel->link, bytes, loop_now());
    else if (channel->phase == CHANNEL_OPEN)
        node_link_lost(channel->site->node, channel->link);
}

/* Keeps the last of it, for when the connection fails. Until then it is banners and chatter. */
static void err_ready(void *owner)
{
    struct channel *channel = owner;
    struct span bytes = watch_read(&channel->err, SIZE_MAX);
    buffer_put(&channel->said, bytes.data, bytes.length);
    if (channel->said.length > SAID_MOST)
        buffer_drop(&channel->said, channel->said.length - SAID_MOST);
}

static void channel_watch(struct channel *channel, int in, int out)
{
    watch_open(&channel->out, out, NULL, NULL);
    watch_open(&channel->in, in, in_ready, channel);
    watch_set(&channel->in, INTEREST_READ);
}

struct link *channel_accept(struct site *site, int in, int out)
{
    struct channel *channel = channel_new(site);
    channel->phase = CHANNEL_OPEN;
    channel_watch(channel, in, out);
    return channel->link = node_accept(site->node, channel);
}

void channel_attach(struct channel *channel, struct process *process, const int pipes[3])
{
    channel->process = process;
    channel_watch(channel, pipes[1], pipes[0]);
    watch_open(&channel->err, pipes[2], err_ready, channel);
    watch_set(&channel->err, INTEREST_READ);
}

void channel_detach(struct channel *channel, double seconds)
{
    watch_close(&channel->in);
    watch_close(&channel->out);
    watch_close(&channel->err);
    if (channel->process)
        process_release(channel->process, seconds);
    channel->process = NULL;
    buffer_free(&channel->unsent);
    buffer_free(&channel->said);
    buffer_free(&channel->heard);
    channel->image.length = 0;
}

void channel_begin(void *site, struct link *link)
{
    struct channel *channel = channel_new(site);
    channel->link = link;
    link->driver = channel;
}

void channel_end(void *site, struct link *link)
{
    (void)site;
    struct channel *channel = link->driver;
    bool open = channel->phase == CHANNEL_OPEN;
    if (open && !link->upward && link->failure != FAILURE_NONE)
        reach_explain_loss(channel);
    /* A child that has gone silent is only told so; there is no use in waiting for it. */
    bool answers = open && link->failure != FAILURE_SILENT;
    if (!open && channel->process)
        process_signal(channel->process, SIGTERM);
    channel->unsent.length = 0;
    buffer_put(&channel->unsent, link->out.data, link->out.length);
    channel->link = NULL;
    channel->phase = CHANNEL_CLOSING;
    channel->deadline = loop_now() + (answers ? parting_seconds : parting_seconds / 10);
}

/*
 * Thousands of processes of one program queue for the kernel's locks on its file. A node among them
 * can stand still for many seconds, in a fork or a mere page fault, where no thread of its own
 * could speak for it. The pipe is looked at last, since a node that is idle again has sent its
 * heartbeat.
 */
bool channel_is_held_up(void *site, const struct link *link)
{
    (void)site;
    const struct channel *channel = link->driver;
    return channel->is_here &&
           (process_is_busy(channel->process) || watch_unread(&channel->in) > 0);
}

/* Returns whether all has gone. */
static bool buffer_send(struct watch *out, struct buffer *buffer)
{
    buffer_drop(buffer, watch_write(out, buffer_span(buffer)));
    return buffer->length == 0 || !out->open;
}

static void open_step(struct channel *channel)
{
    struct buffer *out = &channel->link->out;
    bool was_full = out->length > 0;
    if (buffer_send(&channel->out, out) && channel->site->node->backlog && channel->out.open &&
        was_full)
        loop_wake(loop_now());
    /* A relay has many links, and seldom much to send on them. */
    if (out->length == 0 && !channel->link->upward && out->capacity > 4096 &&
        !channel->site->node->backlog)
        buffer_free(out);
}

/* Returns whether the channel has done. A child is given the time to leave by itself. */
static bool closing_step(struct channel *channel)
{
    if (buffer_send(&channel->out, &channel->unsent))
        watch_close(&channel->out);
    bool waits = channel->out.open || (channel->process && channel->process->running);
    if (waits && loop_now() < channel->deadline) {
        loop_wake(channel->deadline);
        return false;
    }
    /* A client learns from the end of its connection that the whole tree has ended. */
    if (!channel->process && !channel->site->node && channel->in.open) {
        watch_set(&channel->in, INTEREST_NONE);
        watch_close(&channel->out);
        return false;
    }
    channel_detach(channel, 0);
    return true;
}

void channels_step(struct site *site)
{
    size_t reaching = 0;
    for (const struct channel *channel = site->channels; channel; channel = channel->next)
        reaching += channel->phase == CHANNEL_REACHING;
    for (struct channel **at = &site->channels, *channel; (channel = *at);) {
        if (channel->phase == CHANNEL_QUEUED && reaching < LAUNCH_WINDOW) {
            reaching += reach_start(channel);
            channels_beat(site);
        }
        if (channel->phase == CHANNEL_REACHING && buffer_send(&channel->out, &channel->unsent))
            reach_send_image(channel);
        if (channel->phase == CHANNEL_REACHING)
            reach_check(channel);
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

void channels_beat(struct site *site)
{
    double now = io_now();
    if (!site->node || now < loop_now() + site->node->settings.heartbeat / 2)
        return;
    node_beat(site->node, now);
    for (struct channel *channel = site->channels; channel; channel = channel->next)
        if (channel->phase == CHANNEL_OPEN)
            open_step(channel);
}

bool channels_are_closing(const struct site *site)
{
    for (const struct channel *channel = site->channels; channel; channel = channel->next)
        if (channel->out.open || channel->process)
            return true;
    return false;
}

void channels_free(struct site *site)
{
    for (struct channel *channel; (channel = site->channels);) {
        site->channels = channel->next;
        channel_detach(channel, 0);
        free(channel);
    }
}
