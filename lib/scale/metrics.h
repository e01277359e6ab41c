/* Metrics of scalability: productivity and psi from throughput, and speed-up from time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* What was measured at one scale. Only the fields that a metric reads need be set. */
struct observation {
    double scale, throughput, loss, cost, time;
    double work; /* how much was done in that time; 0 if it is the same at every scale */
    /* The standard deviations of the runs, or NaN, and their number, or 0 if it is unknown. */
    double time_sd, throughput_sd, runs;
};

struct productivity {
    double quality, productivity, psi;
    double low, high; /* the 95% interval of psi; NaN without repeated runs */
};

/* Kuck's classes, one for more than the ideal, and one for runs that scatter over several. */
enum speedup_class {
    CLASS_SUPERLINEAR,
    CLASS_HIGH,
    CLASS_INTERMEDIATE,
    CLASS_UNACCEPTABLE,
    CLASS_UNCERTAIN
};

struct speedup {
    double speedup, efficiency;
    double karp_flatt; /* NaN up to scale 1, and at the reference, and in weak scaling */
    double low, high;  /* the 95% interval of the speed-up; NaN without repeated runs */
    enum speedup_class class;
};

/* Sorts by scale, and replaces each scale's observations by their mean. Returns the new count. */
size_t observations_average(struct observation *observations, size_t count);

/* The reference for psi: the first with a loss under the limit, or NULL. */
const struct observation *productivity_reference(const struct observation *observations,
                                                 size_t count, double loss_limit);
/* psi is NaN without a reference, or if that has no throughput. */
struct productivity productivity_of(const struct observation *at,
                                    const struct observation *reference, double loss_limit);

/* The reference for speed-up: scale 1, or else the first. */
const struct observation *speedup_reference(const struct observation *observations, size_t count);
/* The reference's speed-up is taken to be its scale, and classes are relative to it. */
struct speedup speedup_of(const struct observation *at, const struct observation *reference);
const char *speedup_class_name(enum speedup_class class);
