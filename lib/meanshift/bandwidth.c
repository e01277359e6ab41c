/* Counting peaks at a bandwidth, and comparing them with the clusters that need none. */
#include "meanshift/bandwidth.h"

#include "base/memory.h"
#include "meanshift/climb.h"
#include "meanshift/clusters.h"
#include "meanshift/resample.h"
#include "meanshift/seeds.h"
#include "points/grid.h"
#include "points/nearest.h"
#include "points/space.h"
#include "points/spread.h"
#include "points/stable_math.h"

enum { STEPS_MAX = 160, PROBES = 200 };

#define STEP_RATIO 1.189207115002721 /* the fourth root of 2 */
/* What one search from every point may cost for each of its moves, in many dimensions. */
#define SEARCH_OPERATIONS 0x1p25
/* Bandwidths whose agreement is within this of the best are as good. */
#define AGREEMENT_SLACK 0.02

static struct peak_count peaks_count(const struct peaks *peaks, double total, size_t point_count)
{
    struct peak_count count = {.peaks = peaks->points.count};
    double least_points = fmax(1.5, sqrt((double)point_count) / 6);
    for (size_t i = 0; i < peaks->points.count; i++)
        if (peaks->sizes[i] >= total * least_points / (double)point_count || count.peaks == 1) {
            count.major++;
            count.major_share += peaks->sizes[i] / total;
        }
    return count;
}

struct peak_count bandwidth_peak_count(struct search search, const struct point_set *points)
{
    struct point_set scaled = {.dimensions = points->dimensions}, cells = scaled;
    double factor = ldexp(1, space_unit_for(search.kernel.bandwidth));
    search.kernel.bandwidth *= factor;
    search.by_basin = false;
    point_set_append(&scaled, points);
    point_set_scale(&scaled, factor);
    if (points->dimensions <= GRID_DIMENSIONS_MAX)
        seeds_by_cell(&scaled, kernel_spread(search.kernel) / 4, &cells);
    struct peaks peaks = search_run(&search, cells.count ? &cells : &scaled);
    struct peak_count count = peaks_count(&peaks, point_set_weight(points), points->count);
    peaks_free(&peaks);
    point_set_free(&cells);
    point_set_free(&scaled);
    return count;
}

struct point_set bandwidth_sample(const struct point_set *points)
{
    struct point_set few = {.dimensions = points->dimensions};
    size_t most = points->dimensions <= GRID_DIMENSIONS_MAX
                      ? points->count
                      : resample_affordable(points->dimensions, SEARCH_OPERATIONS);
    size_t stride = (points->count + most - 1) / most;
    double heavy = 4 * point_set_weight(points) / (double)most;
    for (size_t i = 0; i < points->count; i++)
        if (points->weights[i] >= heavy)
            point_set_add(&few, point_set_point(points, i), points->weights[i]);
        else if (i % stride == 0)
            point_set_add(&few, point_set_point(points, i), points->weights[i] * (double)stride);
    return few;
}

/* The distances between which structure can lie. */
struct extent {
    double neighbour; /* the median distance to a nearest neighbour */
    double across;    /* the 90th percentile of the distances between points */
};

static double quantile_take(struct point_set *lengths, double share)
{
    point_set_sort(lengths, ORDER_BY_POSITION);
    double value =
        lengths->count ? lengths->coordinates[(size_t)(share * (double)lengths->count)] : 0;
    point_set_free(lengths);
    return value;
}

static struct extent extent_measure(const struct point_set *sample)
{
    struct point_set neighbours = {.dimensions = 1}, pairs = neighbours;
    size_t probes = MIN(sample->count, PROBES);
    for (size_t i = 0; i < probes; i++) {
        double nearest = INFINITY;
        for (size_t k = 0; k < sample->count; k++) {
            double squared = distance_squared(point_set_point(sample, i),
                                              point_set_point(sample, k), sample->dimensions);
            if (squared == 0 || !isfinite(squared))
                continue;
            nearest = MIN(nearest, squared);
            if (k < probes / 4 + 8)
                point_set_add(&pairs, &squared, 1);
        }
        if (isfinite(nearest))
            point_set_add(&neighbours, &nearest, 1);
    }
    return (struct extent){sqrt(quantile_take(&neighbours, 0.5)), sqrt(quantile_take(&pairs, 0.9))};
}

/* Some members of the significant clusters, and the points whose density they climb. */
struct trial {
    struct point_set probes, points;
    uint32_t *labels;
};

static struct trial trial_new(const struct clusters *clusters)
{
    const struct point_set *members = &clusters->members;
    size_t wanted = members->dimensions <= GRID_DIMENSIONS_MAX ? 4 * PROBES : PROBES;
    struct trial trial = {{.dimensions = members->dimensions},
                          bandwidth_sample(members),
                          memory_new(wanted, sizeof(uint32_t))};
    for (size_t i = 0; i < trial.points.count; i += 1 + trial.points.count / wanted)
        point_set_add(&trial.probes, point_set_point(&trial.points, i), 1);
    clusters_label(clusters, &trial.probes, trial.labels);
    return trial;
}

