/*
 * The regions of a filtered picture. Neighbouring pixels are joined, the most alike first, while
 * their regions' mean colours are alike too, so that a region does not leak along a gradient.
 * Then each region that is too small joins the neighbour that is nearest in colour.
 */
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "base/memory.h"
#include "meanshift/segment.h"

/* Edges are sorted into so many grades of colour difference. */
enum { GRADES = 254, GRADE_UNLIKE = GRADES, GRADE_NO_EDGE };
static const uint32_t NONE = UINT32_MAX;

/* An edge is 2 * pixel for the pixel's right side, and one more for its lower side. */
struct regions {
    const struct planes *planes;
    uint32_t *parent; /* for each pixel; a region is known by its first pixel */
    uint32_t *area;   /* area and colour are kept at a region's first pixel */
    float *means;
    uint32_t *edges;
    size_t edge_count;
};

static uint32_t region_find(struct regions *regions, uint32_t pixel)
{
    uint32_t *parent = regions->parent;
    while (parent[pixel] != pixel)
        pixel = parent[pixel] = parent[parent[pixel]];
    return pixel;
}

static uint32_t edge_far_pixel(const struct regions *regions, uint32_t edge)
{
    return edge / 2 + (edge % 2 ? (uint32_t)regions->planes->width : 1);
}

static float *region_mean(const struct regions *regions, uint32_t region)
{
    return regions->means + (size_t)region * regions->planes->count;
}

/* The squared distance between the mean colours of two regions. */
static float regions_distance(const struct regions *regions, uint32_t a, uint32_t b)
{
    const float *first = region_mean(regions, a), *second = region_mean(regions, b);
    float sum = 0;
    for (unsigned p = 0; p < regions->planes->count; p++)
        sum += (first[p] - second[p]) * (first[p] - second[p]);
    return sum;
}

static void regions_join(struct regions *regions, uint32_t a, uint32_t b)
{
    uint32_t kept = MIN(a, b), gone = MAX(a, b);
    regions->parent[gone] = kept;
    regions->area[kept] += regions->area[gone];
    float share = (float)regions->area[gone] / (float)regions->area[kept];
    float *mean = region_mean(regions, kept);
    for (unsigned p = 0; p < regions->planes->count; p++)
        mean[p] += (region_mean(regions, gone)[p] - mean[p]) * share;
}

static struct regions regions_new(const struct planes *planes)
{
    size_t pixels = planes->width * planes->height;
    struct regions regions = {.planes = planes,
                              .parent = memory_new(pixels, sizeof(uint32_t)),
                              .area = memory_new(pixels, sizeof(uint32_t)),
                              .means = memory_new(pixels * planes->count, sizeof(float)),
                              .edges = memory_new(2 * pixels, sizeof(uint32_t))};
    for (uint32_t pixel = 0; pixel < pixels; pixel++) {
        regions.parent[pixel] = pixel;
        regions.area[pixel] = 1;
        for (unsigned p = 0; p < planes->count; p++)
            region_mean(&regions, pixel)[p] = planes->values[p][pixel];
    }
    return regions;
}

static uint8_t edge_grade(const struct regions *regions, uint32_t edge, float alike)
{
    float distance = regions_distance(regions, edge / 2, edge_far_pixel(regions, edge));
    if (distance > alike)
        return GRADE_UNLIKE;
    return distance > 0 ? (uint8_t)ceilf(sqrtf(distance / alike) * (GRADES - 1)) : 0;
}

/* Lists the edges by grade, and returns how many of them are between pixels that are alike. */
static size_t edges_sort(struct regions *regions, float alike)
{
    size_t width = regions->planes->width, height = regions->planes->height;
    uint8_t *grades = memory_new(width * height, 2);
    size_t next[GRADE_NO_EDGE + 2] = {0};
    uint32_t edge = 0;
    for (size_t y = 0; y < height; y++)
        for (size_t x = 0; x < 2 * width; x++, edge++) {
            bool inside = edge % 2 ? y + 1 < height : x / 2 + 1 < width;
            grades[edge] = inside ? edge_grade(regions, edge, alike) : GRADE_NO_EDGE;
            next[grades[edge] + 1]++;
        }
    for (size_t grade = 1; grade <= GRADE_NO_EDGE; grade++)
        next[grade] += next[grade - 1];
    size_t alike_count = next[GRADE_UNLIKE];
    regions->edge_count = next[GRADE_NO_EDGE];
    for (edge = 0; edge < 2 * width * height; edge++)
        regions->edges[next[grades[edge]]++] = edge;
    free(grades);
    return alike_count;
}

