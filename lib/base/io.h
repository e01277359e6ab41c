/* Reading and writing descriptors through interruptions, and the clock. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"

/* As read, but waits for data even if the descriptor does not. */
ssize_t io_read(int fd, void *bytes, size_t length);
/* Writes everything, or returns -1 with errno set. */
int io_write(int fd, const void *bytes, size_t length);
/* Appends a whole file ("-" is stdin), which may have at most `limit` bytes. */
int io_read_file(const char *path, size_t limit, struct buffer *out, struct error *error);
/* As closefrom, which neither musl nor glibc before 2.34 has. */
void io_close_from(int first);
/* Seconds on a clock that only moves forward. */
double io_now(void);
