/*
 * A loop such as `while read host` shares its input with the programs that it runs, so data on
 * stdin is not always meant for us. It is if the parent process has no way to read it.
 */
#include "cmd/spawn/unsent.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "cli/cli.h"

enum { LOOKS_MAX = 10, LOOK_PAUSE_MS = 10, WRITER_WAIT_MS = 1000 };

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool stdin_has_data(const struct stat *input)
{
    int waiting = 0;
    if (S_ISREG(input->st_mode))
        return lseek(STDIN_FILENO, 0, SEEK_CUR) < input->st_size;
    return S_ISFIFO(input->st_mode) && ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && waiting > 0;
}

/* The mode of a descriptor's link tells the ends of a pipe apart. */
static bool parent_may_read(const struct stat *input)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/fd", (int)getppid());
    DIR *descriptors = opendir(path);
    if (!descriptors)
        return true;
    bool reads = false;
    for (const struct dirent *entry; !reads && (entry = readdir(descriptors));) {
        struct stat link, file;
        reads = fstatat(dirfd(descriptors), entry->d_name, &link, AT_SYMLINK_NOFOLLOW) == 0 &&
                (link.st_mode & S_IRUSR) &&
                fstatat(dirfd(descriptors), entry->d_name, &file, 0) == 0 &&
                is_same_file(&file, input);
    }
    closedir(descriptors);
    return reads;
}

/*
 * An option may read stdin: as "-", or by a name such as /dev/stdin, which opens it anew and so
 * leaves it looking unread. The command's words name files on the hosts.
 */
static bool stdin_is_named(const struct spawn_options *options, const struct stat *input)
{
    if (options->where.topology && strcmp(options->where.topology, "-") == 0)
        return true;
    for (char *const *word = options->words; word < options->command; word++) {
        const char *path = strchr(*word, '/');
        struct stat file;
        if (path && stat(path, &file) == 0 && is_same_file(&file, input))
            return true;
    }
    return false;
}

/* Another parent, such as git with a hook, may offer data that nobody has to want. */
static bool parent_is_shell(void)
{
    static const char *const shells[] = {"sh",    "bash", "dash", "zsh", "ksh",
                                         "ksh93", "mksh", "tcsh", "fish"};
    char link[32], program[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/%d/exe", (int)getppid());
    const char *slash =
        readlink(link, program, sizeof program - 1) > 0 ? strrchr(program, '/') : NULL;
    for (size_t i = 0; slash && i < COUNT_OF(shells); i++)
        if (strcmp(slash + 1, shells[i]) == 0)
            return true;
    return false;
}

/* A shell that builds a pipeline holds each pipe for a moment, though not as its own stdin. */
static bool parent_keeps(const struct stat *input)
{
    char path[32];
    struct stat own;
    snprintf(path, sizeof path, "/proc/%d/fd/0", (int)getppid());
    if (stat(path, &own) == 0 && is_same_file(&own, input))
        return true;
    for (int i = 0; S_ISFIFO(input->st_mode) && i < LOOKS_MAX && parent_may_read(input); i++)
        poll(NULL, 0, LOOK_PAUSE_MS);
    return parent_may_read(input);
}

static bool redirects_to_file(const char *text)
{
    for (const char *at = text; (at = strchr(at, '>'));) {
        at += strspn(at, "> ");
        if (*at != '&' && strncmp(at, "/dev/", strlen("/dev/")) != 0)
            return true;
    }
    return false;
}

static bool has_word(const char *text, const char *word)
{
    for (const char *at = text; (at = strstr(at, word)); at++)
        if ((at == text || strchr(" /|;&(", at[-1])) && strchr(" ", at[strlen(word)]))
            return true;
    return false;
}

/* Whether the command could replace a file with its empty input. */
static bool command_may_store(char *const *words)
{
    for (; words && *words; words++)
        if (redirects_to_file(*words) || has_word(*words, "tee") || has_word(*words, "dd") ||
            has_word(*words, "sponge") || has_word(*words, "crontab") ||
            strstr(*words, "/dev/stdin"))
            return true;
    return false;
}

void unsent_refuse(const struct spawn_options *options)
{
    struct stat input;
    if (fstat(STDIN_FILENO, &input) != 0 || !(S_ISFIFO(input.st_mode) || S_ISREG(input.st_mode)) ||
        !command_may_store(options->command) || !parent_is_shell() || parent_keeps(&input) ||
        stdin_is_named(options, &input))
        return;
    poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, WRITER_WAIT_MS);
    if (stdin_has_data(&input))
        cli_usage("the commands would not get stdin: --stdin all sends it, and < /dev/null runs "
                  "them without");
}

void unsent_warn(const struct spawn_options *options)
{
    struct stat input;
    if (fstat(STDIN_FILENO, &input) == 0 && stdin_has_data(&input) && !parent_may_read(&input) &&
        !stdin_is_named(options, &input))
        cli_warn("stdin was not sent, and the commands read nothing: --stdin all sends it");
}
