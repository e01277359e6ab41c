/* Getting a node running at the far end of a channel. */
#include "launch/reach.h"

#include <math.h>
#include <signal.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/io.h"
#include "launch/copy.h"
#include "launch/shell.h"

enum { ATTEMPTS_BLIND = 3 };

/* What ssh says when a server is shedding load, and when another try cannot help or may do harm. */
static const char *const busy_signs[] = {"exchange_identification", "Connection reset",
                                         "Connection closed by", "banner exchange", NULL};
static const char *const final_signs[] = {"Permission denied", "Host key verification",
                                          "Could not resolve", "authentication failures", NULL};

void reach_command(const struct settings *settings, const struct plan *plan, const char *remote,
                   struct buffer *out)
{
    struct buffer host = {0};
    plan_host(plan, &host);
    /* A signal must reach the remote shell itself, where that is one simple command. */
    if (!strpbrk(settings->rsh, ";&|(\n") &&
        !memchr(settings->rsh, '=', strcspn(settings->rsh, " ")))
        buffer_put_text(out, "exec ");
    if (settings->slurm)
        buffer_put_text(out, "srun --quiet --overlap --whole --cpu-bind=none --mpi=none "
                             "--unbuffered -N1 -n1 -w ");
    else
        buffer_printf(out, "%s ", *settings->rsh ? settings->rsh : "ssh");
    if (*settings->user && !strchr(buffer_string(&host), '@')) {
        shell_quote(out, settings->user);
        buffer_put_u8(out, '@');
    }
    shell_quote(out, buffer_string(&host));
    buffer_put_text(out, settings->slurm ? " /bin/sh -c " : " ");
    shell_quote(out, remote);
    buffer_free(&host);
}

/* In a topology file, a node on its parent's host needs no remote shell, unless one is named. */
static bool child_is_here(const struct site *site, const struct plan *child)
{
    const struct settings *settings = &site->node->settings;
    if (child->kind != PLAN_SHAPE || *settings->rsh || settings->slurm || *settings->user)
        return child->kind == PLAN_LOCAL;
    struct buffer own = {0}, other = {0};
    plan_host(site->node->plan, &own);
    plan_host(child, &other);
    bool here =
        site->kind != SITE_STAND_IN && (span_equal(buffer_span(&own), buffer_span(&other)) ||
                                        strcmp(buffer_string(&other), "localhost") == 0);
    buffer_free(&own);
    buffer_free(&other);
    return here;
}

static void child_say(const struct channel *channel, const char *text)
{
    struct buffer line = {0};
    plan_node_name(channel->link->plan, &line);
    buffer_printf(&line, ": %s", text);
    node_say(channel->site->node, buffer_string(&line));
    buffer_free(&line);
}

/* The last line on the remote shell's stderr, or `otherwise`. */
static const char *said_last(struct channel *channel, const char *otherwise)
{
    struct buffer *said = &channel->said;
    if (channel->err.open)
        channel->err.ready(channel);
    while (said->length && strchr("\r\n", said->data[said->length - 1]))
        said->length--;
    const char *text = buffer_string(said), *newline = strrchr(text, '\n');
    return !*text ? otherwise : newline ? newline + 1 : text;
}

void reach_explain_loss(struct channel *channel)
{
    struct link *link = channel->link;
    /* Without its plan, the link has given way to another to the same node. */
    if (link->plan && link->failure == FAILURE_SILENT)
        child_say(channel, "stopped answering");
    else if (link->plan)
        child_say(channel, said_last(channel, "its node has died"));
}

/* A host that a relay cannot reach is tried from further up, so only the last failure is news. */
static void reach_give_up(struct channel *channel, const char *reason)
{
    struct node *node = channel->site->node;
    if (node->plan->depth == 0 || channel->link->history != HISTORY_NEW)
        child_say(channel, reason);
    if (channel->process)
        process_signal(channel->process, SIGTERM);
    channel_detach(channel, 0.2);
    channel->phase = CHANNEL_QUEUED;
    channel->deadline = INFINITY;
    node_link_lost(node, channel->link);
    loop_wake(loop_now());
}

static void reach_again(struct channel *channel, double seconds)
{
    channel_detach(channel, 0.2);
    channel->phase = CHANNEL_QUEUED;
    channel->deadline = loop_now() + seconds;
    channel->was_to_run = false;
    loop_wake(channel->deadline);
}

