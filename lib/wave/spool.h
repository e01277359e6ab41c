/*
 * A queue of bytes that must wait. The spools of a process share a little memory, and beyond it
 * one unlinked file in $TMPDIR, up to a limit. All zeros is an empty spool. Not for several
 * threads.
 *
 * Bytes keep their position while they are held: the spool has those in [start, end).
 * A failure is remembered, not returned: call spool_check before acting on what was read.
 */
#pragma once

#include "base/buffer.h"

/* The default size of the file; TBON_SPOOL_LIMIT overrides it. */
#define SPOOL_LIMIT ((uint64_t)16 << 30)

struct spool {
    uint64_t start, end;
    struct spool_extent *extents; /* those in [first, last) are in use */
    size_t first, last, capacity;
    struct spool_page *tail; /* the page that bytes are put in */
    char *room;              /* where they go; `room_left` is 0 unless that follows `end` */
    size_t room_left;
    const char *front; /* the byte at `start`, if `front_left` bytes from there are in memory */
    size_t front_left;
};

/* The slow cases of the three functions that follow. */
void spool_put_paged(struct spool *spool, const void *bytes, size_t length);
struct span spool_peek_paged(const struct spool *spool, uint64_t start, uint64_t end);
void spool_read_paged(const struct spool *spool, uint64_t position, void *out, size_t length);

static inline void spool_put(struct spool *spool, const void *bytes, size_t length)
{
    if (length - 1 >= spool->room_left) {
        spool_put_paged(spool, bytes, length);
        return;
    }
    memcpy(spool->room, bytes, length);
    spool->room += length;
    spool->room_left -= length;
    spool->end += length;
}

/* At least one of the bytes in [start, end), which last until the next call on any spool. */
static inline struct span spool_peek(const struct spool *spool, uint64_t start, uint64_t end)
{
    if (end - spool->start - 1 >= spool->front_left)
        return spool_peek_paged(spool, start, end);
    return (struct span){spool->front + (start - spool->start), end - start};
}

static inline void spool_read(const struct spool *spool, uint64_t position, void *out,
                              size_t length)
{
    if (position + length - spool->start - 1 >= spool->front_left)
        spool_read_paged(spool, position, out, length);
    else
        memcpy(out, spool->front + (position - spool->start), length);
}

/* The bytes in [start, end) in one piece, which is copied to `scratch` only if it must be. */
static inline struct span spool_view(const struct spool *spool, uint64_t start, uint64_t end,
                                     struct buffer *scratch)
{
    struct span piece = start < end ? spool_peek(spool, start, end) : span_of("");
    if (piece.length == end - start)
        return piece;
    scratch->length = 0;
    spool_read_paged(spool, start, buffer_reserve(scratch, end - start), end - start);
    return (struct span){scratch->data, end - start};
}

/* As spool_put, but while memory allows, a long piece gets a page of its own and so stays whole. */
void spool_put_whole(struct spool *spool, struct span bytes);
/* Appends what another spool has in [start, end). The two share all but small pieces. */
void spool_put_spooled(struct spool *spool, const struct spool *from, uint64_t start, uint64_t end);
/* Replaces bytes that are held, and that no other spool has been given. */
void spool_patch(struct spool *spool, uint64_t position, const void *bytes, size_t length);
/* Forgets the bytes before a position. */
void spool_drop(struct spool *spool, uint64_t position);
void spool_free(struct spool *spool);

/* Lets the spools of this process have so many bytes of memory more, or fewer. */
void spool_allow(int64_t bytes);

/* Has `busy` called now and then during a long spool_put_spooled. It must touch no spool. */
void spool_when_busy(void (*busy)(void *context), void *context);

/* Returns -1 if any spool has lost bytes: the file could not be written, or passed its limit. */
int spool_check(struct error *error);
/* Forgets a failure, and gives back the file. Every spool must have been freed. */
void spool_restart(void);

static inline uint64_t spool_size(const struct spool *spool)
{
    return spool->end - spool->start;
}
