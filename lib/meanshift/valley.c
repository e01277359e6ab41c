/*
 * The points' first principal components are cut into 2, 3, ... cells by k-means. Two cells are
 * linked unless the points in a tube through their centres thin out between them, or else
 * unless their outline has a waist. The first
 * division whose cells are not all linked is taken. If there is none, slabs are tried, and then the
 * cells again with all the components made equally wide.
 */
#include "meanshift/valley.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "meanshift/significance.h"
#include "meanshift/slab.h"
#include "meanshift/waist.h"
#include "points/principal.h"
#include "points/stable_math.h"

enum {
    CELLS_MAX = 10,
    CELL_POINTS_MIN = 12, /* on average */
    MOVES_MAX = 12,
    SLAB_SCALES_TRIED = 20,
    TUBES_TRIED = 100, /* about so many pairs of cells are compared in all the divisions of a set */
    /* The way from one centre to another has so many steps, and a window is a third of it. */
    STEPS = 12,
    WINDOW = STEPS / 3,
    PLACES = STEPS + 2 * WINDOW,
};

struct cells {
    struct point_set points, centres; /* a centre's weight is the number of its points */
    uint32_t *labels;
    double *depths; /* of the points, as in terrain.h, once they are needed */
    double dimension;
    bool thins; /* some tube has a dip in its counts, as one through a waist would */
};

static void centres_update(struct cells *cells)
{
    struct point_set *centres = &cells->centres;
    memset(centres->coordinates, 0, centres->count * centres->dimensions * sizeof(double));
    memset(centres->weights, 0, centres->count * sizeof(double));
    for (size_t i = 0; i < cells->points.count; i++) {
        centres->weights[cells->labels[i]]++;
        for (size_t j = 0; j < centres->dimensions; j++)
            point_set_point(centres, cells->labels[i])[j] += point_set_point(&cells->points, i)[j];
    }
    for (size_t c = 0; c < centres->count; c++)
        for (size_t j = 0; j < centres->dimensions; j++)
            point_set_point(centres, c)[j] /= fmax(centres->weights[c], 1);
}

static uint32_t cell_at(const struct point_set *centres, const double *point)
{
    uint32_t nearest = 0;
    double least = INFINITY;
    for (uint32_t c = 0; c < centres->count; c++) {
        double squared = distance_squared(point, point_set_point(centres, c), centres->dimensions);
        nearest = squared < least ? c : nearest;
        least = MIN(least, squared);
    }
    return nearest;
}

static void cells_settle(struct cells *cells)
{
    size_t moved = cells->points.count;
    for (unsigned move = 0; move < MOVES_MAX && moved > cells->points.count / 256; move++) {
        moved = 0;
        for (size_t i = 0; i < cells->points.count; i++) {
            uint32_t label = cell_at(&cells->centres, point_set_point(&cells->points, i));
            moved += label != cells->labels[i];
            cells->labels[i] = label;
        }
        centres_update(cells);
    }
}

/* Cells that have these labels, in the first so many of the components. */
static struct cells cells_new(const struct point_set *components, size_t dimensions,
                              const uint32_t *labels, size_t count)
{
    struct cells cells = {point_set_columns(components, dimensions),
                          {.dimensions = dimensions},
                          .labels = memory_copy(labels, components->count * sizeof *labels)};
    point_set_extend(&cells.centres, count);
    centres_update(&cells);
    return cells;
}

static void cells_free(struct cells *cells)
{
    point_set_free(&cells->points);
    point_set_free(&cells->centres);
    free(cells->labels);
    free(cells->depths);
}

static struct point_set cells_residuals(const struct cells *cells)
{
    struct point_set residuals = point_set_columns(&cells->points, cells->points.dimensions);
    for (size_t i = 0; i < residuals.count; i++)
        for (size_t j = 0; j < residuals.dimensions; j++)
            point_set_point(&residuals, i)[j] -=
                point_set_point(&cells->centres, cells->labels[i])[j];
    return residuals;
}

/* Changes the coordinates so that the average cell is round. */
static void cells_round(struct cells *cells)
{
    struct point_set residuals = cells_residuals(cells);
    principal_whiten(&residuals, &cells->points);
    point_set_free(&residuals);
    centres_update(cells);
}

