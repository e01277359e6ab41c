/* One search: a position that mean shift moves uphill until it converges. */
#pragma once

#include "meanshift/density.h"

struct trajectory {
    double *at;     /* three arrays: the position, the last shift and the last move */
    double density; /* of the last window; 0 if that was empty */
    double shift;   /* the length of the last shift: the way to the window's mean */
    double stride;  /* how far a move may be stretched beyond the shift */
    unsigned moves;
    bool converged;
};

/* `room` holds 3 * dimensions values. */
struct trajectory trajectory_start(double *room, const double *from, size_t dimensions,
                                   double stride);

/*
 * Makes one move. Under the flat kernel that is scikit-learn's: to the window's mean, stopping
 * after a move of at most H / 1000 or after 301 moves. Under the others, where plain mean shift
 * would crawl, the move is stretched by what the last one showed of the curvature.
 */
void trajectory_move(struct trajectory *trajectory, const struct density *density);

/* Peaks that were found already. A search that comes near enough to one would converge there. */
struct known_peaks {
    const struct point_tree *peaks;
    const double *radii; /* NULL, or for each peak its capture radius, squared */
};

/* Moves until the search converges, or until a known peak captures it; true means the latter. */
bool trajectory_finish(struct trajectory *trajectory, const struct density *density,
                       struct known_peaks known);
