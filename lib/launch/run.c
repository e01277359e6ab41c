/* The processes of one stream at one node. */
#include "launch/run.h"

#include <time.h>

#include "launch/leaf.h"

/* Only a few leaves start in a turn of the loop, so that the running ones are still read. */
enum { STARTS_A_TURN = 16, LEAF_DESCRIPTORS = 6 };

static double own_cpu(void)
{
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec * 1e-9;
}

double run_cpu(struct stream *stream)
{
    return ((struct run *)stream->driver)->cpu + own_cpu();
}

static void reducer_output(void *owner, struct span bytes)
{
    struct stream *stream = owner;
    stream_reducer_output(stream, bytes);
    if ((stream->job.flags & JOB_CHECKED) && stream->node->plan->depth == 0 &&
        stream->answers.form != SNIFF_RECORDS)
        recheck_put(&((struct run *)stream->driver)->recheck, bytes);
}

static void filter_output(void *stream, struct span bytes)
{
    stream_filter_output(stream, bytes);
}

static bool filter_is_wanted(void *owner)
{
    const struct stream *stream = owner;
    return stream->job.at_once || stream->down_log.end - stream->down_passed < DOWN_WINDOW;
}

void *run_begin(void *context, struct stream *stream)
{
    struct run *run = memory_new(1, sizeof *run);
    struct lines errors = {
        .stream = stream, .kind = NOTE_STDERR, .name = stream->node->name, .rank = UINT32_MAX};
    *run = (struct run){
        .owner = context,
        .stream = stream,
        .reducer = {.run = run,
                    .task = {.role = TASK_NODE_REDUCER,
                             .owner = stream,
                             .output = reducer_output,
                             .errors = errors}},
        .down_filter = {.role = TASK_FILTER,
                        .owner = stream,
                        .wants = filter_is_wanted,
                        .output = filter_output,
                        .errors = errors},
        .cpu = -own_cpu(),
        .file = -1,
    };
    while (run->leaf_count < stream->branch_count && stream->branches[run->leaf_count]->local)
        run->leaf_count++;
    run->leaves = memory_new(run->leaf_count, sizeof *run->leaves);
    for (size_t i = 0; i < run->leaf_count; i++)
        run->leaves[i] = (struct leaf){.run = run, .branch = stream->branches[i]};
    return run;
}

static void run_stop(struct run *run)
{
    for (size_t i = 0; i < run->started_count; i++)
        leaf_stop(&run->leaves[i]);
    run->started_count = 0;
    reducer_stage_stop(&run->reducer);
    task_stop(&run->down_filter);
    recheck_free(&run->recheck);
}

void run_end(struct stream *stream)
{
    struct run *run = stream->driver;
    run_stop(run);
    run_files_release(run);
    scratch_remove(&run->sudo_copies);
    plain_reduction_free(run->reduction);
    free(run->leaves);
    free(run);
}

static bool leaves_start(struct run *run)
{
    struct stream *stream = run->stream;
    size_t before = run->started_count;
    while (run->started_count < run->leaf_count &&
           stream_leaf_may_start(stream, run->leaves[run->started_count].branch)) {
        run->starved = run->started_count > run->ended_count && !loop_has_room(LEAF_DESCRIPTORS);
        if (run->starved && (stream->job.flags & JOB_STDIN))
            leaves_break_starved(run);
        if (run->starved)
            break;
        if (run->started_count == before + STARTS_A_TURN) {
            loop_wake(loop_now());
            break;
        }
        leaf_start(&run->leaves[run->started_count++]);
    }
    while (run->started_count < run->leaf_count &&
           stream_leaf_is_skipped(stream, run->leaves[run->started_count].branch))
        leaf_skip(&run->leaves[run->started_count++]);
    return stream->state == STREAM_DONE;
}

static bool queue_needs_reader(const struct stream *stream, const struct stdin_queue *queue)
{
    return (queue->state == QUEUE_OPEN || queue->state == QUEUE_CLOSED) &&
           stream->state == STREAM_RUNNING;
}

