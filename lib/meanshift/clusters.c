/* From a partition of a sample to peaks, outliers and sizes. */
#include "meanshift/clusters.h"

#include <math.h>

#include "base/memory.h"
#include "base/radix.h"
#include "meanshift/partition.h"
#include "meanshift/resample.h"
#include "meanshift/significance.h"
#include "points/key_table.h"
#include "points/nearest.h"
#include "points/stable_math.h"

enum {
    /* In up to so many dimensions a tree finds neighbours quickly, however many the points are. */
    QUICK_DIMENSIONS_MAX = 4,
    QUICK_SAMPLE_MIN = 32768,
    PEAK_MOVES_MAX = 30,
    WINDOW_POINTS_MIN = 16, /* the peak of a smaller cluster is the mean of all but its outliers */
    /* More groups of outliers than this around one cluster are a background, and stay with it. */
    OUTLIER_GROUPS_MAX = 8,
};

#define NEIGHBOUR_OPERATIONS 0x1p31

/* The points of each cluster: those of cluster c are items[starts[c]] to items[starts[c + 1]]. */
struct grouping {
    struct radix_item *items;
    size_t *starts;
};

static struct grouping grouping_new(const uint32_t *labels, size_t count, size_t cluster_count)
{
    struct grouping groups = {memory_new(count, sizeof(struct radix_item)),
                              memory_new(cluster_count + 1, sizeof(size_t))};
    for (size_t i = 0; i < count; i++) {
        groups.items[i] = (struct radix_item){labels[i], i};
        groups.starts[labels[i] + 1]++;
    }
    radix_sort(groups.items, count);
    for (size_t c = 0; c < cluster_count; c++)
        groups.starts[c + 1] += groups.starts[c];
    return groups;
}

static void grouping_free(struct grouping *groups)
{
    free(groups->items);
    free(groups->starts);
}

/* Afterwards each item's key is the word of its squared distance. */
static void items_sort_from(struct radix_item *items, size_t count, const struct point_set *points,
                            const double *from)
{
    for (size_t i = 0; i < count; i++)
        items[i].key = word_of_double(
            distance_squared(point_set_point(points, items[i].index), from, points->dimensions));
    radix_sort(items, count);
}

/* Where the sorted distances of a cluster's outer half first leap; `count` if they never do. */
static size_t outliers_start(const struct point_set *points, const struct radix_item *items,
                             size_t count)
{
    double total = 0, inside = 0, needed = leap_surprise_needed((double)points->count);
    for (size_t i = 0; i < count; i++)
        total += points->weights[items[i].index];
    for (size_t i = 1; i < count; i++) {
        inside += points->weights[items[i - 1].index];
        if (2 * inside >= total && inside >= 2 * points->weights[items[i].index] &&
            leap_surprise(double_of_word(items[i - 1].key), double_of_word(items[i].key),
                          inside / points->weights[items[i].index]) > needed)
            return i;
    }
    return count;
}

/* Mean shift with a window that holds count^(3/4) of a cluster's points. Returns its last radius.
 */
static double peak_climb(const struct point_set *points, struct radix_item *items, size_t count,
                         double *at)
{
    items_sort_from(items, count, points, at);
    size_t window = count < WINDOW_POINTS_MIN ? outliers_start(points, items, count)
                                              : (size_t)sqrt((double)count * sqrt((double)count));
    double radius = 0, moved = INFINITY;
    for (unsigned move = 0; move < PEAK_MOVES_MAX && moved > radius * radius / 1e6; move++) {
        items_sort_from(items, count, points, at);
        radius = sqrt(double_of_word(items[window - 1].key));
        moved = 0;
        for (size_t j = 0; j < points->dimensions; j++) {
            double shift = 0;
            for (size_t i = 0; i < window; i++)
                shift += point_set_point(points, items[i].index)[j] - at[j];
            shift /= (double)window;
            at[j] += shift;
            moved += shift * shift;
        }
    }
    return radius;
}

/* One move of mean shift with the quadratic kernel, over sorted items. Returns its squared length.
 */
static double quadratic_move(const struct point_set *points, const struct radix_item *items,
                             size_t window, double *at)
{
    double reach = double_of_word(items[window].key), total = 0, moved = 0;
    for (size_t i = 0; i < window; i++)
        total += reach - double_of_word(items[i].key);
    for (size_t j = 0; total > 0 && j < points->dimensions; j++) {
        double shift = 0;
        for (size_t i = 0; i < window; i++)
            shift += (reach - double_of_word(items[i].key)) / total *
                     (point_set_point(points, items[i].index)[j] - at[j]);
        at[j] += shift;
        moved += shift * shift;
    }
    return moved;
}

/*
 * A window that holds most of a cluster places its peak with far less noise. That place is taken
 * unless the points are much sparser there, as they are inside a ring.
 */
