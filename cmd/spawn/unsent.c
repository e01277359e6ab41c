/*
 * A loop such as `while read host` shares its input with the programs that it runs, so data on
 * stdin is not always meant for us. It is if the parent process has no way to read it.
 */
#include "cmd/spawn/unsent.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/cli.h"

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

/* A file that is read by a name such as /dev/stdin is opened anew, and so seems unread. */
static bool stdin_is_named(char *const *arguments, const struct stat *input)
{
    for (; *arguments; arguments++) {
        const char *path = strchr(*arguments, '/');
        struct stat file;
        if (path && stat(path, &file) == 0 && is_same_file(&file, input))
            return true;
    }
    return false;
}

void unsent_warn(char *const *arguments)
{
    struct stat input;
    if (fstat(STDIN_FILENO, &input) == 0 && stdin_has_data(&input) && !parent_may_read(&input) &&
        !stdin_is_named(arguments, &input))
        cli_warn("stdin was not sent, and the commands read nothing: --stdin all sends it");
}
