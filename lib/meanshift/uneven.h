/* Whether columns must be brought to one scale before clusters are sought. */
#pragma once

#include <stdbool.h>

#include "points/point_set.h"

/*
 * Whether some columns are so much wider than others that those would count for nothing. A column
 * that is wide only because clusters or outliers lie far apart along it does not make it so.
 */
bool columns_are_uneven(const struct point_set *points, const double *deviations);
