/* Unix sockets that only their user can use. */
#include "launch/unix_socket.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

int unix_socket_directory(struct buffer *path, struct error *error)
{
    return private_directory(getenv("TMPDIR"), path, error);
}

int private_directory(const char *parent, struct buffer *path, struct error *error)
{
    buffer_printf(path, "%s/tbon-%u", parent && *parent ? parent : "/tmp", geteuid());
    struct stat found;
    if ((mkdir(buffer_string(path), 0700) != 0 && errno != EEXIST) ||
        lstat(path->data, &found) != 0)
        return error_errno(error, "%s", path->data);
    if (!S_ISDIR(found.st_mode) || found.st_uid != geteuid() || (found.st_mode & 077))
        return error_set(error, "%s is not a private directory of this user", path->data);
    return 0;
}

/* Calls bind or connect. A path too long for an address is given by its directory's descriptor. */
static int socket_join(int fd, const char *path, bool binds)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t room = sizeof address.sun_path;
    const char *slash = strrchr(path, '/');
    int directory = -1, length = snprintf(address.sun_path, room, "%s", path), status = -1;
    if ((size_t)length >= room && slash) {
        char *parent = memory_copy(path, (size_t)(slash - path) + 1);
        directory = open(parent, O_PATH | O_CLOEXEC);
        free(parent);
        length = snprintf(address.sun_path, room, "/proc/self/fd/%d%s", directory, slash);
    }
    if ((size_t)length >= room)
        errno = ENAMETOOLONG;
    else if (binds)
        status = bind(fd, (struct sockaddr *)&address, sizeof address);
    else
        status = connect(fd, (struct sockaddr *)&address, sizeof address);
    if (directory >= 0)
        close(directory);
    return status;
}

static int socket_join_abstract(int fd, const char *name, bool binds)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "%s.%u", name, geteuid());
    socklen_t length = (socklen_t)(sizeof address.sun_family + 1 + strlen(address.sun_path + 1));
    return binds ? bind(fd, (struct sockaddr *)&address, length)
                 : connect(fd, (struct sockaddr *)&address, length);
}

static bool peer_is_us(int fd)
{
    struct ucred peer;
    socklen_t length = sizeof peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0 && peer.uid == geteuid())
        return true;
    errno = EACCES;
    return false;
}

static int socket_fail(int fd, const char *path, struct error *error)
{
    int number = errno;
    if (fd >= 0)
        close(fd);
    errno = number;
    return error_errno(error, "%s", path);
}

int unix_socket_listen(const char *path, struct error *error)
{
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    mode_t mask = umask(077);
    bool listening = fd >= 0 && socket_join(fd, path, true) == 0 && listen(fd, SOMAXCONN) == 0;
    umask(mask);
    return listening ? fd : socket_fail(fd, path, error);
}

int unix_socket_connect(const char *path, struct error *error)
{
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && socket_join(fd, path, false) == 0 && peer_is_us(fd))
        return fd;
    return socket_fail(fd, path, error);
}

int unix_socket_listen_abstract(const char *name, struct error *error)
{
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && socket_join_abstract(fd, name, true) == 0 && listen(fd, SOMAXCONN) == 0)
        return fd;
    return socket_fail(fd, name, error);
}

int unix_socket_connect_abstract(const char *name, struct error *error)
{
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && socket_join_abstract(fd, name, false) == 0 && peer_is_us(fd))
        return fd;
    return socket_fail(fd, name, error);
}

int unix_socket_accept(int listener)
{
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (fd < 0 || peer_is_us(fd))
        return fd;
    close(fd);
    return -1;
}
