/* The event loop, on epoll. */
#include "launch/loop.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/io.h"
#include "launch/process.h"

enum { READ_BYTES = 262144, EVENTS_MAX = 256, SPARE_DESCRIPTORS = 32 };

/* A user's pipes share a limit, past which new ones are tiny, so only a few are widened. */
enum { WIDEN_AFTER = 1 << 20, WIDE_PIPE = 512 << 10, WIDE_PIPES_MAX = 34 };

static struct {
    int fd;
    double now, wake_at;
    size_t open_count, wide_count;
    bool told_to_stop;
    struct watch signals;
} loop;

static void signals_ready(void *unused)
{
    (void)unused;
    struct signalfd_siginfo caught;
    while (read(loop.signals.fd, &caught, sizeof caught) == sizeof caught)
        loop.told_to_stop |= caught.ssi_signo == SIGTERM;
    processes_reap();
}

int loop_start(struct error *error)
{
    sigset_t caught;
    sigemptyset(&caught);
    sigaddset(&caught, SIGCHLD);
    sigaddset(&caught, SIGTERM);
    sigprocmask(SIG_BLOCK, &caught, NULL);
    signal(SIGPIPE, SIG_IGN);
    loop.fd = epoll_create1(EPOLL_CLOEXEC);
    int signals = signalfd(-1, &caught, SFD_CLOEXEC);
    if (loop.fd < 0 || signals < 0)
        return error_errno(error, "cannot start the event loop");
    watch_open(&loop.signals, signals, signals_ready, NULL);
    watch_set(&loop.signals, INTEREST_READ);
    loop.now = loop.wake_at = io_now();
    return 0;
}

void loop_turn(void)
{
    struct epoll_event events[EVENTS_MAX];
    double wait = ceil((loop.wake_at - io_now()) * 1000);
    int count = epoll_wait(loop.fd, events, EVENTS_MAX, (int)MIN(MAX(wait, 0), 60000));
    loop.now = io_now();
    loop.wake_at = INFINITY;
    for (int i = 0; i < count; i++) {
        struct watch *watch = events[i].data.ptr;
        if (watch->interest == INTEREST_WRITE)
            watch_set(watch, INTEREST_NONE);
        else if (watch->interest == INTEREST_READ)
            watch->ready(watch->owner);
    }
    /* What came while this process was stopped is to be read before any silence is judged. */
    if (count < 0 && errno == EINTR) {
        loop.wake_at = loop.now;
        loop_turn();
    }
}

void loop_wake(double at)
{
    loop.wake_at = MIN(loop.wake_at, at);
}

double loop_now(void)
{
    return loop.now;
}

bool loop_is_told_to_stop(void)
{
    return loop.told_to_stop;
}

/* Commands inherit the limit, so it is raised no further than is needed. */
bool loop_has_room(size_t descriptors)
{
    struct rlimit limit;
    rlim_t needed = loop.open_count + descriptors + SPARE_DESCRIPTORS;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || needed <= limit.rlim_cur)
        return true;
    limit.rlim_cur = MIN(2 * needed, limit.rlim_max);
    return setrlimit(RLIMIT_NOFILE, &limit) == 0 && needed <= limit.rlim_cur;
}

void loop_reserve(int descriptors)
{
    loop.open_count += (size_t)descriptors;
}

void watch_open(struct watch *watch, int fd, void (*ready)(void *owner), void *owner)
{
    *watch = (struct watch){true, fd, INTEREST_NONE, ready, owner, 0};
    fcntl(fd, F_SETFL, O_NONBLOCK);
    loop.open_count++;
}

void watch_set(struct watch *watch, enum interest interest)
{
    if (!watch->open || interest == watch->interest)
        return;
    int change = !watch->interest ? EPOLL_CTL_ADD : interest ? EPOLL_CTL_MOD : EPOLL_CTL_DEL;
    struct epoll_event event = {interest == INTEREST_READ ? EPOLLIN : EPOLLOUT, {.ptr = watch}};
    if (epoll_ctl(loop.fd, change, watch->fd, &event) == 0 || !interest)
        watch->interest = interest;
    else
        loop.told_to_stop = true; /* An unwatched descriptor would be awaited for ever. */
}

void watch_close(struct watch *watch)
{
    if (!watch->open)
        return;
    watch_set(watch, INTEREST_NONE);
    close(watch->fd);
    watch->open = false;
    loop.open_count--;
    loop.wide_count -= watch->carried == SIZE_MAX;
}

void watch_carry(struct watch *watch, size_t length)
{
    if (!watch->open || watch->carried >= WIDEN_AFTER || (watch->carried += length) < WIDEN_AFTER)
        return;
    if (loop.wide_count < WIDE_PIPES_MAX && fcntl(watch->fd, F_SETPIPE_SZ, WIDE_PIPE) >= 0) {
        watch->carried = SIZE_MAX;
        loop.wide_count++;
    }
}

struct span watch_read(struct watch *watch, size_t most)
{
    static _Alignas(8) char bytes[READ_BYTES];
    ssize_t got = watch->open ? read(watch->fd, bytes, MIN(most, sizeof bytes)) : 0;
    if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR))
        watch_close(watch);
    return (struct span){bytes, (size_t)MAX(got, 0)};
}

size_t watch_unread(const struct watch *watch)
{
    int waiting = 0;
    return watch->open && ioctl(watch->fd, FIONREAD, &waiting) == 0 ? (size_t)waiting : 0;
}

size_t watch_write(struct watch *watch, struct span bytes)
{
    if (!watch->open || watch->interest == INTEREST_WRITE || bytes.length == 0)
        return 0;
    ssize_t put = write(watch->fd, bytes.data, bytes.length);
    if (put < 0 && errno != EAGAIN && errno != EINTR)
        watch_close(watch);
    else if (put < (ssize_t)bytes.length)
        watch_set(watch, INTEREST_WRITE);
    watch_carry(watch, (size_t)MAX(put, 0));
    return (size_t)MAX(put, 0);
}

size_t watch_pass(struct watch *from, struct watch *to)
{
    ssize_t moved =
        to->open ? splice(from->fd, NULL, to->fd, NULL, READ_BYTES, SPLICE_F_NONBLOCK) : 0;
    if (moved == 0)
        watch_close(from);
    else if (moved < 0 && errno == EAGAIN)
        watch_set(to, INTEREST_WRITE);
    else if (moved < 0 && errno != EINTR)
        watch_close(to);
    return (size_t)MAX(moved, 0);
}
