/* Where k-means starts. */
#pragma once

#include <stdint.h>

#include "points/point_set.h"

/*
 * Good centres for a sample, which has a point or more: the same bits for the same sample and seed
 * on any machine. There are fewer than `clusters` if the sample has fewer distinct points.
 */
struct point_set kmeans_start(const struct point_set *sample, size_t clusters, uint64_t seed);
