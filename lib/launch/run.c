/* The processes of one stream at one node. */
#include "launch/run.h"

#include <time.h>

#include "launch/leaf.h"

/* Starting a process takes a while, and those that run must be heard meanwhile. */
enum { STARTS_A_TURN = 16, LEAF_DESCRIPTORS = 6 };

static double own_cpu(void)
{
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec * 1e-9;
}

double run_cpu(void *site, struct stream *stream)
{
    (void)site;
    return ((struct run *)stream->driver)->cpu + own_cpu();
}

static void reducer_output(void *stream, struct span bytes)
{
    stream_reducer_output(stream, bytes);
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

void run_begin(void *site, struct stream *stream)
{
    struct run *run = stream->driver = memory_new(1, sizeof *run);
    struct lines errors = {stream, NOTE_STDERR, stream->node->name, {0}};
    *run = (struct run){
        .site = site,
        .stream = stream,
        .reducer = {.owner = stream, .output = reducer_output, .errors = errors},
        .down_filter = {.owner = stream,
                        .wants = filter_is_wanted,
                        .output = filter_output,
                        .errors = errors},
        .cpu = -own_cpu(),
        .file = -1,
    };
    stream->clock_foreign = run->site->kind == SITE_STAND_IN;
    while (run->leaf_count < stream->branch_count && stream->branches[run->leaf_count]->local)
        run->leaf_count++;
    run->leaves = memory_new(run->leaf_count, sizeof *run->leaves);
    for (size_t i = 0; i < run->leaf_count; i++)
        run->leaves[i] = (struct leaf){.run = run, .branch = stream->branches[i]};
}

static void run_stop(struct run *run)
{
    for (size_t i = 0; i < run->started_count; i++)
        leaf_stop(&run->leaves[i]);
    run->started_count = 0;
    task_stop(&run->reducer);
    task_stop(&run->down_filter);
}

void run_end(void *site, struct stream *stream)
{
    (void)site;
    struct run *run = stream->driver;
    run_stop(run);
    run_file_abandon(run);
    junction_free(&run->junction);
    free(run->leaves);
    free(run);
}

/* By the time that a leaf starts, the files have come that could replace the reducer. */
static void junction_open(struct run *run)
{
    const struct stream *stream = run->stream;
    const char *arguments = stream->reduces && stream->job.sync.kind != SYNC_NONE
                                ? run_own_arguments(run, stream->job.reducer, "tbon-reduce")
                                : NULL;
    run->junction.resident = arguments ? resident_new(arguments) : NULL;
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
        if (run->started_count == 0)
            junction_open(run);
        leaf_start(&run->leaves[run->started_count++]);
    }
    return stream->done;
}

/* Runs the node's reducer or filter. Returns whether it has just ended; its process is still there.
 */
static bool stage_step(struct run *run, struct task *task, struct supply *feed, const char *command,
                       bool *moved)
{
    struct error error;
    if (!feed->wanted || feed->ended || run->stream->done || !run->stream->files_ready)
        return false;
    if (!task->process && run_task_start(run, task, command, NULL, true, &error) < 0) {
        stream_break(run->stream, "%s", error.text);
        *moved = true;
        return false;
    }
    if (task == &run->reducer && run->junction.used) {
        struct buffer lead = {0};
        junction_hand_over(&run->junction, run->stream, &lead);
        watch_write(&task->in, buffer_span(&lead));
        buffer_free(&lead);
    }
    bool was_full = spool_size(&feed->bytes) >= FEED_WINDOW;
    *moved |= task_feed(task, feed) && was_full;
    if (!task_step(task))
        return false;
    run->cpu += task->process->cpu;
    lines_finish(&task->errors);
    return *moved = true;
}

bool run_step(struct run *run)
{
    struct stream *stream = run->stream;
    if (stream->done) {
        run_stop(run);
        return false;
    }
    bool moved = false;
    run->junction.closed |= stream->branch_count > run->leaf_count;
    if (run->junction.resident && !run->junction.closed) {
        moved = junction_step(&run->junction, stream);
    } else if (stage_step(run, &run->reducer, &stream->reducer, stream->job.reducer, &moved)) {
        stream_reducer_end(stream, run->reducer.process->exit, run->reducer.process->killed);
        task_stop(&run->reducer);
    }
    if (stage_step(run, &run->down_filter, &stream->down_filter, stream->job.down_filter, &moved)) {
        stream_filter_end(stream, run->down_filter.process->exit);
        task_stop(&run->down_filter);
    }
    moved |= leaves_start(run);
    for (size_t i = 0; i < run->started_count && !stream->done; i++)
        moved |= leaf_step(&run->leaves[i]);
    return moved;
}
