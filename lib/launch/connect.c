/* Getting a node running at the far end of a channel. */
#include "launch/connect.h"

#include <math.h>
#include <signal.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/io.h"
#include "launch/copy.h"
#include "launch/route.h"

enum { SAID_MAX = 4096, CHANNEL_DESCRIPTORS = 8 };

/* In a topology file, a node on its parent's host needs no remote shell, unless one is named. */
static bool child_is_here(const struct node_process *owner, const struct plan *child)
{
    const struct settings *settings = &owner->node->settings;
    if (child->kind != PLAN_SHAPE || *settings->rsh || settings->slurm || *settings->user)
        return child->kind == PLAN_LOCAL;
    struct buffer own = {0}, other = {0};
    plan_host(owner->node->plan, &own);
    plan_host(child, &other);
    bool here =
        owner->kind != NODE_PROCESS_PROXY && (span_equal(buffer_span(&own), buffer_span(&other)) ||
                                              strcmp(buffer_string(&other), "localhost") == 0);
    buffer_free(&own);
    buffer_free(&other);
    return here;
}

void connect_note(struct channel *channel, struct span bytes)
{
    buffer_put(&channel->said, bytes.data, bytes.length);
    if (channel->said.length > SAID_MAX)
        buffer_drop(&channel->said, channel->said.length - SAID_MAX);
}

static const char *said_text(struct channel *channel)
{
    if (channel->err.open)
        channel->err.ready(channel);
    return buffer_string(&channel->said);
}

static void child_say(const struct channel *channel, const char *text)
{
    struct buffer line = {0};
    plan_node_name(channel->link->plan, &line);
    buffer_printf(&line, ": %s", text);
    node_say(channel->owner->node, buffer_string(&line));
    buffer_free(&line);
}

void connect_explain_loss(struct channel *channel)
{
    enum link_failure failure = channel->link->failure;
    struct buffer reason = {0};
    remote_shell_reason(said_text(channel), &reason);
    child_say(channel, failure == FAILURE_SILENT    ? "stopped answering"
                       : failure == FAILURE_DAMAGED ? "sent a damaged message"
                       : failure == FAILURE_GONE    ? "its node has died"
                       : reason.length              ? buffer_string(&reason)
                                                    : "the remote shell ended without a word");
    buffer_free(&reason);
}

/* The reason, or without one the remote shell's own, is shown only if the child is given up. */
static void connect_fail(struct channel *channel, const char *reason, bool is_final)
{
    struct buffer said = {0};
    buffer_put_text(&said, reason ? reason : said_text(channel));
    if (channel->process)
        process_signal(channel->process, SIGTERM);
    channel_detach(channel, 0.2);
    channel->said = said;
    channel->phase = CHANNEL_QUEUED;
    channel->deadline = INFINITY;
    if (is_final)
        node_link_refused(channel->link);
    else
        node_link_lost(channel->owner->node, channel->link);
    loop_wake(loop_now());
}

static void connect_again(struct channel *channel, double seconds)
{
    channel_detach(channel, 0.2);
    channel->phase = CHANNEL_QUEUED;
    channel->deadline = loop_now() + seconds;
    channel->was_to_run = false;
    loop_wake(channel->deadline);
}

static bool routes_are_wanted(const struct node *node, const struct plan *plan)
{
    return node->plan->depth == 0 && node->settings.is_openssh && plan->routes.length == 0 &&
           routes_are_needed(plan);
}

static bool routes_begin(struct channel *channel)
{
    const struct settings *settings = &channel->owner->node->settings;
    struct error error;
    int pipe = routes_start(settings, channel->link->plan, &error);
    if (pipe < 0) {
        connect_fail(channel, error.text, false);
        return false;
    }
    channel_attach_routes(channel, pipe);
    channel->phase = CHANNEL_ROUTING;
    channel->deadline = io_now() + settings->connect_timeout;
    return true;
}

/* If the routes do not come in time, they are unknown, and the root reaches those hosts itself. */
bool connect_check_routes(struct channel *channel)
{
    if (channel->in.open && loop_now() < channel->deadline) {
        loop_wake(channel->deadline);
        return true;
    }
    struct buffer *routes = &channel->link->plan->routes, *heard = &channel->heard;
    if (heard->length && heard->data[heard->length - 1] == '\n')
        buffer_put(routes, heard->data, heard->length);
    else
        buffer_put_u8(routes, '\n');
    connect_again(channel, 0);
    return false;
}

