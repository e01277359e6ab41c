/* One command, reducer or filter of a stream. */
#include "launch/task.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>

#include "launch/straggler.h"

/*
 * What a command leaves in the background has a moment to finish writing.
 * The moment starts again while we are not reading, but only for so many bytes.
 */
static const double linger_seconds = 0.25, terminate_seconds = 1;
enum { LINGER_BYTES = 1 << 20, FILTER_LINGERS = 40 };

void lines_put(struct lines *lines, struct span bytes)
{
    struct buffer *partial = &lines->partial;
    const char *last = bytes.length ? memrchr(bytes.data, '\n', bytes.length) : NULL;
    struct span whole = {bytes.data, last ? (size_t)(last - bytes.data) + 1 : 0};
    if (last && partial->length) {
        buffer_put(partial, whole.data, whole.length);
        stream_note(lines->stream, lines->kind, lines->rank, lines->name, buffer_span(partial));
        partial->length = 0;
    } else if (last) {
        stream_note(lines->stream, lines->kind, lines->rank, lines->name, whole);
    }
    if (bytes.length > whole.length)
        buffer_put(partial, bytes.data + whole.length, bytes.length - whole.length);
    if (partial->length >= LINE_BYTES_MAX) {
        stream_warn(lines->stream, lines->name, "a line of over %d bytes is broken in pieces",
                    LINE_BYTES_MAX);
        lines->broken = true;
        lines_finish(lines);
    }
}

void lines_finish(struct lines *lines)
{
    if (lines->partial.length) {
        buffer_put_u8(&lines->partial, '\n');
        stream_note(lines->stream, lines->kind, lines->rank, lines->name,
                    buffer_span(&lines->partial));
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
        watch_read(&tap->watch, task->read_max ? MIN(tap->left, task->read_max) : tap->left);
    if (task->winding_down && (tap->left -= bytes.length) == 0)
        watch_close(&tap->watch);
    if (bytes.length)
        task->heard_at = loop_now();
    if (!task->process->running)
        task->lingered += bytes.length;
    for (; tap_awaits_marker(tap) && bytes.length; bytes.data++, bytes.length--) {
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
    if (task->sudo_hear)
        bytes = task->sudo_hear(task->owner, bytes);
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
    tap->spare = -1;
}

int task_start(struct task *task, const struct process_setup *setup, struct error *error)
{
    int pipes[3];
    task->process = process_start(setup, pipes, error);
    if (!task->process)
        return -1;
    if (setup->with_stdin)
        watch_open(&task->in, pipes[0], NULL, NULL);
    struct stat input;
    if (setup->with_stdin && fstat(pipes[0], &input) == 0)
        task->in_inode = input.st_ino;
    task->heard_at = loop_now();
    tap_open(task, &task->out, pipes[1], out_ready);
    tap_open(task, &task->err, pipes[2], err_ready);
    return 0;
}

uint64_t task_feed(struct task *task, const struct stdin_queue *feed)
{
    const struct spool *bytes = &feed->bytes;
    uint64_t at = bytes->start;
    while (at < bytes->end && task->in.open && task->in.interest == INTEREST_NONE)
        at += watch_write(&task->in, spool_peek(bytes, at, bytes->end));
    if (feed->state == QUEUE_CLOSED && at == bytes->end)
        watch_close(&task->in);
    return (task->in.open ? at : bytes->end) - bytes->start;
}

void task_signal(struct task *task, int signal_number)
{
    task->disowns &= !task->process->running;
    /* This node may have no right to signal sudo, whose helper watches this pipe instead. */
    if (task->sudo_hear && task->process->running)
        watch_close(&task->err.watch);
    if (!task->disowns)
        process_signal(task->process, signal_number);
}

/* From now on only what is in the pipe already is read. */
static void tap_wind_down(const struct task *task, struct tap *tap)
{
    struct pollfd writers = {tap->watch.fd, 0, 0};
    if (task->disowns && tap->watch.open && poll(&writers, 1, 0) == 0)
        tap->spare = fcntl(tap->watch.fd, F_DUPFD_CLOEXEC, 0);
    size_t waiting = watch_unread(&tap->watch);
    if (waiting > 0)
        tap->left = waiting;
    else
        watch_close(&tap->watch);
}

/* A filter that is finishing the command's output gets more moments than a job does. */
static bool filter_is_awaited(struct task *task, bool paused)
{
    struct pollfd writers = {task->out.watch.fd, 0, 0};
    if (!task->disowns || !task->out.watch.open || poll(&writers, 1, 0) != 0 ||
        !straggler_is_filtering(task->process->pid, task->in_inode))
        return false;
    if (paused || ++task->filter_lingers < FILTER_LINGERS)
        return true;
    task->filter_cut = true;
    stream_warn(task->errors.stream, task->errors.name,
                "a filter in the background has not finished the command's output");
    return false;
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
    task->disowns &= !task->process->killed;
    if (task->linger_until == 0 || (paused && task->lingered < LINGER_BYTES))
        task->linger_until = loop_now() + linger_seconds;
    if (!task->winding_down && loop_now() >= task->linger_until && filter_is_awaited(task, paused))
        task->linger_until = loop_now() + linger_seconds;
    if (!task->winding_down && loop_now() >= task->linger_until) {
        task->winding_down = true;
        task_signal(task, SIGKILL);
        tap_wind_down(task, &task->out);
        tap_wind_down(task, &task->err);
    }
    if (!task->winding_down && (out->open || err->open))
        loop_wake(task->linger_until);
    return !out->open && !err->open;
}

/* A background job must not die of SIGPIPE when it next writes. */
static void job_disown(struct task *task)
{
    if (!task->winding_down) {
        tap_wind_down(task, &task->out);
        tap_wind_down(task, &task->err);
    }
    if (task->out.spare >= 0)
        process_drain(task->out.spare);
    if (task->err.spare >= 0)
        process_drain(task->err.spare);
    if (task->out.spare >= 0 || task->err.spare >= 0)
        stream_warn(task->errors.stream, task->errors.name,
                    "a job goes on in the background, and its output is dropped: redirect it, or "
                    "wait for it");
    process_disown(task->process);
}

void task_stop(struct task *task)
{
    if (!task->process)
        return;
    bool running = task->process->running;
    if (running) {
        task_signal(task, SIGTERM);
        process_signal(task->process, SIGCONT);
    }
    if (task->disowns)
        job_disown(task);
    else
        process_release(task->process, running              ? terminate_seconds
                                       : task->winding_down ? 0
                                                            : linger_seconds);
    task->process = NULL;
    watch_close(&task->in);
    watch_close(&task->out.watch);
    watch_close(&task->err.watch);
    lines_finish(&task->errors);
}
