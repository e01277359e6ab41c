/* The front's connection to the root: starting or finding it, its messages, and parting from it. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io.h"
#include "cli/front.h"
#include "cli/progress.h"
#include "launch/copy.h"
#include "launch/meeting.h"
#include "launch/site.h"

static const int fatal_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
static void (*earlier_handlers[COUNT_OF(fatal_signals)])(int);
static const struct front *volatile watched;
static volatile pid_t helpers[2];

static void root_see_off(const struct front *front)
{
    shutdown(front->fd, SHUT_RDWR);
    if (front->root > 0) {
        kill(front->root, SIGTERM);
        waitpid(front->root, NULL, 0);
    }
}

static void all_end(void)
{
    for (size_t i = 0; i < COUNT_OF(helpers); i++)
        if (helpers[i] > 0)
            kill(helpers[i], SIGTERM);
    if (watched)
        root_see_off(watched);
}

static void signal_caught(int number)
{
    all_end();
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        signal(fatal_signals[i], earlier_handlers[i]);
    raise(number);
}

void front_catch_signals(const struct front *front)
{
    watched = front;
    atexit(all_end);
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
        void (*earlier)(int) = signal(fatal_signals[i], SIG_IGN);
        if (earlier != signal_caught)
            earlier_handlers[i] = earlier;
        if (earlier != SIG_IGN)
            signal(fatal_signals[i], signal_caught);
    }
}

void front_set_helper(size_t slot, pid_t helper)
{
    helpers[slot] = helper;
}

/* Whoever waits for the end of a descriptor that this process inherited must not wait for the tree.
 */
static void hold_detach(struct hold *hold, int *client)
{
    setsid();
    int listener = fcntl(hold->listener, F_DUPFD, STDERR_FILENO + 3);
    int connection = fcntl(*client, F_DUPFD, STDERR_FILENO + 3);
    hold->listener = dup3(listener, STDERR_FILENO + 1, O_CLOEXEC);
    *client = dup3(connection, STDERR_FILENO + 2, O_CLOEXEC);
    closefrom(STDERR_FILENO + 3);
}

