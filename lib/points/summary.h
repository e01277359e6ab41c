/*
 * The density summary: what is kept of any number of points, in a form that adds exactly.
 *
 * An entry has a key, which is a position and a weight class, and 128-bit integer sums.
 * In a grid the position is a cell's corner, and the sums are the weight and the weighted offsets
 * from the corner. In a sample the position is a point, the sum is its weight, and only the
 * entries that a hash ranks first are kept. Either way the same points give the same entries,
 * however they were divided and in whatever order they came.
 *
 * A stratified sample that has to leave points out also keeps strata of all the points, which
 * tell what it has missed.
 */
#pragma once

#include "base/cursor.h"
#include "points/key_table.h"
#include "points/strata.h"

struct summary {
    size_t dimensions;
    double cell_width;  /* of a grid; 0 in a sample */
    unsigned halvings;  /* of a grid's cells, which are finer while there are few of them */
    bool stratified;    /* the strata have been begun, and hold every point */
    size_t sample_size; /* of a sample */
    double threshold;   /* no entry whose rank is above this can be in the sample */
    struct key_table entries;
    struct key_table totals; /* of a sample: the weight of all points, by class */
    struct strata strata;
    struct tally *tally; /* of a grid that gets many points: those not yet in the entries */
    size_t untallied;    /* the points that came before that was begun */
};

/* The width comes from grid_width, and there are at most GRID_DIMENSIONS_MAX dimensions. */
struct summary summary_grid(size_t dimensions, double cell_width);
struct summary summary_sample(size_t dimensions, size_t sample_size);
struct summary summary_stratified(size_t dimensions, size_t sample_size);
/* Leaves the summary empty and usable. */
void summary_free(struct summary *summary);

static inline bool summary_is_empty(const struct summary *summary)
{
    return !summary->entries.count && !summary->tally;
}

/* Adding is quickest if the first points have so many coordinates among them. */
enum { SUMMARY_FIRST_VALUES = 65536 };
void summary_add(struct summary *summary, const struct point_set *points);
/* Adds a summary of the same kind, and leaves that one empty. */
void summary_merge(struct summary *summary, struct summary *other);
/* Sorts the entries into their canonical order. The functions below need this first. */
void summary_settle(struct summary *summary);

/* Whether points were left out, so that the weights of the others are estimates. */
static inline bool summary_is_estimate(const struct summary *summary)
{
    return summary->sample_size && summary->entries.count > summary->sample_size;
}

/* Whether the weights of all the entries are whole numbers. */
bool summary_is_whole(const struct summary *summary);
/*
 * Appends a point for each entry: a cell's centre of weight, or a sampled point with the weight
 * that it stands for; and then one for whatever the strata show to be missing. Without strata it
 * returns the ratio of the total weight to what a sample would suggest, and else 1.
 */
double summary_point_set(const struct summary *summary, struct point_set *points);
/* An estimate of the variance, along each dimension, that is lost as cells become points. */
double summary_blur(const struct summary *summary);

/* In records, each stratum, entry and total is one item. */
size_t summary_item_count(const struct summary *summary);
void summary_put_item(const struct summary *summary, size_t index, struct buffer *out);
/* Adds the next item. One that is malformed, or makes a sum overflow, fails the cursor. */
void summary_take_item(struct summary *summary, struct cursor *cursor);
