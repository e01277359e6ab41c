/* The moves of one search. */
#include "meanshift/trajectory.h"

#include <math.h>
#include <string.h>

#include "points/nearest.h"

enum { FLAT_MOVES_MAX = 301, SMOOTH_MOVES_MAX = 1000 };

/* These are in bandwidths. */
#define FLAT_TOLERANCE 1e-3
#define SMOOTH_TOLERANCE 1e-9
#define CAPTURE 0.03

struct trajectory trajectory_start(double *room, const double *from, size_t dimensions,
                                   double stride)
{
    memcpy(room, from, dimensions * sizeof *room);
    memset(room + dimensions, 0, 2 * dimensions * sizeof *room);
    return (struct trajectory){.at = room, .stride = stride};
}

/*
 * The Barzilai-Borwein factor, which would reach the top if the curvature were the same in every
 * direction. The stride shrinks whenever a move has gone so far as to lose height.
 */
static double stretch_choose(struct trajectory *trajectory, const double *mean, size_t dimensions)
{
    const double *last_shift = trajectory->at + dimensions, *last_move = last_shift + dimensions;
    double moved = 0, slope_before = 0, slope_now = 0;
    for (size_t j = 0; j < dimensions; j++) {
        moved += last_move[j] * last_move[j];
        slope_before += last_move[j] * last_shift[j];
        slope_now += last_move[j] * (mean[j] - trajectory->at[j]);
    }
    if (moved == 0)
        return 1;
    if (slope_before + slope_now < 0)
        trajectory->stride *= 0.75;
    double most = trajectory->stride / trajectory->shift;
    double wanted = slope_before > slope_now ? moved / (slope_before - slope_now) : most;
    return fmax(1, fmin(wanted, most));
}

void trajectory_move(struct trajectory *trajectory, const struct density *density)
{
    size_t dimensions = density->tree.dimensions;
    double mean[DIMENSIONS_MAX], *at = trajectory->at;
    trajectory->density = density_at(density, at, mean);
    trajectory->converged = true;
    if (trajectory->density == 0)
        return;
    bool flat = density->kernel.shape == KERNEL_FLAT;
    trajectory->shift = sqrt(distance_squared(mean, at, dimensions));
    trajectory->converged = trajectory->shift <= (flat ? FLAT_TOLERANCE : SMOOTH_TOLERANCE) *
                                                     density->kernel.bandwidth ||
                            ++trajectory->moves == (flat ? FLAT_MOVES_MAX : SMOOTH_MOVES_MAX);
    double stretch =
        flat || trajectory->converged ? 1 : stretch_choose(trajectory, mean, dimensions);
    for (size_t j = 0; j < dimensions; j++) {
        double shift = mean[j] - at[j], next = stretch == 1 ? mean[j] : at[j] + stretch * shift;
        at[dimensions + j] = shift;
        at[2 * dimensions + j] = next - at[j];
        at[j] = next;
    }
}

bool trajectory_finish(struct trajectory *trajectory, const struct density *density,
                       struct known_peaks known)
{
    double capture = CAPTURE * density->kernel.bandwidth;
    while (!trajectory->converged) {
        trajectory_move(trajectory, density);
        if (!known.peaks || !known.peaks->root)
            continue;
        struct nearest peak = nearest_find(known.peaks, trajectory->at);
        if (peak.squared <= fmax(capture * capture, known.radii ? known.radii[peak.index] : 0))
            return true;
    }
    return false;
}
