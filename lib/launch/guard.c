/* The guard waits on a pipe that only the node holds open. Its list is in shared memory. */
#include "launch/guard.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io.h"

/* Linux has no more process ids than this. Only the pages in use take memory. */
enum { GROUPS_MAX = 1 << 22, DIRECTORIES_MAX = 256 };

static struct cleanup {
    char directories[DIRECTORIES_MAX][PATH_MAX]; /* an empty one is a free slot */
    size_t directory_count;
    size_t group_count;
    pid_t groups[GROUPS_MAX];
} * cleanup;
static pid_t guard;
static int lifeline;

static int entry_remove(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void directory_remove(const char *path)
{
    nftw(path, entry_remove, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

static _Noreturn void guard_main(int fd)
{
    setsid();
    prctl(PR_SET_NAME, "tbon-guard");
    dup2(fd, STDIN_FILENO);
    io_close_from(STDOUT_FILENO);
    char byte = 0;
    io_read(STDIN_FILENO, &byte, 1);
    for (size_t i = 0; i < cleanup->group_count; i++)
        kill(-cleanup->groups[i], SIGKILL);
    for (size_t i = 0; i < cleanup->directory_count; i++)
        directory_remove(cleanup->directories[i]);
    _exit(0);
}

int guard_start(struct error *error)
{
    if (guard > 0)
        return 0;
    if (!cleanup) {
        void *shared = mmap(NULL, sizeof *cleanup, PROT_READ | PROT_WRITE,
                            MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        cleanup = shared == MAP_FAILED ? NULL : shared;
    }
    int ends[2];
    if (!cleanup || pipe2(ends, O_CLOEXEC) != 0)
        return error_errno(error, "cannot start the guard");
    guard = fork();
    if (guard == 0)
        guard_main(ends[0]);
    int status = guard < 0 ? error_errno(error, "cannot start the guard") : 0;
    close(ends[0]);
    lifeline = ends[1];
    if (guard < 0)
        close(lifeline);
    return status;
}

void guard_add(pid_t group)
{
    volatile struct cleanup *shared = cleanup;
    shared->groups[shared->group_count] = group;
    shared->group_count++;
}

void guard_remove(pid_t group)
{
    volatile struct cleanup *shared = cleanup;
    for (size_t i = 0; i < shared->group_count; i++) {
        if (shared->groups[i] == group) {
            shared->groups[i] = shared->groups[shared->group_count - 1];
            shared->group_count--;
            return;
        }
    }
}

/* Directories beyond the limit are left to the next sweep. */
void guard_add_directory(const char *path)
{
    size_t slot = 0;
    while (slot < cleanup->directory_count && *cleanup->directories[slot])
        slot++;
    if (slot == DIRECTORIES_MAX)
        return;
    char whole[PATH_MAX] = "";
    snprintf(whole, sizeof whole, "%s", path);
    /* The first byte comes last, so that the guard never removes what half a path names. */
    memcpy(cleanup->directories[slot] + 1, whole + 1, sizeof whole - 1);
    atomic_signal_fence(memory_order_seq_cst);
    *cleanup->directories[slot] = *whole;
    cleanup->directory_count = MAX(cleanup->directory_count, slot + 1);
}

void guard_remove_directory(const char *path)
{
    for (size_t i = 0; i < cleanup->directory_count; i++)
        if (strcmp(cleanup->directories[i], path) == 0)
            *cleanup->directories[i] = '\0';
}

void guard_finish(void)
{
    if (guard <= 0)
        return;
    close(lifeline);
    waitpid(guard, NULL, 0);
    guard = 0;
}
