/*
 * A leaf. The command's output passes through the node on its way to the reducer, so that it is the
 * node that decides when it has ended: not a process left in the background, and not a kill.
 */
#include "launch/leaf.h"

#include <signal.h>

#include "launch/reach.h"
#include "launch/shell.h"

/* For a command to clean up after SIGTERM, and for a reducer to pass on the waves that it has. */
static const double terminate_seconds = 1, settle_seconds = 0.3;

/* A running leaf brings its own memory, so that its live waves never go to the spool's file. */
enum { LEAF_MEMORY = 192 << 10, TASK_DESCRIPTORS = 3 };

/* Every read wakes the writer, so large waves are worth a whole pipe's memory; small ones are not.
 */
enum { LIVE_READ_LEAST = 24 << 10, LIVE_READ_WAVES = 8 };

void leaves_break_starved(struct run *run)
{
    stream_break(run->stream,
                 "too many open files to run %zu leaves at once: lower -k or -n, or "
                 "raise ulimit -n",
                 run->leaf_count);
}

/* The leaf's output is of no use from here on. */
static void leaf_spoil(struct leaf *leaf, const char *reason)
{
    if (!leaf->spoiled)
        stream_warn(leaf->run->stream, leaf->name, "%s", reason);
    leaf->spoiled = true;
    leaf->cut_off_at = loop_now();
    loop_wake(loop_now());
}

static void live_note(struct leaf *leaf, uint64_t wave_bytes)
{
    if (leaf->run->starved)
        leaves_break_starved(leaf->run);
    (leaf->reducer.process ? &leaf->reducer : &leaf->command)->bite =
        MAX(LIVE_READ_LEAST, LIVE_READ_WAVES * wave_bytes);
}

static void wave_take(void *context, struct portion *portion, const struct spool *spool,
                      uint64_t start, uint64_t end)
{
    struct leaf *leaf = context;
    if (portion->number < leaf->shortcut.wave_count)
        return;
    leaf->run->junction.closed = true;
    if (portion->live)
        live_note(leaf, end - start);
    stream_leaf_wave(leaf->run->stream, leaf->branch, portion, spool, start, end);
}

static void text_take(void *context, struct span bytes)
{
    struct leaf *leaf = context;
    if (!(leaf->run->stream->job.flags & (JOB_RAW | JOB_LOOP)))
        lines_put(&leaf->lines, bytes);
}

static void result_take(void *owner, struct span bytes)
{
    struct leaf *leaf = owner;
    struct error error;
    leaf->usage.bytes_out += bytes.length;
    if (!leaf->spoiled && cutter_feed(&leaf->cutter, bytes, &error) < 0)
        leaf_spoil(leaf, error.text);
    if (leaf->cutter.form == SNIFF_OTHER && (leaf->run->stream->job.flags & JOB_LOOP))
        leaf_spoil(leaf, "--loop needs records, and this is text");
}

/* Leaves that have yet to start could not catch up with one that was held back. */
static bool result_is_wanted(void *owner)
{
    const struct leaf *leaf = owner;
    const struct stream *stream = leaf->run->stream;
    if (leaf->cutter.text && stream_notes_are_full(stream))
        return false;
    return stream->job.at_once || !stream_leaf_is_ahead(leaf->branch);
}

static int reducer_start(struct leaf *leaf, struct error *error)
{
    const struct job *job = &leaf->run->stream->job;
    if (run_task_start(leaf->run, &leaf->reducer, job->reducer, leaf->branch, true, error) < 0)
        return -1;
    if (!leaf->command.marked && !(job->flags & JOB_RAW)) {
        leaf->command.onward = &leaf->reducer.in;
        leaf->command.passed = &leaf->usage.bytes_in;
    }
    return 0;
}

static void reducer_start_late(struct leaf *leaf)
{
    struct error error;
    loop_reserve(-TASK_DESCRIPTORS);
    shortcut_leave(&leaf->shortcut, &leaf->feed.bytes);
    leaf->command.bite = 0;
    if (reducer_start(leaf, &error) < 0)
        leaf_spoil(leaf, error.text);
}

