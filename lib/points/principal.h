/* Linear changes of coordinates. Weights play no part. */
#pragma once

#include "points/point_set.h"

/*
 * The points along their first `wanted` principal axes, the widest first, about their mean. There
 * are at least so many dimensions.
 */
struct point_set principal_components(const struct point_set *points, size_t wanted);

/*
 * Applies to both sets the linear map that makes the columns of `residuals` uncorrelated and
 * equally wide. A column that is flat, or follows from the others, is not blown up.
 */
void principal_whiten(struct point_set *residuals, struct point_set *points);
