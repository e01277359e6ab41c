/* A fuzzer's input as a file, for parsers that take a path. */
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include "../unit/check.h"
#include "base/io.h"

/* The path of a file that holds the bytes until the next call. */
static inline const char *input_file(const void *bytes, size_t length)
{
    static int fd = -1;
    static char path[32];
    if (fd >= 0)
        close(fd);
    fd = memfd_create("input", 0);
    CHECK(fd >= 0 && io_write(fd, bytes, length) == 0, "cannot hold %zu bytes", length);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return path;
}
