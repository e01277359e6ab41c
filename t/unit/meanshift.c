/* Mean shift against plain loops over all the points, on seeded random clouds. */
#include <float.h>
#include <math.h>

#include "base/hash.h"
#include "base/memory.h"
#include "check.h"
#include "meanshift/search.h"
#include "points/nearest.h"
#include "points/neighbours.h"
#include "points/simd.h"
#include "points/stable_math.h"

enum { TRIALS = 60, PROBES = 20, TEST_DIMENSIONS_MAX = 12 };

static uint64_t random_state;

static double uniform(double low, double high)
{
    return low + (high - low) * random_unit(&random_state);
}

/* A few blobs in a field of 10, at times weighted, and at times on a lattice, which makes ties. */
static struct point_set point_set_random(size_t dimensions, size_t count, bool weighted,
                                         bool lattice)
{
    struct point_set points = {.dimensions = dimensions};
    uint64_t first_blob = random_next(&random_state), blobs = 1 + random_below(&random_state, 5);
    for (size_t i = 0; i < count; i++) {
        uint64_t blob = first_blob + random_below(&random_state, blobs);
        double point[TEST_DIMENSIONS_MAX];
        for (size_t j = 0; j < dimensions; j++) {
            point[j] = 10 * random_unit(&blob) - 5 + uniform(-1, 1) + uniform(-1, 1);
            point[j] = lattice ? rint(4 * point[j]) / 4 : point[j];
        }
        point_set_add(&points, point,
                      weighted ? (double)(1 + random_below(&random_state, 9)) / 4 : 1);
    }
    return points;
}

static double plain_pull(struct kernel kernel, double squared)
{
    double t = squared / (kernel.bandwidth * kernel.bandwidth);
    if (squared > kernel_reach(kernel) * kernel_reach(kernel))
        return 0;
    return kernel.shape == KERNEL_GAUSSIAN     ? exp(-t / 2)
           : kernel.shape == KERNEL_QUADRATIC  ? 1 - t
           : kernel.shape == KERNEL_TRIANGULAR ? 1 - sqrt(t)
                                               : 1;
}

/* `widths` is NULL, or each point's bandwidth as a multiple of the kernel's. */
static double plain_density(const struct point_set *points, struct kernel kernel,
                            const double *widths, const double *at, double *mean)
{
    double total = 0, sums[TEST_DIMENSIONS_MAX] = {0};
    for (size_t i = 0; i < points->count; i++) {
        const double *point = point_set_point(points, i);
        double squared = distance_squared(point, at, points->dimensions), pull = points->weights[i];
        if (widths)
            pull /= pow(widths[i], (double)points->dimensions + 2);
        pull *= plain_pull(kernel, widths ? squared / (widths[i] * widths[i]) : squared);
        total += pull;
        for (size_t j = 0; j < points->dimensions; j++)
            sums[j] += pull * point[j];
    }
    for (size_t j = 0; j < points->dimensions && total > 0; j++)
        mean[j] = sums[j] / total;
    return total;
}

/* After Comaniciu, Ramesh and Meer: the root of the pilot density's geometric mean over its own. */
static double *plain_widths(const struct point_set *points, struct kernel kernel)
{
    double *widths = memory_new(points->count, sizeof *widths), mean[TEST_DIMENSIONS_MAX];
    double mean_log = 0, total = point_set_weight(points);
    for (size_t i = 0; i < points->count; i++) {
        widths[i] = plain_density(points, kernel, NULL, point_set_point(points, i), mean);
        mean_log += points->weights[i] * log(widths[i]) / total;
    }
    for (size_t i = 0; i < points->count; i++)
        widths[i] = fmax(0.125, fmin(sqrt(exp(mean_log) / widths[i]), 8));
    return widths;
}

static void density_check(const struct point_set *points, struct kernel kernel, bool adaptive)
{
    static const char *const names[] = {"portable", "avx2", "avx512"};
    size_t dimensions = points->dimensions;
    struct density density =
        search_density(&(struct search){.kernel = kernel, .adaptive = adaptive}, points);
    double *widths = adaptive ? plain_widths(points, kernel) : NULL;
    for (int probe = 0; probe < PROBES; probe++) {
        const double *at = point_set_point(points, random_below(&random_state, points->count));
        double expected[TEST_DIMENSIONS_MAX] = {0}, first[TEST_DIMENSIONS_MAX + 1];
        double total = plain_density(points, kernel, widths, at, expected);
        struct error error;
        for (size_t set = 0; set < COUNT_OF(names) && simd_choose(names[set], &error) == 0; set++) {
            double found[TEST_DIMENSIONS_MAX + 1];
            found[dimensions] = density_at(&density, at, found);
            CHECK(fabs(found[dimensions] / total - 1) < 2e-5, "density %g, not %g",
                  found[dimensions], total);
            CHECK(distance_squared(found, expected, dimensions) < 1e-8, "the mean is off");
            if (!set)
                memcpy(first, found, sizeof first);
            CHECK(point_compare(first, found, dimensions + 1) == 0, "%s differs", names[set]);
        }
    }
    free(widths);
    density_free(&density);
}

