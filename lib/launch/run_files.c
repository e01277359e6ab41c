/* Files that come down the tree. They stay for the node's life, for later streams too. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "launch/copy.h"
#include "launch/guard.h"
#include "launch/meeting.h"
#include "launch/run.h"

void run_file_describe(struct buffer *out, const char *name, bool executable, bool last)
{
    buffer_put_span(out, span_of(name));
    buffer_put_u8(out, executable);
    buffer_put_u8(out, last);
}

/* On a host, the cache is a place where programs are known to run. */
static int directory_make(struct site *site, struct error *error)
{
    struct buffer path = {0};
    int status = guard_start(error);
    if (site->kind == SITE_REMOTE && access(copy_directory(), W_OK) == 0)
        buffer_put_text(&path, copy_directory());
    else if (status == 0)
        status = meeting_directory(&path, error);
    buffer_put_text(&path, "/files-XXXXXX");
    if (status < 0 || !mkdtemp(buffer_string(&path))) {
        if (status == 0)
            error_describe_errno(error, "%s", path.data);
        buffer_free(&path);
        return -1;
    }
    site->files = path.data;
    guard_set_directory(site->files);
    return 0;
}

static void arriving_put(const struct run *run, struct buffer *path)
{
    buffer_printf(path, "%s/.arriving-%u", run->site->files, run->stream->id);
}

void run_file_abandon(struct run *run)
{
    if (run->file < 0)
        return;
    struct buffer path = {0};
    arriving_put(run, &path);
    close(run->file);
    unlink(buffer_string(&path));
    buffer_free(&path);
}

/* A file takes its name only when it is whole, so a running command never sees half of one. */
static int piece_store(struct run *run, const char *name, struct cursor *piece, struct error *error)
{
    bool executable = cursor_u8(piece), last = cursor_u8(piece);
    if (piece->failed || strchr(name, '/'))
        return error_set(error, "a damaged file came down");
    if (!run->site->files && directory_make(run->site, error) < 0)
        return -1;
    struct buffer arriving = {0}, whole = {0};
    arriving_put(run, &arriving);
    buffer_printf(&whole, "%s/%s", run->site->files, name);
    if (run->file < 0)
        run->file = open(buffer_string(&arriving), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC,
                         executable ? 0700 : 0600);
    bool stored = run->file >= 0 && io_write(run->file, piece->at, piece->left) == 0;
    if (stored && last) {
        stored = close(run->file) == 0 && rename(arriving.data, buffer_string(&whole)) == 0;
        run->file = -1;
    }
    int status = stored ? 0 : error_errno(error, "%s", buffer_string(&whole));
    buffer_free(&arriving);
    buffer_free(&whole);
    return status;
}

void run_file(void *site, struct stream *stream, struct span piece)
{
    (void)site;
    struct cursor cursor = cursor_of(piece);
    char *name = cursor_string(&cursor);
    struct error error;
    if (piece_store(stream->driver, name, &cursor, &error) < 0)
        stream_break(stream, "%s", error.text);
    free(name);
}
