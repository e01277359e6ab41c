/*
 * A leaf's processes. The command's output passes through the node on its way to the reducer, so
 * the node decides when the reducer's input ends. A background process cannot keep it open, and a
 * killed command does not look like one that finished.
 */
#include "launch/leaf.h"

#include <assert.h>
#include <inttypes.h>
#include <signal.h>

#include "launch/leaf_clock.h"
#include "launch/proxy.h"

/* The time for a command to clean up after SIGTERM, and for a reducer to pass on its waves. */
static const double terminate_seconds = 1, settle_seconds = 0.3;

/* Each running leaf adds to the spools' memory, so that its live waves never go to the file. */
enum { LEAF_MEMORY = 192 << 10 };

/* Each read wakes the writer, so reads take several waves; small reads keep small waves cheap. */
enum { LIVE_READ_MIN = 24 << 10, LIVE_READ_WAVES = 8 };

void leaves_break_starved(struct run *run)
{
    stream_break(run->stream,
                 "too many open files to run %zu leaves at once: lower -k or -n, or "
                 "raise ulimit -n",
                 run->leaf_count);
}

static bool leaf_is_active(const struct leaf *leaf)
{
    return leaf->state == LEAF_RUNNING || leaf->state == LEAF_CUT_OFF;
}

/* Of several verdicts, the one that is last in enum state stands. */
static void leaf_cut_off(struct leaf *leaf, enum state verdict, double at)
{
    assert(leaf_is_active(leaf));
    leaf->state = LEAF_CUT_OFF;
    leaf->verdict = MAX(leaf->verdict, verdict);
    leaf->cut_off_at = at;
}

static void leaf_spoil(struct leaf *leaf, enum state verdict, const char *reason)
{
    if (!leaf->spoiled)
        stream_warn(leaf->run->stream, leaf->name, "%s", reason);
    leaf->spoiled = true;
    leaf_cut_off(leaf, verdict, loop_now());
    loop_wake(loop_now());
}

static void live_note(struct leaf *leaf, uint64_t wave_bytes)
{
    if (leaf->run->starved)
        leaves_break_starved(leaf->run);
    (leaf->reducer.task.process ? &leaf->reducer.task : &leaf->command)->read_max =
        MAX(LIVE_READ_MIN, LIVE_READ_WAVES * wave_bytes);
}

static void wave_take(void *context, struct portion *portion, const struct spool *spool,
                      uint64_t start, uint64_t end)
{
    struct leaf *leaf = context;
    if (portion->number < leaf->reducer.repeated_end)
        return;
    if (portion->live)
        live_note(leaf, end - start);
    stream_leaf_wave(leaf->run->stream, leaf->branch, portion, spool, start, end);
}

static void wave_pass(void *owner, uint64_t number, struct span tables, struct span rows)
{
    struct leaf *leaf = owner;
    if (leaf->spoiled)
        return;
    leaf->usage.bytes_out += rows.length;
    live_note(leaf, rows.length);
    stream_leaf_rows(leaf->run->stream, leaf->branch, number, tables, rows);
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
        leaf_spoil(leaf, STATE_FAILED, error.text);
    if (leaf->cutter.form == SNIFF_OTHER && (leaf->run->stream->job.flags & JOB_LOOP))
        leaf_spoil(leaf, STATE_FAILED, "--loop needs records, and this is text");
}

/* Under --at-once no leaf is held back, because it would wait for leaves that have not started. */
static bool result_is_wanted(void *owner)
{
    const struct leaf *leaf = owner;
    const struct stream *stream = leaf->run->stream;
    if (leaf->cutter.text && stream_notes_are_full(stream))
        return false;
    return stream->job.at_once || !stream_leaf_is_ahead(leaf->branch);
}

/* Once the reducer is a process, the command's output can go to it without being read. */
static void reducer_process_connect(struct leaf *leaf)
{
    leaf->cutter.next_number = 0;
    leaf->command.read_max = 0;
    if (!leaf->command.marked && !(leaf->run->stream->job.flags & JOB_RAW)) {
        leaf->command.onward = &leaf->reducer.task.in;
        leaf->command.passed = &leaf->usage.bytes_in;
    }
}

