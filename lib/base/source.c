/* The bytes of a descriptor, inflated if they are gzip. */
#include "base/source.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/io.h"

enum { PACKED_BLOCK = 1 << 16, WIDE_PIPE = 1 << 20, WIDEN_AFTER = 1 << 22 };

static const unsigned char gzip_magic[] = {0x1f, 0x8b};

struct source {
    int fd;
    const char *name;
    bool may_block, ended;
    enum { FORM_UNKNOWN, FORM_PLAIN, FORM_GZIP } form;
    uint64_t total;     /* bytes read from the descriptor */
    struct buffer held; /* bytes to give before any more are read */
    size_t held_given;
    z_stream stream;
    unsigned char *packed;
    bool in_member;
    bool is_text;         /* gzip may begin where a line does */
    char last;            /* the last byte that was given, if it is text */
    struct buffer unused; /* gzip that was read along with the text before it */
    ssize_t (*read)(void *context, void *bytes, size_t room, int wait_ms, struct error *error);
    void *context;
};

struct source *source_new(int fd, const char *name)
{
    struct source *source = memory_new(1, sizeof *source);
    struct stat status;
    source->fd = fd;
    source->name = name;
    source->may_block = fstat(fd, &status) != 0 || !S_ISREG(status.st_mode);
    return source;
}

struct source *source_of_function(ssize_t (*read)(void *context, void *bytes, size_t room,
                                                  int wait_ms, struct error *error),
                                  void *context)
{
    struct source *source = memory_new(1, sizeof *source);
    *source = (struct source){.fd = -1, .form = FORM_PLAIN, .read = read, .context = context};
    return source;
}

void source_free(struct source *source)
{
    if (!source)
        return;
    if (source->form == FORM_GZIP)
        inflateEnd(&source->stream);
    free(source->packed);
    buffer_free(&source->held);
    buffer_free(&source->unused);
    free(source);
}

void source_unread(struct source *source, struct span bytes)
{
    struct buffer joined = {0};
    buffer_put(&joined, bytes.data, bytes.length);
    buffer_drop(&source->held, source->held_given);
    buffer_put(&joined, source->held.data, source->held.length);
    buffer_free(&source->held);
    source->held = joined;
    source->held_given = 0;
}

static ssize_t held_read(struct source *source, void *bytes, size_t room)
{
    size_t length = MIN(room, source->held.length - source->held_given);
    memcpy(bytes, source->held.data + source->held_given, length);
    source->held_given += length;
    if (source->held_given == source->held.length) {
        buffer_free(&source->held);
        source->held_given = 0;
    }
    return (ssize_t)length;
}

static ssize_t descriptor_read(struct source *source, void *bytes, size_t room, int wait_ms,
                               struct error *error)
{
    if (source->read)
        return source->read(source->context, bytes, room, wait_ms, error);
    if (source->ended)
        return SOURCE_END;
    if (source->may_block && wait_ms >= 0) {
        int ready = poll(&(struct pollfd){source->fd, POLLIN, 0}, 1, wait_ms);
        if (ready == 0 || (ready < 0 && errno == EINTR))
            return SOURCE_PAUSED;
    }
    ssize_t got = io_read(source->fd, bytes, room);
    if (got < 0)
        return error_errno(error, "%s", source->name);
    source->ended = got == 0;
    /* A busy pipe is worth widening, so that its writer runs while these bytes are worked on. */
    if (source->may_block && source->total < WIDEN_AFTER && source->total + got >= WIDEN_AFTER)
        fcntl(source->fd, F_SETPIPE_SZ, WIDE_PIPE);
    source->total += (uint64_t)got;
    return got;
}

/* Between members, passes over the zeros with which tapes and some archivers pad a file. */
static void member_seek(struct source *source)
{
    z_stream *stream = &source->stream;
    for (; stream->avail_in && *stream->next_in == 0; stream->avail_in--)
        stream->next_in++;
    source->in_member = stream->avail_in > 0;
}