static void command_output(void *owner, struct span bytes)
{
    struct leaf *leaf = owner;
    struct stream *stream = leaf->run->stream;
    leaf->usage.bytes_in += bytes.length;
    if (stream->job.flags & JOB_RAW)
        stream_note(stream, NOTE_RAW, leaf->branch->first_rank, "", bytes);
    if (leaf->shortcut.junction) {
        if (!shortcut_feed(&leaf->shortcut, bytes))
            reducer_start_late(leaf);
        else if (leaf->shortcut.wave_count)
            live_note(leaf, leaf->shortcut.bytes_out / leaf->shortcut.wave_count);
    } else if (leaf->reducer.process) {
        size_t put = watch_write(&leaf->reducer.in, bytes);
        spool_put(&leaf->feed.bytes, bytes.data + put, bytes.length - put);
    } else if (!(stream->job.flags & JOB_RAW) || (stream->job.flags & JOB_LOOP)) {
        result_take(leaf, bytes);
    }
}

static bool command_is_wanted(void *owner)
{
    const struct leaf *leaf = owner;
    const struct stream *stream = leaf->run->stream;
    if ((stream->job.flags & JOB_RAW) && stream_notes_are_full(stream))
        return false;
    if (!leaf->reducer.process)
        return result_is_wanted(owner);
    return spool_size(&leaf->feed.bytes) == 0 && leaf->reducer.in.interest == INTEREST_NONE;
}

/*
 * The command as run over the plain remote shell. The far side writes a NUL on stderr every second
 * as its heartbeat, and kills the command when it cannot. Unless stdin has data to carry, it is
 * kept open, and its end says the same sooner.
 */
static void plain_command_put(const struct leaf *leaf, struct buffer *out)
{
    const struct stream *stream = leaf->run->stream;
    struct buffer variables = {0}, script = {0}, remote = {0};
    run_variables(leaf->run, leaf->name, leaf->branch, &variables);
    buffer_put_text(&script, "export");
    for (size_t at = 0; at < variables.length; at += strlen(variables.data + at) + 1) {
        buffer_put_u8(&script, ' ');
        shell_quote(&script, variables.data + at);
    }
    buffer_put_text(&script, "; printf '" TASK_MARKER "'; printf '" TASK_MARKER "' >&2; ");
    if (!(stream->job.flags & JOB_STDIN))
        buffer_put_text(&script, "exec 3<&0 < /dev/null; "
                                 "(read -r _ <&3; kill -9 0) > /dev/null 2>&1 & exec 3<&-; ");
    buffer_put_text(&script,
                    "(trap '' PIPE; while sleep 1; kill -0 $$ && printf '\\000' >&3; do :; "
                    "done; kill -9 0) 3>&2 > /dev/null 2>&1 & /bin/sh -c ");
    shell_quote(&script, stream->job.command);
    /* ssh would give the status of a killed command as its own 255. */
    buffer_put_text(&script, "; exit $?");
    shell_for_login(&remote, buffer_string(&script));
    reach_command(&stream->node->settings, stream->node->plan, buffer_string(&remote), out);
    buffer_free(&variables);
    buffer_free(&script);
    buffer_free(&remote);
}

static int tasks_start(struct leaf *leaf, struct error *error)
{
    struct run *run = leaf->run;
    const struct job *job = &run->stream->job;
    struct lines errors = {run->stream, NOTE_STDERR, leaf->name, {0}};
    bool plain = run->site->kind == SITE_STAND_IN;
    leaf->reducer = (struct task){
        .owner = leaf, .wants = result_is_wanted, .output = result_take, .errors = errors};
    leaf->command = (struct task){.owner = leaf,
                                  .wants = command_is_wanted,
                                  .output = command_output,
                                  .errors = errors,
                                  .marked = plain};
    if (run->junction.resident) {
        leaf->shortcut = (struct shortcut){
            .junction = &run->junction, .stream = run->stream, .branch = leaf->branch};
        loop_reserve(TASK_DESCRIPTORS);
    } else if (*job->reducer && reducer_start(leaf, error) < 0) {
        return -1;
    }
    struct buffer wrapped = {0};
    if (plain)
        plain_command_put(leaf, &wrapped);
    int status = run_task_start(run, &leaf->command, plain ? buffer_string(&wrapped) : job->command,
                                leaf->branch, plain || (job->flags & JOB_STDIN), error);
    buffer_free(&wrapped);
    return status;
}