/* `bytes` is NULL for the end of the input. */
static void reducer_give(struct leaf *leaf, const struct span *bytes)
{
    struct reducer_stage *stage = &leaf->reducer;
    enum reducer_form before = stage->form;
    struct error error;
    if ((bytes ? reducer_stage_write(stage, *bytes, &error) : reducer_stage_close(stage, &error)) <
        0)
        leaf_spoil(leaf, STATE_FAILED, error.text);
    else if (stage->form != before)
        reducer_process_connect(leaf);
}

static void command_output(void *owner, struct span bytes)
{
    struct leaf *leaf = owner;
    struct stream *stream = leaf->run->stream;
    leaf->usage.bytes_in += bytes.length;
    if (stream->job.flags & JOB_RAW)
        stream_note(stream, NOTE_RAW, leaf->branch->first_rank, "", bytes);
    if (*stream->job.reducer)
        reducer_give(leaf, &bytes);
    else if (!(stream->job.flags & JOB_RAW) || (stream->job.flags & JOB_LOOP))
        result_take(leaf, bytes);
}

static bool command_is_wanted(void *owner)
{
    const struct leaf *leaf = owner;
    const struct stream *stream = leaf->run->stream;
    if ((stream->job.flags & JOB_RAW) && stream_notes_are_full(stream))
        return false;
    if (!leaf->reducer.task.process)
        return result_is_wanted(owner);
    return spool_size(&leaf->reducer.feed.bytes) == 0 &&
           leaf->reducer.task.in.interest == INTEREST_NONE;
}

static struct span errors_hear(void *owner, struct span bytes)
{
    struct leaf *leaf = owner;
    return sudo_hear(&leaf->sudo, &leaf->command, bytes);
}

static int tasks_start(struct leaf *leaf, struct error *error)
{
    struct run *run = leaf->run;
    const struct job *job = &run->stream->job;
    struct lines errors = {.stream = run->stream,
                           .kind = NOTE_STDERR,
                           .name = leaf->name,
                           .rank = leaf->branch->first_rank};
    bool plain = run->owner->kind == NODE_PROCESS_PROXY;
    leaf->reducer = (struct reducer_stage){.run = run,
                                           .leaf = leaf->branch,
                                           .task = {.role = TASK_LEAF_REDUCER,
                                                    .owner = leaf,
                                                    .wants = result_is_wanted,
                                                    .output = result_take,
                                                    .errors = errors},
                                           .pass = wave_pass};
    leaf->command = (struct task){.owner = leaf,
                                  .wants = command_is_wanted,
                                  .output = command_output,
                                  .errors = errors,
                                  .marked = plain,
                                  .disowns = !plain};
    if (plain && proxy_check(job, error) < 0)
        return -1;
    if (*job->sudo_user) {
        leaf->sudo.state = SUDO_STARTING;
        leaf->command.sudo_hear = errors_hear;
    }
    if (*job->reducer && reducer_stage_start(&leaf->reducer, error) < 0)
        return -1;
    if (leaf->reducer.form == REDUCER_PROCESS)
        reducer_process_connect(leaf);
    struct buffer wrapped = {0};
    if (plain)
        proxy_command_put(run, leaf->name, leaf->branch, &wrapped);
    int status =
        run_task_start(run, &leaf->command, plain ? buffer_string(&wrapped) : job->command,
                       leaf->branch, plain || *job->sudo_user || (job->flags & JOB_STDIN), error);
    buffer_free(&wrapped);
    return status;
}

static void leaf_end(struct leaf *leaf, enum state state, int exit)
{
    leaf->usage.state = state;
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
    assert(leaf->state == LEAF_WAITING);
    leaf->state = LEAF_RUNNING;
    spool_allow(LEAF_MEMORY);
    leaf->started_at = loop_now();
    leaf->lines =
        (struct lines){.stream = stream, .kind = NOTE_STDOUT, .name = leaf->name, .rank = rank};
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
    struct error error;
    if (tasks_start(leaf, &error) < 0) {
        stream_warn(stream, leaf->name, "%s", error.text);
        leaf_end(leaf, STATE_FAILED, EXIT_NONE);
    }
}

