/* The moves of one search. */
#include "cluster/walker.h"

#include <math.h>
#include <string.h>

#include "cluster/nearest.h"

enum { FLAT_MOVES_MOST = 301, SMOOTH_MOVES_MOST = 1000 };

/* In bandwidths. */
#define FLAT_REST 1e-3
#define SMOOTH_REST 1e-9
#define CAPTURE 0.03

struct walker walker_start(double *room, const double *from, size_t dimensions, double stride)
{
    memcpy(room, from, dimensions * sizeof *room);
    memset(room + dimensions, 0, 2 * dimensions * sizeof *room);
    return (struct walker){.at = room, .stride = stride};
}

/*
 * The Barzilai-Borwein factor, which would reach the top if the curvature were the same in every
 * direction. The stride shrinks whenever a move has gone so far as to lose height.
 */
static double stretch_choose(struct walker *walker, const double *mean, size_t dimensions)
{
    const double *last_shift = walker->at + dimensions, *last_move = last_shift + dimensions;
    double moved = 0, slope_before = 0, slope_now = 0;
    for (size_t j = 0; j < dimensions; j++) {
        moved += last_move[j] * last_move[j];
        slope_before += last_move[j] * last_shift[j];
        slope_now += last_move[j] * (mean[j] - walker->at[j]);
    }
    if (moved == 0)
        return 1;
    if (slope_before + slope_now < 0)
        walker->stride *= 0.75;
    double most = walker->stride / walker->shift;
    double wanted = slope_before > slope_now ? moved / (slope_before - slope_now) : most;
    return fmax(1, fmin(wanted, most));
}

void walker_move(struct walker *walker, const struct density *density)
{
    size_t dimensions = density->tree.dimensions;
    double mean[DIMENSIONS_MOST], *at = walker->at;
    walker->density = density_at(density, at, mean);
    walker->resting = true;
    if (walker->density == 0)
        return;
    bool flat = density->kernel.shape == KERNEL_FLAT;
    walker->shift = sqrt(distance_squared(mean, at, dimensions));
    walker->resting =
        walker->shift <= (flat ? FLAT_REST : SMOOTH_REST) * density->kernel.bandwidth ||
        ++walker->moves == (flat ? FLAT_MOVES_MOST : SMOOTH_MOVES_MOST);
    double stretch = flat || walker->resting ? 1 : stretch_choose(walker, mean, dimensions);
    for (size_t j = 0; j < dimensions; j++) {
        double shift = mean[j] - at[j], next = stretch == 1 ? mean[j] : at[j] + stretch * shift;
        at[dimensions + j] = shift;
        at[2 * dimensions + j] = next - at[j];
        at[j] = next;
    }
}

bool walker_finish(struct walker *walker, const struct density *density, struct goals goals)
{
    double capture = CAPTURE * density->kernel.bandwidth;
    while (!walker->resting) {
        walker_move(walker, density);
        if (!goals.peaks || !goals.peaks->root)
            continue;
        struct nearest peak = nearest_find(goals.peaks, walker->at);
        if (peak.squared <= fmax(capture * capture, goals.claims ? goals.claims[peak.index] : 0))
            return true;
    }
    return false;
}
