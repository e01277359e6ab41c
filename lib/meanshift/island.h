/*
 * Islands: groups of a few points that are far closer to each other than to any other point. A
 * density needs several neighbours at each place, and so cannot show clusters that small.
 */
#pragma once

#include "meanshift/partition.h"

/* Divides each cluster that lies mostly in islands into those. */
void islands_split(const struct neighbours *neighbours, struct partition *partition);
