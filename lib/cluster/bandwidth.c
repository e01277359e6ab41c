/*
 * Real clusters show as a range of bandwidths over which the number of peaks holds still, while
 * the peaks of chance multiply steadily as the bandwidth shrinks.
 */
#include "cluster/bandwidth.h"

#include "base/memory.h"
#include "cluster/grid.h"
#include "cluster/seeds.h"
#include "cluster/space.h"
#include "cluster/stable_math.h"

enum { STEPS_PER_OCTAVE = 4, STEPS_MOST = 160, PROBES = 200 };

#define STEP_RATIO 1.189207115002721 /* the fourth root of 2 */

static struct census peaks_census(const struct peaks *peaks, double total, size_t point_count)
{
    struct census census = {.peaks = peaks->cloud.count};
    double least_points = fmax(1.5, sqrt((double)point_count) / 6);
    for (size_t i = 0; i < peaks->cloud.count; i++)
        if (peaks->sizes[i] >= total * least_points / (double)point_count || census.peaks == 1) {
            census.major++;
            census.major_share += peaks->sizes[i] / total;
        }
    return census;
}

struct census bandwidth_census(struct search search, const struct cloud *points)
{
    struct cloud scaled = {.dimensions = points->dimensions}, cells = scaled;
    double factor = ldexp(1, space_unit_for(search.kernel.bandwidth));
    search.kernel.bandwidth *= factor;
    cloud_append(&scaled, points);
    cloud_scale(&scaled, factor);
    if (points->dimensions <= GRID_DIMENSIONS_MOST)
        seeds_by_cell(&scaled, kernel_spread(search.kernel) / 4, &cells);
    struct peaks peaks = search_run(&search, cells.count ? &cells : &scaled);
    struct census census = peaks_census(&peaks, cloud_weight(points), points->count);
    peaks_free(&peaks);
    cloud_free(&cells);
    cloud_free(&scaled);
    return census;
}

/* The distances between which structure can lie. */
struct extent {
    double neighbour; /* from a point to the next, typically */
    double across;    /* between two points, but for the furthest tenth of pairs */
};

static double quantile_take(struct cloud *lengths, double share)
{
    cloud_sort(lengths, ORDER_BY_POSITION);
    double value =
        lengths->count ? lengths->coordinates[(size_t)(share * (double)lengths->count)] : 0;
    cloud_free(lengths);
    return value;
}

static struct extent extent_measure(const struct cloud *sample)
{
    struct cloud neighbours = {.dimensions = 1}, pairs = neighbours;
    size_t probes = MIN(sample->count, PROBES);
    for (size_t i = 0; i < probes; i++) {
        double nearest = INFINITY;
        for (size_t k = 0; k < sample->count; k++) {
            double squared = distance_squared(cloud_point(sample, i), cloud_point(sample, k),
                                              sample->dimensions);
            if (squared == 0 || !isfinite(squared))
                continue;
            nearest = MIN(nearest, squared);
            if (k < probes / 4 + 8)
                cloud_add(&pairs, &squared, 1);
        }
        if (isfinite(nearest))
            cloud_add(&neighbours, &nearest, 1);
    }
    return (struct extent){sqrt(quantile_take(&neighbours, 0.5)), sqrt(quantile_take(&pairs, 0.9))};
}

/* Gaussian censuses, from a wide bandwidth down. */
struct ladder {
    size_t count;
    double bandwidths[STEPS_MOST];
    struct census rungs[STEPS_MOST];
};

/* Ends where the points fall apart, or at their own spacing, below which each is a steady peak. */
static void ladder_descend(struct ladder *ladder, const struct cloud *sample, struct extent extent)
{
    double lowest = 0.6 * extent.neighbour / sqrt(fmax(1, (double)sample->dimensions / 4));
    struct search search = {.kernel = {KERNEL_GAUSSIAN, extent.across / 2}};
    while (ladder->count < STEPS_MOST && search.kernel.bandwidth >= lowest) {
        struct census census = bandwidth_census(search, sample);
        if (census.major_share < 0.6)
            break;
        ladder->bandwidths[ladder->count] = search.kernel.bandwidth;
        ladder->rungs[ladder->count++] = census;
        search.kernel.bandwidth /= STEP_RATIO;
    }
}

/* Rungs from first to last, inclusive. */
struct plateau {
    size_t first, last;
    double score;
};

/*
 * By chance the number of peaks would grow by a steady factor a step. The score is how far it
 * falls short of that, in units of the chance variation of so many peaks.
 */
static double plateau_score(const struct ladder *ladder, size_t first, size_t last)
{
    double fewest = INFINITY, most = 0, share = 1;
    for (size_t i = first; i <= last; i++) {
        fewest = fmin(fewest, (double)ladder->rungs[i].major);
        most = fmax(most, (double)ladder->rungs[i].major);
        share = fmin(share, ladder->rungs[i].major_share);
    }
    if (fewest < 2 || share < 0.9)
        return 0;
    double steps = fmin((double)(last - first), 2 * STEPS_PER_OCTAVE);
    return sqrt(fewest) * (steps * 0.1 - stable_log(most / fewest));
}

static struct plateau plateau_find(const struct ladder *ladder)
{
    struct plateau best = {.score = 0.45};
    for (size_t first = 0; first < ladder->count; first++)
        for (size_t last = ladder->count - 1; last > first; last--) {
            double score = plateau_score(ladder, first, last);
            if (score > best.score)
                best = (struct plateau){first, last, score};
        }
    return best;
}

static double gaussian_estimate(const struct cloud *sample, struct extent extent)
{
    struct ladder ladder = {0};
    ladder_descend(&ladder, sample, extent);
    struct plateau plateau = plateau_find(&ladder);
    if (plateau.last == 0)
        return extent.across / 2;
    return sqrt(ladder.bandwidths[plateau.first] * ladder.bandwidths[plateau.last]);
}

double bandwidth_estimate(const struct cloud *sample, enum kernel_shape shape)
{
    struct cloud scaled = {.dimensions = sample->dimensions};
    double magnitude = cloud_magnitude(sample), factor = ldexp(1, space_unit_for(magnitude));
    cloud_append(&scaled, sample);
    cloud_scale(&scaled, factor);
    struct extent extent = extent_measure(&scaled);
    double estimate = extent.across > 0 ? gaussian_estimate(&scaled, extent) : magnitude * factor;
    /* A window that ends sharply must be wider, and must reach a point's neighbours. */
    if (shape != KERNEL_GAUSSIAN)
        estimate = fmax(2 * estimate, 1.5 * extent.neighbour);
    cloud_free(&scaled);
    return round_to_digits(fmax(1e-300, fmin(estimate / factor, 1e300)), 3);
}
