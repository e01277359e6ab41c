/* Finding peaks in many dimensions, where no grid can thin the seeds. */
#ifndef CLUSTER_EXPLORE_H
#define CLUSTER_EXPLORE_H

#include "cluster/seeds.h"

/*
 * Searches from the points in a scattered order and fills `ends`, which is empty. Of up to 4,096
 * points all are tried; of more, the first 1,024, and then those that are further from the nearest
 * peak than any search that has ended at it, or than its kernel can speak for.
 */
void explore(const struct density *density, const struct cloud *points, struct threshold threshold,
             struct cloud *ends);

#endif
