/* The stages of mean shift: seeds, climbs, thinning and sizes. */
#include "cluster/search.h"

#include "base/memory.h"
#include "cluster/climb.h"
#include "cluster/explore.h"
#include "cluster/grid.h"
#include "cluster/nearest.h"
#include "cluster/stable_math.h"

/* A smooth kernel's sums are good to so many digits. Beyond them, equal peaks would not tie. */
enum { DENSITY_DIGITS = 7 };

static struct kernel search_kernel(const struct search *search)
{
    struct kernel kernel = search->kernel;
    if (kernel.shape == KERNEL_GAUSSIAN && search->blur > 0 && !search->adaptive)
        kernel.bandwidth = sqrt(kernel.bandwidth * kernel.bandwidth + search->blur);
    return kernel;
}

static void climb_from_cells(const struct density *density, const struct cloud *points,
                             struct threshold threshold, struct cloud *ends)
{
    struct cloud cells = {.dimensions = points->dimensions}, passed = cells;
    double width = kernel_spread(density->kernel) / 2;
    seeds_by_cell(points, width, &cells);
    if (threshold.least > 0)
        seeds_by_cell_over(points, width, threshold, &passed);
    bool coarsen = density->kernel.shape != KERNEL_FLAT && !density->tree.has_sharpness &&
                   cells.count < points->count / 2;
    struct density rough = coarsen ? density_new(&cells, density->kernel) : (struct density){0};
    climb_by_trails(density, coarsen ? &rough : density, threshold.least > 0 ? &passed : &cells,
                    ends);
    density_free(&rough);
    cloud_free(&passed);
    cloud_free(&cells);
}

static void climb_from_list(const struct search *search, const struct density *density,
                            const struct cloud *points, struct threshold threshold,
                            struct cloud *ends)
{
    struct cloud bins = {.dimensions = points->dimensions}, seeds = bins;
    const struct cloud *candidates = search->seeding == SEEDS_GIVEN ? search->given : points;
    if (search->seeding == SEEDS_BINS) {
        seeds_by_bin(&density->tree, search->kernel.bandwidth, &bins);
        candidates = bins.count < points->count ? &bins : points;
    }
    seeds_over(candidates, threshold, &seeds);
    if (search->kernel.shape == KERNEL_FLAT)
        climb_all(density, &seeds, ends);
    else
        climb_each(density, &seeds, (struct goals){0}, ends);
    cloud_free(&seeds);
    cloud_free(&bins);
}

static void ends_refine(const struct search *search, const struct density *density,
                        struct cloud *ends)
{
    ends_thin(ends, search->kernel, search->order);
    if (search->kernel.shape == KERNEL_FLAT)
        return;
    ends_leave_saddles(ends, density);
    ends_thin(ends, search->kernel, search->order);
    double height = 1; /* of a kernel that was widened, for the same volume */
    for (size_t j = 0; j < ends->dimensions; j++)
        height *= search->kernel.bandwidth / density->kernel.bandwidth;
    for (size_t i = 0; i < ends->count; i++)
        ends->weights[i] = round_to_digits(ends->weights[i] * height, DENSITY_DIGITS);
    cloud_sort(ends, search->order);
}

struct density search_density(const struct search *search, const struct cloud *points)
{
    struct density fixed = density_new(points, search_kernel(search));
    if (!search->adaptive)
        return fixed;
    struct density adaptive = density_adaptive(points, &fixed);
    density_free(&fixed);
    return adaptive;
}

struct peaks search_run(const struct search *search, const struct cloud *points)
{
    struct density fixed = density_new(points, search_kernel(search));
    struct density adaptive =
        search->adaptive ? density_adaptive(points, &fixed) : (struct density){0};
    const struct density *density = search->adaptive ? &adaptive : &fixed;
    struct density window = {{KERNEL_FLAT, search->kernel.bandwidth}, fixed.tree};
    struct threshold threshold = {&window, search->min_density};

    struct peaks peaks = {.cloud.dimensions = points->dimensions};
    if (search->seeding != SEEDS_SPREAD)
        climb_from_list(search, density, points, threshold, &peaks.cloud);
    else if (points->dimensions <= GRID_DIMENSIONS_MOST)
        climb_from_cells(density, points, threshold, &peaks.cloud);
    else
        explore(density, points, threshold, &peaks.cloud);
    ends_refine(search, density, &peaks.cloud);
    density_free(&adaptive);
    peaks.sizes = nearest_weigh(&peaks.cloud, &fixed.tree);
    density_free(&fixed);
    return peaks;
}

void peaks_free(struct peaks *peaks)
{
    cloud_free(&peaks->cloud);
    free(peaks->sizes);
    peaks->sizes = NULL;
}
