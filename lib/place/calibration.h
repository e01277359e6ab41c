/* From the processor time of copies of a task, run at once, to its load and correction factors. */
#pragma once

#include "place/correction.h"

struct run_moments {
    double count, mean, squares; /* squares: the sum of squared deviations from the mean */
};

/* The runs of one count of copies. */
struct level {
    struct run_moments cpu; /* seconds, for each copy */
    struct run_moments use; /* the share of the processors, for all of them */
    bool stopped;           /* some run was ended by the time limit */
};

/* Set `processors`, and leave the rest zero. The caller frees `levels`. */
struct calibration {
    double processors;
    struct level *levels; /* for 1, 2, ... copies */
    size_t count, capacity;
};

/* The result for one count of copies. Standard deviations are NaN without repeated runs. */
struct calibration_row {
    double measured, measured_sd; /* what a copy costs, as a multiple of its cost alone */
    double factor;                /* `measured`, fitted to start at 1 and never decrease */
    double use, use_sd;
    bool starved; /* the copies lacked processors, so `measured` is too low */
};

/* Records one run. `copies` may exceed the largest count so far by at most one. */
void calibration_add(struct calibration *calibration, size_t copies, double cpu, double wall,
                     bool stopped);
/* Whether `copies` + 1 copies are predicted not to fit on the processors. */
bool calibration_is_full(const struct calibration *calibration, size_t copies);
/* Returns a row for each level. The caller frees them. */
struct calibration_row *calibration_rows(const struct calibration *calibration);