void leaf_skip(struct leaf *leaf)
{
    assert(leaf->state == LEAF_WAITING);
    leaf->state = LEAF_STOPPED;
    leaf->started_at = loop_now();
    leaf_end(leaf, STATE_SKIPPED, EXIT_NONE);
}

void leaf_stop(struct leaf *leaf)
{
    if (!leaf_is_active(leaf))
        return;
    leaf->state = LEAF_STOPPED;
    spool_allow(-LEAF_MEMORY);
    task_stop(&leaf->command);
    reducer_stage_stop(&leaf->reducer);
    lines_finish(&leaf->lines);
    buffer_free(&leaf->sudo.said);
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
    if (leaf->run->stream->job.timeout == 0 || leaf->state == LEAF_CUT_OFF ||
        !leaf_clock_has_run_out(leaf, result_is_wanted(leaf)))
        return;
    leaf_cut_off(leaf, STATE_TIMEOUT, loop_now() + terminate_seconds);
    task_signal(&leaf->command, SIGTERM);
}

static void silence_step(struct leaf *leaf)
{
    const char *reason = leaf->state == LEAF_CUT_OFF ? NULL : leaf_clock_silence(leaf);
    if (reason)
        leaf_spoil(leaf, STATE_LOST, reason);
}

/* A reducer such as head stops reading, and the command that it cuts short has not failed. */
static bool command_was_cut_short(const struct leaf *leaf)
{
    return leaf->command.process->exit == 128 + SIGPIPE &&
           leaf->reducer.feed.state == QUEUE_READER_GONE;
}

/* Until the command has begun, a status is sudo's own refusal. */
static bool exit_is_ok(const struct leaf *leaf, int exit)
{
    return leaf->sudo.state == SUDO_BEGUN_OR_UNUSED &&
           (exit == 0 || rank_set_has(&leaf->run->stream->job.ok_exits, (uint32_t)exit));
}

/* Whether the command has ended so that the wave it was writing is not to count. */
static bool command_is_void(const struct leaf *leaf)
{
    const struct process *command = leaf->command.process;
    bool failed =
        !exit_is_ok(leaf, command->exit) && (command->killed || leaf->usage.bytes_in == 0);
    return leaf->verdict != STATE_OK || (failed && !command_was_cut_short(leaf));
}

static void reducer_failure_tell(struct leaf *leaf)
{
    const struct reducer_stage *stage = &leaf->reducer;
    int exit = stage->task.process->exit;
    if (stage->repeated_end)
        stream_warn(leaf->run->stream, leaf->name,
                    "the reducer failed (exit %d); it counts rows from the start of wave %" PRIu64,
                    exit, stage->repeated_end);
    else
        stream_warn(leaf->run->stream, leaf->name, "the reducer failed (exit %d)", exit);
}

/*
 * The other leaves must not wait for a command whose reducer has died, so one that takes part in
 * waves is stopped. One that has written nothing may be making changes, and is left to finish.
 */
static void reducer_death_step(struct leaf *leaf)
{
    struct stream *stream = leaf->run->stream;
    int exit = leaf->reducer.task.process->exit;
    bool loops = stream->job.flags & JOB_LOOP;
    if (leaf->state != LEAF_RUNNING || (exit == 0 && !leaf->cutter.in_segment && !loops))
        return;
    if (!leaf->reducer_died && exit == 0)
        stream_warn(stream, leaf->name, "the reducer ended before the last wave");
    else if (!leaf->reducer_died)
        reducer_failure_tell(leaf);
    leaf->reducer_died = true;
    bool has_waves = leaf->cutter.form == SNIFF_RECORDS || stream->next_wave > 0 ||
                     (leaf->usage.bytes_in > 0 && !(stream->job.flags & JOB_RAW));
    if (loops || has_waves) {
        leaf_cut_off(leaf, STATE_OK, loop_now() + terminate_seconds);
        task_signal(&leaf->command, SIGTERM);
    }
}

