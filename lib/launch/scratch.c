/* A scratch directory is locked while in use. Its name has the host's, for shared file systems. */
#include "launch/scratch.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/hash.h"
#include "launch/guard.h"

enum { DIRECTORY_FLAGS = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC };

static void prefix_put(struct buffer *out)
{
    struct utsname host = {0};
    uname(&host);
    buffer_printf(out, "tbon-run-%016llx-",
                  (unsigned long long)hash_bytes(host.nodename, strlen(host.nodename)));
}

void scratch_sweep(const char *parent)
{
    DIR *directory = opendir(parent);
    if (!directory)
        return;
    struct buffer prefix = {0}, path = {0};
    prefix_put(&prefix);
    for (const struct dirent *entry; (entry = readdir(directory));) {
        if (strncmp(entry->d_name, prefix.data, prefix.length) != 0)
            continue;
        path.length = 0;
        buffer_printf(&path, "%s/%s", parent, entry->d_name);
        int fd = open(buffer_string(&path), DIRECTORY_FLAGS);
        if (fd < 0)
            continue;
        struct stat found;
        if (fstat(fd, &found) == 0 && found.st_uid == geteuid() &&
            flock(fd, LOCK_EX | LOCK_NB) == 0)
            directory_remove(path.data);
        close(fd);
    }
    closedir(directory);
    buffer_free(&prefix);
    buffer_free(&path);
}

/* Fails if another node's sweep took the directory before it was locked. */
static bool directory_lock(struct scratch *scratch, const char *path)
{
    scratch->lock = open(path, DIRECTORY_FLAGS);
    if (scratch->lock < 0)
        return false;
    flock(scratch->lock, LOCK_SH);
    if (access(path, F_OK) == 0)
        return true;
    close(scratch->lock);
    return false;
}

int scratch_make(struct scratch *scratch, const char *parent, struct error *error)
{
    enum { TRIES = 20 };
    if (guard_start(error) < 0)
        return -1;
    scratch_sweep(parent);
    struct buffer path = {0};
    for (int try = 0; try < TRIES; try++) {
        path.length = 0;
        buffer_printf(&path, "%s/", parent);
        prefix_put(&path);
        buffer_put_text(&path, "XXXXXX");
        if (!mkdtemp(buffer_string(&path)))
            break;
        if (directory_lock(scratch, path.data)) {
            scratch->path = path.data;
            guard_add_directory(scratch->path);
            return 0;
        }
    }
    error_describe_errno(error, "%s", parent);
    buffer_free(&path);
    return -1;
}

void scratch_remove(struct scratch *scratch)
{
    if (!scratch->path)
        return;
    directory_remove(scratch->path);
    guard_remove_directory(scratch->path);
    close(scratch->lock);
    free(scratch->path);
    scratch->path = NULL;
}
