/*
 * Saddles are visited from the densest down, as in persistence-based clustering (Chazal, Guibas,
 * Oudot and Skraba, 2013). At each, two regions either join or are found to be distinct.
 */
#include "meanshift/significance.h"

#include <math.h>

#include "base/memory.h"
#include "base/radix.h"
#include "points/key_table.h"
#include "points/stable_math.h"

/* Where a filament of random points is cut, its mean log density is this far above the gap's. */
#define FILAMENT_GAP_MIN 1.5
/* The variance along a filament is over this many times that across it. */
#define FILAMENT_ELONGATION 2.5
/* Filaments that leave a saddle within about 45 degrees of each other lie side by side. */
#define SIDE_BY_SIDE_COSINE 0.7
/*
 * These are in standard errors, and are set so that uniform points seldom have clusters: a margin
 * for a filament, one for a tiny region, and how much of the extreme of chance a saddle shows.
 */
#define FILAMENT_MARGIN 1.3
#define TINY_MARGIN 1.6
#define SADDLE_SHARE 0.8

/* A region's shape at a saddle is judged from so many points nearest there, and from multiples. */
enum { SHAPE_POINTS = 40 };

/* Joined basins. A region is kept at the index of its densest point. */
struct region {
    size_t count;
    double growth_sum;
    uint32_t last; /* of its points, which are linked by `next` */
    bool distinct;
};

struct flood {
    const struct terrain *terrain;
    const struct point_set *points;
    struct trials trials;
    struct region *regions;
    uint32_t *next;
};

double chance_extreme(double count)
{
    return sqrt(2 * stable_log(fmax(count, 1)));
}

double leap_surprise(double within, double next, double count)
{
    if (next <= 3 * 3 * within)
        return 0;
    return count * stable_log(fmin(next / within, 1e300)) / 2;
}

double leap_surprise_needed(double trials)
{
    return stable_log(100 * trials);
}

double valley_score(double high, double low)
{
    if (high <= low * stable_exp(PROMINENCE_MIN))
        return 0;
    double mean = (high + low) / 2;
    return sqrt(2 *
                (high * stable_log(high / mean) + (low > 0 ? low * stable_log(low / mean) : 0)));
}

/*
 * A difference of log densities in standard errors, by the likelihood ratio of two Poisson counts.
 * That gives a large difference less credit than the normal approximation would.
 */
static double standard_score(const struct terrain *terrain, double height)
{
    double log_cosh = height / 2 + stable_log((1 + stable_exp(-fmin(height, 100))) / 2);
    return sqrt(8 * fmax(log_cosh, 0)) / terrain->noise;
}

/* The mean depth of a region's few densest points. One point alone may be far denser by chance. */
static double summit_depth(const struct flood *flood, uint32_t region)
{
    double least[K_FIRST + 1], sum = 0;
    size_t count = 0, most = MIN(flood->terrain->k, K_FIRST);
    for (uint32_t i = region; i != NEIGHBOUR_NONE; i = flood->next[i]) {
        size_t place = count;
        for (; place && least[place - 1] > flood->terrain->depths[i]; place--)
            least[place] = least[place - 1];
        least[place] = flood->terrain->depths[i];
        count += count < most;
    }
    for (size_t i = 0; i < count; i++)
        sum += least[i];
    return sum / (double)count;
}

/* The mean depth of the points of a region that are denser than the saddle. */
static double region_depth(const struct flood *flood, uint32_t region, const struct saddle *saddle)
{
    double sum = 0, count = 0;
    for (uint32_t i = region; i != NEIGHBOUR_NONE; i = flood->next[i])
        if (flood->terrain->depths[i] <= saddle->depth) {
            sum += flood->terrain->depths[i];
            count++;
        }
    return sum / count;
}

/*
 * The variance along the line from a place to the points' mean, over that across it. Sets `mean`.
 */
