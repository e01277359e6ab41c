/*
 * Growing one tree a level at a time. Only the smaller child of each split is summed over the rows;
 * its sibling's histogram is their parent's less that.
 */
#pragma once

#include "learn/split.h"

/* Set the first group of members, and leave the rest zero. */
struct grower {
    struct split_rules rules;
    size_t depth_most;
    double step;          /* a leaf's value for a gradient of -1 and a hessian of 1 */
    double gain_unit;     /* the fall in the loss that a gain of 1 in integers stands for */
    double value_most;    /* the largest size of a leaf's value */
    const double *offset; /* if set, added to each output's values, which are rounded to */
    double precision;     /* this */

    struct decision_tree *tree;
    size_t depth;
    size_t first_unfollowed; /* the rows have yet to follow the splits from this node on */
    struct open_node *open;
    size_t open_count; /* 0 when the tree is whole */
};

/* The bin sums that one node has. */
static inline size_t grower_node_sums(const struct grower *grower)
{
    return grower->rules.width * grower->rules.binning->bin_count;
}

/* Gives an empty tree its root, which is open. */
void grower_start(struct grower *grower, struct decision_tree *tree);
/* Takes the histograms of the open nodes, in order, and splits them and their siblings. */
void grower_advance(struct grower *grower, const struct bin_sum *histograms);
void grower_free(struct grower *grower);
