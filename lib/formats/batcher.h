/* Turning a chunk of a format's rows into batches. Each worker has a batcher of its own. */
#pragma once

#include "formats/row.h"

/* The consumer's projection of an input. */
struct row_plan {
    struct row_input *input;
    const struct origin *origin;
    enum projection *projections;
    bool want_lines;
};

/* All zeros is a batcher whose chunk is used up. */
struct batcher {
    struct text_chunk chunk;
    struct batch batch;

    struct row_scan scan;
    struct gathered *gathered; /* the values of each wanted column, as text */
    size_t gathered_count;
    struct buffer written, written_ends;
    uint32_t *lines;
    size_t row, row_count, row_capacity; /* of the rows that are gathered; `row` is the next */
    size_t row_limit; /* for the next batch, if a change of type cut the last short; or 0 */
    bool failed;      /* the row after these is bad */
    bool has_truths;  /* some wanted key has them */
    struct error fault;
    struct column *columns;
    struct place place;
};

void batcher_free(struct batcher *batcher);
/* Call this after the chunk has been replaced. */
void batcher_rewind(struct batcher *batcher, const struct row_plan *plan);

static inline bool batcher_is_done(const struct batcher *batcher)
{
    return batcher->row == batcher->row_count && batcher->scan.at == batcher->scan.end &&
           !batcher->failed;
}

/*
 * Makes the chunk's next batch, of at most `limit` rows, and returns 1; or 0 at its end. All the
 * rows before a bad one are returned first, and the next call fails.
 */
int batcher_next(struct batcher *batcher, const struct row_plan *plan, size_t limit,
                 struct error *error);
