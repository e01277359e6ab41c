/* From weighted, repeated and rounded points to a plain sample of the same density. */
#pragma once

#include "points/point_set.h"

/* A sample's coordinates are held within this, so that no sum of squared products overflows. */
#define SAMPLE_COORDINATE_MAX 1e60

/*
 * Gives up to about `most` points of weight 1, and at least one, from distinct points in a
 * scattered order. Distinct points of equal weight that are not too many stay as they are.
 *
 * Values that were rounded to a grid are spread over their cells, since their ties are no modes.
 * Elsewhere a point's weight is its chance of being kept, and only a point that is far heavier
 * than most, or one of a few, is repeated.
 */
struct point_set resample(const struct point_set *points, size_t most);

/* How many points can each be compared with all others in about so many operations. */
size_t resample_affordable(size_t dimensions, double operations);
