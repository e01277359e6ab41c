/*
 * Counts what has arrived of a stream, and when, without reading it: enough to tell that a whole
 * part of a wave is there. The units are the lines of text, or the waves of live records.
 */
#ifndef WAVE_ARRIVALS_H
#define WAVE_ARRIVALS_H

#include "table/frame.h"

/* Zeros and the settings are ready. */
struct arrivals {
    bool cutting; /* lines count only so, and then batches count as well as waves */
    bool timed;   /* arrivals_time will be asked */

    enum frame_sniff form;
    bool live;
    uint64_t units; /* UINT64_MAX after the end, or a fault: nothing is left to wait for */

    char header[2 * FRAME_HEADER];
    size_t header_length, frame_left;
    bool frame_counts;
    struct buffer stamps;
    size_t stamps_passed;
};

void arrivals_add(struct arrivals *arrivals, struct span bytes);
void arrivals_end(struct arrivals *arrivals);
/* When the count reached `units`, which it has. Later calls do not ask for fewer. */
double arrivals_time(struct arrivals *arrivals, uint64_t units);
void arrivals_free(struct arrivals *arrivals);

#endif
