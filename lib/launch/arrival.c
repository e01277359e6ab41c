/* Whoever binds a node's socket first is that node. A socket that no one answers is its grave. */
#include "launch/arrival.h"

#include <errno.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "base/io.h"
#include "launch/copy.h"
#include "launch/meeting.h"
#include "tree/message.h"

enum { GREETING_SECONDS = 120 };

static int greeting_read(struct arrival *arrival, struct error *error)
{
    static const char ready[] = COPY_MARKER "N\n";
    if (io_write(STDOUT_FILENO, ready, strlen(ready)) < 0)
        return error_errno(error, "stdout");
    struct buffer *bytes = &arrival->bytes;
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
    if (found < 0 || message.type != MESSAGE_HELLO ||
        !hello_decode(&arrival->hello, &message.payload))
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

/* Returns false if no node answers. */
static bool node_visit(const struct arrival *arrival)
{
    static int node;
    struct error ignored;
    pthread_t thread;
    node = meeting_connect(arrival->path.data, &ignored);
    if (node < 0 || io_write(node, arrival->bytes.data, arrival->bytes.length) < 0 ||
        pthread_create(&thread, NULL, downward_carry, &node) != 0)
        return false;
    pthread_detach(thread);
    bytes_carry(node, STDOUT_FILENO);
    return true;
}

/* A host that has restarted may have lost the grave with the rest of its temporary files. */
static bool host_has_restarted(const struct hello *hello)
{
    struct sysinfo system;
    return sysinfo(&system) != 0 || (double)system.uptime < hello->age;
}

int arrival_await(struct arrival *arrival, struct error *error)
{
    arrival->listener = -1;
    if (greeting_read(arrival, error) < 0)
        return -1;
    const struct hello *hello = &arrival->hello;
    bool may_start = hello->history == HISTORY_NEW, taken = false;
    /* The root's children are never adopted. */
    struct error ignored;
    if (hello->plan->depth > 1 && meeting_directory(&arrival->path, &ignored) == 0) {
        buffer_printf(&arrival->path, "/%016llx.%u.%u", (unsigned long long)hello->settings.tree_id,
                      hello->plan->depth, hello->plan->first_rank);
        const char *path = buffer_string(&arrival->path);
        taken = hello->history == HISTORY_STARTED ||
                (hello->history == HISTORY_UNKNOWN && host_has_restarted(hello));
        if (!taken) {
            arrival->listener = meeting_listen(path, &ignored);
            taken = arrival->listener < 0 && errno == EADDRINUSE;
        }
        may_start = !taken && (may_start || arrival->listener >= 0);
    }
    if (may_start)
        return 1;
    if (taken && node_visit(arrival))
        return 0;
    arrival->bytes.length = 0;
    message_put(&arrival->bytes, MESSAGE_GONE, 0, (struct span){0});
    io_write(STDOUT_FILENO, arrival->bytes.data, arrival->bytes.length);
    return 0;
}

void arrival_free(struct arrival *arrival)
{
    buffer_free(&arrival->bytes);
    buffer_free(&arrival->path);
    hello_free(&arrival->hello);
}
