/* Choosing a bandwidth under which mean shift finds the significant clusters. */
#pragma once

#include "meanshift/search.h"

struct peak_count {
    size_t peaks;
    size_t major;       /* those that hold more than a few points, and a real share of them */
    double major_share; /* of all the weight */
};

/* Counts the peaks that a search finds, at any scale of the points. */
struct peak_count bandwidth_peak_count(struct search search, const struct point_set *points);

/* As many of the points as can be searched at many bandwidths. The caller frees them. */
struct point_set bandwidth_sample(const struct point_set *points);

struct bandwidths {
    /* The middle of the range in which mean shift agrees best with the significant clusters. */
    double best;
    double low, high; /* under that range, and up where the points are one cluster */
};

/* Bandwidths for the kernel, from at least one distinct point. All are positive. */
struct bandwidths bandwidth_estimate(const struct point_set *sample, enum kernel_shape shape);