static ssize_t gzip_read(struct source *source, void *bytes, size_t room, int wait_ms,
                         struct error *error)
{
    z_stream *stream = &source->stream;
    stream->next_out = bytes;
    stream->avail_out = (uInt)MIN(room, INT_MAX);
    for (;;) {
        if (!source->in_member)
            member_seek(source);
        int status = source->in_member ? inflate(stream, Z_NO_FLUSH) : Z_OK;
        if (status == Z_STREAM_END) {
            source->in_member = false;
            inflateReset(stream);
        } else if (status != Z_OK && status != Z_BUF_ERROR) {
            return error_set(error, "%s: damaged gzip data: %s", source->name,
                             stream->msg ? stream->msg : zError(status));
        }
        if (stream->next_out != bytes)
            return stream->next_out - (unsigned char *)bytes;
        if (stream->avail_in)
            continue;
        ssize_t got = descriptor_read(source, source->packed, PACKED_BLOCK, wait_ms, error);
        if (got == SOURCE_END && source->in_member)
            return error_set(error, "%s: the gzip data is cut short", source->name);
        if (got <= 0)
            return got;
        stream->next_in = source->packed;
        stream->avail_in = (uInt)got;
    }
}

/* Moves the bytes that are held to the inflater. */
static int gzip_start(struct source *source, struct error *error)
{
    enum { GZIP_ONLY = 16 };
    int status = inflateInit2(&source->stream, MAX_WBITS + GZIP_ONLY);
    if (status != Z_OK)
        return error_set(error, "%s: %s", source->name, zError(status));
    source->form = FORM_GZIP;
    source->packed = memory_resize(NULL, PACKED_BLOCK, 1);
    source->unused = source->held;
    source->stream.next_in = (unsigned char *)source->unused.data;
    source->stream.avail_in = (uInt)source->unused.length;
    source->held = (struct buffer){0};
    return 0;
}

/* Reads until the form is known, and then returns 1. */
static ssize_t form_find(struct source *source, int wait_ms, struct error *error)
{
    enum { FIRST_BLOCK = 4096 };
    struct buffer *held = &source->held;
    while (held->length < sizeof gzip_magic &&
           (!held->length || (unsigned char)*held->data == gzip_magic[0])) {
        ssize_t got =
            descriptor_read(source, buffer_reserve(held, FIRST_BLOCK), FIRST_BLOCK, wait_ms, error);
        if (got < 0)
            return got;
        if (got == SOURCE_END)
            break;
        held->length += (size_t)got;
    }
    if (held->length >= sizeof gzip_magic && !memcmp(held->data, gzip_magic, sizeof gzip_magic))
        return gzip_start(source, error) < 0 ? SOURCE_FAILED : 1;
    source->form = FORM_PLAIN;
    source->last = '\0';
    return 1;
}

void source_expect_text(struct source *source, const char *name)
{
    source->is_text = true;
    source->name = name;
}

/* Gives the text up to a line that may begin gzip, and leaves that for form_find to judge. */
static size_t text_end_find(struct source *source, const char *bytes, size_t length)
{
    const char *at = bytes, *end = bytes + length;
    for (; (at = memchr(at, gzip_magic[0], (size_t)(end - at))); at++) {
        if ((at > bytes ? at[-1] : source->last) != '\n' ||
            (at + 1 < end && (unsigned char)at[1] != gzip_magic[1]))
            continue;
        source_unread(source, (struct span){at, (size_t)(end - at)});
        source->form = FORM_UNKNOWN;
        return (size_t)(at - bytes);
    }
    source->last = end[-1];
    return length;
}

ssize_t source_read(struct source *source, void *bytes, size_t room, int wait_ms,
                    struct error *error)
{
    for (;;) {
        ssize_t got = source->form == FORM_UNKNOWN ? form_find(source, wait_ms, error) : 1;
        if (got < 0)
            return got;
        if (source->held.length)
            got = held_read(source, bytes, room);
        else if (source->form == FORM_GZIP)
            got = gzip_read(source, bytes, room, wait_ms, error);
        else
            got = descriptor_read(source, bytes, room, wait_ms, error);
        if (got <= 0 || !source->is_text || source->form == FORM_GZIP)
            return got;
        size_t length = text_end_find(source, bytes, (size_t)got);
        if (length)
            return (ssize_t)length;
    }
}
