/* The root's process, and the Unix socket of a held tree. */
#include "cmd/spawn/root.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "cmd/spawn/signals.h"
#include "launch/copy.h"
#include "launch/remote_shell.h"
#include "launch/unix_socket.h"

/* Closes every inherited descriptor, so that no reader of one has to wait for the held tree. */
static void hold_detach(struct hold *hold, int *client)
{
    int listener = fcntl(hold->listener, F_DUPFD, STDERR_FILENO + 3);
    int connection = fcntl(*client, F_DUPFD, STDERR_FILENO + 3);
    hold->listener = dup3(listener, STDERR_FILENO + 1, O_CLOEXEC);
    *client = dup3(connection, STDERR_FILENO + 2, O_CLOEXEC);
    io_close_from(STDERR_FILENO + 3);
}

static bool terminal_is_there(void)
{
    int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return terminal >= 0 && close(terminal) == 0;
}

void root_start(struct client *client, struct settings *settings, struct plan *plan,
                struct hold *hold)
{
    int ends[2];
    pid_t root = 0;
    if (getentropy(&settings->tree_id, sizeof settings->tree_id) != 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0 || (root = fork()) < 0)
        cli_fail("cannot start the root: %s", strerror(errno));
    if (root == 0) {
        close(ends[0]);
        if (hold && hold->idle > 0)
            hold_detach(hold, &ends[1]);
        if (plan->kind != PLAN_LOCAL) {
            settings->has_terminal = terminal_is_there();
            copy_identify(settings, "@tbon-release:" TBON_VERSION ";");
            remote_shell_identify(settings, plan);
        }
        struct error error;
        int status = node_process_run_root(settings, plan, ends[1], hold, &error);
        exit(status < 0 ? STATUS_FAILED : STATUS_COMPLETE);
    }
    close(ends[1]);
    plan_free(plan);
    *client = (struct client){.fd = ends[0], .root = root};
    client_await_roster(client);
}

/* If the socket exists and nothing listens, its root was killed, and it is replaced. */
static int hold_listen(const char *path)
{
    struct error error;
    int fd = unix_socket_listen(path, &error);
    if (fd < 0 && errno == EADDRINUSE) {
        struct stat found;
        if (lstat(path, &found) != 0 || !S_ISSOCK(found.st_mode))
            cli_fail("%s: exists, and is not a socket", path);
        if (unix_socket_connect(path, &error) >= 0)
            cli_fail("%s: a tree is held there already", path);
        if (errno == ECONNREFUSED && unlink(path) == 0)
            fd = unix_socket_listen(path, &error);
    }
    if (fd < 0)
        cli_die(&error);
    return fd;
}

void root_hold(struct client *client, struct settings *settings, struct plan *plan,
               const char *path, double idle)
{
    struct hold hold = {hold_listen(path), path, idle};
    root_start(client, settings, plan, &hold);
    close(hold.listener);
    signals_catch(client);
    client_await_settled(client);
    client->root = 0;
}

void root_share(struct client *client, struct settings *settings, struct plan *plan,
                const char *path)
{
    struct hold hold = {hold_listen(path), path, 0};
    root_start(client, settings, plan, &hold);
    close(hold.listener);
}

void root_connect(struct client *client, const char *path)
{
    struct error error;
    *client = (struct client){.fd = unix_socket_connect(path, &error)};
    if (client->fd < 0 && (errno == ENOENT || errno == ECONNREFUSED))
        cli_fail("%s: no tree is held there", path);
    if (client->fd < 0)
        cli_die(&error);
    client_await_roster(client);
}
