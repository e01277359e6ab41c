/* Output files that appear whole or not at all: written under another name, then renamed. */
#include "cli/outfile.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "cli/cli.h"

enum { LINKS_MAX = 40 };

struct outfile {
    struct outfile *next;
    int fd;
    pid_t owner;
    char *name;               /* as the user gave it */
    char *target, *temporary; /* NULL for what is written directly */
};

/* Entries are only ever added, so a signal's handler can walk the list. */
static struct outfile *volatile outfiles;

static void temporaries_remove(void)
{
    for (const struct outfile *file = outfiles; file; file = file->next)
        if (file->fd >= 0 && file->temporary && file->owner == getpid())
            unlink(file->temporary);
}

static const int fatal_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGABRT};

static void signal_caught(int number)
{
    temporaries_remove();
    signal(number, SIG_DFL);
    raise(number);
}

/* Does nothing. Unlike SIG_IGN, a handler is not inherited by commands that are run. */
static void pipe_broke(int number)
{
    (void)number;
}

/* A signal that the program handles itself is left to it; exit then cleans up. */
static void cleanup_arrange(void)
{
    atexit(temporaries_remove);
    /* A closed pipe must not end the program as a success while a file is unfinished. */
    signal(SIGPIPE, pipe_broke);
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
        struct sigaction old;
        if (sigaction(fatal_signals[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            signal(fatal_signals[i], signal_caught);
    }
}

static _Noreturn void path_fail(const char *path)
{
    cli_fail("%s: %s", path, strerror(errno));
}

static int directory_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path + 1) : 0;
}

/* Returns where symbolic links lead, even if nothing is there; NULL for a descriptor in /proc. */
static char *links_follow(const char *path)
{
    char *current = memory_string(path), link[PATH_MAX];
    struct stat status, proc;
    bool has_proc = stat("/proc/self", &proc) == 0;
    for (int i = 0; i < LINKS_MAX && lstat(current, &status) == 0 && S_ISLNK(status.st_mode); i++) {
        if (has_proc && status.st_dev == proc.st_dev) {
            free(current);
            return NULL;
        }
        ssize_t length = readlink(current, link, sizeof link);
        if (length <= 0)
            path_fail(path);
        struct buffer next = {0};
        buffer_printf(&next, "%.*s%.*s", link[0] == '/' ? 0 : directory_length(current), current,
                      (int)length, link);
        free(current);
        current = buffer_string(&next);
    }
    return current;
}

/* The temporary file gets the old file's owner and mode, or the mode that a new file would have. */
static void temporary_open(struct outfile *file, const struct stat *old)
{
    static bool arranged;
    if (!arranged)
        cleanup_arrange();
    arranged = true;
    if (old && access(file->target, W_OK) != 0)
        path_fail(file->name);
    struct buffer temporary = {0};
    buffer_printf(&temporary, "%.*s.tbon-XXXXXX", directory_length(file->target), file->target);
    file->temporary = buffer_string(&temporary);
    file->fd = mkostemp(file->temporary, O_CLOEXEC);
    if (file->fd < 0)
        path_fail(file->name);
    mode_t mask = umask(0), mode = old ? old->st_mode & 0777 : 0666 & ~mask;
    umask(mask);
    if (old && fchown(file->fd, old->st_uid, old->st_gid) != 0 &&
        fchown(file->fd, (uid_t)-1, old->st_gid) != 0)
        mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3; /* another group gains nothing */
    fchmod(file->fd, mode);
}

int outfile_open(const char *path)
{
    if (!path || strcmp(path, "-") == 0)
        return STDOUT_FILENO;
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (!exists && (errno != ENOENT || !*path))
        path_fail(path);
    struct outfile *file = memory_new(1, sizeof *file);
    *file = (struct outfile){outfiles, -1, getpid(), memory_string(path), NULL, NULL};
    outfiles = file;
    if (!exists || S_ISREG(status.st_mode))
        file->target = links_follow(path);
    if (file->target)
        temporary_open(file, exists ? &status : NULL);
    else if ((file->fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC)) < 0)
        path_fail(path);
    return file->fd;
}

void outfile_commit(int fd)
{
    struct outfile *file = outfiles;
    while (file && file->fd != fd)
        file = file->next;
    if (!file)
        return;
    /* Some file systems report a full disk only now. */
    if ((file->temporary && fsync(fd) != 0 && errno != EINVAL) || close(fd) != 0 ||
        (file->temporary && rename(file->temporary, file->target) != 0))
        path_fail(file->name);
    file->fd = -1;
}