static void leaf_end(struct leaf *leaf, enum state state, int exit)
{
    leaf->usage.state = state;
    leaf->usage.bytes_out += leaf->shortcut.bytes_out;
    leaf->usage.wall = loop_now() - leaf->started_at;
    leaf_stop(leaf);
    stream_leaf_end(leaf->run->stream, leaf->branch, exit, &leaf->usage);
    leaf->run->ended_count++;
    loop_wake(loop_now());
}

void leaf_start(struct leaf *leaf)
{
    struct stream *stream = leaf->run->stream;
    uint32_t rank = leaf->branch->first_rank;
    struct buffer name = {0};
    plan_leaf_name(stream->node->plan, rank, false, &name);
    leaf->name = buffer_string(&name);
    leaf->running = true;
    spool_allow(LEAF_MEMORY);
    leaf->started_at = loop_now();
    leaf->lines = (struct lines){stream, NOTE_STDOUT, leaf->name, {0}};
    leaf->cutter = (struct cutter){.context = leaf,
                                   .wave = wave_take,
                                   .at_once = stream->job.flags & JOB_LOOP,
                                   .trusts_rows = *stream->job.reducer};
    if (!*stream->job.reducer) {
        leaf->cutter.text = text_take;
        frame_put_origin(&leaf->cutter.origin, job_rank(&stream->job, rank), leaf->name);
    }
    if (stream->job.flags & JOB_RAW)
        stream_note(stream, NOTE_RAW, rank, "", (struct span){0});
    if ((stream->job.flags & JOB_CLOCKS) && stream->clock_foreign)
        stream_warn(stream, leaf->name, "warning: its clock cannot be measured");
    struct error error;
    if (tasks_start(leaf, &error) < 0) {
        stream_warn(stream, leaf->name, "%s", error.text);
        leaf_end(leaf, STATE_FAILED, EXIT_NONE);
    }
}

void leaf_stop(struct leaf *leaf)
{
    if (!leaf->running)
        return;
    leaf->running = false;
    spool_allow(-LEAF_MEMORY);
    task_stop(&leaf->command);
    task_stop(&leaf->reducer);
    lines_finish(&leaf->lines);
    spool_free(&leaf->feed.bytes);
    if (leaf->shortcut.junction)
        loop_reserve(-TASK_DESCRIPTORS);
    shortcut_free(&leaf->shortcut);
    cutter_free(&leaf->cutter);
    free(leaf->name);
}

/* Input that the command will not read is passed over, so that it holds up no one else. */
static bool input_step(struct leaf *leaf)
{
    struct watch *in = &leaf->command.in;
    bool moved = false, at_end = false;
    while (!in->open || in->interest == INTEREST_NONE) {
        struct span bytes = stream_leaf_input(leaf->run->stream, leaf->branch, &at_end);
        if (at_end)
            watch_close(in);
        if (bytes.length == 0)
            break;
        stream_leaf_input_used(leaf->branch, in->open ? watch_write(in, bytes) : bytes.length);
        moved = true;
    }
    return moved;
}

static void timeout_step(struct leaf *leaf)
{
    double timeout = leaf->run->stream->job.timeout;
    if (timeout == 0 || leaf->cut_off_at > 0)
        return;
    /* Output that only waits to be read is no fault of the leaf's. */
    if (!leaf->command.process->running && !result_is_wanted(leaf))
        return;
    if (loop_now() < leaf->started_at + timeout) {
        loop_wake(leaf->started_at + timeout);
    } else if (leaf->command.process->running ||
               (leaf->reducer.process && leaf->reducer.process->running)) {
        leaf->timed_out = true;
        leaf->cut_off_at = loop_now() + terminate_seconds;
        process_signal(leaf->command.process, SIGTERM);
    }
}

static bool marker_is_awaited(const struct tap *tap)
{
    return tap->awaited && *tap->awaited;
}

/* Gives up on a plain remote shell that does not answer, or no longer does. */
static void silence_step(struct leaf *leaf)
{
    const struct task *command = &leaf->command;
    const struct settings *settings = &leaf->run->stream->node->settings;
    bool begun = !marker_is_awaited(&command->out);
    if (!command->marked || !command->process->running || leaf->cut_off_at > 0 ||
        (begun && marker_is_awaited(&command->err)))
        return;
    double deadline = command->heard_at + (begun ? BEATS_MISSED_MOST * MAX(settings->heartbeat, 1)
                                                 : settings->connect_timeout);
    leaf->silent = loop_now() >= deadline;
    if (leaf->silent)
        leaf_spoil(leaf, begun ? "stopped answering" : "no answer within the connect timeout");
    loop_wake(deadline);
}