/* Adds a cell, by halving the one that has the greatest sum of squares across its longest axis. */
static void cells_grow(struct cells *cells)
{
    struct point_set residuals = cells_residuals(cells), own = {.dimensions = residuals.dimensions};
    double sums[CELLS_MAX] = {0}, origin[CELLS_MAX] = {0};
    for (size_t i = 0; i < residuals.count; i++)
        sums[cells->labels[i]] +=
            distance_squared(point_set_point(&residuals, i), origin, residuals.dimensions);
    uint32_t widest = 0;
    for (uint32_t c = 1; c < cells->centres.count; c++)
        widest = sums[c] > sums[widest] ? c : widest;
    for (size_t i = 0; i < residuals.count; i++)
        if (cells->labels[i] == widest)
            point_set_add(&own, point_set_point(&residuals, i), 1);
    struct point_set along = principal_components(&own, 1);
    uint32_t added = (uint32_t)point_set_extend(&cells->centres, 1);
    for (size_t i = 0, next = 0; i < residuals.count; i++)
        if (cells->labels[i] == widest && along.coordinates[next++] > 0)
            cells->labels[i] = added;
    centres_update(cells);
    point_set_free(&along);
    point_set_free(&own);
    point_set_free(&residuals);
}

/*
 * Gives each point its place along the tube from centre a to b, or PLACES if it is outside. The
 * tube is what stays in those two cells when it is slid along to their centres. It is straight and
 * convex, so that it makes no waist of its own, as the cells' borders would.
 */
static void tube_fill(const struct cells *cells, uint32_t a, uint32_t b, uint8_t *places)
{
    size_t dimensions = cells->points.dimensions;
    const double *from = point_set_point(&cells->centres, a),
                 *to = point_set_point(&cells->centres, b);
    double length = distance_squared(from, to, dimensions);
    for (size_t i = 0; i < cells->points.count; i++) {
        const double *point = point_set_point(&cells->points, i);
        double along = 0, at_from[CELLS_MAX], at_to[CELLS_MAX];
        for (size_t j = 0; j < dimensions; j++)
            along += (point[j] - from[j]) * (to[j] - from[j]);
        along /= length;
        double place = along * STEPS + WINDOW;
        places[i] = PLACES;
        if (!(place >= 0 && place < PLACES))
            continue;
        for (size_t j = 0; j < dimensions; j++) {
            at_from[j] = point[j] - along * (to[j] - from[j]);
            at_to[j] = at_from[j] + (to[j] - from[j]);
        }
        if (cell_at(&cells->centres, at_from) == a && cell_at(&cells->centres, at_to) == b)
            places[i] = (uint8_t)place;
    }
}

/* The median depth of the points in the window that starts at a place; infinite if it has none. */
static double window_depth(struct cells *cells, const uint8_t *places, size_t start)
{
    if (!cells->depths) {
        struct terrain terrain = terrain_of_points(&cells->points, K_FIRST);
        cells->depths = memory_copy(terrain.depths, terrain.count * sizeof(double));
        cells->dimension = 1 / terrain.mean_growth;
        terrain_free(&terrain);
    }
    double *depths = memory_new(cells->points.count, sizeof *depths);
    size_t count = 0;
    for (size_t i = 0; i < cells->points.count; i++)
        if (places[i] >= start && places[i] < start + WINDOW)
            depths[count++] = cells->depths[i];
    double depth = count ? doubles_quantile(depths, count, 0.5) : INFINITY;
    free(depths);
    return depth;
}

static bool tube_has_valley(struct cells *cells, const uint8_t *places, double needed)
{
    double counts[PLACES + 1] = {0}, windows[PLACES - WINDOW + 1] = {0};
    for (size_t i = 0; i < cells->points.count; i++)
        counts[places[i]]++;
    for (size_t start = 0; start < COUNT_OF(windows); start++)
        for (size_t i = 0; i < WINDOW; i++)
            windows[start] += counts[start + i];
    size_t left = 0, floor = WINDOW + WINDOW / 2, right = COUNT_OF(windows) - 1;
    for (size_t start = floor; start <= STEPS - WINDOW / 2; start++)
        floor = windows[start] < windows[floor] ? start : floor;
    for (size_t start = 0; start <= WINDOW; start++) {
        left = windows[start] > windows[left] ? start : left;
        right = windows[STEPS + start] > windows[right] ? STEPS + start : right;
    }
    double high = fmin(windows[left], windows[right]), low = windows[floor];
    double score = valley_score(high, low);
    cells->thins |= score > needed / 2;
    if (score <= needed)
        return false;
    /* A bend or a neck has few points too, but they are as close together as any. */
    double summit = fmax(window_depth(cells, places, left), window_depth(cells, places, right));
    return (window_depth(cells, places, floor) - summit) * cells->dimension > PROMINENCE_MIN;
}

