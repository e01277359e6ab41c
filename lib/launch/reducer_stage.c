/* Choosing a reducer's form, and passing from the one to the other. */
#include "launch/reducer_stage.h"

#include "base/threads.h"
#include "launch/run.h"
#include "launch/shell.h"

/*
 * The node reduces on one processor and between heartbeats, so large waves are left to processes.
 * The first limit is shared out among the leaves.
 */
enum { LEAVES_WAVE_MAX = 256 << 10, NODE_WAVE_MAX = 2 << 20 };

enum { TASK_DESCRIPTORS = 3 };

/* This is put off until a reducer starts, because a file that came down may replace it. */
static struct plain_reduction *reduction_of(struct run *run)
{
    struct buffer words = {0};
    if (!run->reduction_known &&
        run_own_words(run, run->stream->job.reducer, "tbon-reduce", &words)) {
        char **index = shell_words_index(&words);
        /* A node forks, so it must have no threads. */
        threads_set_count(1);
        run->reduction = plain_reduction_new(index + 1);
        free(index);
    }
    run->reduction_known = true;
    buffer_free(&words);
    return run->reduction;
}

static int process_begin(struct reducer_stage *stage, struct error *error)
{
    struct run *run = stage->run;
    stage->form = REDUCER_NONE;
    if (run_task_start(run, &stage->task, run->stream->job.reducer, stage->leaf, true, error) < 0)
        return -1;
    stage->form = REDUCER_PROCESS;
    return 0;
}

int reducer_stage_start(struct reducer_stage *stage, struct error *error)
{
    struct run *run = stage->run;
    const struct job *job = &run->stream->job;
    stage->feed.state = QUEUE_OPEN;
    if (!reduction_of(run))
        return process_begin(stage, error);
    stage->form = REDUCER_IN_NODE;
    stage->in_node = (struct in_node_reducer){
        .reduction = run->reduction,
        .wave_max = stage->leaf ? LEAVES_WAVE_MAX / run->leaf_count : NODE_WAVE_MAX,
        .owner = stage->task.owner,
        .output = stage->task.output,
        .pass = run->stream->reduces && job->sync.kind != SYNC_NONE ? stage->pass : NULL};
    if (stage->leaf)
        stage->in_node.leaf = (struct origin){"stdin", stage->task.errors.name,
                                              job_rank(job, stage->leaf->first_rank), true};
    loop_reserve(TASK_DESCRIPTORS);
    return 0;
}

static void in_node_leave(struct reducer_stage *stage)
{
    in_node_free(&stage->in_node);
    loop_reserve(-TASK_DESCRIPTORS);
}

static int hand_over(struct reducer_stage *stage, struct error *error)
{
    struct buffer input = {0};
    in_node_hand_over(&stage->in_node, &input);
    spool_put(&stage->feed.bytes, input.data, input.length);
    buffer_free(&input);
    stage->repeated_end = stage->leaf ? stage->in_node.wave_count : 0;
    in_node_leave(stage);
    return process_begin(stage, error);
}

int reducer_stage_write(struct reducer_stage *stage, struct span bytes, struct error *error)
{
    if (stage->form == REDUCER_IN_NODE)
        return in_node_write(&stage->in_node, bytes) ? 0 : hand_over(stage, error);
    size_t put = spool_size(&stage->feed.bytes) ? 0 : watch_write(&stage->task.in, bytes);
    if (stage->form == REDUCER_PROCESS)
        spool_put(&stage->feed.bytes, bytes.data + put, bytes.length - put);
    return 0;
}

int reducer_stage_close(struct reducer_stage *stage, struct error *error)
{
    if (stage->feed.state != QUEUE_OPEN)
        return 0;
    stage->feed.state = QUEUE_CLOSED;
    bool is_cut = stage->form == REDUCER_IN_NODE && !in_node_is_complete(&stage->in_node);
    return is_cut ? hand_over(stage, error) : 0;
}

static void feed_step(struct reducer_stage *stage)
{
    struct spool *bytes = &stage->feed.bytes;
    spool_drop(bytes, bytes->start + task_feed(&stage->task, &stage->feed));
}

int reducer_stage_drain(struct reducer_stage *stage, const struct stdin_queue *queue,
                        uint64_t *taken, struct error *error)
{
    *taken = 0;
    if (stage->form == REDUCER_IN_NODE) {
        *taken = in_node_drain(&stage->in_node, &queue->bytes);
        /* The process is fed in the next turn, when what was taken has been dropped. */
        if (stage->in_node.declined) {
            loop_wake(loop_now());
            return hand_over(stage, error);
        }
        return queue->state == QUEUE_CLOSED ? reducer_stage_close(stage, error) : 0;
    }
    feed_step(stage);
    if (spool_size(&stage->feed.bytes) == 0)
        *taken = task_feed(&stage->task, queue);
    return 0;
}

bool reducer_stage_step(struct reducer_stage *stage)
{
    if (stage->form != REDUCER_PROCESS)
        return stage->feed.state == QUEUE_CLOSED;
    feed_step(stage);
    bool over = task_step(&stage->task);
    if (stage->feed.state != QUEUE_CLOSED && (over || !stage->task.in.open))
        stage->feed.state = QUEUE_READER_GONE;
    return over;
}

void reducer_stage_stop(struct reducer_stage *stage)
{
    if (stage->form == REDUCER_IN_NODE)
        in_node_leave(stage);
    stage->form = REDUCER_NONE;
    task_stop(&stage->task);
    spool_free(&stage->feed.bytes);
}
