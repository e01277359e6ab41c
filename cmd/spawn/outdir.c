/* Writing the files of --outdir. None is kept open, since there may be too many. */
#include "cmd/spawn/outdir.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"

static const char *path_get(const char *folder, const struct plan *plan, uint32_t rank,
                            struct buffer *path)
{
    path->length = 0;
    buffer_printf(path, "%s/", folder);
    plan_leaf_name(plan, rank, true, path);
    return buffer_string(path);
}

void outdir_start(const char *folder, const struct plan *plan, const struct rank_set *ranks)
{
    struct buffer path = {0};
    buffer_printf(&path, "%s/.", folder);
    if ((mkdir(folder, 0777) != 0 && errno != EEXIST) || access(buffer_string(&path), W_OK) != 0)
        cli_fail("%s: %s", folder, strerror(errno));
    for (size_t i = 0; i < ranks->count; i++)
        for (uint32_t rank = ranks->runs[i].first; rank < ranks->runs[i].end; rank++)
            if (unlink(path_get(folder, plan, rank, &path)) != 0 && errno != ENOENT)
                cli_fail("%s: %s", path.data, strerror(errno));
    buffer_free(&path);
}

void outdir_put(const char *folder, const struct plan *plan, uint32_t rank,
                const struct spool *lane, const struct item *item)
{
    struct buffer path = {0};
    int fd = open(path_get(folder, plan, rank, &path),
                  O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0666);
    bool stored = fd >= 0;
    for (uint64_t at = item->body; stored && at < item->body_end;) {
        struct span piece = spool_peek(lane, at, item->body_end);
        stored = io_write(fd, piece.data, piece.length) == 0;
        at += piece.length;
    }
    if (!stored || close(fd) != 0)
        cli_fail("%s: %s", path.data, strerror(errno));
    buffer_free(&path);
}
