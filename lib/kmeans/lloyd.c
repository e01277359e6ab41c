/*
 * Lloyd's algorithm. Hamerly's bounds spare most points the search for their nearest centre, and
 * as the sums are exact, only a point that changes its cluster needs to be taken out and added.
 */
#include "kmeans/lloyd.h"

#include <math.h>

#include "base/threads.h"

enum { CHUNK_POINTS = 4096, LANES = 8 };

typedef double pair __attribute__((vector_size(16), aligned(8), may_alias));

/* Bounds are widened by more than any rounding, so that they never decide a close call. */
static double bound_above(double distance)
{
    return distance * (1 + 1e-12) + 1e-150;
}

static double bound_below(double distance)
{
    return distance * (1 - 1e-12) - 1e-150;
}

static size_t centre_sums_size(const struct centre_sums *sums)
{
    return sums->clusters * (sums->dimensions + 1);
}

struct centre_sums centre_sums_new(size_t clusters, size_t dimensions)
{
    struct centre_sums sums = {clusters, dimensions, NULL};
    sums.values = memory_new(centre_sums_size(&sums), sizeof(struct exact_sum));
    return sums;
}

void centre_sums_merge(struct centre_sums *sums, const struct centre_sums *other)
{
    for (size_t i = 0; i < centre_sums_size(other); i++)
        exact_sum_merge(&sums->values[i], &other->values[i]);
}

void centre_sums_free(struct centre_sums *sums)
{
    for (size_t i = 0; i < centre_sums_size(sums); i++)
        exact_sum_free(&sums->values[i]);
    free(sums->values);
    *sums = (struct centre_sums){0};
}

static void centre_sums_add(struct centre_sums *sums, size_t cluster, const double *point,
                            double weight)
{
    struct exact_sum *own = centre_sums_of(sums, cluster);
    exact_sum_add(&own[0], weight);
    for (size_t j = 0; j < sums->dimensions; j++)
        if (fabs(weight) == 1)
            exact_sum_add(&own[1 + j], weight * point[j]);
        else
            exact_sum_add_product(&own[1 + j], weight, point[j]);
}

bool centre_sums_move(const struct centre_sums *sums, struct point_set *centres)
{
    bool moved = false;
    for (size_t cluster = 0; cluster < sums->clusters; cluster++) {
        const struct exact_sum *own = centre_sums_of(sums, cluster);
        double *centre = point_set_point(centres, cluster), weight = exact_sum_value(&own[0]);
        int64_t count = 0;
        bool whole = exact_sum_integer(&own[0], &count);
        for (size_t j = 0; weight > 0 && j < sums->dimensions; j++) {
            double mean = whole ? exact_sum_mean(&own[1 + j], (uint64_t)count)
                                : exact_sum_value(&own[1 + j]) / weight;
            moved = moved || mean != centre[j];
            centre[j] = mean;
        }
    }
    return moved;
}

struct iteration {
    struct lloyd *lloyd;
    const struct point_set *centres;
    bool first;
    double *blocks; /* LANES centres each, a row for each dimension, padded with infinity */
    struct shift {
        double own, others; /* upper bounds on how far this centre moved, and any other */
        double clear;       /* within this distance of it, no other centre is as near */
    } * shifts;
    struct centre_sums *changes; /* for each worker */
};

/* The nearest centre, with the squared distances to it and to the next as the bounds. */
static struct assignment centres_search(const struct iteration *iteration, const double *point)
{
    size_t dimensions = iteration->centres->dimensions;
    struct assignment best = {INFINITY, INFINITY, 0};
    const double *row = iteration->blocks;
    for (size_t first = 0; first < iteration->centres->count; first += LANES) {
        pair sums[LANES / 2] = {{0}};
        for (size_t j = 0; j < dimensions; j++, row += LANES) {
#pragma GCC unroll 4
            for (size_t i = 0; i < LANES / 2; i++) {
                pair gap = *(const pair *)(row + 2 * i) - point[j];
                sums[i] += gap * gap;
            }
        }
#pragma GCC unroll 8
        for (size_t lane = 0; lane < LANES; lane++) {
            double squared = sums[lane / 2][lane % 2], beaten = MAX(squared, best.upper);
            best.lower = MIN(beaten, best.lower);
            best.cluster = squared < best.upper ? first + lane : best.cluster;
            best.upper = MIN(squared, best.upper);
        }
    }
    return best;
}

