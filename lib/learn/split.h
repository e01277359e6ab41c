/* Finding a node's best split in its histograms. */
#pragma once

#include "learn/histogram.h"

struct split_rules {
    const struct model *model;
    const struct binning *binning;
    size_t width; /* a node has a histogram for each of so many outputs, one after the other */
    int64_t rows_least, hessian_least; /* in a child */
    double smoothing; /* the rows of zero gradient that a category's mean is thought to have more */
};

/*
 * Sets the feature, threshold, bins and gain of the split that most lowers the loss, and the left
 * child's sums for each output. False if none does. Of equal splits, the first feature's and the
 * lowest is taken. Values that the node has not seen go with the larger child.
 */
bool split_find(const struct split_rules *rules, const struct bin_sum *histograms,
                const struct bin_sum *totals, struct decision *node, struct bin_sum *left);