static size_t plain_nearest(const struct point_set *points, const double *to)
{
    size_t best = 0;
    for (size_t i = 1; i < points->count; i++)
        if (distance_squared(point_set_point(points, i), to, points->dimensions) <
            distance_squared(point_set_point(points, best), to, points->dimensions))
            best = i;
    return best;
}

/* The lists of some points hold, in order, all the others that are nearer than their last. */
static void lists_check(const struct point_set *points, const struct neighbours *neighbours)
{
    for (size_t i = 0; neighbours->width && i < points->count; i += 1 + points->count / 20) {
        const struct neighbour *list = neighbours_of(neighbours, i),
                               *last = list + neighbours->width - 1;
        size_t before = 0;
        for (size_t other = 0; other < points->count; other++) {
            float squared = fmaxf(FLT_MIN, (float)distance_squared(point_set_point(points, i),
                                                                   point_set_point(points, other),
                                                                   points->dimensions));
            before += other != i && (squared < last->squared ||
                                     (squared == last->squared && other < last->index));
        }
        CHECK(before + 1 == neighbours->width, "%zu points come before the last neighbour", before);
        for (size_t j = 1; j < neighbours->width; j++)
            CHECK(list[j - 1].squared <= list[j].squared, "neighbours are out of order");
    }
}

static void neighbours_check(const struct point_set *points)
{
    struct neighbours whole =
        neighbours_find(points, 1 + random_below(&random_state, NEIGHBOURS_MAX));
    struct point_set part = {.dimensions = points->dimensions};
    uint32_t *places = memory_new(points->count, sizeof *places);
    for (size_t i = 0; i < points->count; i++) {
        places[i] = point_set_point(points, i)[0] < point_set_point(points, 0)[0]
                        ? NEIGHBOUR_NONE
                        : (uint32_t)part.count;
        if (places[i] != NEIGHBOUR_NONE)
            point_set_add(&part, point_set_point(points, i), 1);
    }
    struct neighbours within = neighbours_within(&whole, places, &part);
    lists_check(points, &whole);
    lists_check(&part, &within);
    neighbours_free(&whole);
    neighbours_free(&within);
    point_set_free(&part);
    free(places);
}

static void nearest_check(const struct point_set *points)
{
    struct point_set probes = point_set_random(points->dimensions, PROBES, false, true);
    struct point_tree tree = point_tree_new(points, NULL);
    uint32_t found[PROBES];
    nearest_find_all(&tree, &probes, found);
    for (size_t i = 0; i < PROBES; i++)
        CHECK(found[i] == plain_nearest(points, point_set_point(&probes, i)), "probe %zu", i);
    point_tree_free(&tree);
    point_set_free(&probes);
}

static struct point_set plain_bins(const struct point_set *points, double radius)
{
    struct point_set bins = {.dimensions = points->dimensions};
    for (size_t i = 0; i < points->count; i++) {
        double bin[TEST_DIMENSIONS_MAX];
        for (size_t j = 0; j < bins.dimensions; j++)
            bin[j] = rint(point_set_point(points, i)[j] / radius) * radius;
        if (!bins.count ||
            point_compare(point_set_point(&bins, plain_nearest(&bins, bin)), bin, bins.dimensions))
            point_set_add(&bins, bin, 1);
    }
    return bins;
}

/* scikit-learn's MeanShift. */
static struct point_set plain_flat_peaks(const struct point_set *points,
                                         const struct point_set *seeds, struct kernel kernel)
{
    size_t dimensions = points->dimensions;
    struct point_set ends = {.dimensions = dimensions}, kept = ends;
    for (size_t i = 0; i < seeds->count; i++) {
        double at[TEST_DIMENSIONS_MAX], before[TEST_DIMENSIONS_MAX], weight = 0;
        memcpy(at, point_set_point(seeds, i), dimensions * sizeof *at);
        for (int move = 0; move < 301; move++) {
            memcpy(before, at, dimensions * sizeof *at);
            weight = plain_density(points, kernel, NULL, before, at);
            if (sqrt(distance_squared(at, before, dimensions)) <= 1e-3 * kernel.bandwidth)
                break;
        }
        if (weight > 0)
            point_set_add(&ends, at, weight);
    }
    point_set_sort(&ends, ORDER_HEAVIEST_HIGHEST);
    for (size_t i = 0; i < ends.count; i++) {
        const double *end = point_set_point(&ends, i);
        if (!kept.count || distance_squared(point_set_point(&kept, plain_nearest(&kept, end)), end,
                                            dimensions) > kernel.bandwidth * kernel.bandwidth)
            point_set_add(&kept, end, ends.weights[i]);
    }
    point_set_free(&ends);
    return kept;
}

static void sizes_check(const struct peaks *peaks, const struct point_set *points)
{
    double *sizes = memory_new(peaks->points.count + 1, sizeof *sizes);
    for (size_t i = 0; i < points->count; i++)
        sizes[plain_nearest(&peaks->points, point_set_point(points, i))] += points->weights[i];
    for (size_t i = 0; i < peaks->points.count; i++)
        CHECK(sizes[i] == peaks->sizes[i], "size %g, not %g", peaks->sizes[i], sizes[i]);
    free(sizes);
}

