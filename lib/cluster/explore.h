/* Finding peaks in many dimensions, where no grid can thin the seeds. */
#ifndef CLUSTER_EXPLORE_H
#define CLUSTER_EXPLORE_H

#include "cluster/seeds.h"

/*
 * Searches from the points in a scattered order and fills `ends`, which is empty. Of up to 4,096
 * points all are tried; of more, the first 1,024. After those a peak claims what is as near as the
 * furthest start that has ended at it, within its kernel's reach, and searches stop at a claim.
 */
void explore(const struct density *density, const struct cloud *points, struct threshold threshold,
             struct cloud *ends);

#endif
