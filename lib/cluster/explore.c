/* Searches in growing batches, each of which passes over the points that known peaks explain. */
#include "cluster/explore.h"

#include <math.h>

#include "base/memory.h"
#include "cluster/climb.h"
#include "cluster/nearest.h"

enum { FEW_POINTS = 4096, ALWAYS_TRIED = 1024, FIRST_BATCH = 32 };

/* The peaks found so far. */
struct known {
    struct cloud peaks;
    struct point_tree tree;
    double *claims; /* for each, the squared distance within which it explains a point */
};

static void known_free(struct known *known)
{
    cloud_free(&known->peaks);
    point_tree_free(&known->tree);
    free(known->claims);
}

static void known_update(struct known *known, struct kernel kernel, const struct cloud *starts,
                         const struct cloud *ends)
{
    point_tree_free(&known->tree);
    known->tree = point_tree_new(&known->peaks, NULL);
    free(known->claims);
    known->claims = memory_new(known->peaks.count, sizeof *known->claims);
    if (!known->peaks.count)
        return;
    uint32_t *reached = memory_new(ends->count, sizeof *reached);
    nearest_find_all(&known->tree, ends, reached);
    double most = fmin(kernel_reach(kernel), 3 * kernel.bandwidth);
    for (size_t i = 0; i < starts->count; i++) {
        double *claim = &known->claims[reached[i]];
        double squared = distance_squared(cloud_point(starts, i),
                                          cloud_point(&known->peaks, reached[i]), ends->dimensions);
        *claim = fmax(*claim, fmin(squared, most * most));
    }
    free(reached);
}

/* Adds the ends from `first` on; those that stopped short of a known peak have no density. */
static void known_add(struct known *known, struct kernel kernel, const struct cloud *ends,
                      size_t first)
{
    for (size_t i = first; i < ends->count; i++)
        if (ends->weights[i] > 0)
            cloud_add(&known->peaks, cloud_point(ends, i), ends->weights[i]);
    ends_thin(&known->peaks, kernel, ORDER_HEAVIEST);
}

/* Steps of this length visit every index below `count` once, each far from those before it. */
static size_t scatter_step(size_t count)
{
    for (size_t step = (size_t)((double)count * 0.618) + 1;; step++) {
        size_t divisor = count;
        for (size_t rest = step; rest;) {
            size_t next = divisor % rest;
            divisor = rest;
            rest = next;
        }
        if (divisor == 1)
            return step;
    }
}

/*
 * Sorts points into those that get a full search and those that are only followed until a claim
 * holds them. One that is heavy enough to be a peak by itself is never passed over. Points that
 * lie together are put together, for the cache.
 */
static void batch_choose(const struct cloud *points, size_t first, size_t end,
                         const struct known *known, struct cloud *full, struct cloud *followed)
{
    size_t step = scatter_step(points->count);
    double heavy = cloud_weight(points) / ALWAYS_TRIED;
    for (size_t turn = first; turn < end; turn++) {
        size_t i = turn * step % points->count;
        if (!known || points->weights[i] >= heavy) {
            cloud_add(full, cloud_point(points, i), points->weights[i]);
            continue;
        }
        struct nearest nearest = nearest_find(&known->tree, cloud_point(points, i));
        if (nearest.squared > known->claims[nearest.index])
            cloud_add(followed, cloud_point(points, i), points->weights[i]);
    }
    cloud_sort(full, ORDER_BY_POSITION);
    cloud_sort(followed, ORDER_BY_POSITION);
}

void explore(const struct density *density, const struct cloud *points, struct threshold threshold,
             struct cloud *ends)
{
    struct cloud starts = {.dimensions = points->dimensions}, reached = starts;
    struct known known = {.peaks = starts};
    for (size_t first = 0, end; first < points->count; first = end) {
        end = MIN(MAX(2 * first, FIRST_BATCH), points->count);
        bool passing_over = points->count > FEW_POINTS && first >= ALWAYS_TRIED;
        struct cloud full = {.dimensions = points->dimensions}, followed = full, seeds = full;
        batch_choose(points, first, end, passing_over && known.peaks.count ? &known : NULL, &full,
                     &followed);
        size_t before = starts.count;
        seeds_over(&full, threshold, &seeds);
        climb_each(density, &seeds, (struct goals){.peaks = &known.tree}, &reached);
        cloud_append(&starts, &seeds);
        seeds.count = 0;
        seeds_over(&followed, threshold, &seeds);
        climb_each(density, &seeds, (struct goals){&known.tree, known.claims}, &reached);
        cloud_append(&starts, &seeds);
        known_add(&known, density->kernel, &reached, before);
        known_update(&known, density->kernel, &starts, &reached);
        cloud_free(&seeds);
        cloud_free(&followed);
        cloud_free(&full);
    }
    cloud_append(ends, &known.peaks);
    known_free(&known);
    cloud_free(&reached);
    cloud_free(&starts);
}
