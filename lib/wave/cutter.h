/* Cuts what a process writes into waves, without looking into its tables. */
#pragma once

#include "records/frame.h"
#include "wave/portion.h"

/* Set the first group of members, and leave the rest zero. */
struct cutter {
    void *context;
    /* A whole wave, as the bytes in [start, end). Its coverage is the callee's to fill. */
    void (*wave)(void *context, struct portion *portion, const struct spool *spool, uint64_t start,
                 uint64_t end);
    /* If set, text goes here as it comes, and its wave is empty. */
    void (*text)(void *context, struct span bytes);
    bool at_once;         /* even the waves of a segment that is not live go on as they end */
    bool trusts_rows;     /* their checksums are left to whoever reads them next */
    struct buffer origin; /* an ORIGIN frame for each wave of records, or empty */

    enum frame_sniff form;
    bool in_segment, live, in_wave;
    bool aborting; /* A segment has begun inside another, which only a writer that fails may do. */
    uint64_t next_number, wave_start;
    struct buffer pending, head;
    struct portion portion;
    struct wave_mark mark;
    struct spool held;
    struct piece *pieces; /* the held waves, which later segments may add to */
    size_t piece_count, piece_capacity;
};

int cutter_feed(struct cutter *cutter, struct span bytes, struct error *error);
/* The output has ended and is to count: passes on what is held. Cut records are an error. */
int cutter_finish(struct cutter *cutter, struct error *error);
void cutter_free(struct cutter *cutter);