/* Returns whether that made room in a queue that was full. */
static bool queue_drop(struct stream *stream, const struct stdin_queue *queue, uint64_t length)
{
    bool was_full = spool_size(&queue->bytes) >= FEED_WINDOW;
    stream_queue_drop(stream, queue, length);
    return length > 0 && was_full;
}

static bool filter_step(struct run *run)
{
    struct stream *stream = run->stream;
    struct task *task = &run->down_filter;
    struct error error;
    if (!queue_needs_reader(stream, &stream->down_filter))
        return false;
    if (!task->process &&
        run_task_start(run, task, stream->job.down_filter, NULL, true, &error) < 0) {
        stream_break(stream, "%s", error.text);
        return true;
    }
    bool moved = queue_drop(stream, &stream->down_filter, task_feed(task, &stream->down_filter));
    if (!task_step(task))
        return moved;
    run->cpu += task->process->cpu;
    lines_finish(&task->errors);
    stream_filter_end(stream, task->process->exit);
    task_stop(task);
    return true;
}

/* Returns true when the node's reducer has just ended. */
static bool reducer_feed(struct run *run, bool *moved)
{
    struct stream *stream = run->stream;
    struct reducer_stage *stage = &run->reducer;
    struct error error;
    uint64_t taken = 0;
    if (!queue_needs_reader(stream, &stream->reducer))
        return false;
    if ((stage->form == REDUCER_NONE && reducer_stage_start(stage, &error) < 0) ||
        reducer_stage_drain(stage, &stream->reducer, &taken, &error) < 0) {
        stream_break(stream, "%s", error.text);
        *moved = true;
        return false;
    }
    *moved |= queue_drop(stream, &stream->reducer, taken) || (taken && !stage->task.process);
    if (!reducer_stage_step(stage))
        return false;
    run->cpu += stage->task.process ? stage->task.process->cpu : 0;
    lines_finish(&stage->task.errors);
    return *moved = true;
}

/* The node's reducer has as long as a command for each wave that it owes, and then to exit. */
static void reducer_timeout_step(struct run *run)
{
    struct stream *stream = run->stream;
    bool owes = spool_size(&stream->asked) > 0 || stream->reducer.state == QUEUE_CLOSED;
    if (stream->job.timeout == 0 || !run->reducer.task.process || !owes) {
        run->answer_due_at = 0;
        return;
    }
    uint64_t answered = stream->asked.start + run->recheck.runs;
    if (run->answer_due_at == 0 || answered != run->answered)
        run->answer_due_at = loop_now() + stream->job.timeout;
    run->answered = answered;
    if (loop_now() >= run->answer_due_at)
        stream_break(stream, "the reducer timed out");
    loop_wake(run->answer_due_at);
}

static bool reducer_step(struct run *run)
{
    struct stream *stream = run->stream;
    bool moved = false;
    bool ended = run->recheck.task.process || reducer_feed(run, &moved);
    const struct process *process = run->reducer.task.process;
    int exit = process ? process->exit : 0;
    if (ended && (exit != 0 || recheck_step(run, &run->recheck))) {
        stream_reducer_end(stream, exit, process && process->killed);
        reducer_stage_stop(&run->reducer);
        recheck_free(&run->recheck);
        return true;
    }
    reducer_timeout_step(run);
    return moved;
}

bool run_step(struct run *run)
{
    struct stream *stream = run->stream;
    bool was_done = stream->state == STREAM_DONE;
    if (stream->state == STREAM_RUNNING && !run->files_settled)
        run_files_settle(run);
    if (stream->state == STREAM_DONE) {
        run_stop(run);
        return !was_done;
    }
    bool moved = false;
    if (stream->order == ORDER_CANCEL) {
        reducer_stage_stop(&run->reducer);
        recheck_free(&run->recheck);
    } else {
        moved = reducer_step(run);
    }
    moved |= filter_step(run);
    moved |= leaves_start(run);
    for (size_t i = 0; i < run->started_count && stream->state != STREAM_DONE; i++)
        moved |= leaf_step(&run->leaves[i]);
    return moved;
}