static void alike_join(struct regions *regions, double range)
{
    float reach = (float)(range * range);
    size_t alike_count = edges_sort(regions, reach / 4), kept = 0;
    for (size_t i = 0; i < regions->edge_count; i++) {
        uint32_t edge = regions->edges[i], a = region_find(regions, edge / 2);
        uint32_t b = region_find(regions, edge_far_pixel(regions, edge));
        if (a != b && i < alike_count && regions_distance(regions, a, b) <= reach)
            regions_join(regions, a, b);
        else if (a != b)
            regions->edges[kept++] = edge;
    }
    regions->edge_count = kept;
}

static void nearest_consider(const struct regions *regions, uint32_t *nearest, uint32_t region,
                             uint32_t neighbour)
{
    if (nearest[region] == NONE || regions_distance(regions, region, neighbour) <
                                       regions_distance(regions, region, nearest[region]))
        nearest[region] = neighbour;
}

/* Finds each small region's nearest neighbour, and keeps only the edges that such regions have. */
static void nearest_find(struct regions *regions, size_t min_area, uint32_t *nearest)
{
    size_t kept = 0;
    for (size_t i = 0; i < regions->edge_count; i++) {
        uint32_t edge = regions->edges[i], a = region_find(regions, edge / 2);
        uint32_t b = region_find(regions, edge_far_pixel(regions, edge));
        if (a == b || MIN(regions->area[a], regions->area[b]) >= min_area)
            continue;
        regions->edges[kept++] = edge;
        if (regions->area[a] < min_area)
            nearest_consider(regions, nearest, a, b);
        if (regions->area[b] < min_area)
            nearest_consider(regions, nearest, b, a);
    }
    regions->edge_count = kept;
}

/* Each round at least halves the number of small regions. */
static void small_join(struct regions *regions, size_t min_area, size_t pixels)
{
    uint32_t *nearest = memory_new(pixels, sizeof *nearest);
    while (regions->edge_count) {
        memset(nearest, 0xff, pixels * sizeof *nearest);
        nearest_find(regions, min_area, nearest);
        for (uint32_t pixel = 0; pixel < pixels; pixel++) {
            if (nearest[pixel] == NONE)
                continue;
            uint32_t a = region_find(regions, pixel), b = region_find(regions, nearest[pixel]);
            if (a != b && regions->area[a] < min_area)
                regions_join(regions, a, b);
        }
    }
    free(nearest);
}

static int keys_compare(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

/* Puts each region's number in the place of its area, and returns how many there are. */
static size_t regions_number(struct regions *regions, size_t pixels)
{
    size_t count = 0;
    for (uint32_t pixel = 0; pixel < pixels; pixel++)
        count += regions->parent[pixel] == pixel;
    uint64_t *keys = memory_new(count, sizeof *keys), *key = keys;
    for (uint32_t pixel = 0; pixel < pixels; pixel++)
        if (regions->parent[pixel] == pixel)
            *key++ = (uint64_t)~regions->area[pixel] << 32 | pixel;
    qsort(keys, count, sizeof *keys, keys_compare);
    for (uint32_t number = 0; number < count; number++)
        regions->area[(uint32_t)keys[number]] = number;
    free(keys);
    return count;
}

uint32_t *segment_label(const struct planes *filtered, const struct segment_options *options,
                        size_t *region_count)
{
    size_t pixels = filtered->width * filtered->height;
    struct regions regions = regions_new(filtered);
    alike_join(&regions, options->range * filtered->level);
    small_join(&regions, options->min_area, pixels);
    free(regions.edges);
    free(regions.means);
    *region_count = regions_number(&regions, pixels);
    uint32_t *labels = regions.area;
    /* A pixel's parent comes before it, and so has its label already. */
    for (size_t pixel = 0; pixel < pixels; pixel++)
        labels[pixel] = labels[regions.parent[pixel]];
    free(regions.parent);
    return labels;
}