/* Whether the bounds, brought up to date, show that the point keeps its cluster. */
static bool point_stays(const struct iteration *iteration, const double *point,
                        struct assignment *assignment)
{
    const struct shift *shift = &iteration->shifts[assignment->cluster];
    assignment->upper = bound_above(assignment->upper + shift->own);
    assignment->lower = bound_below(assignment->lower - shift->others);
    double safe = MAX(assignment->lower, shift->clear);
    if (assignment->upper < safe)
        return true;
    const double *centre = point_set_point(iteration->centres, assignment->cluster);
    assignment->upper =
        bound_above(sqrt(distance_squared(point, centre, iteration->centres->dimensions)));
    return assignment->upper < safe;
}

static void chunk_assign(void *context, unsigned worker, size_t chunk)
{
    const struct iteration *iteration = context;
    const struct point_set *points = iteration->lloyd->points;
    struct centre_sums *changes = &iteration->changes[worker];
    if (!changes->values)
        *changes = centre_sums_new(iteration->centres->count, points->dimensions);
    for (size_t i = chunk * CHUNK_POINTS; i < MIN((chunk + 1) * CHUNK_POINTS, points->count); i++) {
        struct assignment *assignment = &iteration->lloyd->assignments[i];
        const double *point = point_set_point(points, i);
        if (!iteration->first && point_stays(iteration, point, assignment))
            continue;
        struct assignment found = centres_search(iteration, point);
        if (iteration->first || found.cluster != assignment->cluster) {
            if (!iteration->first)
                centre_sums_add(changes, assignment->cluster, point, -points->weights[i]);
            centre_sums_add(changes, found.cluster, point, points->weights[i]);
        }
        *assignment = (struct assignment){bound_above(sqrt(found.upper)),
                                          bound_below(sqrt(found.lower)), found.cluster};
    }
}

static double *blocks_new(const struct point_set *centres)
{
    size_t padded = (centres->count + LANES - 1) / LANES * LANES, dimensions = centres->dimensions;
    double *blocks = memory_new(padded * dimensions, sizeof(double));
    for (size_t c = 0; c < padded; c++)
        for (size_t j = 0; j < dimensions; j++)
            blocks[(c / LANES * dimensions + j) * LANES + c % LANES] =
                c < centres->count ? point_set_point(centres, c)[j] : INFINITY;
    return blocks;
}

static void shifts_measure(struct iteration *iteration)
{
    const struct point_set *now = iteration->centres, *before = &iteration->lloyd->centres;
    double most = 0, next = 0;
    for (size_t c = 0; c < now->count; c++) {
        struct shift *shift = &iteration->shifts[c];
        shift->own = bound_above(sqrt(distance_squared(
            point_set_point(now, c), point_set_point(before, c), now->dimensions)));
        shift->clear =
            bound_below(sqrt(centres_search(iteration, point_set_point(now, c)).lower) / 2);
        next = fmax(next, fmin(most, shift->own));
        most = fmax(most, shift->own);
    }
    for (size_t c = 0; c < now->count; c++)
        iteration->shifts[c].others = iteration->shifts[c].own == most ? next : most;
}

void lloyd_assign(struct lloyd *lloyd, const struct point_set *centres)
{
    struct iteration iteration = {.lloyd = lloyd,
                                  .centres = centres,
                                  .first = !lloyd->assignments,
                                  .blocks = blocks_new(centres),
                                  .shifts = memory_new(centres->count, sizeof(struct shift)),
                                  .changes =
                                      memory_new(threads_count(), sizeof(struct centre_sums))};
    if (iteration.first) {
        lloyd->assignments = memory_new(lloyd->points->count, sizeof(struct assignment));
        lloyd->sums = centre_sums_new(centres->count, centres->dimensions);
        lloyd->centres.dimensions = centres->dimensions;
    } else {
        shifts_measure(&iteration);
    }
    threads_for((lloyd->points->count + CHUNK_POINTS - 1) / CHUNK_POINTS, chunk_assign, &iteration);
    for (unsigned worker = 0; worker < threads_count(); worker++) {
        centre_sums_merge(&lloyd->sums, &iteration.changes[worker]);
        centre_sums_free(&iteration.changes[worker]);
    }
    lloyd->centres.count = 0;
    point_set_append(&lloyd->centres, centres);
    free(iteration.blocks);
    free(iteration.shifts);
    free(iteration.changes);
}

void lloyd_free(struct lloyd *lloyd)
{
    centre_sums_free(&lloyd->sums);
    free(lloyd->assignments);
    point_set_free(&lloyd->centres);
}
