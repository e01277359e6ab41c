/* Finding peaks in many dimensions, where no grid can thin the seeds. */
#pragma once

#include "meanshift/seeds.h"

/*
 * Searches from the points in a scattered order and fills `ends`, which is empty. Of up to 4,096
 * points all get a full search; of more, the first 1,024. After those, each peak has a capture
 * radius: the distance to the furthest start that ended at it, within the kernel's reach. Later
 * searches stop when they come within that radius.
 */
void explore(const struct density *density, const struct point_set *points,
             struct threshold threshold, struct point_set *ends);
