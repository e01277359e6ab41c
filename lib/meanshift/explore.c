/* Searches in growing batches. Each batch skips the points that are close to a known peak. */
#include "meanshift/explore.h"

#include <math.h>

#include "base/memory.h"
#include "base/threads.h"
#include "meanshift/climb.h"
#include "points/nearest.h"

enum { FEW_POINTS = 4096, ALWAYS_TRIED = 1024, FIRST_BATCH = 32, POINTS_PER_TASK = 1024 };

/* The peaks found so far. */
struct known {
    struct point_set peaks;
    struct point_tree tree;
    double *radii; /* for each, the squared radius within which points are skipped */
};

static void known_free(struct known *known)
{
    point_set_free(&known->peaks);
    point_tree_free(&known->tree);
    free(known->radii);
}

static void known_update(struct known *known, struct kernel kernel, const struct point_set *starts,
                         const struct point_set *ends)
{
    point_tree_free(&known->tree);
    known->tree = point_tree_new(&known->peaks, NULL);
    free(known->radii);
    known->radii = memory_new(known->peaks.count, sizeof *known->radii);
    if (!known->peaks.count)
        return;
    uint32_t *reached = memory_new(ends->count, sizeof *reached);
    nearest_find_all(&known->tree, ends, reached);
    double most = fmin(kernel_reach(kernel), 3 * kernel.bandwidth);
    for (size_t i = 0; i < starts->count; i++) {
        double *radius = &known->radii[reached[i]];
        double squared =
            distance_squared(point_set_point(starts, i), point_set_point(&known->peaks, reached[i]),
                             ends->dimensions);
        *radius = fmax(*radius, fmin(squared, most * most));
    }
    free(reached);
}

/* Adds the ends from `first` on, but for those that a known peak captured, whose density is 0. */
static void known_add(struct known *known, struct kernel kernel, const struct point_set *ends,
                      size_t first)
{
    for (size_t i = first; i < ends->count; i++)
        if (ends->weights[i] > 0)
            point_set_add(&known->peaks, point_set_point(ends, i), ends->weights[i]);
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

struct skipping {
    const struct point_set *points;
    const struct known *known;
    bool *skipped;
};

static void task_skip(void *context, unsigned worker, size_t task)
{
    (void)worker;
    const struct skipping *job = context;
    for (size_t i = task * POINTS_PER_TASK;
         i < MIN((task + 1) * POINTS_PER_TASK, job->points->count); i++)
        if (job->skipped[i]) {
            struct nearest nearest =
                nearest_find(&job->known->tree, point_set_point(job->points, i));
            job->skipped[i] = nearest.squared <= job->known->radii[nearest.index];
        }
}

/* For each point, whether it has one of those turns and lies within the radius of a known peak. */
static bool *skipped_find(const struct point_set *points, size_t first, size_t end, size_t step,
                          const struct known *known)
{
    struct skipping job = {points, known, memory_new(points->count, sizeof(bool))};
    for (size_t turn = first; turn < end; turn++)
        job.skipped[turn * step % points->count] = true;
    threads_for((points->count + POINTS_PER_TASK - 1) / POINTS_PER_TASK, task_skip, &job);
    return job.skipped;
}

/*
 * Divides points into those that get a full search, and those whose search stops within the radius
 * of a known peak. A point that is heavy enough to be a peak by itself is never skipped. Both lists
 * are sorted by position, for the cache.
 */
static void batch_choose(const struct point_set *points, size_t first, size_t end,
                         const struct known *known, struct point_set *full,
                         struct point_set *followed)
{
    size_t step = scatter_step(points->count);
    double heavy = point_set_weight(points) / ALWAYS_TRIED;
    bool *skipped = known ? skipped_find(points, first, end, step, known) : NULL;
    for (size_t turn = first; turn < end; turn++) {
        size_t i = turn * step % points->count;
        if (!known || points->weights[i] >= heavy)
            point_set_add(full, point_set_point(points, i), points->weights[i]);
        else if (!skipped[i])
            point_set_add(followed, point_set_point(points, i), points->weights[i]);
    }
    free(skipped);
    point_set_sort(full, ORDER_BY_POSITION);
    point_set_sort(followed, ORDER_BY_POSITION);
}

void explore(const struct density *density, const struct point_set *points,
             struct threshold threshold, struct point_set *ends)
{
    struct point_set starts = {.dimensions = points->dimensions}, reached = starts;
    struct known known = {.peaks = starts};
    for (size_t first = 0, end; first < points->count; first = end) {
        end = MIN(MAX(2 * first, FIRST_BATCH), points->count);
        bool passing_over = points->count > FEW_POINTS && first >= ALWAYS_TRIED;
        struct point_set full = {.dimensions = points->dimensions}, followed = full, seeds = full;
        batch_choose(points, first, end, passing_over && known.peaks.count ? &known : NULL, &full,
                     &followed);
        size_t before = starts.count;
        seeds_over(&full, threshold, &seeds);
        climb_each(density, &seeds, (struct known_peaks){.peaks = &known.tree}, &reached);
        point_set_append(&starts, &seeds);
        seeds.count = 0;
        seeds_over(&followed, threshold, &seeds);
        climb_each(density, &seeds, (struct known_peaks){&known.tree, known.radii}, &reached);
        point_set_append(&starts, &seeds);
        known_add(&known, density->kernel, &reached, before);
        known_update(&known, density->kernel, &starts, &reached);
        point_set_free(&seeds);
        point_set_free(&followed);
        point_set_free(&full);
    }
    point_set_append(ends, &known.peaks);
    known_free(&known);
    point_set_free(&reached);
    point_set_free(&starts);
}