/* Whether a cell's centre is as dense as most of its points. That of an arc is not. */
static bool cell_is_solid(struct cells *cells, uint32_t cell)
{
    if (cells->centres.weights[cell] == 0)
        return false;
    size_t count = cells->points.count;
    double *squares = memory_new(count, sizeof *squares), sum = 0;
    uint8_t *places = memory_new(count, 1);
    for (size_t i = 0; i < count; i++) {
        squares[i] =
            distance_squared(point_set_point(&cells->points, i),
                             point_set_point(&cells->centres, cell), cells->points.dimensions);
        places[i] = cells->labels[i] == cell ? 0 : PLACES;
    }
    doubles_quantile(squares, count, 0);
    for (size_t i = 0; i < K_FIRST; i++)
        sum += squares[i];
    double depth = window_depth(cells, places, 0);
    free(places);
    free(squares);
    return sum / K_FIRST <= stable_exp(2 * (depth + PROMINENCE_MIN / cells->dimension));
}

/* Returns the number of groups of linked cells, and gives the points those if it is over 1. */
static size_t cells_link(struct cells *cells, double needed, uint32_t *labels)
{
    uint32_t groups[CELLS_MAX], count = (uint32_t)cells->centres.count;
    uint8_t *places = memory_new(cells->points.count, 1);
    for (uint32_t a = 0; a < count; a++) {
        groups[a] = a;
        for (uint32_t b = 0; b < a; b++) {
            if (forest_root(groups, a) == forest_root(groups, b))
                continue;
            tube_fill(cells, a, b, places);
            if (!tube_has_valley(cells, places, needed) || !cell_is_solid(cells, a) ||
                !cell_is_solid(cells, b))
                groups[forest_root(groups, a)] = forest_root(groups, b);
        }
    }
    free(places);
    size_t found = forest_number(groups, count);
    if (found == 1 && cells->thins && cells->points.dimensions > 1) {
        waists_link(&cells->points, cells->labels, &cells->centres, needed, groups);
        found = forest_number(groups, count);
    }
    for (size_t i = 0; found > 1 && i < cells->points.count; i++)
        labels[i] = groups[cells->labels[i]];
    return found;
}

static size_t components_split(const struct point_set *components, double needed, uint32_t *labels)
{
    uint32_t *start = memory_new(components->count, sizeof *start);
    size_t most = MIN(CELLS_MAX, components->count / CELL_POINTS_MIN), found = 1;
    for (size_t count = 2; count <= most && found == 1; count++) {
        struct cells cells =
            cells_new(components, MIN(count, components->dimensions), start, count - 1);
        cells_grow(&cells);
        cells_settle(&cells);
        memcpy(start, cells.labels, components->count * sizeof *start);
        cells_round(&cells);
        cells_settle(&cells);
        found = cells_link(&cells, needed, labels);
        cells_free(&cells);
    }
    free(start);
    return found;
}

/* Whether the first component has over twice the variance of the last. */
static bool components_are_unequal(const struct point_set *components)
{
    double excess = 0;
    for (size_t i = 0; i < components->count; i++) {
        const double *point = point_set_point(components, i);
        double last = point[components->dimensions - 1];
        excess += point[0] * point[0] - 2 * last * last;
    }
    return excess > 0;
}

size_t valley_split(const struct point_set *points, double trials, uint32_t *labels)
{
    if (points->count < 2 * CELL_POINTS_MIN)
        return 1;
    struct point_set components = principal_components(points, MIN(points->dimensions, CELLS_MAX));
    double needed = chance_extreme(trials * TUBES_TRIED);
    size_t found = components_split(&components, needed, labels);
    if (found == 1 && slab_split(&components, trials * SLAB_SCALES_TRIED, labels))
        found = 2;
    if (found == 1 && components_are_unequal(&components)) {
        struct point_set copy = point_set_columns(&components, components.dimensions);
        principal_whiten(&copy, &components);
        point_set_free(&copy);
        found = components_split(&components, needed, labels);
    }
    point_set_free(&components);
    return found;
}
