/* Reading and writing descriptors through interruptions, and the clock. */
#include "base/io.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* Whether the call that just failed should be made again, once the descriptor is ready. */
static bool io_retry(int fd, short events)
{
    if (errno != EAGAIN)
        return errno == EINTR;
    return poll(&(struct pollfd){fd, events, 0}, 1, -1) >= 0 || errno == EINTR;
}

ssize_t io_read(int fd, void *bytes, size_t length)
{
    for (;;) {
        ssize_t got = read(fd, bytes, length);
        if (got >= 0 || !io_retry(fd, POLLIN))
            return got;
    }
}

int io_write(int fd, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t put = write(fd, (const char *)bytes + done, length - done);
        if (put >= 0)
            done += (size_t)put;
        else if (!io_retry(fd, POLLOUT))
            return -1;
    }
    return 0;
}

int io_read_file(const char *path, size_t limit, struct buffer *out, struct error *error)
{
    enum { BLOCK = 65536 };
    bool named = strcmp(path, "-") != 0;
    int fd = named ? open(path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
    if (fd < 0)
        return error_errno(error, "%s", path);
    size_t start = out->length;
    ssize_t got = 0;
    while (out->length - start <= limit &&
           (got = io_read(fd, buffer_reserve(out, BLOCK), BLOCK)) > 0)
        out->length += (size_t)got;
    int status = 0;
    if (got < 0)
        status = error_errno(error, "%s", path);
    else if (got > 0)
        status = error_set(error, "%s: larger than the limit of %zu bytes", path, limit);
    if (named)
        close(fd);
    return status;
}

void io_close_from(int first)
{
    close(first); /* so that there is room to open the list */
    DIR *list = opendir("/proc/self/fd");
    if (!list)
        return;
    for (const struct dirent *entry; (entry = readdir(list));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd >= first && fd != dirfd(list))
            close(fd);
    }
    closedir(list);
}

double io_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
