/* Productivity and psi, from throughput; speed-up and its kin, from time. */
#ifndef SCALE_METRICS_H
#define SCALE_METRICS_H

#include <stdbool.h>
#include <stddef.h>

/* What was measured at one scale. Only the fields that a metric reads need be set. */
struct observation {
    double scale, throughput, loss, cost, time;
};

struct productivity {
    double quality, productivity, psi;
};

/* Kuck's classes, and one for more than the ideal. */
enum speedup_class { CLASS_SUPERLINEAR, CLASS_HIGH, CLASS_INTERMEDIATE, CLASS_UNACCEPTABLE };

struct speedup {
    double speedup, efficiency;
    double karp_flatt; /* NaN up to scale 1, and at the reference */
    enum speedup_class class;
};

/* Sorts by scale and leaves one, the mean, for each. Returns how many that is. */
size_t observations_average(struct observation *observations, size_t count);

/* The reference for psi: the first with a loss under the limit, or NULL. */
const struct observation *productivity_reference(const struct observation *observations,
                                                 size_t count, double loss_limit);
/* psi is NaN without a reference, or if that has no throughput. */
struct productivity productivity_of(const struct observation *at,
                                    const struct observation *reference, double loss_limit);

/* The reference for speed-up: scale 1, or else the first. */
const struct observation *speedup_reference(const struct observation *observations, size_t count);
/* The reference's speed-up is taken to be its scale. */
struct speedup speedup_of(const struct observation *at, const struct observation *reference);
const char *speedup_class_name(enum speedup_class class);

#endif