/* For each probe, the number of the peak that it climbs to. The caller frees that. */
static uint32_t *probes_climb(const struct trial *trial, struct kernel kernel)
{
    struct point_set cells = {.dimensions = trial->points.dimensions}, ends = cells, peaks = cells;
    if (cells.dimensions <= GRID_DIMENSIONS_MAX)
        seeds_by_cell(&trial->points, kernel.bandwidth / 3, &cells);
    struct density density = density_new(cells.count ? &cells : &trial->points, kernel);
    climb_each(&density, &trial->probes, (struct known_peaks){0}, &ends);
    point_set_append(&peaks, &ends);
    ends_thin(&peaks, kernel, ORDER_HEAVIEST);
    struct point_tree tree = point_tree_new(&peaks, NULL);
    uint32_t *found = memory_new(ends.count, sizeof *found);
    if (peaks.count)
        nearest_find_all(&tree, &ends, found);
    point_tree_free(&tree);
    density_free(&density);
    point_set_free(&peaks);
    point_set_free(&ends);
    point_set_free(&cells);
    return found;
}

/* Shares of the pairs of probes. */
struct pair_agreement {
    double recall; /* of those in one cluster: they climb to one peak */
    double score;  /* the harmonic mean of that and its converse */
};

static struct pair_agreement trial_run(const struct trial *trial, double bandwidth)
{
    uint32_t *found = probes_climb(trial, (struct kernel){KERNEL_GAUSSIAN, bandwidth});
    double by_cluster = 0, by_peak = 0, by_both = 0;
    for (size_t a = 0; a < trial->probes.count; a++)
        for (size_t b = 0; b < a; b++) {
            by_cluster += trial->labels[a] == trial->labels[b];
            by_peak += found[a] == found[b];
            by_both += trial->labels[a] == trial->labels[b] && found[a] == found[b];
        }
    free(found);
    return (struct pair_agreement){by_both / fmax(by_cluster, 1),
                                   2 * by_both / fmax(by_cluster + by_peak, 1)};
}

/* A bandwidth that is far under the distance between any two peaks parts them all. */
static double bandwidth_floor(const struct point_set *peaks)
{
    double least = INFINITY;
    for (size_t a = 0; a < peaks->count; a++)
        for (size_t b = 0; b < a; b++)
            least = fmin(least, distance_squared(point_set_point(peaks, a),
                                                 point_set_point(peaks, b), peaks->dimensions));
    return sqrt(least) / 32;
}

/* Narrows a Gaussian from `widest` until it breaks the clusters up. */
static struct bandwidths gaussian_estimate(const struct clusters *clusters, double widest)
{
    struct trial trial = trial_new(clusters);
    double bandwidths[STEPS_MAX], scores[STEPS_MAX], best = 0, recall = 1;
    double lowest = bandwidth_floor(&clusters->peaks.points), high = 0, low = widest;
    size_t count = 0;
    do {
        bandwidths[count] = count ? bandwidths[count - 1] / STEP_RATIO : widest;
        struct pair_agreement agreement = trial_run(&trial, bandwidths[count]);
        recall = agreement.recall;
        best = fmax(best, scores[count] = agreement.score);
    } while (++count < STEPS_MAX && bandwidths[count - 1] > lowest && recall > best / 2);
    for (size_t i = 0; i < count; i++)
        if (scores[i] >= best - AGREEMENT_SLACK) {
            high = fmax(high, bandwidths[i]);
            low = bandwidths[i];
        }
    point_set_free(&trial.probes);
    point_set_free(&trial.points);
    free(trial.labels);
    return (struct bandwidths){sqrt(low * high), low / 2, 2 * widest};
}

static double bandwidth_show(double bandwidth)
{
    return round_to_digits(fmax(1e-300, fmin(bandwidth, 1e300)), 3);
}

struct bandwidths bandwidth_estimate(const struct point_set *sample, enum kernel_shape shape)
{
    struct point_set scaled = {.dimensions = sample->dimensions};
    double usual = spread_usual(sample), size = usual > 0 ? usual : point_set_magnitude(sample);
    double factor = ldexp(1, MIN(-ilogb(size), 1000));
    point_set_append(&scaled, sample);
    point_set_scale(&scaled, factor);
    struct extent extent = extent_measure(&scaled);
    double widest = extent.across > 0 ? extent.across / 2 : size * factor;
    struct clusters clusters = clusters_find(&scaled, 0);
    struct bandwidths found = clusters.peaks.points.count > 1
                                  ? gaussian_estimate(&clusters, widest)
                                  : (struct bandwidths){widest, widest / 32, 2 * widest};
    /* A kernel with a sharp edge must be wider, and must reach a point's neighbours. */
    if (shape != KERNEL_GAUSSIAN) {
        double best = fmax(2 * found.best, 1.5 * extent.neighbour);
        found = (struct bandwidths){best, 2 * found.low, fmax(2 * found.high, 2 * best)};
    }
    clusters_free(&clusters);
    point_set_free(&scaled);
    return (struct bandwidths){bandwidth_show(found.best / factor),
                               bandwidth_show(found.low / factor),
                               bandwidth_show(found.high / factor)};
}
