/* The one temporary file of all runs. */
#include "reduce/spill.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/threads.h"

_Thread_local size_t cell_bytes_allocated;

static struct {
    pthread_mutex_t lock;
    int fd;
    uint64_t end, held;
    atomic_int failure; /* an errno */
} file = {.lock = PTHREAD_MUTEX_INITIALIZER, .fd = -1};

uint64_t spill_put(struct span bytes)
{
    pthread_mutex_lock(&file.lock);
    if (file.fd < 0 && !file.failure && (file.fd = io_temporary()) < 0)
        file.failure = errno;
    uint64_t position = file.end;
    file.end += bytes.length;
    file.held += bytes.length;
    pthread_mutex_unlock(&file.lock);
    for (size_t done = 0; done < bytes.length && !file.failure;) {
        ssize_t wrote =
            pwrite(file.fd, bytes.data + done, bytes.length - done, (off_t)(position + done));
        if (wrote > 0)
            done += (size_t)wrote;
        else
            file.failure = errno;
    }
    return position;
}

bool spill_read(uint64_t position, void *out, size_t length)
{
    for (size_t done = 0; done < length && !file.failure;) {
        ssize_t got = pread(file.fd, (char *)out + done, length - done, (off_t)(position + done));
        if (got > 0)
            done += (size_t)got;
        else
            file.failure = got < 0 ? errno : EIO;
    }
    return !file.failure;
}

void spill_release(size_t length)
{
    pthread_mutex_lock(&file.lock);
    file.held -= length;
    if (file.held == 0 && file.fd >= 0 && ftruncate(file.fd, 0) == 0)
        file.end = 0;
    pthread_mutex_unlock(&file.lock);
}

int spill_check(struct error *error)
{
    if (!file.failure)
        return 0;
    errno = file.failure;
    return error_errno(error, "what does not fit in memory cannot be kept in %s (TMPDIR)",
                       io_temporary_directory());
}

size_t spill_cell_bytes(void)
{
    return memory_budget() / 16 / threads_count();
}
