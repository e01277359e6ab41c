/* Labels by basin. A point's label depends on nothing but the point. */
#include "cluster/basin.h"

#include "base/memory.h"
#include "base/threads.h"
#include "cluster/grid.h"
#include "cluster/nearest.h"
#include "cluster/walker.h"

/* In the kernel's spread. Moves are hardly stretched, lest they cross into another basin. */
#define STRIDE 0.04
#define CELL 0.125

static uint32_t basin_of(const struct basins *basins, const double *point)
{
    const struct density *density = basins->density;
    double room[3 * DIMENSIONS_MOST], bandwidth = density->kernel.bandwidth;
    struct walker walker = walker_start(room, point, basins->peaks->dimensions,
                                        STRIDE * kernel_spread(density->kernel));
    walker_finish(&walker, density, (struct goals){.peaks = basins->peaks});
    struct nearest peak = nearest_find(basins->peaks, walker.at);
    return peak.squared <= bandwidth * bandwidth ? (uint32_t)peak.index : BASIN_NONE;
}

/* Corner `which` of the point's cell has bit j set for the high side of dimension j. */
static void corner_key(const struct basins *basins, const double *point, unsigned which,
                       uint64_t *key)
{
    double width = grid_width(CELL * kernel_spread(basins->density->kernel));
    for (size_t j = 0; j < basins->corners.key_words; j++)
        key[j] = word_of_double(grid_corner(point[j], width) + (which >> j & 1) * width);
}

struct labelling {
    const struct basins *basins;
    const struct cloud *points;
    uint32_t *labels;
    size_t first_new_corner;
};

static void corner_label(void *context, unsigned worker, size_t index)
{
    (void)worker;
    const struct labelling *job = context;
    const struct key_table *corners = &job->basins->corners;
    uint64_t *entry = key_table_at(corners, job->first_new_corner + index);
    double corner[GRID_DIMENSIONS_MOST];
    memcpy(corner, entry, corners->key_words * sizeof *corner);
    entry[corners->key_words] = basin_of(job->basins, corner);
}

/* The label that all corners of the point's cell have, or BASIN_NONE. */
static uint32_t cell_label(const struct basins *basins, const double *point)
{
    size_t dimensions = basins->corners.key_words;
    uint64_t key[GRID_DIMENSIONS_MOST], label = BASIN_NONE;
    for (unsigned which = 0; which < 1U << dimensions; which++) {
        corner_key(basins, point, which, key);
        const uint64_t *entry = key_table_find(&basins->corners, key, dimensions);
        if (!entry || (which && entry[dimensions] != label))
            return BASIN_NONE;
        label = entry[dimensions];
    }
    return (uint32_t)label;
}

static void point_label(void *context, unsigned worker, size_t index)
{
    (void)worker;
    const struct labelling *job = context;
    const double *point = cloud_point(job->points, index);
    uint32_t label = job->basins->corners.count ? cell_label(job->basins, point) : BASIN_NONE;
    job->labels[index] = label == BASIN_NONE ? basin_of(job->basins, point) : label;
}

static void corners_add(struct basins *basins, const struct cloud *points)
{
    size_t dimensions = points->dimensions;
    basins->corners.key_words = dimensions;
    basins->corners.entry_words = dimensions + 1;
    uint64_t key[GRID_DIMENSIONS_MOST];
    for (size_t i = 0; i < points->count; i++)
        for (unsigned which = 0; which < 1U << dimensions; which++) {
            corner_key(basins, cloud_point(points, i), which, key);
            key_table_get(&basins->corners, key, dimensions);
        }
}

void basins_label(struct basins *basins, const struct cloud *points, uint32_t *labels)
{
    struct labelling job = {basins, points, labels, basins->corners.count};
    if (points->dimensions <= GRID_DIMENSIONS_MOST && basins->density->kernel.shape != KERNEL_FLAT)
        corners_add(basins, points);
    threads_for(basins->corners.count - job.first_new_corner, corner_label, &job);
    threads_for(points->count, point_label, &job);
}

void basins_free(struct basins *basins)
{
    key_table_free(&basins->corners);
}
