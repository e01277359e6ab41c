/* Agglomerative clustering of weighted centres. */
#pragma once

#include "meanshift/search.h"

/* The time grows with the square of the number of centres. */
enum { AGGLOMERATE_MAX = 50000 };

enum linkage {
    LINKAGE_CENTROID, /* merge the two that are nearest */
    LINKAGE_WARD,     /* merge the two that add least to the sum of squared distances */
};

/*
 * Merges pairs until at most `wanted` are left, and orders them by descending size. A pair becomes
 * its centre of weight, with the sum of the sizes and the greater density. Ties go by order.
 */
void agglomerate(struct peaks *peaks, size_t wanted, enum linkage linkage);