static void flat_search_check(const struct point_set *points, double radius, enum seeding seeding)
{
    struct search search = {
        .kernel = {KERNEL_FLAT, radius}, .seeding = seeding, .order = ORDER_HEAVIEST_HIGHEST};
    struct point_set bins = plain_bins(points, radius);
    bool by_bins = seeding == SEEDS_BINS && bins.count < points->count;
    struct point_set expected = plain_flat_peaks(points, by_bins ? &bins : points, search.kernel);
    struct peaks found = search_run(&search, points);
    CHECK(found.points.count == expected.count, "%zu peaks, not %zu", found.points.count,
          expected.count);
    for (size_t i = 0; i < expected.count; i++)
        CHECK(found.points.weights[i] == expected.weights[i] &&
                  distance_squared(point_set_point(&found.points, i), point_set_point(&expected, i),
                                   points->dimensions) < 1e-20,
              "peak %zu differs", i);
    sizes_check(&found, points);
    peaks_free(&found);
    point_set_free(&expected);
    point_set_free(&bins);
}

/* Each peak is at rest; and plain mean shift from any point ends at one, or under a higher one. */
static void smooth_search_check(const struct point_set *points, struct kernel kernel)
{
    size_t dimensions = points->dimensions;
    struct peaks found = search_run(&(struct search){.kernel = kernel}, points);
    double at[TEST_DIMENSIONS_MAX] = {0}, before[TEST_DIMENSIONS_MAX];
    for (size_t i = 0; i < found.points.count; i++) {
        double density = plain_density(points, kernel, NULL, point_set_point(&found.points, i), at);
        CHECK(fabs(found.points.weights[i] / density - 1) < 1e-5, "peak %zu's density", i);
        CHECK(distance_squared(at, point_set_point(&found.points, i), dimensions) < 1e-10,
              "peak %zu", i);
    }
    for (int probe = 0; probe < PROBES / 4; probe++) {
        memcpy(at, point_set_point(points, random_below(&random_state, points->count)),
               dimensions * sizeof *at);
        do {
            memcpy(before, at, dimensions * sizeof *at);
            plain_density(points, kernel, NULL, before, at);
        } while (distance_squared(at, before, dimensions) > 1e-14);
        const double *peak = point_set_point(&found.points, plain_nearest(&found.points, at));
        double distance = sqrt(distance_squared(peak, at, dimensions));
        CHECK(distance <= kernel_resolution(kernel), "a mode is %g from any peak", distance);
    }
    sizes_check(&found, points);
    peaks_free(&found);
}

static void functions_check(void)
{
    for (int trial = 0; trial < 10000; trial++) {
        double x = uniform(-360, 360), y = uniform(-360, 360), radians = x * M_PI / 180;
        CHECK(fabs(stable_exp(x) / exp(x) - 1) < 1e-13, "exp %a", x);
        CHECK(fabs(stable_log(exp(x)) - x) < 1e-12, "log of exp %a", x);
        CHECK(fabs(stable_sin_degrees(x) - sin(radians)) < 1e-14, "sin %a", x);
        CHECK(fabs(stable_cos_degrees(x) - cos(radians)) < 1e-14, "cos %a", x);
        CHECK(fabs(stable_atan2_degrees(y, x) - atan2(y, x) * 180 / M_PI) < 1e-12, "atan2 %a", x);
    }
}

/* An argument is a number of trials. */
int main(int argc, char **argv)
{
    functions_check();
    long trials = argc > 1 ? strtol(argv[1], NULL, 10) : TRIALS;
    for (long trial = 0; trial < trials; trial++) {
        fprintf(stderr, "seed %ld\r", trial);
        random_state = hash_mix((uint64_t)trial);
        size_t dimensions = 1 + random_below(&random_state, trial % 3 ? 3 : TEST_DIMENSIONS_MAX);
        bool weighted = random_below(&random_state, 2), lattice = random_below(&random_state, 2);
        size_t count = 1 + random_below(&random_state, trial % 2 ? 500 : 30);
        struct point_set points = point_set_random(dimensions, count, weighted, lattice);
        double radius = uniform(0.6, 2) * sqrt((double)dimensions);
        for (enum kernel_shape shape = 0; shape <= KERNEL_TRIANGULAR; shape++)
            density_check(&points, (struct kernel){shape, radius}, trial % 5 == 0);
        nearest_check(&points);
        neighbours_check(&points);
        flat_search_check(&points, radius, trial % 4 < 2 ? SEEDS_BINS : SEEDS_ALL);
        smooth_search_check(&points, (struct kernel){KERNEL_GAUSSIAN, radius / 2});
        point_set_free(&points);
    }
    for (size_t dimensions = 1; dimensions <= 5; dimensions += 2) {
        struct point_set many = point_set_random(dimensions, 30000, true, dimensions == 1);
        for (enum kernel_shape shape = 0; shape <= KERNEL_FLAT; shape++)
            density_check(&many, (struct kernel){shape, 1.1}, false);
        nearest_check(&many);
        point_set_free(&many);
    }
    return 0;
}
