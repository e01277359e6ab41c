/* Turns one stream's frames into a consumer's offers and batches, in the types that it wants. */
#ifndef TABLE_FEED_H
#define TABLE_FEED_H

#include "table/agreement.h"
#include "table/cells.h"
#include "table/frame.h"
#include "table/payload.h"
#include "table/place.h"

/* A consumer, and what all that feed it share. */
struct audience {
    const struct consumer *consumer;
    const void *speaker; /* whose offer it had last */
    struct agreement agreement;
    bool live;   /* every wave is, whatever its input */
    bool absent; /* rows are dropped */
};

/* Zeros and an audience are ready. */
struct feed {
    struct audience *audience;
    struct stored_head head;
    bool raw;       /* the consumer last took these rows as raw ones */
    size_t waiting; /* rows of the last ROWS frame that are yet to be delivered */

    struct origin own, origin;
    struct buffer host, inflated;
    bool live, has_tables, retyped;
    bool tables_due, origin_due; /* to be offered, even if no rows follow */
    struct offer offer;
    struct column *columns, *slice;
    struct cells *converted;
    size_t converted_count;
    struct batch batch;
    struct place place;
    uint64_t rows_before;
};

/* Begins a segment, whose rows are from `own` where it does not say. */
void feed_start(struct feed *feed, const struct origin *own, bool live);
/* Takes any frame but START. After ROWS, the frame must last until no rows are waiting. */
int feed_frame(struct feed *feed, const struct frame *frame, struct error *error);
/* Delivers up to `most` of the waiting rows. */
int feed_deliver(struct feed *feed, uint64_t most, struct error *error);
void feed_free(struct feed *feed);

#endif