static void peak_centre(const struct point_set *points, struct radix_item *items, size_t count,
                        double radius, double *at)
{
    size_t near = (size_t)sqrt((double)count), bytes = points->dimensions * sizeof *at;
    double *centre = memory_copy(at, bytes), moved = INFINITY;
    items_sort_from(items, count, points, at);
    double before = double_of_word(items[near].key);
    for (unsigned move = 0; move < PEAK_MOVES_MAX && moved > radius * radius / 1e4; move++) {
        moved = quadratic_move(points, items, count * 3 / 4, centre);
        items_sort_from(items, count, points, centre);
    }
    if (double_of_word(items[near].key) < 2 * before)
        memcpy(at, centre, bytes);
    free(centre);
}

static void peaks_place(struct clusters *clusters, const struct partition *partition)
{
    const struct point_set *members = &clusters->members;
    struct point_set *peaks = &clusters->peaks.points;
    struct grouping groups = grouping_new(partition->labels, members->count, partition->count);
    double *radii = memory_new(partition->count, sizeof *radii);
    for (size_t c = 0; c < partition->count; c++) {
        struct radix_item *items = groups.items + groups.starts[c];
        size_t count = groups.starts[c + 1] - groups.starts[c], densest = items[0].index;
        for (size_t i = 1; i < count; i++)
            if (partition->depths[items[i].index] < partition->depths[densest])
                densest = items[i].index;
        point_set_add(peaks, point_set_point(members, densest), 0);
        radii[c] = peak_climb(members, items, count, point_set_point(peaks, c));
        if (count >= WINDOW_POINTS_MIN)
            peak_centre(members, items, count, radii[c], point_set_point(peaks, c));
    }
    clusters->bandwidth = doubles_quantile(radii, partition->count, 0.5) / 2;
    free(radii);
    grouping_free(&groups);
}

/* A peak's coordinate that the sample held at its limit becomes that of one of its points. */
static void peaks_release(struct point_set *peaks, const struct point_set *points,
                          const uint32_t *labels)
{
    for (size_t i = 0; i < points->count; i++)
        for (size_t j = 0; j < points->dimensions; j++)
            if (fabs(point_set_point(peaks, labels[i])[j]) == SAMPLE_COORDINATE_MAX)
                point_set_point(peaks, labels[i])[j] = point_set_point(points, i)[j];
}

/* Each outlier joins the first group whose leader is nearer to it than half its way from the peak.
 */
static size_t outliers_group(const struct point_set *points, const struct radix_item *items,
                             size_t count, uint32_t *groups)
{
    const double *leaders[OUTLIER_GROUPS_MAX];
    size_t group_count = 0;
    for (size_t i = 0; i < count; i++) {
        const double *point = point_set_point(points, items[i].index);
        while (groups[i] < group_count &&
               4 * distance_squared(point, leaders[groups[i]], points->dimensions) >
                   double_of_word(items[i].key))
            groups[i]++;
        if (groups[i] == OUTLIER_GROUPS_MAX)
            return 0;
        if (groups[i] == group_count)
            leaders[group_count++] = point;
    }
    return group_count;
}

/* Makes clusters of those points that lie far outside one, however few they are. */
static void outliers_detach(struct point_set *peaks, size_t cluster, const struct point_set *points,
                            struct radix_item *items, size_t count, uint32_t *labels)
{
    items_sort_from(items, count, points, point_set_point(peaks, cluster));
    size_t start = outliers_start(points, items, count), first_new = peaks->count;
    uint32_t *groups = memory_new(count - start, sizeof *groups);
    size_t group_count = outliers_group(points, items + start, count - start, groups);
    for (size_t i = start; group_count && i < count; i++) {
        size_t label = first_new + groups[i - start];
        const double *point = point_set_point(points, items[i].index);
        if (label == peaks->count)
            point_set_add(peaks, point, 0);
        double weight = points->weights[items[i].index], *mean = point_set_point(peaks, label);
        peaks->weights[label] += weight;
        for (size_t j = 0; j < points->dimensions; j++)
            mean[j] += (point[j] - mean[j]) * (weight / peaks->weights[label]);
        labels[items[i].index] = (uint32_t)label;
    }
    free(groups);
}

static void coordinates_hold(struct point_set *points)
{
    for (double *at = points->coordinates; at < point_set_point(points, points->count); at++)
        *at = MAX(-SAMPLE_COORDINATE_MAX, MIN(*at, SAMPLE_COORDINATE_MAX));
}

