/* A program's FILE operands, read at the same time. */
#include "input/inputs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"

enum {
    AHEAD_BLOCK = 1 << 16,
    AHEAD_ALWAYS = 1 << 16, /* the bytes of each input that are read ahead in any case */
    BUDGET_FIRST = 1 << 26,
    STALL_MS = 1000,
    FILES_OPEN_MAX = 64,
};

/* Inputs get half of the descriptors, since an operand such as /dev/fd/63 takes two. */
static size_t open_files_limit(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    return (size_t)MAX(MIN(limit.rlim_cur, 1 << 20) / 2, 9) - 8;
}

static int input_start(struct input *input, const char *path, struct error *error)
{
    struct stat status;
    input->path = strcmp(path, "-") == 0 ? NULL : path;
    input->name = input->path ? path : "stdin";
    if ((input->path ? stat(path, &status) : fstat(STDIN_FILENO, &status)) != 0)
        return error_errno(error, "%s", input->name);
    input->regular = S_ISREG(status.st_mode);
    return 0;
}

int inputs_start(struct inputs *inputs, char *const *paths, size_t count,
                 const struct gather_options *options, struct error *error)
{
    bool timed = count > 1 && options->sync.kind != SYNC_ALL;
    bool cuts = options->every_rows || options->every_seconds > 0;
    size_t total = MAX(count, 1), from_stdin = 0;
    *inputs = (struct inputs){.each = memory_new(total, sizeof *inputs->each),
                              .count = total,
                              .open_max = total > 1 ? open_files_limit() : 1,
                              .every_rows = options->every_rows,
                              .cuts = cuts,
                              .timed = timed,
                              .budget = BUDGET_FIRST,
                              .started = timed ? io_now() : 0,
                              .polls = memory_new(total, sizeof *inputs->polls),
                              .polled = (struct input **)memory_new(total, sizeof(struct input *))};
    for (size_t i = 0; i < total; i++) {
        struct input *input = &inputs->each[i];
        *input =
            (struct input){.all = inputs, .fd = -1, .arrivals = {.cuts = cuts, .timed = timed}};
        if (input_start(input, count ? paths[i] : "-", error) < 0)
            return -1;
        if (!input->path && from_stdin++)
            return error_usage(error, "stdin is named twice");
    }
    return 0;
}

static void descriptor_close(struct input *input)
{
    source_free(input->raw);
    input->raw = NULL;
    if (!input->opened || input->fd < 0)
        return;
    if (input->path)
        close(input->fd);
    input->fd = -1;
    input->all->open_count--;
}

static ssize_t raw_read(struct input *input, void *bytes, size_t room, int wait_ms,
                        struct error *error)
{
    ssize_t got = input->raw ? source_read(input->raw, bytes, room, wait_ms, error) : SOURCE_END;
    input->may_have_more = got > 0;
    if (got > 0)
        arrivals_add(&input->arrivals, (struct span){bytes, (size_t)got});
    if (got == SOURCE_END) {
        arrivals_end(&input->arrivals);
        descriptor_close(input);
    }
    return got;
}

static ssize_t backlog_read(void *context, void *bytes, size_t room, int wait_ms,
                            struct error *error)
{
    struct input *input = context;
    size_t length = (size_t)MIN(room, spool_size(&input->backlog));
    if (length == 0)
        return raw_read(input, bytes, room, wait_ms, error);
    spool_read(&input->backlog, input->backlog.start, bytes, length);
    spool_drop(&input->backlog, input->backlog.start + length);
    return spool_check(error) < 0 ? SOURCE_FAILED : (ssize_t)length;
}

static int block_read_ahead(struct input *input, struct error *error)
{
    char block[AHEAD_BLOCK];
    ssize_t got = raw_read(input, block, sizeof block, 0, error);
    if (got > 0)
        spool_put(&input->backlog, block, (size_t)got);
    return got == SOURCE_FAILED ? -1 : spool_check(error);
}

