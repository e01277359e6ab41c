/* The work on a block's rows: following a tree's splits, and summing gradients by bin. */
#pragma once

#include "learn/bins.h"
#include "learn/gradient.h"

struct row_share {
    uint32_t first, end;
};

/* The rows of one node that are in one bin. The members wrap round, as those of two's complement.
 */
struct bin_sum {
    int64_t gradient, hessian, rows;
};

static inline void bin_sum_add(struct bin_sum *sum, struct bin_sum other, int64_t times)
{
    sum->gradient = (int64_t)((uint64_t)sum->gradient + (uint64_t)other.gradient * (uint64_t)times);
    sum->hessian = (int64_t)((uint64_t)sum->hessian + (uint64_t)other.hessian * (uint64_t)times);
    sum->rows = (int64_t)((uint64_t)sum->rows + (uint64_t)other.rows * (uint64_t)times);
}

static inline struct bin_sum bin_sum_of(struct gradient sum)
{
    return (struct bin_sum){sum.first, (int64_t)(sum.second_and_rows >> (SUM_ROW_BITS + 1)),
                            (int64_t)(sum.second_and_rows & ((1 << (SUM_ROW_BITS + 1)) - 1))};
}

/* Sets every row's scores, and makes the block's memory for training if it has none. */
void block_set_scores(struct train_block *block, const double *scores, size_t outputs);
/* Puts all the rows in the root of a new tree. */
void block_plant(struct train_block *block);
/* Divides the rows of each split from node `first` on between its children. */
void block_follow(struct train_block *block, const struct decision_tree *tree, size_t first);
/* Adds the values of a whole tree's leaves to their rows' scores. */
void block_add_leaves(struct train_block *block, const struct decision_tree *tree);

/* A node whose histogram is wanted. */
struct open_node {
    uint32_t node, sibling;
    struct bin_sum *parent; /* its histograms; NULL at the root, which has no sibling */
};

/* The histograms of all features, for some nodes and one output. */
struct histogram_job {
    const struct binning *binning;
    size_t feature_count, output;
    const struct open_node *nodes;
    size_t node_count;
    struct gradient *histograms; /* the first node's; each next one's is `node_stride` further */
    size_t node_stride;
    struct gradient *scratch; /* room for a block's rows */
};

/* Adds a block's rows to the histograms. */
void block_histograms(const struct train_block *block, const struct histogram_job *job);
