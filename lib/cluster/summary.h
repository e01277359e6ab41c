/*
 * The density summary: what is kept of any number of points, in a form that adds exactly.
 *
 * An entry has a key, which is a position and a weight class, and 128-bit integer sums.
 * In a grid the position is a cell's corner, and the sums are the weight and the weighted offsets
 * from the corner. In a sample the position is a point, the sum is its weight, and only the
 * entries that a hash ranks first are kept. Either way the same points give the same entries,
 * however they were divided and in whatever order they came.
 */
#ifndef CLUSTER_SUMMARY_H
#define CLUSTER_SUMMARY_H

#include "base/cursor.h"
#include "cluster/cloud.h"
#include "cluster/key_table.h"

struct summary {
    size_t dimensions;
    double cell_width;  /* of a grid; 0 in a sample */
    unsigned halvings;  /* of a grid's cells, which are finer while there are few of them */
    size_t sample_size; /* of a sample */
    double threshold;   /* no entry whose rank is above this can be in the sample */
    struct key_table entries;
    struct key_table totals; /* of a sample: the weight of all points, by class */
};

/* The width comes from grid_width, and there are at most GRID_DIMENSIONS_MOST dimensions. */
struct summary summary_grid(size_t dimensions, double cell_width);
struct summary summary_sample(size_t dimensions, size_t sample_size);
/* Leaves the summary empty and usable. */
void summary_free(struct summary *summary);

void summary_add(struct summary *summary, const struct cloud *points);
/* Adds a summary of the same kind, and leaves that one empty. */
void summary_merge(struct summary *summary, struct summary *other);
/* Puts the entries in their one order. The functions below need that. */
void summary_settle(struct summary *summary);

/*
 * Appends a point for each entry: a cell's centre of weight, or a sampled point with the weight
 * that it stands for. Returns the ratio of the total weight to what the entries would suggest,
 * which is 1 unless points were left out, and near 1 if those kept are a fair sample.
 */
double summary_cloud(const struct summary *summary, struct cloud *cloud);
/* An estimate of the variance, along each dimension, that is lost as cells become points. */
double summary_blur(const struct summary *summary);

/* Entries and totals travel as items. */
size_t summary_item_count(const struct summary *summary);
void summary_put_item(const struct summary *summary, size_t index, struct buffer *out);
/* Adds the next item. One that is malformed, or makes a sum overflow, fails the cursor. */
void summary_take_item(struct summary *summary, struct cursor *cursor);

#endif
