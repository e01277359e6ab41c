/* The processes that a node starts. */
#include "launch/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io.h"
#include "launch/guard.h"
#include "launch/loop.h"

static struct process *processes;
static size_t released_count;

/* In a group of its own under our terminal, a command that asked for a password would stop. */
static int group_flag(void)
{
    static int flag;
    if (!flag) {
        int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        flag = terminal >= 0 ? POSIX_SPAWN_SETSID : POSIX_SPAWN_SETPGROUP;
        if (terminal >= 0)
            close(terminal);
    }
    return flag;
}

static int process_spawn(const struct process_setup *setup, const int theirs[3], pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (!setup->with_stdin)
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    for (int fd = !setup->with_stdin; fd < 3; fd++)
        posix_spawn_file_actions_adddup2(&actions, theirs[fd], fd);
    if (setup->terminal) {
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO + 1, setup->terminal, O_RDWR, 0);
        posix_spawn_file_actions_addclose(&actions, STDERR_FILENO + 1);
    }

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    if (setup->own_group)
        sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    int flags = POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF;
    flags |= setup->terminal ? POSIX_SPAWN_SETSID : setup->own_group ? group_flag() : 0;
    posix_spawnattr_setflags(&attributes, (short)flags);
    int failure =
        posix_spawn(pid, setup->program, &actions, &attributes, setup->words, setup->environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

/* Before glibc 2.29, posix_spawn cannot change the directory, so this process goes there and back.
 */
static int process_spawn_elsewhere(const struct process_setup *setup, const int theirs[3],
                                   pid_t *pid)
{
    int here = open(".", O_PATH | O_CLOEXEC);
    if (here < 0)
        return errno;
    int failure = chdir(setup->directory) == 0 ? process_spawn(setup, theirs, pid) : errno;
    if (fchdir(here) != 0 && !*pid)
        failure = errno;
    close(here);
    return failure;
}

static void descriptors_close(const int fds[3])
{
    for (int i = 0; i < 3; i++)
        if (fds[i] >= 0)
            close(fds[i]);
}

struct process *process_start(const struct process_setup *setup, int pipes[3], struct error *error)
{
    if (setup->own_group && guard_start(error) < 0)
        return NULL;
    int theirs[3] = {-1, -1, -1}, failure = 0;
    pipes[0] = pipes[1] = pipes[2] = -1;
    for (int fd = !setup->with_stdin; fd < 3; fd++) {
        int ends[2] = {-1, -1};
        if (pipe2(ends, O_CLOEXEC) != 0)
            failure = errno;
        pipes[fd] = ends[fd == STDIN_FILENO];
        theirs[fd] = ends[fd != STDIN_FILENO];
    }
    pid_t pid = 0;
    if (!failure)
        failure = (setup->directory ? process_spawn_elsewhere : process_spawn)(setup, theirs, &pid);
    if (!failure && setup->own_group)
        guard_add(pid);
    descriptors_close(theirs);
    if (failure) {
        descriptors_close(pipes);
        errno = failure;
        error_describe_errno(error, "cannot start %s", setup->program);
        return NULL;
    }
    struct process *process = memory_new(1, sizeof *process);
    *process = (struct process){
        .pid = pid, .running = true, .own_group = setup->own_group, .next = processes};
    return processes = process;
}

bool process_signal(const struct process *process, int signal_number)
{
    if (process->own_group)
        return kill(-process->pid, signal_number) == 0;
    return process->running && kill(process->pid, signal_number) == 0;
}

bool process_is_busy(const struct process *process)
{
    struct buffer path = {0}, status = {0};
    struct error ignored;
    buffer_printf(&path, "/proc/%d/status", process->pid);
    bool busy =
        process->running && io_read_file(path.data, SIZE_MAX, &status, &ignored) == 0 &&
        (strstr(buffer_string(&status), "\nState:\tR") || strstr(status.data, "\nState:\tD"));
    buffer_free(&path);
    buffer_free(&status);
    return busy;
}

void process_release(struct process *process, double seconds)
{
    process->released = true;
    process->kill_at = loop_now() + seconds;
    released_count++;
    loop_wake(loop_now());
}

void process_disown(struct process *process)
{
    if (process->own_group)
        guard_remove(process->pid);
    process->own_group = false;
    process_release(process, 0);
}

void process_drain(int fd)
{
    static char name[] = "cat";
    char *const words[] = {name, NULL};
    fcntl(fd, F_SETFL, 0);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fd, STDIN_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    pid_t pid = 0;
    posix_spawnp(&pid, name, &actions, &attributes, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    close(fd);
}

void processes_reap(void)
{
    int status = 0;
    struct rusage used;
    for (pid_t pid; (pid = wait4(-1, &status, WNOHANG, &used)) > 0;) {
        struct process *process = processes;
        while (process && !(process->running && process->pid == pid))
            process = process->next;
        if (!process)
            continue;
        process->running = false;
        process->exit = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
        process->killed = process->exit > 128 && process->exit <= 128 + SIGRTMAX;
        process->cpu = (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
                       (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) * 1e-6;
    }
}

/* Returns whether nothing is left of a released process. */
static bool released_step(const struct process *process)
{
    /* No signal tells when a group has emptied. */
    static const double look_interval = 0.02;
    if (loop_now() >= process->kill_at)
        process_signal(process, SIGKILL);
    if (loop_now() >= process->kill_at || !process_signal(process, 0))
        return true;
    loop_wake(process->running ? process->kill_at : loop_now() + look_interval);
    return false;
}

bool processes_step(void)
{
    for (struct process **at = &processes, *process; released_count && (process = *at);) {
        if (!process->released || !released_step(process)) {
            at = &process->next;
            continue;
        }
        if (process->own_group)
            guard_remove(process->pid);
        *at = process->next;
        free(process);
        released_count--;
    }
    return released_count > 0;
}
