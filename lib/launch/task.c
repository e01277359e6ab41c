/* One command, reducer or filter of a stream. */
#include "launch/task.h"

#include <signal.h>

/*
 * What a command leaves in the background has a moment to finish writing, or to leave the process
 * group. The moment starts again while we are not reading, but only for so many bytes.
 */
static const double linger_seconds = 0.25, terminate_seconds = 1;
enum { LINGER_BYTES = 1 << 20 };

void lines_put(struct lines *lines, struct span bytes)
{
    struct buffer *partial = &lines->partial;
    const char *last = bytes.length ? memrchr(bytes.data, '\n', bytes.length) : NULL;
    struct span whole = {bytes.data, last ? (size_t)(last - bytes.data) + 1 : 0};
    if (last && partial->length) {
        buffer_put(partial, whole.data, whole.length);
        stream_note(lines->stream, lines->kind, 0, lines->name, buffer_span(partial));
        partial->length = 0;
    } else if (last) {
        stream_note(lines->stream, lines->kind, 0, lines->name, whole);
    }
    if (bytes.length > whole.length)
        buffer_put(partial, bytes.data + whole.length, bytes.length - whole.length);
    if (partial->length >= LINE_BYTES_MOST) {
        stream_warn(lines->stream, lines->name, "a line of over %d bytes is broken in pieces",
                    LINE_BYTES_MOST);
        lines_finish(lines);
    }
}

void lines_finish(struct lines *lines)
{
    if (lines->partial.length) {
        buffer_put_u8(&lines->partial, '\n');
        stream_note(lines->stream, lines->kind, 0, lines->name, buffer_span(&lines->partial));
    }
    buffer_free(&lines->partial);
}

/* Reads if that is wanted, and otherwise stops listening until task_step finds that it is. */
static struct span tap_read(struct task *task, struct tap *tap, bool wanted)
{
    if (!wanted) {
        watch_set(&tap->watch, INTEREST_NONE);
        return (struct span){0};
    }
    struct span bytes =
        watch_read(&tap->watch, task->bite ? MIN(tap->left, task->bite) : tap->left);
    if (task->winding_down && (tap->left -= bytes.length) == 0)
        watch_close(&tap->watch);
    if (bytes.length)
        task->heard_at = loop_now();
    if (!task->process->running)
        task->lingered += bytes.length;
    for (; tap->awaited && *tap->awaited && bytes.length; bytes.data++, bytes.length--) {
        if (*bytes.data != *tap->awaited)
            tap->awaited = TASK_MARKER;
        tap->awaited += *bytes.data == *tap->awaited;
    }
    return bytes;
}

static bool output_is_wanted(const struct task *task)
{
    return !task->wants || task->wants(task->owner);
}

static void out_ready(void *owner)
{
    struct task *task = owner;
    bool wanted = output_is_wanted(task);
    if (wanted && task->onward && task->process->running) {
        *task->passed += watch_pass(&task->out.watch, task->onward);
        return;
    }
    struct span bytes = tap_read(task, &task->out, wanted);
    if (bytes.length)
        task->output(task->owner, bytes);
}

static void err_ready(void *owner)
{
    struct task *task = owner;
    struct span bytes = tap_read(task, &task->err, !stream_notes_are_full(task->errors.stream));
    for (const char *beat;
         task->marked && bytes.length && (beat = memchr(bytes.data, 0, bytes.length));) {
        size_t before = (size_t)(beat - bytes.data);
        lines_put(&task->errors, (struct span){bytes.data, before});
        bytes = (struct span){beat + 1, bytes.length - before - 1};
    }
    lines_put(&task->errors, bytes);
}

static void tap_open(struct task *task, struct tap *tap, int fd, void (*ready)(void *owner))
{
    watch_open(&tap->watch, fd, ready, task);
    watch_set(&tap->watch, INTEREST_READ);
    tap->awaited = task->marked ? TASK_MARKER : NULL;
    tap->left = SIZE_MAX;
}

int task_start(struct task *task, const struct process_setup *setup, struct error *error)
{
    int pipes[3];
    task->process = process_start(setup, pipes, error);
    if (!task->process)
        return -1;
    if (setup->with_stdin)
        watch_open(&task->in, pipes[0], NULL, NULL);
    task->heard_at = loop_now();
    tap_open(task, &task->out, pipes[1], out_ready);
    tap_open(task, &task->err, pipes[2], err_ready);
    return 0;
}

bool task_feed(struct task *task, struct supply *feed)
{
    struct spool *bytes = &feed->bytes;
    uint64_t start = bytes->start;
    while (spool_size(bytes) > 0 && task->in.open && task->in.interest == INTEREST_NONE) {
        size_t put = watch_write(&task->in, spool_peek(bytes, bytes->start, bytes->end));
        spool_drop(bytes, bytes->start + put);
    }
    if (!task->in.open)
        spool_drop(bytes, bytes->end);
    if (feed->closed && spool_size(bytes) == 0)
        watch_close(&task->in);
    return bytes->start > start;
}

/* From now on only what is in the pipe already is read. */
static void tap_wind_down(struct tap *tap)
{
    size_t waiting = watch_unread(&tap->watch);
    if (waiting > 0)
        tap->left = waiting;
    else
        watch_close(&tap->watch);
}

bool task_step(struct task *task)
{
    struct watch *out = &task->out.watch, *err = &task->err.watch;
    bool paused = (out->open && !out->interest) || (err->open && !err->interest);
    if (paused)
        task->heard_at = loop_now();
    if (paused && output_is_wanted(task))
        watch_set(out, INTEREST_READ);
    if (paused && !stream_notes_are_full(task->errors.stream))
        watch_set(err, INTEREST_READ);
    if (task->process->running)
        return false;
    if (task->linger_until == 0 || (paused && task->lingered < LINGER_BYTES))
        task->linger_until = loop_now() + linger_seconds;
    if (!task->winding_down && loop_now() >= task->linger_until) {
        task->winding_down = true;
        process_signal(task->process, SIGKILL);
        tap_wind_down(&task->out);
        tap_wind_down(&task->err);
    }
    if (!task->winding_down && (out->open || err->open))
        loop_wake(task->linger_until);
    return !out->open && !err->open;
}

void task_stop(struct task *task)
{
    if (!task->process)
        return;
    bool running = task->process->running;
    if (running) {
        process_signal(task->process, SIGTERM);
        process_signal(task->process, SIGCONT);
    }
    process_release(task->process, running              ? terminate_seconds
                                   : task->winding_down ? 0
                                                        : linger_seconds);
    task->process = NULL;
    watch_close(&task->in);
    watch_close(&task->out.watch);
    watch_close(&task->err.watch);
    lines_finish(&task->errors);
}
