/*
 * Files that come down the tree. Each run that sends some gets a directory of its own, to which the
 * files of earlier runs are added under the names that are still free. A run that sends none shares
 * the latest directory. What only passed through a host is kept apart from what was sent to it, and
 * is seen only by the reducers of runs that pass through again.
 */
#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/io.h"
#include "launch/copy.h"
#include "launch/run.h"
#include "launch/unix_socket.h"

struct file_set {
    struct scratch directory;
    unsigned users; /* runs, `latest_own` and `latest_relayed` */
};

static struct file_set *latest_own, *latest_relayed;

void run_file_describe(struct buffer *out, const char *name, const struct stat *status, bool last)
{
    buffer_put_span(out, span_of(name));
    buffer_put_varint(out, status->st_mode & 0777);
    buffer_put_u64(out, (uint64_t)status->st_mtime);
    buffer_put_u8(out, last);
}

const char *run_files_path(const struct run *run)
{
    return run->files ? run->files->directory.path : NULL;
}

static void set_release(struct file_set *set)
{
    if (!set || --set->users > 0)
        return;
    scratch_remove(&set->directory);
    free(set);
}

/* On a remote host the files go beside the self-copy, where programs are known to be runnable. */
static int parent_put(const struct run *run, struct buffer *path, struct error *error)
{
    if (run->owner->kind != NODE_PROCESS_REMOTE || access(copy_directory(), W_OK) != 0)
        return unix_socket_directory(path, error);
    buffer_put_text(path, copy_directory());
    return 0;
}

static int set_make(const struct run *run, struct file_set **made, struct error *error)
{
    struct buffer parent = {0};
    struct file_set set = {.users = 1};
    int status = parent_put(run, &parent, error);
    if (status == 0 && (status = scratch_make(&set.directory, buffer_string(&parent), error)) == 0)
        *made = memory_copy(&set, sizeof set);
    buffer_free(&parent);
    return status;
}

static void files_link(const struct file_set *set, const struct file_set *from)
{
    DIR *earlier = from ? opendir(from->directory.path) : NULL;
    if (!earlier)
        return;
    for (const struct dirent *entry; (entry = readdir(earlier));)
        linkat(dirfd(earlier), entry->d_name, set->directory.lock, entry->d_name, 0);
    closedir(earlier);
}

static void leftovers_sweep(const struct run *run)
{
    static bool swept;
    struct buffer parent = {0};
    struct error ignored;
    bool keeps_files =
        run->owner->kind == NODE_PROCESS_REMOTE || run->stream->node->plan->depth == 0;
    if (!swept && keeps_files && parent_put(run, &parent, &ignored) == 0)
        scratch_sweep(buffer_string(&parent));
    swept = true;
    buffer_free(&parent);
}

static void latest_replace(struct file_set **latest, struct file_set *set)
{
    set->users++;
    set_release(*latest);
    *latest = set;
}

static int files_keep(struct run *run, struct error *error)
{
    struct file_set *relayed = NULL;
    if (run->leaf_count && latest_own != latest_relayed) {
        if (set_make(run, &relayed, error) != 0)
            return -1;
        files_link(relayed, run->files);
        files_link(relayed, latest_relayed);
    }
    files_link(run->files, run->leaf_count ? latest_own : latest_relayed);
    if (run->leaf_count)
        latest_replace(&latest_own, run->files);
    latest_replace(&latest_relayed, relayed ? relayed : run->files);
    set_release(relayed);
    return 0;
}

void run_files_settle(struct run *run)
{
    struct error error;
    run->files_settled = true;
    leftovers_sweep(run);
    if (!run->files) {
        run->files = run->leaf_count ? latest_own : latest_relayed;
        if (run->files)
            run->files->users++;
    } else if (files_keep(run, &error) < 0) {
        stream_break(run->stream, "%s", error.text);
    }
}

void run_files_release(struct run *run)
{
    if (run->file >= 0)
        close(run->file);
    set_release(run->files);
}

static int piece_store(struct run *run, const char *name, struct cursor *piece, struct error *error)
{
    mode_t mode = (mode_t)cursor_bounded(piece, 0777);
    struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = (time_t)cursor_u64(piece)}};
    bool last = cursor_u8(piece);
    if (piece->failed || strchr(name, '/') || run->files_settled)
        return error_set(error, "a damaged file came down");
    if (!run->files && set_make(run, &run->files, error) != 0)
        return -1;
    if (run->file < 0)
        run->file =
            openat(run->files->directory.lock, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool stored = run->file >= 0 && io_write(run->file, piece->at, piece->left) == 0;
    if (stored && last) {
        stored = fchmod(run->file, mode | S_IRUSR) == 0 && futimens(run->file, times) == 0;
        stored &= close(run->file) == 0;
        run->file = -1;
    }
    return stored ? 0 : error_errno(error, "%s/%s", run_files_path(run), name);
}

void run_file(struct stream *stream, struct span piece)
{
    struct cursor cursor = cursor_of(piece);
    char *name = cursor_string(&cursor);
    struct error error;
    if (piece_store(stream->driver, name, &cursor, &error) < 0)
        stream_break(stream, "%s", error.text);
    free(name);
}