/* Outliers become members, in place of any copies that they had among those. */
static void members_add_outliers(struct clusters *clusters, const struct point_set *points,
                                 const uint32_t *labels, size_t first_new)
{
    struct point_set members = {.dimensions = points->dimensions};
    uint32_t *member_labels = memory_new(clusters->members.count + points->count, sizeof(uint32_t));
    for (size_t i = 0; i < points->count; i++)
        if (labels[i] >= first_new) {
            member_labels[members.count] = labels[i];
            point_set_add(&members, point_set_point(points, i), 1);
        }
    coordinates_hold(&members);
    /* Of equally near members the first is taken, so the outliers come first. */
    memcpy(member_labels + members.count, clusters->labels,
           clusters->members.count * sizeof(uint32_t));
    point_set_append(&members, &clusters->members);
    point_set_free(&clusters->members);
    free(clusters->labels);
    point_tree_free(&clusters->tree);
    clusters->members = members;
    clusters->labels = member_labels;
    clusters->tree = point_tree_new(&members, NULL);
}

static void outliers_find(struct clusters *clusters, const struct point_set *points,
                          uint32_t *labels)
{
    size_t count = clusters->peaks.points.count;
    struct grouping groups = grouping_new(labels, points->count, count);
    for (size_t c = 0; c < count; c++)
        outliers_detach(&clusters->peaks.points, c, points, groups.items + groups.starts[c],
                        groups.starts[c + 1] - groups.starts[c], labels);
    grouping_free(&groups);
    if (clusters->peaks.points.count > count)
        members_add_outliers(clusters, points, labels, count);
}

static void densities_measure(struct clusters *clusters, const struct point_set *points)
{
    struct point_set *peaks = &clusters->peaks.points;
    struct density density =
        density_new(points, (struct kernel){KERNEL_GAUSSIAN, fmax(clusters->bandwidth, 1e-100)});
    for (size_t c = 0; c < peaks->count; c++) {
        double height = density_at(&density, point_set_point(peaks, c), NULL);
        peaks->weights[c] = height > 0 ? round_to_digits(height, DENSITY_DIGITS) : 0;
    }
    density_free(&density);
}

/* Puts the strongest peak first, and gives each the weight of the points that have its label. */
static void peaks_rank(struct clusters *clusters, const struct point_set *points,
                       const uint32_t *labels)
{
    struct peaks *peaks = &clusters->peaks;
    size_t count = peaks->points.count,
           *ranking = point_set_ranking(&peaks->points, ORDER_HEAVIEST);
    uint32_t *numbers = memory_new(count, sizeof *numbers);
    for (size_t c = 0; c < count; c++)
        numbers[ranking[c]] = (uint32_t)c;
    point_set_sort(&peaks->points, ORDER_HEAVIEST);
    peaks->sizes = memory_new(count, sizeof *peaks->sizes);
    for (size_t i = 0; i < points->count; i++)
        peaks->sizes[numbers[labels[i]]] += points->weights[i];
    for (size_t i = 0; i < clusters->members.count; i++)
        clusters->labels[i] = numbers[clusters->labels[i]];
    free(numbers);
    free(ranking);
}

struct clusters clusters_find(const struct point_set *points, size_t wanted)
{
    size_t dimensions = points->dimensions;
    size_t most = dimensions <= QUICK_DIMENSIONS_MAX
                      ? MAX(points->count, QUICK_SAMPLE_MIN)
                      : resample_affordable(dimensions, NEIGHBOUR_OPERATIONS);
    struct clusters clusters = {.peaks.points.dimensions = dimensions,
                                .members = resample(points, most)};
    struct partition partition = partition_find(&clusters.members, wanted);
    peaks_place(&clusters, &partition);
    clusters.labels = memory_copy(partition.labels, clusters.members.count * sizeof(uint32_t));
    clusters.tree = point_tree_new(&clusters.members, NULL);
    partition_free(&partition);
    uint32_t *labels = memory_new(points->count, sizeof *labels);
    clusters_label(&clusters, points, labels);
    peaks_release(&clusters.peaks.points, points, labels);
    if (!wanted)
        outliers_find(&clusters, points, labels);
    densities_measure(&clusters, points);
    peaks_rank(&clusters, points, labels);
    free(labels);
    return clusters;
}

void clusters_label(const struct clusters *clusters, const struct point_set *points,
                    uint32_t *labels)
{
    struct point_set held = {0};
    for (size_t i = 0; i < points->count * points->dimensions && !held.count; i++)
        if (fabs(points->coordinates[i]) > SAMPLE_COORDINATE_MAX) {
            held = point_set_columns(points, points->dimensions);
            coordinates_hold(&held);
        }
    nearest_find_all(&clusters->tree, held.count ? &held : points, labels);
    point_set_free(&held);
    for (size_t i = 0; i < points->count; i++)
        labels[i] = clusters->labels[labels[i]];
}

void clusters_free(struct clusters *clusters)
{
    peaks_free(&clusters->peaks);
    point_set_free(&clusters->members);
    point_tree_free(&clusters->tree);
    free(clusters->labels);
    clusters->labels = NULL;
}
