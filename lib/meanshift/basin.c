/* Labels by basin. A point's label depends on nothing but the point. */
#include "meanshift/basin.h"

#include "base/memory.h"
#include "base/radix.h"
#include "base/threads.h"
#include "meanshift/trajectory.h"
#include "points/grid.h"
#include "points/nearest.h"
#include "points/neighbours.h"

/*
 * In units of the kernel's spread. A short stride keeps a search from crossing into another basin.
 */
#define STRIDE 0.04
#define CELL 0.125
#define CAPTURE 0.03

#define BASIN_UNKNOWN (UINT32_MAX - 1)

enum {
    /* A density of more points than this is costly to search from every one of them. */
    FEW_POINTS = 8192,
    BORDER_SEARCHES_MAX = 1024,
    CLAIMING_POINTS_MIN = 1024,
    CLAIM_PROBES = 8,
    POINTS_PER_TASK = 32,
    CELLS_PER_TASK = 256,
};

/* After its key, the entry of a cell has its trail's label, and whether those around it agree. */
enum { CELL_LABEL, CELL_IS_INNER, CELL_WORDS };

static void cell_key(const struct basins *basins, const double *point, uint64_t *key)
{
    for (size_t j = 0; j < basins->cells.key_words; j++)
        key[j] = word_of_double(grid_corner(point[j], trails_width(basins->density->kernel)));
}

static const uint64_t *cell_find(const struct basins *basins, const double *point)
{
    uint64_t key[GRID_DIMENSIONS_MAX];
    cell_key(basins, point, key);
    const uint64_t *entry = key_table_find(&basins->cells, key, basins->cells.key_words);
    return entry ? entry + basins->cells.key_words : NULL;
}

/* The label of the inner cell or the claim that a place is in. */
static uint32_t label_known(const struct basins *basins, const double *at)
{
    if (basins->claims) {
        struct nearest peak = nearest_find(&basins->peaks, at);
        return peak.squared <= basins->claims[peak.index] ? (uint32_t)peak.index : BASIN_UNKNOWN;
    }
    const uint64_t *cell = cell_find(basins, at);
    return cell && cell[CELL_IS_INNER] ? (uint32_t)cell[CELL_LABEL] : BASIN_UNKNOWN;
}

static uint32_t label_of_end(const struct basins *basins, const double *end)
{
    double bandwidth = basins->density->kernel.bandwidth;
    struct nearest peak = nearest_find(&basins->peaks, end);
    return basins->complete || peak.squared <= bandwidth * bandwidth ? (uint32_t)peak.index
                                                                     : BASIN_NONE;
}

static uint32_t basin_of(const struct basins *basins, const double *point)
{
    const struct density *density = basins->density;
    double room[3 * DIMENSIONS_MAX], spread = kernel_spread(density->kernel);
    struct trajectory trajectory =
        trajectory_start(room, point, basins->peaks.dimensions, STRIDE * spread);
    uint32_t label = BASIN_UNKNOWN;
    while (label == BASIN_UNKNOWN && !trajectory.converged) {
        trajectory_move(&trajectory, density);
        if (trajectory.density == 0 && basins->strict)
            return BASIN_NONE;
        label = label_known(basins, trajectory.at);
        if (label == BASIN_UNKNOWN && trajectory.shift < CAPTURE * spread) {
            struct nearest peak = nearest_find(&basins->peaks, trajectory.at);
            if (peak.squared <= CAPTURE * spread * CAPTURE * spread)
                label = (uint32_t)peak.index;
        }
    }
    return label == BASIN_UNKNOWN ? label_of_end(basins, trajectory.at) : label;
}

/* A cell is inner if enough of those around it have trails, and all of these lead to its peak. */
static bool cell_is_inner(const struct basins *basins, const uint64_t *entry)
{
    static const unsigned around[] = {1, 3, 9, 27}, needed[] = {1, 3, 6, 9};
    size_t dimensions = basins->cells.key_words;
    double width = trails_width(basins->density->kernel), at[GRID_DIMENSIONS_MAX] = {0};
    unsigned found = 0;
    for (unsigned which = 0; which < around[dimensions]; which++) {
        for (size_t j = 0; j < dimensions; j++)
            at[j] = double_of_word(entry[j]) + ((double)(which / around[j] % 3) - 0.5) * width;
        const uint64_t *other = cell_find(basins, at);
        if (other && other[CELL_LABEL] != entry[dimensions + CELL_LABEL])
            return false;
        found += other != NULL;
    }
    return found >= needed[dimensions];
}

static void task_mark_inner(void *context, unsigned worker, size_t task)
{
    (void)worker;
    const struct basins *basins = context;
    for (size_t i = task * CELLS_PER_TASK;
         i < MIN((task + 1) * CELLS_PER_TASK, basins->cells.count); i++) {
        uint64_t *entry = key_table_at(&basins->cells, i);
        entry[basins->cells.key_words + CELL_IS_INNER] = cell_is_inner(basins, entry);
    }
}