int input_open(struct input *input, struct error *error)
{
    struct inputs *all = input->all;
    if (input->opened)
        return 0;
    /* One FIFO must not keep the others waiting for its writer. */
    int flags = O_RDONLY | O_CLOEXEC | (input->regular ? 0 : O_NONBLOCK);
    input->fd = input->path ? open(input->path, all->count > 1 ? flags : flags & ~O_NONBLOCK)
                            : STDIN_FILENO;
    if (input->fd < 0)
        return error_errno(error, "%s", input->name);
    input->opened = true;
    all->open_count++;
    input->source = source_new(input->fd, input->name);
    bool crowded = all->open_count > MIN(all->open_max, FILES_OPEN_MAX);
    if (input->regular ? crowded : all->count > 1) {
        input->raw = input->source;
        input->source = source_of_function(backlog_read, input);
    }
    return 0;
}

int input_drain(struct input *input, struct error *error)
{
    while (input->regular && input->raw)
        if (block_read_ahead(input, error) < 0)
            return -1;
    return 0;
}

struct input *input_of_backlog(const struct input *like)
{
    struct input *input = memory_new(1, sizeof *input);
    *input = (struct input){
        .name = like->name, .all = like->all, .fd = -1, .regular = true, .opened = true};
    input->source = source_of_function(backlog_read, input);
    return input;
}

void input_close(struct input *input)
{
    source_free(input->source);
    input->source = NULL;
    descriptor_close(input);
    spool_free(&input->backlog);
    arrivals_free(&input->arrivals);
}

void inputs_free(struct inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++)
        input_close(&inputs->each[i]);
    free(inputs->each);
    free(inputs->polls);
    free((void *)inputs->polled);
}

static uint64_t units_due(const struct input *input)
{
    bool is_text = input->arrivals.form != SNIFF_RECORDS;
    return input->units_taken + (is_text ? MAX(input->all->every_rows, 1) : 1);
}

bool input_has_part(const struct input *input)
{
    return input->regular || input->arrivals.units >= units_due(input);
}

double input_part_time(struct input *input)
{
    return input->regular ? input->all->started : arrivals_time(&input->arrivals, units_due(input));
}

/*
 * Lists the pipes that are awaited or may be read ahead, and returns how many. One that has a
 * whole part spooled is left to block its writer. `held_back` is set if the budget left one out.
 */
static size_t polls_list(struct inputs *inputs, bool *held_back)
{
    uint64_t spooled = 0;
    size_t count = 0;
    for (size_t i = 0; i < inputs->count; i++)
        spooled += spool_size(&inputs->each[i].backlog);
    for (size_t i = 0; i < inputs->count; i++) {
        struct input *input = &inputs->each[i];
        if (input->regular || input->fd < 0)
            continue;
        if (!input->awaited && spool_size(&input->backlog) >= AHEAD_ALWAYS) {
            if (input_has_part(input))
                continue;
            if (!inputs->timed && spooled >= inputs->budget) {
                *held_back = true;
                continue;
            }
        }
        inputs->polls[count] = (struct pollfd){input->fd, POLLIN, 0};
        inputs->polled[count++] = input;
    }
    return count;
}

static int milliseconds_until(double deadline)
{
    if (deadline == INFINITY)
        return -1;
    return (int)fmin(fmax(ceil((deadline - io_now()) * 1000), 0), INT_MAX);
}

int inputs_wait(struct inputs *inputs, double deadline, struct error *error)
{
    for (size_t i = 0; i < inputs->count && inputs->open_count < inputs->open_max; i++)
        if (!inputs->each[i].regular && input_open(&inputs->each[i], error) < 0)
            return -1;
    bool held_back = false;
    size_t count = polls_list(inputs, &held_back);
    int timeout = milliseconds_until(deadline);
    if (held_back && (timeout < 0 || timeout > STALL_MS))
        timeout = STALL_MS;
    for (size_t i = 0; i < count; i++)
        if (inputs->polled[i]->may_have_more)
            timeout = 0;
    int ready = poll(inputs->polls, count, timeout);
    if (ready < 0 && errno != EINTR)
        return error_errno(error, "poll");
    /* The awaited input's writer may be the very one that is held back. */
    if (ready == 0 && held_back && timeout == STALL_MS)
        inputs->budget *= 2;
    for (size_t i = 0; i < count; i++) {
        struct input *input = inputs->polled[i];
        if (!input->awaited && input->raw && (inputs->polls[i].revents || input->may_have_more) &&
            block_read_ahead(input, error) < 0)
            return -1;
    }
    return 0;
}