static double elongation_from(const struct point_set *points, const struct radix_item *chosen,
                              size_t count, const double *place, double *mean)
{
    size_t dimensions = points->dimensions;
    double along = 0, all = 0;
    for (size_t j = 0; j < dimensions; j++) {
        mean[j] = 0;
        for (size_t i = 0; i < count; i++)
            mean[j] += point_set_point(points, chosen[i].index)[j] / (double)count;
    }
    for (size_t i = 0; i < count; i++) {
        const double *point = point_set_point(points, chosen[i].index);
        double product = 0;
        for (size_t j = 0; j < dimensions; j++)
            product += (point[j] - mean[j]) * (mean[j] - place[j]);
        along += product * product;
        all += distance_squared(point, mean, dimensions);
    }
    all *= distance_squared(mean, place, dimensions);
    return all > 0 ? along / fmax(all - along, all / 1000) : 1;
}

/*
 * Whether a region leads away from a place as a filament, and if so, towards where. Several lengths
 * are tried, since a thick filament is straight only for a middling one. Points that are deeper
 * than `depth_max` are background, and would blur the shape.
 */
static bool region_leads_away(const struct flood *flood, uint32_t region, const double *middle,
                              double depth_max, double *towards)
{
    const struct point_set *points = flood->points;
    struct radix_item *near = memory_new(flood->regions[region].count, sizeof *near);
    size_t count = 0;
    for (uint32_t i = region; i != NEIGHBOUR_NONE; i = flood->next[i])
        if (flood->terrain->depths[i] <= depth_max)
            near[count++] =
                (struct radix_item){word_of_double(distance_squared(point_set_point(points, i),
                                                                    middle, points->dimensions)),
                                    i};
    radix_sort(near, count);
    bool leads = false;
    for (size_t most = SHAPE_POINTS; !leads && (most == SHAPE_POINTS || most / 2 < count);
         most *= 2)
        leads =
            elongation_from(points, near, MIN(count, most), middle, towards) > FILAMENT_ELONGATION;
    free(near);
    return leads;
}

/*
 * How many of two regions end at their saddle as filaments. Pieces of one curve both do; stripes
 * that lie side by side do not count.
 */
static unsigned filament_ends_count(const struct flood *flood, uint32_t greater, uint32_t lesser,
                                    const struct saddle *saddle, double dimension)
{
    size_t dimensions = flood->points->dimensions;
    double middle[DIMENSIONS_MAX] = {0}, a[DIMENSIONS_MAX], b[DIMENSIONS_MAX], product = 0;
    for (size_t j = 0; j < dimensions; j++)
        middle[j] = (point_set_point(flood->points, saddle->ends[0])[j] +
                     point_set_point(flood->points, saddle->ends[1])[j]) /
                    2;
    double depth_max = saddle->depth + PROMINENCE_MIN / dimension;
    unsigned count = region_leads_away(flood, greater, middle, depth_max, a) +
                     region_leads_away(flood, lesser, middle, depth_max, b);
    for (size_t j = 0; j < dimensions; j++)
        product += (a[j] - middle[j]) * (b[j] - middle[j]);
    double lengths = sqrt(distance_squared(a, middle, dimensions)) *
                     sqrt(distance_squared(b, middle, dimensions));
    return product > SIDE_BY_SIDE_COSINE * lengths ? 0 : count;
}

/*
 * A mode must beat the best of all the modes of chance, over a saddle as deep as chance would make
 * in a region of that size. Most modes of chance are tiny, so more is asked of a region that is
 * under a quarter of the average cluster.
 */
static double score_needed(const struct flood *flood, double size)
{
    double k = (double)flood->terrain->k, average = flood->trials.points / flood->trials.clusters;
    double places = (k > K_FIRST ? average : flood->trials.points) / k;
    return chance_extreme(fmax(places, 2)) + SADDLE_SHARE * chance_extreme(size / k) +
           TINY_MARGIN * fmax(0, 1 - 4 * size / average);
}

