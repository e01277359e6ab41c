/* A node as a process: its start, its event loop and its end. */
#include "launch/node_process.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "launch/channel.h"
#include "launch/guard.h"
#include "launch/handshake.h"
#include "launch/process.h"
#include "launch/run.h"
#include "launch/unix_socket.h"

static double wall_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const char *shift = getenv("TBON_CLOCK_SHIFT");
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9 + (shift ? strtod(shift, NULL) : 0);
}

static struct node_driver driver_of(struct node_process *self)
{
    return (struct node_driver){
        self,     channel_begin, channel_end, run_begin,          run_end,
        run_file, run_cpu,       wall_clock,  channel_is_held_up, self->kind == NODE_PROCESS_PROXY};
}

static void listener_ready(void *owner)
{
    struct node_process *self = owner;
    int fd = loop_has_room(2) ? unix_socket_accept(self->listener.fd) : -1;
    if (fd >= 0)
        channel_accept(self, fd, fcntl(fd, F_DUPFD_CLOEXEC, 0));
}

static void listener_open(struct node_process *self, int fd)
{
    if (fd < 0)
        return;
    watch_open(&self->listener, fd, listener_ready, self);
    watch_set(&self->listener, INTEREST_READ);
}

/* Processes and the state machine take turns, since what one does may let the other go on. */
static int node_process_step(struct node_process *self, struct error *error)
{
    struct node *node = self->node;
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

static void beats_send(void *self)
{
    channels_beat(self);
}

static ino_t inode_of(const char *path)
{
    struct stat found;
    return path && lstat(path, &found) == 0 ? found.st_ino : 0;
}

/* At the end, unlinks `socket_path` unless it has been bound anew. */
static int node_process_run(struct node_process *self, const char *socket_path, struct error *error)
{
    struct node *node = self->node;
    int status = 0;
    ino_t socket = inode_of(socket_path);
    spool_when_busy(beats_send, self);
    while (node->exit_reason == NODE_RUNNING) {
        status = node_process_step(self, error);
        if (status < 0)
            status = spool_failure_take(node, error);
        if (status < 0 || loop_is_told_to_stop())
            node_quit(node, node->plan->depth == 0 ? NODE_CLOSED : NODE_FENCED);
        channels_step(self);
        processes_step();
        if (node->exit_reason == NODE_RUNNING)
            loop_turn();
    }
    if (socket_path && node->exit_reason == NODE_CLOSED && inode_of(socket_path) == socket)
        unlink(socket_path);
    self->exit_reason = node->exit_reason;
    watch_close(&self->listener);
    node_free(node);
    self->node = NULL;
    for (channels_step(self); processes_step() || channels_are_closing(self); channels_step(self))
        loop_turn();
    guard_finish();
    channels_free(self);
    return status;
}

static void stdio_leave(int last_fd)
{
    int null = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; fd <= last_fd; fd++)
        dup2(null, fd);
    close(null);
}

int node_process_run_root(const struct settings *settings, struct plan *plan, int client,
                          const struct hold *hold, struct error *error)
{
    /* The terminal's signals are for the client. The tree goes on while that is suspended. */
    setsid();
    signal(SIGINT, SIG_IGN);
    signal(SIGQUIT, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    stdio_leave(hold ? STDERR_FILENO : STDOUT_FILENO);
    if (loop_start(error) < 0)
        return -1;
    struct node_process self = {.kind = NODE_PROCESS_LOCAL};
    struct node_driver driver = driver_of(&self);
    self.node = node_new_root(&driver, settings, plan, hold ? hold->idle : 0, loop_now());
    channel_accept(&self, client, fcntl(client, F_DUPFD_CLOEXEC, 0));
    listener_open(&self, hold ? hold->listener : -1);
    return node_process_run(&self, hold ? hold->path : NULL, error);
}

int node_process_run_node(enum node_process_kind kind, struct error *error)
{
    setsid();
    signal(SIGPIPE, SIG_IGN);
    struct handshake handshake = {0};
    int status = handshake_await(&handshake, error);
    if (status > 0 && (status = loop_start(error)) == 0) {
        struct node_process self = {.kind = kind};
        if (kind == NODE_PROCESS_REMOTE) {
            handshake.hello.settings.is_remote = true;
            handshake.hello.settings.delay += handshake.round_trip;
        }
        struct node_driver driver = driver_of(&self);
        self.node = node_new(&driver, &handshake.hello, loop_now());
        struct link *link = channel_accept(&self, fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0),
                                           fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
        stdio_leave(STDOUT_FILENO);
        node_receive(self.node, link, buffer_span(&handshake.bytes), loop_now());
        listener_open(&self, handshake.listener);
        status = node_process_run(&self, NULL, error);
        if (self.exit_reason == NODE_CLOSED)
            handshake_unmark(&handshake);
    }
    handshake_free(&handshake);
    return status;
}
