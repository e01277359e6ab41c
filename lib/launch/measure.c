/*
 * Each copy has a process group of its own. This process adopts their orphans, so that the time
 * of every process in a group is reported to it, however that process ends.
 */
#include "launch/measure.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io.h"
#include "launch/guard.h"

#define TICK_SECONDS 0.5

struct copies {
    pid_t *groups; /* 0 once it has ended */
    size_t count, running;
    struct measurement *measurement;
};

static int copy_start(char *command, const sigset_t *mask, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDWR, 0);
    posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, STDOUT_FILENO);
    sigset_t ignored_here;
    sigemptyset(&ignored_here);
    sigaddset(&ignored_here, SIGXFSZ);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, mask);
    posix_spawnattr_setsigdefault(&attributes, &ignored_here);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETPGROUP);
    char shell[] = "sh", flag[] = "-c";
    errno = posix_spawn(pid, "/bin/sh", &actions, &attributes,
                        (char *[]){shell, flag, command, NULL}, environ);
    int status = errno ? -1 : 0;
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return status;
}

/* The seconds for which the processors that we may use have been busy; 0 if that is unknown. */
static double processors_busy(void)
{
    cpu_set_t allowed;
    FILE *file =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? fopen("/proc/stat", "re") : NULL;
    double ticks = 0;
    for (char line[256], *at;
         file && fgets(line, sizeof line, file) && strncmp(line, "cpu", 3) == 0;) {
        size_t cpu = strtoul(line + 3, &at, 10);
        /* The first three fields are user, nice and system. */
        for (int field = 0;
             field < 3 && line[3] != ' ' && cpu < CPU_SETSIZE && CPU_ISSET(cpu, &allowed); field++)
            ticks += strtod(at, &at);
    }
    if (file)
        fclose(file);
    return ticks / (double)sysconf(_SC_CLK_TCK);
}

/* The seconds that a process has waited for a processor; 0 if the kernel does not count them. */
static double process_waited(pid_t pid)
{
    char text[128], *at = NULL;
    snprintf(text, sizeof text, "/proc/%d/schedstat", (int)pid);
    FILE *file = fopen(text, "re");
    if (!file)
        return 0;
    double waited =
        fgets(text, sizeof text, file) && (at = strchr(text, ' ')) ? strtod(at, NULL) * 1e-9 : 0;
    fclose(file);
    return waited;
}

/* Kills what is left of a copy, and counts its time. */
static void copy_end(struct copies *copies, size_t copy)
{
    pid_t group = copies->groups[copy];
    copies->measurement->waited += process_waited(group);
    kill(-group, SIGKILL);
    guard_remove(group);
    struct rusage used;
    while (wait4(-group, NULL, 0, &used) > 0)
        copies->measurement->cpu += (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
                                    (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) * 1e-6;
    copies->groups[copy] = 0;
    copies->running--;
}

static void copies_check(struct copies *copies)
{
    struct measurement *measurement = copies->measurement;
    for (size_t copy = 0; copy < copies->count && measurement->outcome == MEASURED_WHOLE; copy++) {
        siginfo_t ended = {0};
        if (!copies->groups[copy] ||
            waitid(P_PID, (id_t)copies->groups[copy], &ended, WEXITED | WNOHANG | WNOWAIT) < 0 ||
            !ended.si_pid)
            continue;
        measurement->status = ended.si_status + (ended.si_code == CLD_EXITED ? 0 : 128);
        if (measurement->status)
            measurement->outcome = MEASURED_FAILED;
        copy_end(copies, copy);
    }
}

static void copies_await(struct copies *copies, const struct trial *trial, const sigset_t *awaited,
                         double deadline)
{
    struct measurement *measurement = copies->measurement;
    while (copies->running && measurement->outcome == MEASURED_WHOLE) {
        double pause = fmin(fmax(deadline - io_now(), 0), TICK_SECONDS);
        int signal_number = sigtimedwait(awaited, NULL, &(struct timespec){0, (long)(pause * 1e9)});
        if (signal_number > 0 && signal_number != SIGCHLD) {
            measurement->outcome = MEASURED_INTERRUPTED;
            measurement->status = signal_number;
        }
        copies_check(copies);
        if (copies->running && measurement->outcome == MEASURED_WHOLE && io_now() >= deadline)
            measurement->outcome = MEASURED_STOPPED;
        if (signal_number < 0 && trial->tick)
            trial->tick(trial->context);
    }
}

/* A signal that is ignored, as under nohup, stays so. */
static void signals_choose(sigset_t *awaited)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    signal(SIGCHLD, SIG_DFL);
    sigemptyset(awaited);
    sigaddset(awaited, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        struct sigaction action;
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(awaited, endings[i]);
    }
}

static double microseconds_whole(double seconds)
{
    return round(seconds * 1e6) / 1e6;
}

int measure_run(const struct trial *trial, struct measurement *measurement, struct error *error)
{
    *measurement = (struct measurement){.outcome = MEASURED_WHOLE};
    if (guard_start(error) < 0)
        return -1;
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
        return error_errno(error, "cannot follow the command's processes");
    sigset_t awaited, before;
    signals_choose(&awaited);
    pthread_sigmask(SIG_BLOCK, &awaited, &before);
    struct copies copies = {memory_new(trial->count, sizeof(pid_t)), .measurement = measurement};
    int status = 0;
    double busy = processors_busy(), start = io_now();
    while (copies.count < trial->count && status == 0) {
        if (copy_start(trial->commands[copies.count], &before, &copies.groups[copies.count]) < 0) {
            status = error_errno(error, "cannot start /bin/sh");
        } else {
            guard_add(copies.groups[copies.count++]);
            copies.running++;
        }
    }
    if (status == 0)
        copies_await(&copies, trial, &awaited, start + trial->seconds);
    measurement->wall = microseconds_whole(io_now() - start);
    for (size_t copy = 0; copy < copies.count; copy++)
        if (copies.groups[copy])
            kill(-copies.groups[copy], SIGKILL);
    for (size_t copy = 0; copy < copies.count; copy++)
        if (copies.groups[copy])
            copy_end(&copies, copy);
    measurement->cpu = microseconds_whole(measurement->cpu);
    measurement->others = processors_busy() - busy - measurement->cpu;
    free(copies.groups);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}

bool measure_command_fill(struct buffer *out, const char *command, const char *word)
{
    const char *rest = command;
    for (const char *at; (at = strstr(rest, "{}")); rest = at + 2) {
        buffer_put(out, rest, (size_t)(at - rest));
        buffer_put_text(out, word);
    }
    buffer_put_text(out, rest);
    return rest != command;
}
