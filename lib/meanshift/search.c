/* The stages of mean shift: seeds, climbs, thinning and sizes. */
#include "meanshift/search.h"

#include "base/memory.h"
#include "meanshift/climb.h"
#include "meanshift/explore.h"
#include "points/grid.h"
#include "points/nearest.h"
#include "points/stable_math.h"

static struct kernel search_kernel(const struct search *search)
{
    struct kernel kernel = search->kernel;
    if (kernel.shape == KERNEL_GAUSSIAN && search->blur > 0 && !search->adaptive)
        kernel.bandwidth = sqrt(kernel.bandwidth * kernel.bandwidth + search->blur);
    return kernel;
}

/* The trails are kept if they start from every cell. */
static void climb_from_cells(const struct density *density, const struct point_set *points,
                             struct threshold threshold, struct point_set *ends,
                             struct trails *trails)
{
    struct point_set *cells = &trails->starts, passed = {.dimensions = points->dimensions};
    double width = trails_width(density->kernel);
    seeds_by_cell(points, width, cells);
    if (threshold.least > 0)
        seeds_by_cell_over(points, width, threshold, &passed);
    bool coarsen = density->kernel.shape != KERNEL_FLAT && !density->tree.has_sharpness &&
                   cells->count < points->count / 2;
    struct density rough = coarsen ? density_new(cells, density->kernel) : (struct density){0};
    climb_by_trails(density, coarsen ? &rough : density, threshold.least > 0 ? &passed : cells,
                    ends, &trails->ends);
    if (threshold.least > 0)
        trails->ends.count = 0;
    density_free(&rough);
    point_set_free(&passed);
}

static void climb_from_list(const struct search *search, const struct density *density,
                            const struct point_set *points, struct threshold threshold,
                            struct point_set *ends)
{
    struct point_set bins = {.dimensions = points->dimensions}, seeds = bins;
    const struct point_set *candidates = search->seeding == SEEDS_GIVEN ? search->given : points;
    if (search->seeding == SEEDS_BINS) {
        seeds_by_bin(&density->tree, search->kernel.bandwidth, &bins);
        candidates = bins.count < points->count ? &bins : points;
    }
    seeds_over(candidates, threshold, &seeds);
    if (search->kernel.shape == KERNEL_FLAT)
        climb_all(density, &seeds, ends);
    else
        climb_each(density, &seeds, (struct known_peaks){0}, ends);
    point_set_free(&seeds);
    point_set_free(&bins);
}

static void ends_refine(const struct search *search, const struct density *density,
                        struct point_set *ends)
{
    ends_thin(ends, search->kernel, search->order);
    if (search->kernel.shape == KERNEL_FLAT)
        return;
    ends_leave_saddles(ends, density);
    ends_thin(ends, search->kernel, search->order);
    double height = 1; /* corrects for a kernel that was widened to make up the blur */
    for (size_t j = 0; j < ends->dimensions; j++)
        height *= search->kernel.bandwidth / density->kernel.bandwidth;
    for (size_t i = 0; i < ends->count; i++)
        ends->weights[i] = round_to_digits(ends->weights[i] * height, DENSITY_DIGITS);
    point_set_sort(ends, search->order);
}

struct density search_density(const struct search *search, const struct point_set *points)
{
    struct density fixed = density_new(points, search_kernel(search));
    if (!search->adaptive)
        return fixed;
    struct density adaptive = density_adaptive(points, &fixed);
    density_free(&fixed);
    return adaptive;
}

static struct trails trails_new(size_t dimensions)
{
    return (struct trails){{.dimensions = dimensions}, {.dimensions = dimensions}};
}

/* Makes the trails, in few dimensions, unless the search has left them. */
static struct basins basins_from_trails(const struct search *search, const struct density *density,
                                        const struct point_set *points,
                                        const struct point_set *peaks, struct trails *trails)
{
    if (points->dimensions <= GRID_DIMENSIONS_MAX && !trails->ends.count) {
        struct point_set ends = {.dimensions = points->dimensions};
        trails->starts.count = 0;
        climb_from_cells(density, points, (struct threshold){0}, &ends, trails);
        point_set_free(&ends);
    }
    bool complete = search->min_density == 0 && search->seeding != SEEDS_GIVEN;
    return basins_new(density, points, peaks, trails, complete);
}

static void trails_free(struct trails *trails)
{
    point_set_free(&trails->starts);
    point_set_free(&trails->ends);
}

struct basins search_basins(const struct search *search, const struct density *density,
                            const struct point_set *points, const struct point_set *peaks)
{
    struct trails trails = trails_new(points->dimensions);
    struct basins basins = basins_from_trails(search, density, points, peaks, &trails);
    trails_free(&trails);
    return basins;
}

struct peaks search_run(const struct search *search, const struct point_set *points)
{
    struct density fixed = density_new(points, search_kernel(search));
    struct density adaptive =
        search->adaptive ? density_adaptive(points, &fixed) : (struct density){0};
    const struct density *density = search->adaptive ? &adaptive : &fixed;
    struct density window = {{KERNEL_FLAT, search->kernel.bandwidth}, fixed.tree};
    struct threshold threshold = {&window, search->min_density};

    struct peaks peaks = {.points.dimensions = points->dimensions};
    struct trails trails = trails_new(points->dimensions);
    if (search->seeding != SEEDS_SPREAD)
        climb_from_list(search, density, points, threshold, &peaks.points);
    else if (points->dimensions <= GRID_DIMENSIONS_MAX)
        climb_from_cells(density, points, threshold, &peaks.points, &trails);
    else
        explore(density, points, threshold, &peaks.points);
    ends_refine(search, density, &peaks.points);
    if (search->by_basin) {
        struct basins basins = basins_from_trails(search, density, points, &peaks.points, &trails);
        peaks.sizes = basins_weigh(&basins, points, peaks.points.count);
        basins_free(&basins);
    } else {
        peaks.sizes = nearest_weigh(&peaks.points, &fixed.tree);
    }
    trails_free(&trails);
    density_free(&adaptive);
    density_free(&fixed);
    return peaks;
}

void peaks_free(struct peaks *peaks)
{
    point_set_free(&peaks->points);
    free(peaks->sizes);
    peaks->sizes = NULL;
}