static struct process *child_start(struct channel *channel, int pipes[3], struct error *error)
{
    const struct node_process *owner = channel->owner;
    const struct settings *settings = &owner->node->settings;
    struct buffer command = {0};
    const char *words[] = {"/proc/self/exe", "tbon-spawn", "--node=proxy", NULL};
    struct process_setup setup = {
        .words = (char *const *)words, .environment = environ, .with_stdin = true};
    if (child_is_here(owner, channel->link->plan)) {
        words[2] = owner->kind == NODE_PROCESS_LOCAL ? "--node=local" : "--node=remote";
    } else if (!channel->is_proxy) {
        connect_command(settings, channel->link->plan, REMOTE_SH, &command);
        copy_script(settings, &channel->unsent);
        words[0] = "/bin/sh";
        words[1] = "-c";
        words[2] = buffer_string(&command);
        if (settings->has_terminal && !settings->slurm)
            setup.terminal = prompt_open(&channel->prompt);
    }
    channel->is_here = !command.data;
    if (channel->is_here && access(copy_path(), X_OK) == 0)
        words[0] = copy_path();
    setup.program = words[0];
    struct process *process = process_start(&setup, pipes, error);
    buffer_free(&command);
    return process;
}

bool connect_start(struct channel *channel)
{
    const struct node *node = channel->owner->node;
    const struct plan *plan = channel->link->plan;
    /* Until its parent is heard again, this node may have been replaced. */
    if (channel->link->state != LINK_CONNECTING ||
        (node->alone_since < INFINITY && node->plan->depth > 0))
        return false;
    double due_at = MAX(channel->deadline, channel->link->retry_at);
    if (loop_now() < due_at) {
        loop_wake(due_at);
        return false;
    }
    if (!loop_has_room(CHANNEL_DESCRIPTORS)) {
        connect_fail(channel, "too many open files: lower -k, or raise ulimit -n", false);
        return false;
    }
    if (routes_are_wanted(node, plan))
        return routes_begin(channel);
    if (node->settings.is_openssh && node->settings.is_remote &&
        !child_is_here(channel->owner, plan) && !route_is_open(node->plan, plan)) {
        connect_fail(channel, ROUTE_DIFFERS, true);
        return false;
    }
    struct error error;
    int pipes[3];
    struct process *process = child_start(channel, pipes, &error);
    if (!process) {
        connect_fail(channel, error.text, false);
        return false;
    }
    channel_attach(channel, process, pipes);
    if (channel->attempts++ == 0)
        channel->first_at = loop_now();
    channel->phase = CHANNEL_CONNECTING;
    channel->deadline = io_now() + node->settings.connect_timeout;
    return true;
}

/* A proxy cannot be adopted: it runs on its old parent's machine, where it cannot be found. */
static void connect_proxy(struct channel *channel)
{
    if (channel->link->history != HISTORY_NEW) {
        connect_fail(channel, "cannot run tbon's programs, and so cannot be adopted", true);
        return;
    }
    child_say(channel, "warning: cannot run tbon's programs; its parent reduces for it");
    channel->is_proxy = true;
    connect_again(channel, 0);
}

/* A terminal would take some of the program's bytes for keys, and give the rest to a shell. */
static void signal_take(struct channel *channel, int letter, bool ends_line)
{
    if (letter == SIGNAL_TERMINAL || !ends_line) {
        connect_fail(channel,
                     "the remote shell gives a terminal, which cannot carry data: "
                     "take -t or RequestTTY out of it",
                     true);
    } else if (letter >= SIGNAL_SEND && letter < SIGNAL_SEND + BUILDS_MAX) {
        if (channel->image.length == 0)
            channel->image =
                copy_build(&channel->owner->node->settings, (unsigned)(letter - SIGNAL_SEND));
        channel->image_wanted =
            MIN(channel->image_wanted + COPY_PIECE_BYTES, channel->image.length);
        if (channel->image.length == 0)
            connect_fail(channel, "its relay has no build for its processor", true);
    } else if (letter == SIGNAL_RUN) {
        channel->was_to_run = true;
    } else if (letter == SIGNAL_PLAIN) {
        connect_proxy(channel);
    } else if (letter == SIGNAL_NODE) {
        said_text(channel);
        buffer_free(&channel->said);
        buffer_free(&channel->heard);
        buffer_free(&channel->unsent);
        channel_open(channel);
    }
}

