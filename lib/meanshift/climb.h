/* Many searches at once. Their ends are appended to a point set, with densities for weights. */
#pragma once

#include "meanshift/trajectory.h"

/*
 * Gives one end for each seed, in order. Its density is 0 if the seed's window was empty, or if a
 * known peak captured the search.
 */
void climb_each(const struct density *density, const struct point_set *seeds,
                struct known_peaks known, struct point_set *ends);

/* Finds the same ends as climb_each, but searches that reach the same position are merged. */
void climb_all(const struct density *density, const struct point_set *seeds,
               struct point_set *ends);

/*
 * A search stops when it enters a cell that another has visited. For up to GRID_DIMENSIONS_MAX
 * dimensions. First moves are made on `rough`, which may be a cheaper approximation of the density.
 * `rests` gets for each seed the end of the trail that it joined.
 */
void climb_by_trails(const struct density *density, const struct density *rough,
                     const struct point_set *seeds, struct point_set *ends,
                     struct point_set *rests);

/* Sorts ends, and drops those that are empty or within the kernel's resolution of one kept. */
void ends_thin(struct point_set *ends, struct kernel kernel, enum point_set_order order);

/* Replaces each end that is a saddle or a pit by the peaks on either side of it. */
void ends_leave_saddles(struct point_set *ends, const struct density *density);
