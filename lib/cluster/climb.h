/* Many searches at once. Their ends are appended to a cloud, with densities for weights. */
#ifndef CLUSTER_CLIMB_H
#define CLUSTER_CLIMB_H

#include "cluster/walker.h"

/*
 * One end for each seed, in order. Its density is 0 if the seed's window was empty, or if the
 * search stopped short of one of the goals.
 */
void climb_each(const struct density *density, const struct cloud *seeds, struct goals goals,
                struct cloud *ends);

/* Every end that climb_each would find, but searches that come to coincide go on as one. */
void climb_all(const struct density *density, const struct cloud *seeds, struct cloud *ends);

/*
 * For up to GRID_DIMENSIONS_MOST dimensions: a search stops on meeting the trail of another.
 * First moves are made on `rough`, which may be a cheaper likeness of the density.
 */
void climb_by_trails(const struct density *density, const struct density *rough,
                     const struct cloud *seeds, struct cloud *ends);

/* Sorts ends, and drops those that are empty or within the kernel's resolution of one kept. */
void ends_thin(struct cloud *ends, struct kernel kernel, enum cloud_order order);

/* Replaces each end that is a saddle or a pit by the peaks on either side of it. */
void ends_leave_saddles(struct cloud *ends, const struct density *density);

#endif