/* A reducer such as head stops reading, and the command that it cuts short has not failed. */
static bool command_was_cut_short(const struct leaf *leaf)
{
    return leaf->command.process->exit == 128 + SIGPIPE && leaf->feed.ended;
}

/* Whether the command has ended so that the wave it was writing is not to count. */
static bool command_is_void(const struct leaf *leaf)
{
    const struct process *command = leaf->command.process;
    bool failed = command->killed || (command->exit != 0 && leaf->usage.bytes_in == 0);
    return leaf->timed_out || leaf->spoiled || (failed && !command_was_cut_short(leaf));
}

/* Returns whether the reducer has ended too. */
static bool reducer_step(struct leaf *leaf, bool command_over)
{
    struct task *reducer = &leaf->reducer;
    if (command_over && !command_is_void(leaf)) {
        leaf->feed.closed = true;
    } else if (command_over) {
        bool has_waves = leaf->usage.bytes_in > 0 && leaf->cutter.form != SNIFF_OTHER;
        double at = loop_now() + (has_waves ? settle_seconds : 0);
        leaf->cut_off_at = leaf->cut_off_at > 0 ? MIN(leaf->cut_off_at, at) : at;
    }
    task_feed(reducer, &leaf->feed);
    bool over = task_step(reducer);
    leaf->feed.ended |= !leaf->feed.closed && (over || !reducer->in.open);
    if (leaf->feed.ended && !(leaf->run->stream->job.flags & JOB_RAW))
        watch_close(&leaf->command.out.watch);
    return over;
}

static void leaf_judge(struct leaf *leaf)
{
    const struct process *command = leaf->command.process, *reducer = leaf->reducer.process;
    leaf->usage.cpu = command->cpu + (reducer ? reducer->cpu : 0);
    int exit = command_was_cut_short(leaf) ? 0 : command->exit;
    bool refused = marker_is_awaited(&leaf->command.out) && !leaf->timed_out && !leaf->feed.ended;
    if (refused)
        leaf_spoil(leaf, "the remote shell ended before the command began");
    bool counts = !command_is_void(leaf);
    if (counts && reducer && reducer->exit != 0) {
        stream_warn(leaf->run->stream, leaf->name, "the reducer failed (exit %d)", reducer->exit);
        counts = !reducer->killed && leaf->usage.bytes_out > 0;
        exit = exit ? exit : reducer->exit;
    }
    struct error error;
    if (counts && !leaf->shortcut.junction && cutter_finish(&leaf->cutter, &error) < 0)
        leaf_spoil(leaf, error.text);
    if (leaf->silent || refused)
        leaf_end(leaf, leaf->silent ? STATE_LOST : STATE_UNREACHABLE, EXIT_NONE);
    else if (leaf->timed_out || leaf->spoiled)
        leaf_end(leaf, leaf->timed_out ? STATE_TIMEOUT : STATE_FAILED, EXIT_NONE);
    else
        leaf_end(leaf, exit ? STATE_FAILED : STATE_OK, exit);
}

bool leaf_step(struct leaf *leaf)
{
    if (!leaf->running)
        return false;
    bool moved = (leaf->run->stream->job.flags & JOB_STDIN) && input_step(leaf);
    timeout_step(leaf);
    bool over = task_step(&leaf->command);
    silence_step(leaf);
    if (over && leaf->shortcut.junction && !shortcut_is_complete(&leaf->shortcut) &&
        !command_is_void(leaf))
        reducer_start_late(leaf);
    if (leaf->reducer.process) {
        over &= reducer_step(leaf, over);
        /* The reducer may just have made room, or have gone. */
        task_step(&leaf->command);
    }
    if (!over && leaf->cut_off_at > 0 && loop_now() >= leaf->cut_off_at) {
        process_signal(leaf->command.process, SIGKILL);
        if (leaf->reducer.process)
            process_signal(leaf->reducer.process, SIGKILL);
        /* A process that is stuck in the kernel outlasts even that. */
        over = leaf->command.process->running && loop_now() >= leaf->cut_off_at + terminate_seconds;
        loop_wake(loop_now() + terminate_seconds);
    } else if (leaf->cut_off_at > 0) {
        loop_wake(leaf->cut_off_at);
    }
    if (over)
        leaf_judge(leaf);
    return moved || over;
}
