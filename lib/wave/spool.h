/*
 * A queue of bytes that must wait. The spools of a process share a little memory, and beyond it
 * one unlinked file in $TMPDIR, up to a limit. All zeros is an empty spool. Not for several
 * threads.
 *
 * Bytes keep their position while they are held: the spool has those in [start, end).
 * A failure is remembered, not returned: call spool_check before acting on what was read.
 */
#ifndef WAVE_SPOOL_H
#define WAVE_SPOOL_H

#include "base/buffer.h"

/* The default size of the file; TBON_SPOOL_LIMIT overrides it. */
#define SPOOL_LIMIT ((uint64_t)16 << 30)

struct spool {
    uint64_t start, end;
    uint64_t base; /* the position of the first page's first byte */
    struct spool_page *pages;
    size_t first_page, page_count, page_capacity;
};

void spool_put(struct spool *spool, const void *bytes, size_t length);
/* Appends what `from` has in [start, end). */
void spool_put_spooled(struct spool *spool, const struct spool *from, uint64_t start, uint64_t end);
/* At least one of the bytes in [start, end), which last until the next call on any spool. */
struct span spool_peek(const struct spool *spool, uint64_t start, uint64_t end);
void spool_read(const struct spool *spool, uint64_t position, void *out, size_t length);
/* Replaces bytes that are held. */
void spool_patch(struct spool *spool, uint64_t position, const void *bytes, size_t length);
/* Forgets the bytes before a position. */
void spool_drop(struct spool *spool, uint64_t position);
/* Forgets the bytes from a position on. */
void spool_cut(struct spool *spool, uint64_t position);
void spool_free(struct spool *spool);

/* Lets the spools of this process have so many bytes of memory more, or fewer. */
void spool_allow(int64_t bytes);

/* Returns -1 if any spool has lost bytes: the file could not be written, or passed its limit. */
int spool_check(struct error *error);
/* Forgets a failure, and gives back the file. Every spool must have been freed. */
void spool_restart(void);

static inline uint64_t spool_size(const struct spool *spool)
{
    return spool->end - spool->start;
}

#endif
