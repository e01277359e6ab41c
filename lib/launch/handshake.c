/*
 * The first process to bind a node's socket is that node. The socket has no file, so no cleaning of
 * /tmp can take it away. The node also leaves marks: a mark without a socket means that it has
 * died.
 */
#include "launch/handshake.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "base/io.h"
#include "launch/copy.h"
#include "launch/unix_socket.h"
#include "tree/message.h"

enum { GREETING_SECONDS = 120 };

static int greeting_read(struct handshake *handshake, struct error *error)
{
    static const char ready[] = COPY_MARKER "N\n";
    if (io_write(STDOUT_FILENO, ready, strlen(ready)) < 0)
        return error_errno(error, "stdout");
    double said_at = io_now();
    struct buffer *bytes = &handshake->bytes;
    struct message message;
    int found = 0;
    alarm(GREETING_SECONDS);
    while ((found = message_parse(buffer_span(bytes), &message)) == 0) {
        ssize_t got = io_read(STDIN_FILENO, buffer_reserve(bytes, 4096), 4096);
        if (got <= 0)
            return error_set(error, "the parent sent no greeting");
        bytes->length += (size_t)got;
    }
    alarm(0);
    handshake->round_trip = io_now() - said_at;
    if (found < 0 || message.type != MESSAGE_HELLO ||
        !hello_decode(&handshake->hello, &message.payload))
        return error_set(error, "the parent's greeting is not of protocol %d", PROTOCOL_VERSION);
    return 0;
}

static void bytes_carry(int from, int to)
{
    char bytes[CHUNK_BYTES];
    for (ssize_t got; (got = io_read(from, bytes, sizeof bytes)) > 0;)
        if (io_write(to, bytes, (size_t)got) < 0)
            return;
}

static void *downward_carry(void *node)
{
    bytes_carry(STDIN_FILENO, *(int *)node);
    shutdown(*(int *)node, SHUT_WR);
    return NULL;
}

/* Carries bytes between the parent and the running node. Returns false if no node listens. */
static bool node_visit(const struct handshake *handshake, const char *name)
{
    static int node;
    struct error ignored;
    pthread_t thread;
    node = unix_socket_connect_abstract(name, &ignored);
    if (node < 0 || io_write(node, handshake->bytes.data, handshake->bytes.length) < 0 ||
        pthread_create(&thread, NULL, downward_carry, &node) != 0)
        return false;
    pthread_detach(thread);
    bytes_carry(node, STDOUT_FILENO);
    return true;
}

/* A restart may have removed the marks that would show that the node has run. */
static bool host_has_restarted(const struct hello *hello)
{
    struct sysinfo system;
    return sysinfo(&system) != 0 || (double)system.uptime < hello->age;
}

/* Leaves the node's marks. Returns whether it may never have run: no mark was there, and one is. */
static bool marks_leave(struct handshake *handshake, const char *name, bool is_new)
{
    const char *places[MARK_COUNT] = {getenv("TMPDIR"), "/dev/shm"};
    bool left = false, found = false;
    for (size_t i = 0; i < MARK_COUNT; i++) {
        struct buffer *path = &handshake->marks[i];
        struct error ignored;
        int fd = -1;
        if (private_directory(places[i], path, &ignored) == 0) {
            buffer_printf(path, "/%s", name);
            if (i > 0 && span_equal(buffer_span(path), buffer_span(path - 1)))
                continue;
            fd = open(buffer_string(path), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
            found |= fd < 0 && errno == EEXIST;
        }
        if (fd < 0)
            buffer_free(path);
        else
            left |= close(fd) == 0;
    }
    return !found && (left || is_new);
}

void handshake_unmark(const struct handshake *handshake)
{
    for (size_t i = 0; i < MARK_COUNT; i++)
        if (handshake->marks[i].length)
            unlink(handshake->marks[i].data);
}

/* Returns whether this process is to be the node. */
static bool node_claim(struct handshake *handshake, const char *name)
{
    const struct hello *hello = &handshake->hello;
    bool is_new = hello->history == HISTORY_NEW;
    if (hello->history == HISTORY_STARTED || (!is_new && host_has_restarted(hello)))
        return false;
    struct error ignored;
    handshake->listener = unix_socket_listen_abstract(name, &ignored);
    if (handshake->listener < 0)
        return is_new && errno != EADDRINUSE;
    /* The root always knows whether its own children have run. */
    if ((hello->plan->depth == 1 && is_new) || marks_leave(handshake, name, is_new))
        return true;
    close(handshake->listener);
    handshake->listener = -1;
    return false;
}

int handshake_await(struct handshake *handshake, struct error *error)
{
    handshake->listener = -1;
    if (greeting_read(handshake, error) < 0)
        return -1;
    const struct hello *hello = &handshake->hello;
    char name[64];
    snprintf(name, sizeof name, "tbon-%016llx.%u.%u", (unsigned long long)hello->settings.tree_id,
             hello->plan->depth, hello->plan->first_rank);
    if (node_claim(handshake, name))
        return 1;
    if (node_visit(handshake, name))
        return 0;
    handshake->bytes.length = 0;
    message_put(&handshake->bytes, MESSAGE_GONE, 0, (struct span){0});
    io_write(STDOUT_FILENO, handshake->bytes.data, handshake->bytes.length);
    return 0;
}

void handshake_free(struct handshake *handshake)
{
    buffer_free(&handshake->bytes);
    for (size_t i = 0; i < MARK_COUNT; i++)
        buffer_free(&handshake->marks[i]);
    hello_free(&handshake->hello);
}