/* One thin place is enough to cut a filament, so its two sides must stand out as wholes. */
static bool filament_is_cut(const struct flood *flood, uint32_t greater, uint32_t lesser,
                            const struct saddle *saddle, double dimension)
{
    double depth = fmax(region_depth(flood, greater, saddle), region_depth(flood, lesser, saddle));
    double height = dimension * (saddle->depth - depth), k = (double)flood->terrain->k;
    double gap_min = FILAMENT_GAP_MIN * sqrt(flood->terrain->noise * sqrt(k));
    return height > (flood->points->dimensions > 1 ? gap_min : PROMINENCE_MIN) &&
           standard_score(flood->terrain, height) >
               chance_extreme(flood->trials.points / k) + FILAMENT_MARGIN;
}

static bool regions_are_distinct(const struct flood *flood, uint32_t greater, uint32_t lesser,
                                 const struct saddle *saddle)
{
    const struct terrain *terrain = flood->terrain;
    const struct region *region = &flood->regions[lesser];
    double k = (double)terrain->k, size = (double)MIN(region->count, flood->regions[greater].count);
    if (size <= k)
        return false;
    double growth = (region->growth_sum + k * terrain->mean_growth) / ((double)region->count + k);
    double dimension = fmin(1 / growth, (double)flood->points->dimensions);
    double needed = score_needed(flood, size);
    /* The densest point alone settles most cases, and needs no pass over the regions. */
    if (standard_score(terrain, dimension * (saddle->depth - terrain->depths[lesser])) <= needed)
        return false;
    double height = dimension * (saddle->depth -
                                 fmax(summit_depth(flood, lesser), summit_depth(flood, greater)));
    if (height <= PROMINENCE_MIN || standard_score(terrain, height) <= needed)
        return false;
    unsigned ends = filament_ends_count(flood, greater, lesser, saddle, dimension);
    if (ends == 2)
        return filament_is_cut(flood, greater, lesser, saddle, dimension);
    /* Few paths lead along a band, so chance cuts one more easily than a round region. */
    return !ends || standard_score(terrain, height) > needed + FILAMENT_MARGIN / 2;
}

static void regions_join(struct flood *flood, uint32_t kept, uint32_t gone)
{
    struct region *into = &flood->regions[kept], *from = &flood->regions[gone];
    flood->next[into->last] = gone;
    into->last = from->last;
    into->count += from->count;
    into->growth_sum += from->growth_sum;
}

size_t significance_split(const struct terrain *terrain, const struct point_set *points,
                          struct trials trials, uint32_t *labels)
{
    struct flood flood = {terrain, points, trials,
                          memory_new(terrain->count, sizeof(struct region)),
                          memory_new(terrain->count, sizeof(uint32_t))};
    for (uint32_t i = 0; i < terrain->count; i++) {
        flood.regions[i] = (struct region){1, terrain->growths[i], i, false};
        flood.next[i] = NEIGHBOUR_NONE;
    }
    for (uint32_t i = 0; i < terrain->count; i++)
        if ((labels[i] = terrain->modes[i]) != i)
            regions_join(&flood, labels[i], i);
    for (size_t s = 0; s < terrain->saddle_count; s++) {
        const struct saddle *saddle = &terrain->saddles[s];
        uint32_t a = forest_root(labels, saddle->ends[0]), b = forest_root(labels, saddle->ends[1]);
        uint32_t greater = terrain_is_denser(terrain, a, b) ? a : b, lesser = a + b - greater;
        if (a == b)
            continue;
        if (flood.regions[lesser].distinct ||
            regions_are_distinct(&flood, greater, lesser, saddle)) {
            flood.regions[greater].distinct = flood.regions[lesser].distinct = true;
        } else {
            regions_join(&flood, greater, lesser);
            labels[lesser] = greater;
        }
    }
    free(flood.regions);
    free(flood.next);
    return forest_number(labels, terrain->count);
}
