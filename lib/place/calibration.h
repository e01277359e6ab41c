/* From the processor time of copies of a task, run at once, to its load and correction factors. */
#ifndef PLACE_CALIBRATION_H
#define PLACE_CALIBRATION_H

#include "place/correction.h"

struct moments {
    double count, mean, squares; /* the last, of the differences from the mean */
};

/* The runs of one count of copies. */
struct level {
    struct moments cpu; /* seconds, for each copy */
    struct moments use; /* the share of the processors, for all of them */
    bool stopped;       /* by the clock, in some run, and not by the end of their work */
};

/* Set `processors`, and leave the rest zero. The caller frees `levels`. */
struct calibration {
    double processors;
    struct level *levels; /* for 1, 2, ... copies */
    size_t count, capacity;
};

/* A spread is NaN without repeats. */
struct calibration_row {
    double measured, measured_sd; /* what a copy costs, as a multiple of its cost alone */
    double factor;                /* the nearest that starts at 1 and never decreases */
    double use, use_sd;
    bool starved; /* they seem to have done less for want of processors, so `measured` is too low */
};

/* `copies` is at most one more than the most so far. */
void calibration_add(struct calibration *calibration, size_t copies, double cpu, double wall,
                     bool stopped);
/* Whether one more than so many copies would be predicted not to fit. */
bool calibration_is_full(const struct calibration *calibration, size_t copies);
/* One for each level. The caller frees them. */
struct calibration_row *calibration_rows(const struct calibration *calibration);

#endif
