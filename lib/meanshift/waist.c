/*
 * Between two places in a convex body, no cross-section is narrower than both of theirs. So the
 * points that are far from the line through two centres are counted, at each centre and between.
 */
#include "meanshift/waist.h"

#include <math.h>

#include "base/memory.h"
#include "meanshift/significance.h"

enum {
    STEPS = 12, /* from one centre to the other */
    WINDOW = STEPS / 3,
    PLACES = STEPS + WINDOW,
    COUNT_RATIO_MIN = 3,
    PROBES = 128, /* the points come in the order of a hash, so the first are a fair sample */
};

/* Chance leaves about one place in a hundred further from any point than neighbours are. */
#define EMPTY_SHARE_MAX 0.05

/* The points by their steps along the line through two centres, and their squared distances from
 * it. */
struct profile {
    const struct point_set *points;
    const uint32_t *cells;
    uint32_t ends[2];
    const double *from, *to;
    uint8_t *places; /* PLACES for a point that is outside */
    double *offsets;
    double core; /* a point whose offset is over this is an outer one */
};

static void profile_fill(struct profile *profile)
{
    size_t dimensions = profile->points->dimensions;
    double length = distance_squared(profile->from, profile->to, dimensions);
    for (size_t i = 0; i < profile->points->count; i++) {
        profile->places[i] = PLACES;
        const double *point = point_set_point(profile->points, i);
        double squared = distance_squared(point, profile->from, dimensions);
        double along =
            (squared + length - distance_squared(point, profile->to, dimensions)) / (2 * length);
        double place = along * STEPS + WINDOW / 2.0;
        if (place >= 0 && place < PLACES)
            profile->places[i] = (uint8_t)place;
        profile->offsets[i] = MAX(squared - along * along * length, 0);
    }
}

static bool profile_owns(const struct profile *profile, size_t point)
{
    return profile->cells[point] == profile->ends[0] || profile->cells[point] == profile->ends[1];
}

/* Lowers the two to the median and the upper tenth of the two cells' offsets in a window. */
static void window_measure(const struct profile *profile, size_t start, double *core, double *edge)
{
    double offsets[PROBES];
    size_t count = 0;
    for (size_t i = 0; i < profile->points->count && count < PROBES; i++)
        if (profile->places[i] >= start && profile->places[i] < start + WINDOW &&
            profile_owns(profile, i))
            offsets[count++] = profile->offsets[i];
    *core = fmin(*core, count ? doubles_quantile(offsets, count, 0.5) : 0);
    *edge = fmin(*edge, count ? offsets[count * 9 / 10] : 0);
}

/*
 * Counts the outer points at each place. Those of any cell count, so that a border with a third one
 * is no notch. Those beyond the edge count only against a waist: a bend has them.
 */
static void outer_points_count(struct profile *profile, double *counts, double *beyond)
{
    double edge = profile->core = INFINITY;
    window_measure(profile, 0, &profile->core, &edge);
    window_measure(profile, STEPS, &profile->core, &edge);
    for (size_t i = 0; i < profile->points->count; i++) {
        if (profile->places[i] == PLACES || profile->offsets[i] <= profile->core)
            continue;
        if (profile->offsets[i] < edge)
            counts[profile->places[i]]++;
        else
            beyond[profile->places[i]] += profile_owns(profile, i);
    }
}

/* The step at which the outer points are far fewer than at both centres, or 0. */
static size_t waist_find(struct profile *profile, double needed)
{
    double counts[PLACES] = {0}, beyond[PLACES] = {0};
    outer_points_count(profile, counts, beyond);
    for (size_t width = WINDOW; width >= 2; width /= 2) {
        double windows[STEPS + 1] = {0};
        for (size_t step = 0; step <= STEPS; step++)
            for (size_t i = 0, place = step + (WINDOW - width) / 2; i < width; i++, place++)
                windows[step] += counts[place] + (step % STEPS ? beyond[place] : 0);
        size_t floor = WINDOW;
        for (size_t step = WINDOW; step <= STEPS - WINDOW; step++)
            floor = windows[step] < windows[floor] ? step : floor;
        double high = fmin(windows[0], windows[STEPS]), low = windows[floor];
        if (high > COUNT_RATIO_MIN * low && valley_score(high, low) > needed)
            return floor;
    }
    return 0;
}

/* The squared distance from a place to the point that has `rank` nearer ones. */
static double reach_from(const struct profile *profile, const double *place, size_t rank)
{
    const struct point_set *points = profile->points;
    double least[K_FIRST + 1];
    for (size_t k = 0; k <= rank; k++)
        least[k] = INFINITY;
    for (size_t i = 0; i < points->count; i++) {
        double squared = distance_squared(point_set_point(points, i), place, points->dimensions);
        if (squared >= least[rank])
            continue;
        size_t k = rank;
        for (; k && least[k - 1] > squared; k--)
            least[k] = least[k - 1];
        least[k] = squared;
    }
    return least[rank];
}

