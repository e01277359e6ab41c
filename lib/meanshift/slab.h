/*
 * Valleys that run straight across a set, as between stripes or beside a sparse cluster. They may
 * be shallow at every one place, but the points of their whole length are counted together.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "points/point_set.h"

/*
 * Looks for a slab across one of the first axes that is emptier than chance would leave it in any
 * of `trials` sets. If there is one, labels the points on its two sides 0 and 1.
 */
bool slab_split(const struct point_set *points, double trials, uint32_t *labels);