bool reach_start(struct channel *channel)
{
    const struct site *site = channel->site;
    const struct node *node = site->node;
    /* Until its parent is heard again, this node may have been replaced. */
    if (node->alone_since < INFINITY && node->plan->depth > 0)
        return false;
    if (loop_now() < channel->deadline) {
        loop_wake(channel->deadline);
        return false;
    }
    if (!loop_has_room(6)) {
        reach_give_up(channel, "too many open files: lower -k, or raise ulimit -n");
        return false;
    }
    const struct plan *plan = channel->link->plan;
    struct buffer command = {0};
    const char *words[] = {"/proc/self/exe", "tbon-spawn", "--node=stand-in", NULL};
    if (child_is_here(site, plan)) {
        words[2] = site->kind == SITE_LOCAL ? "--node=local" : "--node=remote";
    } else if (!channel->stands_in) {
        reach_command(&node->settings, plan, "exec /bin/sh", &command);
        copy_script(&node->settings, &channel->unsent);
        words[0] = "/bin/sh";
        words[1] = "-c";
        words[2] = buffer_string(&command);
    }
    channel->is_here = !command.data;
    if (channel->is_here && access(copy_path(), X_OK) == 0)
        words[0] = copy_path();
    struct error error;
    int pipes[3];
    struct process *process = process_start(
        &(struct process_setup){words[0], (char *const *)words, environ, NULL, true, false}, pipes,
        &error);
    buffer_free(&command);
    if (!process) {
        reach_give_up(channel, error.text);
        return false;
    }
    channel_attach(channel, process, pipes);
    if (channel->attempts++ == 0)
        channel->first_at = loop_now();
    channel->phase = CHANNEL_REACHING;
    channel->deadline = io_now() + node->settings.connect_timeout;
    return true;
}

/* A stand-in that another parent started is on that parent's machine, where it cannot be found. */
static void reach_stand_in(struct channel *channel)
{
    if (channel->link->history != HISTORY_NEW) {
        reach_give_up(channel, "cannot run tbon's programs, and so cannot be adopted");
        return;
    }
    child_say(channel, "warning: cannot run tbon's programs; its parent reduces for it");
    channel->stands_in = true;
    reach_again(channel, 0);
}

void reach_hear(struct channel *channel, struct span bytes)
{
    struct buffer *heard = &channel->heard;
    buffer_put(heard, bytes.data, bytes.length);
    const size_t marker = strlen(COPY_MARKER), whole = marker + 2;
    for (const char *found; channel->phase == CHANNEL_REACHING && heard->length >= whole;) {
        found = memmem(heard->data, heard->length - 2, COPY_MARKER, marker);
        int signal_letter = found ? (unsigned char)found[marker] : 0;
        buffer_drop(heard,
                    found ? (size_t)(found - heard->data) + whole : heard->length - whole + 1);
        if (signal_letter == SIGNAL_SEND) {
            channel->image = copy_image();
        } else if (signal_letter == SIGNAL_RUN) {
            channel->was_to_run = true;
        } else if (signal_letter == SIGNAL_PLAIN) {
            reach_stand_in(channel);
        } else if (signal_letter == SIGNAL_NODE) {
            said_last(channel, "");
            buffer_free(&channel->said);
            buffer_free(&channel->heard);
            buffer_free(&channel->unsent);
            channel->phase = CHANNEL_OPEN;
            node_link_opened(channel->site->node, channel->link, loop_now());
        }
    }
}

/* A slow line is not a dead one. */
void reach_send_image(struct channel *channel)
{
    size_t sent = watch_write(&channel->out, channel->image);
    if (sent == 0)
        return;
    channel->image = (struct span){channel->image.data + sent, channel->image.length - sent};
    channel->deadline = loop_now() + channel->site->node->settings.connect_timeout;
}

static bool said_any(struct channel *channel, const char *const *signs)
{
    for (; *signs; signs++)
        if (memmem(buffer_string(&channel->said), channel->said.length, *signs, strlen(*signs)))
            return true;
    return false;
}

/* No command has run yet, so another attempt is always safe. */
void reach_check(struct channel *channel)
{
    const struct settings *settings = &channel->site->node->settings;
    if (channel->process->running) {
        if (loop_now() < channel->deadline)
            loop_wake(channel->deadline);
        else if (loop_now() < channel->first_at + settings->grace &&
                 channel_is_held_up(channel->site, channel->link))
            loop_wake(channel->first_at + settings->grace);
        else
            reach_give_up(channel, "no answer within the connect timeout");
        return;
    }
    if (channel->in.open)
        channel->in.ready(channel);
    if (channel->phase != CHANNEL_REACHING)
        return;
    const char *reason = said_last(channel, "the remote shell ended without a word");
    uint64_t seed = settings->tree_id ^ plan_id(channel->link->plan) ^ channel->attempts;
    double pause = ldexp(0.025, (int)MIN(channel->attempts, 5)) * (1 + random_unit(&seed));
    bool hopeful = !said_any(channel, final_signs) &&
                   (channel->attempts < ATTEMPTS_BLIND || said_any(channel, busy_signs));
    if (channel->was_to_run && channel->process->exit != 255)
        reach_stand_in(channel);
    else if (hopeful && loop_now() + pause < channel->first_at + settings->connect_timeout)
        reach_again(channel, pause);
    else
        reach_give_up(channel, reason);
}