/*
 * Whether a cell is a convex body that ends at the waist: half way from its points to there, or to
 * each other, there are points too. The arm of a bend fails this.
 */
static bool cell_reaches(const struct profile *profile, uint32_t cell, double size,
                         const double *waist)
{
    const struct point_set *points = profile->points;
    size_t step = (size_t)size / PROBES + 1, count = 0, empty = 0;
    double spacings[PROBES], gaps[PROBES], half_way[DIMENSIONS_MAX];
    const double *last = waist;
    for (size_t i = 0, seen = 0; i < points->count; i++) {
        if (profile->cells[i] != cell || seen++ % step)
            continue;
        const double *other = count % 2 ? last : waist;
        last = point_set_point(points, i);
        for (size_t j = 0; j < points->dimensions; j++)
            half_way[j] = (other[j] + last[j]) / 2;
        spacings[count] = reach_from(profile, point_set_point(points, i), K_FIRST);
        gaps[count++] = reach_from(profile, half_way, 0);
    }
    double spacing = doubles_quantile(spacings, count, 0.5);
    for (size_t i = 0; i < count; i++)
        empty += gaps[i] > spacing;
    return (double)empty <= EMPTY_SHARE_MAX * (double)count;
}

/*
 * Whether most of the outer points at one centre have points across from them, at the other. In a
 * straight band that the line crosses at a slant they have none, and there is no notch between.
 */
static bool cell_faces(const struct profile *profile, size_t end)
{
    const struct point_set *points = profile->points;
    size_t tried = 0, faced = 0, start = end * STEPS;
    for (size_t i = 0; i < points->count && tried < PROBES / 4; i++) {
        if (profile->cells[i] != profile->ends[end] || profile->places[i] < start ||
            profile->places[i] >= start + WINDOW || profile->offsets[i] <= profile->core)
            continue;
        const double *point = point_set_point(points, i);
        double across[DIMENSIONS_MAX];
        for (size_t j = 0; j < points->dimensions; j++)
            across[j] = point[j] + (end ? -1 : 1) * (profile->to[j] - profile->from[j]);
        tried++;
        faced += reach_from(profile, across, 0) <= reach_from(profile, point, K_FIRST);
    }
    return 4 * faced > 3 * tried;
}

/* Whether no third centre is nearer to the middle of two. Such pairs are enough to connect all. */
static bool centres_adjoin(const struct point_set *centres, uint32_t a, uint32_t b)
{
    const double *from = point_set_point(centres, a), *to = point_set_point(centres, b);
    size_t dimensions = centres->dimensions;
    for (size_t c = 0; c < centres->count; c++) {
        const double *third = point_set_point(centres, c);
        if (distance_squared(third, from, dimensions) + distance_squared(third, to, dimensions) <
            distance_squared(from, to, dimensions))
            return false;
    }
    return true;
}

static bool cells_have_waist(struct profile *profile, const struct point_set *centres, uint32_t a,
                             uint32_t b, double needed)
{
    profile->ends[0] = a;
    profile->ends[1] = b;
    profile->from = point_set_point(centres, a);
    profile->to = point_set_point(centres, b);
    profile_fill(profile);
    size_t step = waist_find(profile, needed);
    if (!step || centres->weights[a] == 0 || centres->weights[b] == 0)
        return false;
    double waist[DIMENSIONS_MAX] = {0};
    for (size_t j = 0; j < centres->dimensions; j++)
        waist[j] = profile->from[j] + (profile->to[j] - profile->from[j]) * (double)step / STEPS;
    return (cell_faces(profile, 0) || cell_faces(profile, 1)) &&
           cell_reaches(profile, a, centres->weights[a], waist) &&
           cell_reaches(profile, b, centres->weights[b], waist);
}

void waists_link(const struct point_set *points, const uint32_t *cells,
                 const struct point_set *centres, double needed, uint32_t *groups)
{
    struct profile profile = {points, cells, .places = memory_new(points->count, 1),
                              .offsets = memory_new(points->count, sizeof(double))};
    for (uint32_t a = 0; a < centres->count; a++) {
        groups[a] = a;
        for (uint32_t b = 0; b < a; b++)
            if (forest_root(groups, a) != forest_root(groups, b) && centres_adjoin(centres, a, b) &&
                !cells_have_waist(&profile, centres, a, b, needed))
                groups[forest_root(groups, a)] = forest_root(groups, b);
    }
    free(profile.places);
    free(profile.offsets);
}
