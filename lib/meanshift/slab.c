/* Windows of several widths slide along each axis, and each is compared with those beside it. */
#include "meanshift/slab.h"

#include <math.h>

#include "base/memory.h"
#include "meanshift/significance.h"
#include "points/stable_math.h"

enum {
    AXES_MAX = 3,
    WINDOW = 4, /* in bins */
    BINS_MIN = 4 * WINDOW,
    BINS_MAX = 256,
    BIN_POINTS_MIN = 2,  /* on average */
    COUNT_RATIO_MIN = 4, /* a lesser dip may come from the outline of a shape */
};

/* The axis is measured without this share of the points at each end. */
#define TAIL_SHARE 0.01
/* A window is as deep as the point that has this share of its points below it. */
#define DEPTH_SHARE 0.1
/* The points in a slab are at least this far below those beside it, in log density. */
#define HEIGHT_MIN (2 * PROMINENCE_MIN)
/* Below this dimension the points lie on curves, whose gaps have no length to count along. */
#define DIMENSION_MIN 1.5

struct slab {
    size_t axis;
    double width, left, floor, right; /* where the valley's window starts, and its summits' */
    double margin;                    /* standard errors beyond those that chance would give */
};

/* The best valley among windows of one width. `values` is the axis's column. */
static struct slab slab_find(const double *values, size_t count, size_t bins, double trials)
{
    size_t tail = (size_t)(TAIL_SHARE * (double)count), places = bins - WINDOW + 1;
    double low = values[tail], step = (values[count - 1 - tail] - low) / (double)bins;
    double windows[BINS_MAX] = {0}, needed = chance_extreme(trials * (double)bins);
    for (size_t i = tail; step > 0 && i < count - tail; i++) {
        size_t bin = MIN((size_t)((values[i] - low) / step), bins - 1);
        for (size_t start = bin - MIN(bin, WINDOW - 1); start <= bin; start++)
            windows[start]++;
    }
    struct slab best = {.width = WINDOW * step};
    for (size_t floor = WINDOW; floor + WINDOW < places; floor++) {
        size_t left = floor - WINDOW, right = floor + WINDOW;
        for (size_t away = WINDOW; away <= 2 * WINDOW; away++) {
            if (away <= floor && windows[floor - away] > windows[left])
                left = floor - away;
            if (floor + away < places && windows[floor + away] > windows[right])
                right = floor + away;
        }
        double high = fmin(windows[left], windows[right]);
        double margin = valley_score(high, windows[floor]) - needed;
        if (margin > best.margin && high > COUNT_RATIO_MIN * windows[floor]) {
            best.margin = margin;
            best.left = low + step * (double)left;
            best.floor = low + step * (double)floor;
            best.right = low + step * (double)right;
        }
    }
    return best;
}

static double window_depth(const struct point_set *points, const struct terrain *terrain,
                           const struct slab *slab, double start)
{
    double *depths = memory_new(points->count, sizeof *depths);
    size_t count = 0;
    for (size_t i = 0; i < points->count; i++) {
        double value = point_set_point(points, i)[slab->axis];
        if (value >= start && value < start + slab->width)
            depths[count++] = terrain->depths[i];
    }
    double depth = count ? doubles_quantile(depths, count, DEPTH_SHARE) : INFINITY;
    free(depths);
    return depth;
}

/*
 * A slab through a ring or a neck has few points too, but some of them are as dense as any. One
 * between the rows of a lattice has none, but is no wider than the spacing of the points.
 */
static bool slab_is_valley(const struct point_set *points, const struct terrain *terrain,
                           const struct slab *slab)
{
    double summit = fmax(window_depth(points, terrain, slab, slab->left),
                         window_depth(points, terrain, slab, slab->right));
    double height = window_depth(points, terrain, slab, slab->floor) - summit;
    double dimension = 1 / terrain->mean_growth;
    return dimension > DIMENSION_MIN && stable_log(slab->width) > summit &&
           height * dimension > HEIGHT_MIN;
}

bool slab_split(const struct point_set *points, double trials, uint32_t *labels)
{
    struct point_set first = point_set_columns(points, MIN(points->dimensions, AXES_MAX));
    struct terrain terrain = {0};
    struct slab best = {0};
    for (size_t axis = 0; axis < first.dimensions; axis++) {
        double *values = point_set_sorted_column(&first, axis);
        for (size_t bins = BINS_MIN; bins <= MIN(BINS_MAX, first.count / BIN_POINTS_MIN);
             bins += bins / 2) {
            struct slab slab = slab_find(values, first.count, bins, trials);
            slab.axis = axis;
            if (slab.margin <= best.margin)
                continue;
            if (!terrain.depths)
                terrain = terrain_of_points(&first, K_FIRST);
            if (slab_is_valley(&first, &terrain, &slab))
                best = slab;
        }
        free(values);
    }
    for (size_t i = 0; best.margin > 0 && i < first.count; i++)
        labels[i] = point_set_point(&first, i)[best.axis] > best.floor + best.width / 2;
    terrain_free(&terrain);
    point_set_free(&first);
    return best.margin > 0;
}
