/*
 * gaussian-modes H POINTS PEAKS: checks peaks against the Gaussian modes by brute force.
 * Both files are comma-separated numbers without a header. Plain mean shift, with libm's exp cut
 * at 4 H, runs from every peak and from the points (from 1,500 of them, if there are more).
 * Prints the number of peaks; the furthest, in H, that a peak is from the mode that it climbs to;
 * and the furthest that a mode is from any peak.
 */
#include <math.h>
#include <string.h>

#include "../unit/check.h"
#include "points/point_set.h"

enum { STARTS_MAX = 1500, MOVES_MAX = 100000 };

static double bandwidth;

static struct point_set point_set_read(const char *path)
{
    FILE *file = fopen(path, "r");
    CHECK(file, "cannot open %s", path);
    struct point_set points = {0};
    char line[4096];
    while (fgets(line, sizeof line, file)) {
        double point[DIMENSIONS_MAX];
        points.dimensions = 0;
        for (char *rest = line; rest;)
            point[points.dimensions++] = strtod(strsep(&rest, ","), NULL);
        point_set_add(&points, point, 1);
    }
    fclose(file);
    return points;
}

/* The points ascend in their first coordinate. */
static size_t first_beyond(const struct point_set *points, double value)
{
    size_t low = 0, high = points->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (point_set_point(points, middle)[0] < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Returns the length of the move, in H. */
static double shift(const struct point_set *points, double *at)
{
    size_t dimensions = points->dimensions, end = first_beyond(points, at[0] + 4.01 * bandwidth);
    double sums[DIMENSIONS_MAX], total = 0, squared = 0;
    memset(sums, 0, dimensions * sizeof *sums);
    for (size_t i = first_beyond(points, at[0] - 4.01 * bandwidth); i < end; i++) {
        const double *point = point_set_point(points, i);
        double t = distance_squared(point, at, dimensions) / (bandwidth * bandwidth);
        if (t > 16)
            continue;
        double pull = exp(-t / 2);
        total += pull;
        for (size_t j = 0; j < dimensions; j++)
            sums[j] += pull * (point[j] - at[j]);
    }
    CHECK(total > 0, "no point is near a peak");
    for (size_t j = 0; j < dimensions; j++) {
        at[j] += sums[j] / total;
        squared += (sums[j] / total) * (sums[j] / total);
    }
    return sqrt(squared) / bandwidth;
}

static double distance_to_nearest(const struct point_set *points, const double *from)
{
    double least = INFINITY;
    for (size_t i = 0; i < points->count; i++)
        least = fmin(least, distance_squared(point_set_point(points, i), from, points->dimensions));
    return sqrt(least) / bandwidth;
}

/* Starts a little aside, so as to roll off a saddle. Stops early on top of a mode already known. */
static void climb(const struct point_set *points, const double *from, const struct point_set *modes,
                  double *at)
{
    for (size_t j = 0; j < points->dimensions; j++)
        at[j] = from[j] + 1e-3 * bandwidth / (double)(j + 1);
    for (int moves = 0; moves < MOVES_MAX && shift(points, at) > 1e-8; moves++)
        if (modes && distance_to_nearest(modes, at) < 0.1)
            break;
}

int main(int argc, char **argv)
{
    CHECK(argc == 4, "usage: gaussian-modes H POINTS PEAKS");
    bandwidth = strtod(argv[1], NULL);
    struct point_set points = point_set_read(argv[2]), peaks = point_set_read(argv[3]);
    struct point_set modes = {.dimensions = points.dimensions};
    point_set_sort(&points, ORDER_BY_POSITION);
    double at[DIMENSIONS_MAX] = {0}, worst_peak = 0, worst_mode = 0;
    for (size_t i = 0; i < peaks.count; i++) {
        climb(&points, point_set_point(&peaks, i), NULL, at);
        double squared = distance_squared(at, point_set_point(&peaks, i), points.dimensions);
        worst_peak = fmax(worst_peak, sqrt(squared) / bandwidth);
        point_set_add(&modes, at, 1);
    }
    for (size_t i = 0; i < points.count; i += (points.count + STARTS_MAX - 1) / STARTS_MAX) {
        climb(&points, point_set_point(&points, i), &modes, at);
        if (distance_to_nearest(&modes, at) >= 0.1)
            point_set_add(&modes, at, 1);
    }
    for (size_t i = 0; i < modes.count; i++)
        worst_mode = fmax(worst_mode, distance_to_nearest(&peaks, point_set_point(&modes, i)));
    printf("%zu %.6f %.6f\n", peaks.count, worst_peak, worst_mode);
    point_set_free(&points);
    point_set_free(&peaks);
    point_set_free(&modes);
    return 0;
}
