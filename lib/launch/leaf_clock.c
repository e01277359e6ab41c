/* The deadlines of a leaf: --timeout, which stops while the tree holds it up, and silence. */
#include "launch/leaf_clock.h"

/* Output that is kept waiting so long stops the clock of --timeout. */
static const double stall_seconds = 0.25;

static bool tap_is_paused(const struct tap *tap)
{
    return tap->watch.open && tap->watch.interest == INTEREST_NONE;
}

/* Whether output waits for the tree. To wait for the leaf's own reducer is not that. */
static bool leaf_is_held_up(const struct leaf *leaf, bool result_is_wanted)
{
    const struct stream *stream = leaf->run->stream;
    const struct task *command = &leaf->command;
    const struct task *last = leaf->reducer.task.process ? &leaf->reducer.task : command;
    if (tap_is_paused(&last->out) && !result_is_wanted)
        return true;
    return stream_notes_are_full(stream) &&
           (tap_is_paused(&command->err) || tap_is_paused(&last->err) ||
            ((stream->job.flags & JOB_RAW) && tap_is_paused(&command->out)));
}

/* Brief waits count as the command's time, so that one which writes without end still times out. */
static bool clock_runs(struct leaf *leaf, bool result_is_wanted)
{
    if (leaf_is_held_up(leaf, result_is_wanted)) {
        if (leaf->held_since == 0)
            leaf->held_since = loop_now();
        return false;
    }
    if (leaf->held_since != 0 && loop_now() - leaf->held_since >= stall_seconds)
        leaf->stalled += loop_now() - leaf->held_since;
    leaf->held_since = 0;
    return true;
}

bool leaf_clock_has_run_out(struct leaf *leaf, bool result_is_wanted)
{
    const struct process *command = leaf->command.process, *reducer = leaf->reducer.task.process;
    /* A command that has exited does not time out while the node delays reading its output. */
    if (!clock_runs(leaf, result_is_wanted) || (!command->running && !result_is_wanted))
        return false;
    double deadline = leaf->started_at + leaf->run->stream->job.timeout + leaf->stalled;
    if (loop_now() >= deadline)
        return command->running || (reducer && reducer->running);
    loop_wake(deadline);
    return false;
}

const char *leaf_clock_silence(const struct leaf *leaf)
{
    const struct task *command = &leaf->command;
    const struct settings *settings = &leaf->run->stream->node->settings;
    bool begun = !tap_awaits_marker(&command->out);
    if (!command->marked || !command->process->running ||
        (begun && tap_awaits_marker(&command->err)))
        return NULL;
    double deadline = command->heard_at +
                      (begun ? MAX(BEATS_MISSED_MAX * MAX(settings->heartbeat, 1), settings->grace)
                             : settings->connect_timeout);
    loop_wake(deadline);
    if (loop_now() < deadline)
        return NULL;
    return begun ? "stopped answering" : "no answer within the connect timeout";
}