/* A terminal on the way shows itself by echoing the script, or by a CR before a newline. */
void connect_hear(struct channel *channel, struct span bytes)
{
    struct buffer *heard = &channel->heard;
    buffer_put(heard, bytes.data, bytes.length);
    connect_note(channel, bytes);
    const size_t marker = strlen(COPY_MARKER), whole = marker + 2;
    while (channel->phase == CHANNEL_CONNECTING && heard->length >= whole) {
        const char *found = memmem(heard->data, heard->length - 2, COPY_MARKER, marker);
        if (!found) {
            buffer_drop(heard, heard->length - whole + 1);
            return;
        }
        int letter = (unsigned char)found[marker];
        bool ends_line = found[marker + 1] == '\n';
        buffer_drop(heard, (size_t)(found - heard->data) + whole);
        signal_take(channel, letter, ends_line);
    }
}

/* Progress renews the deadline, so that a slow connection does not time out. */
void connect_send_image(struct channel *channel)
{
    size_t sent =
        watch_write(&channel->out, (struct span){channel->image.data, channel->image_wanted});
    if (sent == 0)
        return;
    channel->image_wanted -= sent;
    channel->image = (struct span){channel->image.data + sent, channel->image.length - sent};
    channel->deadline = loop_now() + channel->owner->node->settings.connect_timeout;
}

/* There is no deadline while a question waits for its turn or its reply. */
static void attempt_watch(struct channel *channel)
{
    struct node *node = channel->owner->node;
    const struct settings *settings = &node->settings;
    enum prompt_state prompt = prompt_step(&channel->prompt, node);
    if (prompt == PROMPT_WAITING) {
        channel->first_at = loop_now();
        channel->deadline = loop_now() + settings->connect_timeout;
    }
    if (prompt == PROMPT_DECLINED)
        connect_fail(channel, "the remote shell's question was not answered", true);
    else if (loop_now() < channel->deadline)
        loop_wake(channel->deadline);
    else if (loop_now() < channel->first_at + settings->grace && channel_is_held_up(channel->link))
        loop_wake(channel->first_at + settings->grace);
    else
        connect_fail(channel, "no answer within the connect timeout", false);
}

/* ssh exits with 255 when its connection fails. */
static bool connection_has_broken(const struct process *process)
{
    return process->exit == 255 || process->exit == 128 + SIGKILL ||
           process->exit == 128 + SIGTERM || process->exit == 128 + SIGHUP;
}

/* No command has run yet, so another attempt is always safe. But each may count as a failed login.
 */
static void attempt_judge(struct channel *channel)
{
    const struct settings *settings = &channel->owner->node->settings;
    enum refusal refusal = remote_shell_refusal(said_text(channel));
    uint64_t seed = settings->tree_id ^ plan_id(channel->link->plan) ^ channel->attempts;
    double pause = ldexp(0.025, (int)MIN(channel->attempts, 5)) * (1 + random_unit(&seed));
    unsigned attempts_max = channel->said.length && !channel->process->killed ? 2 : 3;
    bool hopeful =
        refusal == REFUSAL_BUSY || (refusal == REFUSAL_UNCLEAR && channel->attempts < attempts_max);
    if (channel->was_to_run && !connection_has_broken(channel->process))
        connect_proxy(channel);
    else if (hopeful && loop_now() + pause < channel->first_at + settings->connect_timeout)
        connect_again(channel, pause);
    else
        connect_fail(channel, NULL, refusal == REFUSAL_FINAL);
}

void connect_check(struct channel *channel)
{
    if (channel->process->running) {
        attempt_watch(channel);
        return;
    }
    if (channel->in.open)
        channel->in.ready(channel);
    if (channel->phase == CHANNEL_CONNECTING)
        attempt_judge(channel);
}
