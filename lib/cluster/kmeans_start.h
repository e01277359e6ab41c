/* Where k-means starts. */
#ifndef CLUSTER_KMEANS_START_H
#define CLUSTER_KMEANS_START_H

#include <stdint.h>

#include "cluster/cloud.h"

/*
 * Good centres for a sample, which has a point or more: the same bits for the same sample and seed
 * on any machine. There are fewer than `clusters` if the sample has fewer distinct points.
 */
struct cloud kmeans_start(const struct cloud *sample, size_t clusters, uint64_t seed);

#endif