static void root_start(struct front *front, struct settings *settings, struct plan *plan,
                       struct hold *hold)
{
    int ends[2];
    if (getentropy(&settings->tree_id, sizeof settings->tree_id) != 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        cli_fail("cannot start the root: %s", strerror(errno));
    pid_t root = fork();
    if (root < 0)
        cli_fail("cannot start the root: %s", strerror(errno));
    if (root == 0) {
        close(ends[0]);
        if (hold)
            hold_detach(hold, &ends[1]);
        if (plan->kind != PLAN_LOCAL)
            copy_identify(settings);
        struct error error;
        if (site_run_root(settings, plan, ends[1], hold, &error) < 0)
            exit(STATUS_FAILED);
        exit(STATUS_COMPLETE);
    }
    close(ends[1]);
    plan_free(plan);
    *front = (struct front){.fd = ends[0], .root = root};
    front_await_roster(front);
}

void front_start(struct front *front, struct settings *settings, struct plan *plan)
{
    root_start(front, settings, plan, NULL);
}

/* A socket that no one answers was left by a root that was killed. */
static int hold_listen(const char *path)
{
    struct error error;
    int fd = meeting_listen(path, &error);
    if (fd < 0 && errno == EADDRINUSE) {
        struct stat found;
        if (lstat(path, &found) != 0 || !S_ISSOCK(found.st_mode))
            cli_fail("%s: exists, and is not a socket", path);
        if (meeting_connect(path, &error) >= 0)
            cli_fail("%s: a tree is held there already", path);
        if (errno == ECONNREFUSED && unlink(path) == 0)
            fd = meeting_listen(path, &error);
    }
    if (fd < 0)
        cli_die(&error);
    return fd;
}

void front_hold(struct front *front, struct settings *settings, struct plan *plan, const char *path,
                double idle)
{
    struct hold hold = {hold_listen(path), path, idle};
    root_start(front, settings, plan, &hold);
    close(hold.listener);
    front_catch_signals(front);
    front_await_settled(front);
    front->root = 0;
}

void front_join(struct front *front, const char *path)
{
    struct error error;
    *front = (struct front){.fd = meeting_connect(path, &error)};
    if (front->fd < 0 && (errno == ENOENT || errno == ECONNREFUSED))
        cli_fail("%s: no tree is held there", path);
    if (front->fd < 0)
        cli_die(&error);
    front_await_roster(front);
}

/* If the root has gone, that shows when its last words have been read. */
void front_send(struct front *front)
{
    struct buffer *out = &front->out;
    ssize_t sent =
        out->length ? send(front->fd, out->data, out->length, MSG_NOSIGNAL | MSG_DONTWAIT) : 0;
    if (sent >= 0 || (errno != EAGAIN && errno != EINTR))
        buffer_drop(out, sent < 0 ? out->length : (size_t)sent);
}

void front_receive(struct front *front)
{
    enum { READ_BYTES = 2 * CHUNK_BYTES };
    buffer_drop(&front->in, front->taken);
    front->taken = 0;
    ssize_t got = io_read(front->fd, buffer_reserve(&front->in, READ_BYTES), READ_BYTES);
    if (got <= 0)
        cli_fail("the connection to the root of the tree has ended");
    front->in.length += (size_t)got;
}

static void roster_take(struct front *front, struct cursor *payload)
{
    uint64_t version = cursor_varint(payload);
    if (version != PROTOCOL_VERSION)
        cli_fail("the tree speaks protocol %llu, and this program %d: hold it again",
                 (unsigned long long)version, PROTOCOL_VERSION);
    plan_free(front->plan);
    front->plan = plan_decode(payload);
    rank_set_decode(&front->dropped, payload);
    front->settled = false;
}

bool front_message(struct front *front, struct message *message)
{
    for (;;) {
        struct span left = {front->in.data + front->taken, front->in.length - front->taken};
        int found = left.length ? message_parse(left, message) : 0;
        if (found == 0)
            return false;
        if (found < 0)
            cli_fail("the root sent a damaged message");
        front->taken += message->whole.length;
        struct cursor *payload = &message->payload;
        if (message->type == MESSAGE_ROSTER) {
            roster_take(front, payload);
        } else if (message->type == MESSAGE_CENSUS) {
            front->settled = cursor_u8(payload);
            census_merge(&front->census, payload);
        } else if (message->type == MESSAGE_SAY) {
            cli_warn("%.*s", (int)payload->left, payload->at);
        } else {
            return true;
        }
        if (payload->failed)
            cli_fail("the root sent a damaged message");
    }
}

static void front_turn(struct front *front)
{
    front_send(front);
    struct pollfd root = {front->fd, (short)(POLLIN | (front->out.length ? POLLOUT : 0)), 0};
    if (poll(&root, 1, 250) > 0 && (root.revents & ~POLLOUT))
        front_receive(front);
    for (struct message message; front_message(front, &message);)
        continue;
}

void front_await_roster(struct front *front)
{
    plan_free(front->plan);
    front->plan = NULL;
    while (!front->plan)
        front_turn(front);
}

void front_await_settled(struct front *front)
{
    while (!front->settled) {
        front_turn(front);
        progress_show("%u of %u up", rank_set_size(&front->census.up), front->plan->end_rank);
    }
    progress_clear();
}

void front_quit(struct front *front)
{
    message_put(&front->out, MESSAGE_QUIT, 0, (struct span){0});
    front_send(front);
    for (char bytes[4096]; io_read(front->fd, bytes, sizeof bytes) > 0;)
        continue;
}

void front_leave(struct front *front)
{
    root_see_off(front);
    watched = NULL;
    close(front->fd);
    buffer_free(&front->in);
    buffer_free(&front->out);
    plan_free(front->plan);
    rank_set_free(&front->dropped);
    census_free(&front->census);
}
