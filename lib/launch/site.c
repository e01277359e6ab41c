/* A node as a process: how it begins, turns and ends. */
#include "launch/site.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "launch/arrival.h"
#include "launch/channel.h"
#include "launch/guard.h"
#include "launch/meeting.h"
#include "launch/process.h"
#include "launch/run.h"

static double wall_clock(void *context)
{
    (void)context;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const char *shift = getenv("TBON_CLOCK_SHIFT");
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9 + (shift ? strtod(shift, NULL) : 0);
}

static struct node_driver site_driver(struct site *site)
{
    return (struct node_driver){site,     channel_begin, channel_end, run_begin,         run_end,
                                run_file, run_cpu,       wall_clock,  channel_is_held_up};
}

static void listener_ready(void *owner)
{
    struct site *site = owner;
    int fd = loop_has_room(2) ? meeting_accept(site->listener.fd) : -1;
    if (fd >= 0)
        channel_accept(site, fd, fcntl(fd, F_DUPFD_CLOEXEC, 0));
}

static void listener_open(struct site *site, int fd)
{
    if (fd < 0)
        return;
    watch_open(&site->listener, fd, listener_ready, site);
    watch_set(&site->listener, INTEREST_READ);
}

/* Processes and the state machine take turns, since what one does may let the other go on. */
static int site_step(struct site *site, struct error *error)
{
    struct node *node = site->node;
    for (int turn = 0; turn < 3; turn++) {
        node_step(node, loop_now());
        if (spool_check(error) < 0)
            return -1;
        bool moved = false;
        for (struct stream *stream = node->streams; stream; stream = stream->next)
            moved |= run_step(stream->driver);
        if (!moved)
            break;
        if (turn == 2)
            loop_wake(loop_now());
    }
    loop_wake(node->wake_at);
    return 0;
}

/* The root loses only its runs, so that a held tree lives on. Returns -1 if the node must end. */
static int spool_failure_take(struct node *node, const struct error *error)
{
    struct buffer line = {0};
    buffer_printf(&line, "%s: %s", node->name, error->text);
    node_say(node, buffer_string(&line));
    buffer_free(&line);
    if (node->plan->depth > 0)
        return -1;
    while (node->streams)
        node_link_lost(node, node->streams->uplink);
    spool_restart();
    loop_wake(loop_now());
    return 0;
}

static ino_t inode_of(const char *path)
{
    struct stat found;
    return path && lstat(path, &found) == 0 ? found.st_ino : 0;
}

/* Unlinks `socket_path`, if any, unless it is another's by then, or a parent may yet come to it. */
static int site_run(struct site *site, const char *socket_path, struct error *error)
{
    struct node *node = site->node;
    int status = 0;
    ino_t socket = inode_of(socket_path);
    while (node->fate == FATE_RUNNING) {
        status = site_step(site, error);
        if (status < 0)
            status = spool_failure_take(node, error);
        if (status < 0 || loop_is_told_to_stop())
            node_quit(node, node->plan->depth == 0 ? FATE_CLOSED : FATE_FENCED);
        channels_step(site);
        processes_step();
        if (node->fate == FATE_RUNNING)
            loop_turn();
    }
    if (socket_path && node->fate == FATE_CLOSED && inode_of(socket_path) == socket)
        unlink(socket_path);
    watch_close(&site->listener);
    node_free(node);
    site->node = NULL;
    for (channels_step(site); processes_step() || channels_are_closing(site); channels_step(site))
        loop_turn();
    guard_finish();
    channels_free(site);
    free(site->files);
    return status;
}

static void stdio_leave(int last_fd)
{
    int null = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; fd <= last_fd; fd++)
        dup2(null, fd);
    close(null);
}

int site_run_root(const struct settings *settings, struct plan *plan, int client,
                  const struct hold *hold, struct error *error)
{
    /* The terminal's signals reach the client, whose end is this node's signal. They must not cut
     * the remote shells, which inherit these settings, before the word to quit has gone through. */
    signal(SIGINT, SIG_IGN);
    signal(SIGQUIT, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    stdio_leave(hold ? STDERR_FILENO : STDOUT_FILENO);
    if (loop_start(error) < 0)
        return -1;
    struct site site = {.kind = SITE_LOCAL};
    struct node_driver driver = site_driver(&site);
    site.node = node_new_root(&driver, settings, plan, hold ? hold->idle : 0, loop_now());
    channel_accept(&site, client, fcntl(client, F_DUPFD_CLOEXEC, 0));
    listener_open(&site, hold ? hold->listener : -1);
    return site_run(&site, hold ? hold->path : NULL, error);
}

int site_run_node(enum site_kind kind, struct error *error)
{
    setsid();
    signal(SIGPIPE, SIG_IGN);
    struct arrival arrival = {0};
    int status = arrival_await(&arrival, error);
    if (status > 0 && (status = loop_start(error)) == 0) {
        struct site site = {.kind = kind};
        struct node_driver driver = site_driver(&site);
        site.node = node_new(&driver, &arrival.hello, loop_now());
        struct link *link = channel_accept(&site, fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0),
                                           fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
        stdio_leave(STDOUT_FILENO);
        node_receive(site.node, link, buffer_span(&arrival.bytes), loop_now());
        listener_open(&site, arrival.listener);
        status = site_run(&site, arrival.listener >= 0 ? arrival.path.data : NULL, error);
    }
    arrival_free(&arrival);
    return status;
}