static void cells_label(struct basins *basins, const struct trails *trails)
{
    size_t dimensions = trails->starts.dimensions;
    basins->cells =
        (struct key_table){.key_words = dimensions, .entry_words = dimensions + CELL_WORDS};
    basins->corners = (struct key_table){.key_words = dimensions, .entry_words = dimensions + 1};
    key_table_reserve(&basins->cells, trails->starts.count);
    uint64_t key[GRID_DIMENSIONS_MAX];
    for (size_t i = 0; i < trails->starts.count; i++) {
        cell_key(basins, point_set_point(&trails->starts, i), key);
        key_table_get(&basins->cells, key, dimensions)[dimensions + CELL_LABEL] =
            label_of_end(basins, point_set_point(&trails->ends, i));
    }
    threads_for((basins->cells.count + CELLS_PER_TASK - 1) / CELLS_PER_TASK, task_mark_inner,
                basins);
}

struct claiming {
    const struct basins *basins;
    const struct point_set *points, *peaks;
    double *claims;
};

/* The points within a peak's claim. */
struct claimed {
    struct radix_item *items;
    size_t count, capacity;
};

static void claimed_add(void *context, size_t index)
{
    struct claimed *claimed = context;
    claimed->items =
        memory_grow(claimed->items, &claimed->capacity, claimed->count + 1, sizeof *claimed->items);
    claimed->items[claimed->count++].index = index;
}

/* Shrinks a claim until the furthest points in it all lead to its peak. */
static void claim_verify(void *context, unsigned worker, size_t peak)
{
    (void)worker;
    const struct claiming *job = context;
    const double *top = point_set_point(job->peaks, peak);
    struct claimed claimed = {0};
    nearest_visit_within(&job->basins->density->tree, top, job->claims[peak], claimed_add,
                         &claimed);
    for (size_t i = 0; i < claimed.count; i++)
        claimed.items[i].key = word_of_double(distance_squared(
            point_set_point(job->points, claimed.items[i].index), top, job->points->dimensions));
    radix_sort(claimed.items, claimed.count);
    size_t passed = 0;
    for (size_t i = claimed.count; i-- && passed < CLAIM_PROBES;) {
        double squared = double_of_word(claimed.items[i].key);
        if (squared > job->claims[peak] || squared == 0)
            continue;
        if (basin_of(job->basins, point_set_point(job->points, claimed.items[i].index)) != peak) {
            job->claims[peak] = squared / 2;
            passed = 0;
        } else if (!passed++) {
            job->claims[peak] = squared;
        }
    }
    if (!passed)
        job->claims[peak] = 0;
    free(claimed.items);
}

/* A peak claims up to 3 H, within the kernel's reach and under half the way to the next peak. */
static void claims_make(struct basins *basins, const struct point_set *points,
                        const struct point_set *peaks)
{
    basins->claims = memory_new(peaks->count, sizeof(double));
    if (points->count < CLAIMING_POINTS_MIN)
        return;
    struct kernel kernel = basins->density->kernel;
    double most = fmin(kernel_reach(kernel), 3 * kernel.bandwidth);
    struct claiming job = {basins, points, peaks, memory_new(peaks->count, sizeof(double))};
    struct neighbours next = neighbours_find(peaks, 1);
    for (size_t p = 0; p < peaks->count; p++)
        job.claims[p] =
            fmin(most * most, next.width ? neighbours_of(&next, p)->squared / 6 : INFINITY);
    neighbours_free(&next);
    threads_for(peaks->count, claim_verify, &job);
    free(basins->claims);
    basins->claims = job.claims;
}

struct basins basins_new(const struct density *density, const struct point_set *points,
                         const struct point_set *peaks, const struct trails *trails, bool complete)
{
    struct basins basins = {density, point_tree_new(peaks, NULL), .complete = complete};
    if (!peaks->count)
        return basins;
    if (points->dimensions > GRID_DIMENSIONS_MAX)
        claims_make(&basins, points, peaks);
    else
        cells_label(&basins, trails);
    return basins;
}

/* Corner `which` of the point's small cell has bit j set for the high side of dimension j. */
static void corner_key(const struct basins *basins, const double *point, unsigned which,
                       uint64_t *key)
{
    double width = grid_width(CELL * kernel_spread(basins->density->kernel));
    for (size_t j = 0; j < basins->corners.key_words; j++)
        key[j] = word_of_double(grid_corner(point[j], width) + (which >> j & 1) * width);
}

/* What is done for a point that is in no inner cell or claim. */
enum border_rule {
    BORDER_SEARCH,
    BORDER_CORNERS, /* it needs no search if all the corners of its small cell lead to one peak */
    BORDER_TRAIL,   /* it goes with its cell's trail, if there is one */
};

struct labelling {
    struct basins *basins;
    const struct point_set *points;
    uint32_t *labels;
    enum border_rule rule;
    size_t first_new_corner;
};

