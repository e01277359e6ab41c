/* Which modes of a terrain stand out from sampling noise. */
#pragma once

#include "meanshift/terrain.h"

/* The narrowest scale, in neighbours. Chance makes modes there whatever the clusters are. */
enum { K_FIRST = 5 };

/* However many points show it, a mode is at least this far above its saddle in log density. */
#define PROMINENCE_MIN 0.4

/* The more places there are at which chance could make a mode, the more is asked of one. */
struct trials {
    double points;   /* in all, of which a terrain may have only a part */
    double clusters; /* that are known among them; at least 1 */
};

/*
 * Joins basins across the saddles that chance could have made, gives each point the number of its
 * region in `labels`, and returns the number of regions.
 */
size_t significance_split(const struct terrain *terrain, const struct point_set *points,
                          struct trials trials, uint32_t *labels);

/*
 * Minus the logarithm of the chance that so many points lie within one distance of a place, given
 * that the next is at another, even along a line of random points. The distances are squared. It is
 * 0 unless the leap is long enough to leave the points nearer to each other than to any beyond.
 */
double leap_surprise(double within, double next, double count);
/* What chance exceeds in one of a hundred sets of so many leaps. */
double leap_surprise_needed(double trials);

/* About the greatest of so many standard normal values. */
double chance_extreme(double count);
/*
 * How far a count is below a higher one in standard errors, by the likelihood ratio of two Poisson
 * counts; 0 if their ratio is under the least prominence.
 */
double valley_score(double high, double low);
