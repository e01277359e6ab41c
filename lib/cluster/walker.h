/* One search: a position that mean shift moves uphill until it rests. */
#ifndef CLUSTER_WALKER_H
#define CLUSTER_WALKER_H

#include "cluster/density.h"

struct walker {
    double *at;     /* three arrays: the position, the last shift and the last move */
    double density; /* of the last window; 0 if that was empty */
    double shift;   /* the length of the last shift: the way to the window's mean */
    double stride;  /* how far a move may be stretched beyond the shift */
    unsigned moves;
    bool resting;
};

/* `room` holds 3 * dimensions values. */
struct walker walker_start(double *room, const double *from, size_t dimensions, double stride);

/*
 * Makes one move. Under the flat kernel that is scikit-learn's: to the window's mean, resting
 * after a move of at most H / 1000 or after 301 moves. Under the others, where plain mean shift
 * would crawl, the move is stretched by what the last one showed of the curvature.
 */
void walker_move(struct walker *walker, const struct density *density);

/* Peaks that are known. A search that comes near enough to one would rest there. */
struct goals {
    const struct point_tree *peaks;
    const double *claims; /* NULL, or for each a squared distance that is known to be near enough */
};

/* Moves until the walker rests; or until it is near enough to a goal, and then returns true. */
bool walker_finish(struct walker *walker, const struct density *density, struct goals goals);

#endif
