/*
 * Counts what has arrived of a stream, and when, without reading it: enough to tell that a whole
 * part of a wave is there. The units are the lines of text, or the waves of live records.
 */
#pragma once

#include "records/frame.h"

/* Set the first two members, and leave the rest zero. */
struct arrivals {
    bool cuts;  /* with --every: lines and ROWS frames count, which otherwise do not */
    bool timed; /* times are kept for arrivals_time */

    enum frame_sniff form;
    bool live;
    uint64_t units; /* UINT64_MAX after the end or damage, when there is nothing to wait for */

    char header[2 * FRAME_HEADER];
    size_t header_length, frame_left;
    bool frame_counts;
    struct buffer stamps;
    size_t stamps_passed;
};

/* Whether a frame is a unit. `live` describes its segment. */
static inline bool arrivals_frame_counts(const struct frame *frame, bool live, bool cuts)
{
    return frame->kind == FRAME_WAVE ? live : frame->kind == FRAME_ROWS && cuts;
}

void arrivals_add(struct arrivals *arrivals, struct span bytes);
void arrivals_end(struct arrivals *arrivals);
/* When the count reached `units`. It must have done so, and `units` must never decrease. */
double arrivals_time(struct arrivals *arrivals, uint64_t units);
void arrivals_free(struct arrivals *arrivals);
