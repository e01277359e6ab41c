/* The process that tells the root's children of its death. Descriptors reach it over a socket. */
#include "launch/lifeline.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/io.h"

enum { FAREWELL_MILLISECONDS = 2000 };

struct farewell {
    uint64_t words[2];
};

static pid_t keeper;
static int control = -1;

/* No user's data can be expected to hold these bytes, since the tree's id is random. */
static struct farewell farewell_of(uint64_t tree_id)
{
    return (struct farewell){{hash_mix(tree_id), hash_mix(~tree_id)}};
}

bool lifeline_has_ended(struct span bytes, uint64_t tree_id)
{
    struct farewell farewell = farewell_of(tree_id);
    return bytes.length >= sizeof farewell &&
           memcmp(bytes.data + bytes.length - sizeof farewell, &farewell, sizeof farewell) == 0;
}

/* A packet holds the root's number for a descriptor, and brings the descriptor if it is new. */
struct packet {
    int number;
    struct iovec part;
    struct msghdr header;
    _Alignas(struct cmsghdr) char rights[CMSG_SPACE(sizeof(int))];
};

static void packet_start(struct packet *packet, int number, bool with_descriptor)
{
    *packet = (struct packet){.number = number, .part = {&packet->number, sizeof number}};
    packet->header = (struct msghdr){.msg_iov = &packet->part,
                                     .msg_iovlen = 1,
                                     .msg_control = with_descriptor ? packet->rights : NULL,
                                     .msg_controllen = with_descriptor ? sizeof packet->rights : 0};
}

/* A pipe may be full, so the farewell waits a little for room. */
static void farewells_write(struct pollfd *pipes, size_t count, struct farewell farewell)
{
    double deadline = io_now() + FAREWELL_MILLISECONDS / 1e3;
    for (bool left = true; left && io_now() < deadline;) {
        left = false;
        for (size_t i = 0; i < count; i++) {
            if (pipes[i].fd < 0)
                continue;
            if ((pipes[i].revents & POLLERR) ||
                write(pipes[i].fd, &farewell, sizeof farewell) > 0) {
                close(pipes[i].fd);
                pipes[i].fd = -1;
            }
            left |= pipes[i].fd >= 0;
        }
        if (left)
            poll(pipes, count, FAREWELL_MILLISECONDS);
    }
}

static _Noreturn void keeper_main(int socket, uint64_t tree_id)
{
    setsid();
    prctl(PR_SET_NAME, "tbon-lifeline");
    dup2(socket, STDIN_FILENO);
    io_close_from(STDOUT_FILENO);
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    struct pollfd *pipes = NULL;
    size_t count = 0, capacity = 0;
    for (struct packet packet;
         packet_start(&packet, 0, true), recvmsg(STDIN_FILENO, &packet.header, 0) > 0;) {
        size_t number = (size_t)packet.number;
        pipes = memory_grow(pipes, &capacity, number + 1, sizeof *pipes);
        while (count <= number)
            pipes[count++] = (struct pollfd){-1, POLLOUT, 0};
        if (pipes[number].fd >= 0)
            close(pipes[number].fd);
        pipes[number].fd = -1;
        struct cmsghdr *rights = CMSG_FIRSTHDR(&packet.header);
        if (rights)
            memcpy(&pipes[number].fd, CMSG_DATA(rights), sizeof(int));
    }
    farewells_write(pipes, count, farewell_of(tree_id));
    _exit(0);
}

/* Without the process, the children of a killed root still end, after the grace. */
static void keeper_start(uint64_t tree_id)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    keeper = fork();
    if (keeper == 0)
        keeper_main(ends[0], tree_id);
    close(ends[0]);
    control = ends[1];
}

void lifeline_add(int fd, uint64_t tree_id)
{
    if (control < 0)
        keeper_start(tree_id);
    struct packet packet;
    packet_start(&packet, fd, true);
    struct cmsghdr *rights = (struct cmsghdr *)packet.rights;
    rights->cmsg_len = CMSG_LEN(sizeof fd);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(rights), &fd, sizeof fd);
    sendmsg(control, &packet.header, MSG_NOSIGNAL);
}

void lifeline_remove(int fd)
{
    if (control >= 0)
        send(control, &fd, sizeof fd, MSG_NOSIGNAL);
}

void lifeline_finish(void)
{
    if (control >= 0)
        close(control);
    if (keeper > 0)
        waitpid(keeper, NULL, 0);
    control = -1;
    keeper = 0;
}
