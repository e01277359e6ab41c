/* The guard waits on a pipe that only the node holds open, and reads its list from shared memory.
 */
#include "launch/guard.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io.h"

/* Linux has no more process ids than this. Only the pages in use take memory. */
enum { GROUPS_MOST = 1 << 22 };

static struct duties {
    char directory[PATH_MAX];
    size_t group_count;
    pid_t groups[GROUPS_MOST];
} * duties;
static pid_t guard;
static int lifeline;

static void directory_remove(const char *path)
{
    DIR *directory = opendir(path);
    if (!directory)
        return;
    for (const struct dirent *entry; (entry = readdir(directory));)
        unlinkat(dirfd(directory), entry->d_name, 0);
    closedir(directory);
    rmdir(path);
}

static _Noreturn void guard_main(int fd)
{
    setsid();
    prctl(PR_SET_NAME, "tbon-guard");
    dup2(fd, STDIN_FILENO);
    closefrom(STDOUT_FILENO);
    char byte = 0;
    io_read(STDIN_FILENO, &byte, 1);
    for (size_t i = 0; i < duties->group_count; i++)
        kill(-duties->groups[i], SIGKILL);
    directory_remove(duties->directory);
    _exit(0);
}

int guard_start(struct error *error)
{
    if (guard > 0)
        return 0;
    if (!duties) {
        void *shared = mmap(NULL, sizeof *duties, PROT_READ | PROT_WRITE,
                            MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        duties = shared == MAP_FAILED ? NULL : shared;
    }
    int ends[2];
    if (!duties || pipe2(ends, O_CLOEXEC) != 0)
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
    volatile struct duties *shared = duties;
    shared->groups[shared->group_count] = group;
    shared->group_count++;
}

void guard_remove(pid_t group)
{
    volatile struct duties *shared = duties;
    for (size_t i = 0; i < shared->group_count; i++) {
        if (shared->groups[i] == group) {
            shared->groups[i] = shared->groups[shared->group_count - 1];
            shared->group_count--;
            return;
        }
    }
}

void guard_set_directory(const char *path)
{
    snprintf(duties->directory, sizeof duties->directory, "%s", path);
}

void guard_finish(void)
{
    if (guard <= 0)
        return;
    close(lifeline);
    waitpid(guard, NULL, 0);
    guard = 0;
}