static void corner_label(void *context, unsigned worker, size_t index)
{
    (void)worker;
    const struct labelling *job = context;
    const struct key_table *corners = &job->basins->corners;
    uint64_t *entry = key_table_at(corners, job->first_new_corner + index);
    double corner[GRID_DIMENSIONS_MAX];
    memcpy(corner, entry, corners->key_words * sizeof *corner);
    entry[corners->key_words] = basin_of(job->basins, corner);
}

static void corners_add(struct labelling *job)
{
    struct key_table *corners = &job->basins->corners;
    size_t dimensions = corners->key_words;
    uint64_t key[GRID_DIMENSIONS_MAX];
    job->first_new_corner = corners->count;
    for (size_t i = 0; i < job->points->count; i++)
        for (unsigned which = 0; job->labels[i] == BASIN_UNKNOWN && which < 1U << dimensions;
             which++) {
            corner_key(job->basins, point_set_point(job->points, i), which, key);
            key_table_get(corners, key, dimensions);
        }
    threads_for(corners->count - job->first_new_corner, corner_label, job);
}

static uint32_t label_of_corners(const struct basins *basins, const double *point)
{
    size_t dimensions = basins->corners.key_words;
    uint64_t key[GRID_DIMENSIONS_MAX], label = BASIN_NONE;
    for (unsigned which = 0; which < 1U << dimensions; which++) {
        corner_key(basins, point, which, key);
        const uint64_t *entry = key_table_find(&basins->corners, key, dimensions);
        if (!entry || entry[dimensions] == BASIN_NONE || (which && entry[dimensions] != label))
            return BASIN_UNKNOWN;
        label = entry[dimensions];
    }
    return (uint32_t)label;
}

static uint32_t label_at_border(const struct labelling *job, const double *point)
{
    const uint64_t *cell = job->rule == BORDER_TRAIL ? cell_find(job->basins, point) : NULL;
    uint32_t label = cell                          ? (uint32_t)cell[CELL_LABEL]
                     : job->rule == BORDER_CORNERS ? label_of_corners(job->basins, point)
                                                   : BASIN_UNKNOWN;
    return label == BASIN_UNKNOWN ? basin_of(job->basins, point) : label;
}

static void task_label_known(void *context, unsigned worker, size_t task)
{
    (void)worker;
    const struct labelling *job = context;
    for (size_t i = task * POINTS_PER_TASK;
         i < MIN((task + 1) * POINTS_PER_TASK, job->points->count); i++)
        job->labels[i] = job->basins->peaks.root
                             ? label_known(job->basins, point_set_point(job->points, i))
                             : BASIN_NONE;
}

static void task_label_borders(void *context, unsigned worker, size_t task)
{
    (void)worker;
    const struct labelling *job = context;
    for (size_t i = task * POINTS_PER_TASK;
         i < MIN((task + 1) * POINTS_PER_TASK, job->points->count); i++)
        if (job->labels[i] == BASIN_UNKNOWN)
            job->labels[i] = label_at_border(job, point_set_point(job->points, i));
}

static void tasks_run(struct labelling *job, void (*task)(void *, unsigned, size_t))
{
    threads_for((job->points->count + POINTS_PER_TASK - 1) / POINTS_PER_TASK, task, job);
}

void basins_label(struct basins *basins, const struct point_set *points, uint32_t *labels)
{
    struct labelling job = {basins, points, .rule = BORDER_SEARCH};
    job.labels = labels;
    tasks_run(&job, task_label_known);
    if (basins->cells.count && basins->density->tree.root->count > FEW_POINTS)
        job.rule = basins->density->kernel.shape == KERNEL_FLAT ? BORDER_TRAIL : BORDER_CORNERS;
    if (job.rule == BORDER_CORNERS)
        corners_add(&job);
    tasks_run(&job, task_label_borders);
}

double *basins_weigh(struct basins *basins, const struct point_set *points, size_t peak_count)
{
    struct labelling job = {basins, points, memory_new(points->count, sizeof(uint32_t)),
                            .rule = BORDER_SEARCH};
    tasks_run(&job, task_label_known);
    size_t unknown = 0;
    for (size_t i = 0; i < points->count; i++)
        unknown += job.labels[i] == BASIN_UNKNOWN;
    if (basins->cells.count && points->count > FEW_POINTS &&
        (unknown > BORDER_SEARCHES_MAX || basins->density->kernel.shape == KERNEL_FLAT))
        job.rule = BORDER_TRAIL;
    tasks_run(&job, task_label_borders);
    double *sizes = memory_new(peak_count, sizeof *sizes);
    for (size_t i = 0; i < points->count; i++)
        if (job.labels[i] != BASIN_NONE)
            sizes[job.labels[i]] += points->weights[i];
    free(job.labels);
    return sizes;
}

void basins_free(struct basins *basins)
{
    point_tree_free(&basins->peaks);
    key_table_free(&basins->cells);
    key_table_free(&basins->corners);
    free(basins->claims);
    basins->claims = NULL;
}
