/*
 * Valleys between compact clusters. Neighbours show a valley only through the few points at its
 * saddle, and ever less as dimensions are added; a projection across it shows it through all.
 */
#pragma once

#include <stdint.h>

#include "points/point_set.h"

/*
 * Divides unweighted points along valleys that chance could not have made in any of `trials` such
 * sets. Returns the number of parts, and if that is over 1, gives each point its part in `labels`.
 */
size_t valley_split(const struct point_set *points, double trials, uint32_t *labels);
