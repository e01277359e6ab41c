/* Choosing the search that a part's parameters ask for, and labelling by its result. */
#include "meanshift/solution.h"

#include <math.h>

#include "meanshift/climb.h"
#include "points/nearest.h"

/* Drops duplicates: every part has the same seeds, or nearly the same peaks. */
static void seeds_make_distinct(struct point_set *seeds)
{
    struct point_set distinct = {.dimensions = seeds->dimensions};
    point_set_sort(seeds, ORDER_BY_POSITION);
    for (size_t i = 0; i < seeds->count; i++)
        if (!i || point_compare(point_set_point(seeds, i - 1), point_set_point(seeds, i),
                                seeds->dimensions))
            point_set_add(&distinct, point_set_point(seeds, i), 1);
    point_set_free(seeds);
    *seeds = distinct;
}

static struct peaks peaks_search(struct part *part, const struct point_set *points,
                                 bool from_children)
{
    struct search search = part_search(part);
    struct point_set seeds = {.dimensions = points->dimensions};
    seeds_make_distinct(&part->seeds);
    point_set_append(&seeds, &part->seeds);
    part_rescale(part, &seeds);
    search.given = &seeds;
    /* Each child scales its columns in its own way, so under sd its peaks are no seeds. */
    bool passes_peaks = part->parameters.exact && !part->parameters.standardise;
    /* Nor are they if a threshold may have hidden a cluster from them all. */
    if (passes_peaks && from_children && search.seeding == SEEDS_SPREAD &&
        search.min_density == 0) {
        /* Many children find each peak, so seeds that nearly coincide get one search. */
        struct kernel close = {KERNEL_FLAT, kernel_spread(search.kernel) / 16};
        ends_thin(&seeds, close, ORDER_BY_POSITION);
        search.seeding = SEEDS_GIVEN;
    }
    struct peaks peaks = search_run(&search, points);
    if (passes_peaks) {
        part->seeds.count = 0;
        point_set_append(&part->seeds, &peaks.points);
    }
    point_set_free(&seeds);
    return peaks;
}

static struct peaks peaks_of_clusters(struct clusters *clusters,
                                      const struct parameters *parameters,
                                      const struct point_set *points)
{
    *clusters = clusters_find(points, parameters->peak_count);
    struct peaks peaks = clusters->peaks;
    clusters->peaks = (struct peaks){0};
    if (parameters->nearest) {
        struct point_tree tree = point_tree_new(points, NULL);
        free(peaks.sizes);
        peaks.sizes = nearest_weigh(&peaks.points, &tree);
        point_tree_free(&tree);
    }
    return peaks;
}

/* Estimates of counts are made whole, in a way that keeps their sum. */
static void sizes_round(struct peaks *peaks)
{
    double sum = 0, before = 0;
    for (size_t i = 0; i < peaks->points.count; i++) {
        sum += peaks->sizes[i];
        peaks->sizes[i] = rint(sum) - before;
        before = rint(sum);
    }
}

void solution_find(struct solution *solution, struct part *part, const struct point_set *points,
                   bool from_children)
{
    const struct parameters *parameters = &part->parameters;
    struct peaks *peaks = &solution->peaks;
    if (!points->count)
        return;
    *peaks = parameters->goal == GOAL_MODES
                 ? peaks_of_clusters(&solution->clusters, parameters, points)
                 : peaks_search(part, points, from_children);
    if (summary_is_estimate(&part->summary) && summary_is_whole(&part->summary))
        sizes_round(peaks);
    solution->numbers = memory_new(peaks->points.count, sizeof *solution->numbers);
    int64_t next = 0;
    for (size_t i = 0; i < peaks->points.count; i++)
        solution->numbers[i] = peaks->sizes[i] >= parameters->min_size * (1 - 1e-12) ? next++ : -1;
}

struct peaks solution_shown(const struct solution *solution)
{
    const struct point_set *all = &solution->peaks.points;
    struct peaks shown = {{.dimensions = all->dimensions}, memory_new(all->count, sizeof(double))};
    for (size_t i = 0; i < all->count; i++)
        if (solution->numbers[i] >= 0) {
            shown.sizes[shown.points.count] = solution->peaks.sizes[i];
            point_set_add(&shown.points, point_set_point(all, i), all->weights[i]);
        }
    return shown;
}

enum peak_membership part_membership(const struct part *part)
{
    const struct parameters *parameters = &part->parameters;
    if (parameters->goal == GOAL_MODES && !parameters->nearest)
        return MEMBERSHIP_CLUSTER;
    return parameters->goal == GOAL_PEAKS && parameters_search(parameters).by_basin
               ? MEMBERSHIP_BASIN
               : MEMBERSHIP_NEAREST;
}

void solution_prepare(struct solution *solution, enum peak_membership membership,
                      const struct part *part, const struct point_set *points)
{
    solution->membership = membership;
    if (!solution->peaks.points.count)
        return;
    if (membership == MEMBERSHIP_NEAREST)
        solution->tree = point_tree_new(&solution->peaks.points, NULL);
    if (membership != MEMBERSHIP_BASIN)
        return;
    struct search search = part_search(part);
    solution->density = search_density(&search, points);
    solution->basins = search_basins(&search, &solution->density, points, &solution->peaks.points);
}

void solution_label(struct solution *solution, const struct point_set *points, double most,
                    int64_t *labels)
{
    const struct point_set *peaks = &solution->peaks.points;
    uint32_t *found = memory_new(points->count, sizeof *found);
    if (!peaks->count)
        memset(found, 0xff, points->count * sizeof *found);
    else if (solution->membership == MEMBERSHIP_BASIN)
        basins_label(&solution->basins, points, found);
    else if (solution->membership == MEMBERSHIP_CLUSTER)
        clusters_label(&solution->clusters, points, found);
    else
        nearest_find_all(&solution->tree, points, found);
    for (size_t i = 0; i < points->count; i++) {
        bool belongs = found[i] != BASIN_NONE &&
                       (isinf(most) || distance_squared(point_set_point(points, i),
                                                        point_set_point(peaks, found[i]),
                                                        points->dimensions) <= most * most);
        labels[i] = belongs ? solution->numbers[found[i]] : -1;
    }
    free(found);
}

void solution_free(struct solution *solution)
{
    peaks_free(&solution->peaks);
    free(solution->numbers);
    point_tree_free(&solution->tree);
    basins_free(&solution->basins);
    density_free(&solution->density);
    clusters_free(&solution->clusters);
    *solution = (struct solution){0};
}