/* Returns whether the reducer has ended too. */
static bool reducer_step(struct leaf *leaf, bool command_over)
{
    if (command_over && !command_is_void(leaf)) {
        reducer_give(leaf, NULL);
    } else if (command_over && leaf->reducer.task.process) {
        bool has_waves = leaf->usage.bytes_in > 0 && leaf->cutter.form != SNIFF_OTHER;
        double at = loop_now() + (has_waves ? settle_seconds : 0);
        if (leaf->state == LEAF_RUNNING || at < leaf->cut_off_at)
            leaf_cut_off(leaf, STATE_OK, at);
    }
    if (!leaf->reducer.task.process)
        return true;
    bool over = reducer_stage_step(&leaf->reducer);
    if (over && leaf->command.process->running)
        reducer_death_step(leaf);
    if (leaf->reducer.feed.state == QUEUE_READER_GONE && !(leaf->run->stream->job.flags & JOB_RAW))
        watch_close(&leaf->command.out.watch);
    return over;
}

static void leaf_judge(struct leaf *leaf)
{
    const struct process *command = leaf->command.process, *reducer = leaf->reducer.task.process;
    leaf->usage.cpu = command->cpu + (reducer ? reducer->cpu : 0);
    int exit = command_was_cut_short(leaf) ? 0 : command->exit;
    if (tap_awaits_marker(&leaf->command.out) && leaf->verdict != STATE_TIMEOUT &&
        leaf->reducer.feed.state != QUEUE_READER_GONE)
        leaf_spoil(leaf, STATE_UNREACHABLE, "the remote shell ended before the command began");
    bool counts = !leaf->reducer_died && !command_is_void(leaf);
    bool failed = leaf->reducer_died || !exit_is_ok(leaf, exit);
    if (leaf->reducer_died && reducer) {
        exit = reducer->exit ? reducer->exit : EXIT_NONE;
    } else if (counts && reducer && reducer->exit != 0) {
        reducer_failure_tell(leaf);
        /* Records show whether they are whole, and text does not. */
        counts = !reducer->killed && leaf->cutter.form == SNIFF_RECORDS;
        exit = failed ? exit : reducer->exit;
        failed = true;
    }
    /* A writer that fails leaves its records unfinished on purpose, and has said why. */
    counts &= !(failed && leaf->cutter.form == SNIFF_RECORDS &&
                (leaf->cutter.in_segment || leaf->cutter.pending.length));
    failed |= leaf->lines.broken || leaf->command.filter_cut;
    if (leaf->command.filter_cut && exit == 0)
        exit = EXIT_NONE;
    struct error error;
    if (counts && cutter_finish(&leaf->cutter, &error) < 0)
        leaf_spoil(leaf, STATE_FAILED, error.text);
    if (leaf->verdict != STATE_OK)
        leaf_end(leaf, leaf->verdict, EXIT_NONE);
    else
        leaf_end(leaf, failed ? STATE_FAILED : STATE_OK, exit);
}

bool leaf_step(struct leaf *leaf)
{
    if (!leaf_is_active(leaf))
        return false;
    if (leaf->run->stream->order == ORDER_CANCEL) {
        leaf_end(leaf, STATE_INTERRUPTED, EXIT_NONE);
        return true;
    }
    /* The time that the user takes to type a password is not the command's. */
    if (leaf->sudo.state == SUDO_ASKING)
        leaf->started_at = loop_now();
    sudo_step(&leaf->sudo, &leaf->command);
    bool moved = (leaf->run->stream->job.flags & JOB_STDIN) &&
                 leaf->sudo.state == SUDO_BEGUN_OR_UNUSED && input_step(leaf);
    timeout_step(leaf);
    bool over = task_step(&leaf->command);
    silence_step(leaf);
    if (leaf->reducer.form != REDUCER_NONE) {
        over &= reducer_step(leaf, over);
        /* The reducer may just have made room, or have gone. */
        task_step(&leaf->command);
    }
    if (!over && leaf->state == LEAF_CUT_OFF && loop_now() >= leaf->cut_off_at) {
        task_signal(&leaf->command, SIGKILL);
        if (leaf->reducer.task.process)
            task_signal(&leaf->reducer.task, SIGKILL);
        /* A process that is stuck in the kernel survives SIGKILL, so the wait has a limit. */
        over = leaf->command.process->running && loop_now() >= leaf->cut_off_at + terminate_seconds;
        loop_wake(loop_now() + terminate_seconds);
    } else if (leaf->state == LEAF_CUT_OFF) {
        loop_wake(leaf->cut_off_at);
    }
    if (over)
        leaf_judge(leaf);
    return moved || over;
}
