/* Where two bodies touch, the density may have no valley, but the outline has a waist. */
#pragma once

#include <stdint.h>

#include "points/point_set.h"

/*
 * Joins the cells that share a border without a waist. `cells` has for each point its nearest
 * centre, and `groups` is a forest over the centres. A waist must have `needed` standard errors.
 */
void waists_link(const struct point_set *points, const uint32_t *cells,
                 const struct point_set *centres, double needed, uint32_t *groups);
