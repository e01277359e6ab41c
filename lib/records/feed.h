/* Turns one stream's frames into a consumer's schemas and batches, in its projection's types. */
#pragma once

#include "records/frame.h"
#include "records/payload.h"
#include "table/cells.h"
#include "table/reader.h"

/* Set `sink`, and leave the rest zero. */
struct feed {
    struct sink *sink;
    struct stored_head head;
    bool raw;       /* the consumer wants neither their state nor their waves kept */
    size_t waiting; /* rows of the last ROWS frame that are yet to be delivered */

    struct origin own, origin;
    struct buffer host, inflated;
    bool live, has_tables, retyped;
    bool tables_due, origin_due; /* the consumer must be told, even if no rows follow */
    struct schema schema;
    struct column *columns, *slice;
    struct cells *converted;
    size_t converted_count;
    struct batch batch;
    struct place place;
    uint64_t rows_before;
};

/* Begins a segment. Rows that follow no ORIGIN frame are from `own`. */
void feed_start(struct feed *feed, const struct origin *own, bool live);
/* Takes any frame but START. After ROWS, the frame must last until no rows are waiting. */
int feed_frame(struct feed *feed, const struct frame *frame, struct error *error);
/* Delivers up to `limit` of the waiting rows. */
int feed_deliver(struct feed *feed, uint64_t limit, struct error *error);
void feed_free(struct feed *feed);
