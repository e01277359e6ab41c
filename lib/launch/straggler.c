/* Telling a filter that has yet to finish a command's output from a job in the background. */
#include "launch/straggler.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_pipe(const char *path, ino_t other_than)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISFIFO(status.st_mode) && status.st_ino != other_than;
}

static bool process_is_filtering(pid_t pid, ino_t own_input)
{
    char in[40], out[40];
    snprintf(in, sizeof in, "/proc/%d/fd/0", (int)pid);
    snprintf(out, sizeof out, "/proc/%d/fd/1", (int)pid);
    if (!is_pipe(in, own_input) || !is_pipe(out, 0))
        return false;
    struct pollfd input = {open(in, O_RDONLY | O_NONBLOCK | O_CLOEXEC), 0, 0};
    if (input.fd < 0)
        return false;
    bool ended = poll(&input, 1, 0) > 0 && (input.revents & POLLHUP);
    close(input.fd);
    return ended;
}

bool straggler_is_filtering(pid_t group, ino_t own_input)
{
    DIR *processes = opendir("/proc");
    if (!processes)
        return false;
    bool found = false;
    for (const struct dirent *entry; !found && (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        found = pid > 0 && getpgid(pid) == group && process_is_filtering(pid, own_input);
    }
    closedir(processes);
    return found;
}
