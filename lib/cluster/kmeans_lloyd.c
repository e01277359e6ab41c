/*
 * Lloyd's algorithm. Hamerly's bounds spare most points the search for their nearest centre, and
 * as the sums are exact, only a point that changes its cluster needs to be taken out and added.
 */
#include "cluster/kmeans_lloyd.h"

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

static size_t tally_size(const struct tally *tally)
{
    return tally->clusters * (tally->dimensions + 1);
}

struct tally tally_new(size_t clusters, size_t dimensions)
{
    struct tally tally = {clusters, dimensions, NULL};
    tally.sums = memory_new(tally_size(&tally), sizeof(struct exact_sum));
    return tally;
}

void tally_merge(struct tally *tally, const struct tally *other)
{
    for (size_t i = 0; i < tally_size(other); i++)
        exact_sum_merge(&tally->sums[i], &other->sums[i]);
}

void tally_free(struct tally *tally)
{
    for (size_t i = 0; i < tally_size(tally); i++)
        exact_sum_free(&tally->sums[i]);
    free(tally->sums);
    *tally = (struct tally){0};
}

static void tally_add(struct tally *tally, size_t cluster, const double *point, double weight)
{
    struct exact_sum *sums = tally_of(tally, cluster);
    exact_sum_add(&sums[0], weight);
    for (size_t j = 0; j < tally->dimensions; j++)
        if (fabs(weight) == 1)
            exact_sum_add(&sums[1 + j], weight * point[j]);
        else
            exact_sum_add_product(&sums[1 + j], weight, point[j]);
}

bool tally_move(const struct tally *tally, struct cloud *centres)
{
    bool moved = false;
    for (size_t cluster = 0; cluster < tally->clusters; cluster++) {
        const struct exact_sum *sums = tally_of(tally, cluster);
        double *centre = cloud_point(centres, cluster), weight = exact_sum_value(&sums[0]);
        int64_t count = 0;
        bool whole = exact_sum_integer(&sums[0], &count);
        for (size_t j = 0; weight > 0 && j < tally->dimensions; j++) {
            double mean = whole ? exact_sum_mean(&sums[1 + j], (uint64_t)count)
                                : exact_sum_value(&sums[1 + j]) / weight;
            moved = moved || mean != centre[j];
            centre[j] = mean;
        }
    }
    return moved;
}

struct iteration {
    struct lloyd *lloyd;
    const struct cloud *centres;
    bool first;
    double *blocks; /* of LANES centres each, a row a dimension; those that pad are at infinity */
    struct shift {
        double own, others; /* at least how far a centre moved, and the furthest of the rest */
        double clear;       /* within this distance of it, no other centre is as near */
    } * shifts;
    struct tally *changes; /* for each worker */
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
    const double *centre = cloud_point(iteration->centres, assignment->cluster);
    assignment->upper =
        bound_above(sqrt(distance_squared(point, centre, iteration->centres->dimensions)));
    return assignment->upper < safe;
}

static void chunk_assign(void *context, unsigned worker, size_t chunk)
{
    const struct iteration *iteration = context;
    const struct cloud *points = iteration->lloyd->points;
    struct tally *changes = &iteration->changes[worker];
    if (!changes->sums)
        *changes = tally_new(iteration->centres->count, points->dimensions);
    for (size_t i = chunk * CHUNK_POINTS; i < MIN((chunk + 1) * CHUNK_POINTS, points->count); i++) {
        struct assignment *assignment = &iteration->lloyd->assignments[i];
        const double *point = cloud_point(points, i);
        if (!iteration->first && point_stays(iteration, point, assignment))
            continue;
        struct assignment found = centres_search(iteration, point);
        if (iteration->first || found.cluster != assignment->cluster) {
            if (!iteration->first)
                tally_add(changes, assignment->cluster, point, -points->weights[i]);
            tally_add(changes, found.cluster, point, points->weights[i]);
        }
        *assignment = (struct assignment){bound_above(sqrt(found.upper)),
                                          bound_below(sqrt(found.lower)), found.cluster};
    }
}

static double *blocks_new(const struct cloud *centres)
{
    size_t padded = (centres->count + LANES - 1) / LANES * LANES, dimensions = centres->dimensions;
    double *blocks = memory_new(padded * dimensions, sizeof(double));
    for (size_t c = 0; c < padded; c++)
        for (size_t j = 0; j < dimensions; j++)
            blocks[(c / LANES * dimensions + j) * LANES + c % LANES] =
                c < centres->count ? cloud_point(centres, c)[j] : INFINITY;
    return blocks;
}

static void shifts_measure(struct iteration *iteration)
{
    const struct cloud *now = iteration->centres, *before = &iteration->lloyd->centres;
    double most = 0, next = 0;
    for (size_t c = 0; c < now->count; c++) {
        struct shift *shift = &iteration->shifts[c];
        shift->own = bound_above(
            sqrt(distance_squared(cloud_point(now, c), cloud_point(before, c), now->dimensions)));
        shift->clear = bound_below(sqrt(centres_search(iteration, cloud_point(now, c)).lower) / 2);
        next = fmax(next, fmin(most, shift->own));
        most = fmax(most, shift->own);
    }
    for (size_t c = 0; c < now->count; c++)
        iteration->shifts[c].others = iteration->shifts[c].own == most ? next : most;
}

void lloyd_assign(struct lloyd *lloyd, const struct cloud *centres)
{
    struct iteration iteration = {.lloyd = lloyd,
                                  .centres = centres,
                                  .first = !lloyd->assignments,
                                  .blocks = blocks_new(centres),
                                  .shifts = memory_new(centres->count, sizeof(struct shift)),
                                  .changes = memory_new(threads_count(), sizeof(struct tally))};
    if (iteration.first) {
        lloyd->assignments = memory_new(lloyd->points->count, sizeof(struct assignment));
        lloyd->tally = tally_new(centres->count, centres->dimensions);
        lloyd->centres.dimensions = centres->dimensions;
    } else {
        shifts_measure(&iteration);
    }
    threads_for((lloyd->points->count + CHUNK_POINTS - 1) / CHUNK_POINTS, chunk_assign, &iteration);
    for (unsigned worker = 0; worker < threads_count(); worker++) {
        tally_merge(&lloyd->tally, &iteration.changes[worker]);
        tally_free(&iteration.changes[worker]);
    }
    lloyd->centres.count = 0;
    cloud_append(&lloyd->centres, centres);
    free(iteration.blocks);
    free(iteration.shifts);
    free(iteration.changes);
}

void lloyd_free(struct lloyd *lloyd)
{
    tally_free(&lloyd->tally);
    free(lloyd->assignments);
    cloud_free(&lloyd->centres);
}
