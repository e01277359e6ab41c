/* From a part's points to peaks, a bandwidth or a sweep. */
#include "cluster/result.h"

#include <math.h>

#include "cluster/bandwidth.h"
#include "cluster/climb.h"
#include "cluster/stable_math.h"

/* Coordinates are good to this share of the bandwidth, and are shown without further digits. */
#define SHOWN_STEP 1e-6

static void peaks_put(const struct recipe *recipe, const struct peaks *peaks, struct builder *table)
{
    bool is_mean = recipe->exact && recipe->kernel.shape == KERNEL_FLAT;
    double step = is_mean ? 0 : SHOWN_STEP * recipe_search(recipe).kernel.bandwidth;
    double values[DIMENSIONS_MOST];
    for (size_t i = 0; i < peaks->cloud.count; i++) {
        size_t column = 0;
        builder_int(table, column++, (int64_t)i);
        builder_float(table, column++, peaks->sizes[i]);
        if (recipe->goal == GOAL_PEAKS)
            builder_float(table, column++, peaks->cloud.weights[i]);
        space_restore(&recipe->space, cloud_point(&peaks->cloud, i), step, values);
        for (size_t j = 0; j < recipe->space.column_count; j++)
            builder_float(table, column++, values[j]);
    }
}

/* Every part brings the same seeds, or much the same peaks. */
static void seeds_make_distinct(struct cloud *seeds)
{
    struct cloud distinct = {.dimensions = seeds->dimensions};
    cloud_sort(seeds, ORDER_BY_POSITION);
    for (size_t i = 0; i < seeds->count; i++)
        if (!i ||
            point_compare(cloud_point(seeds, i - 1), cloud_point(seeds, i), seeds->dimensions))
            cloud_add(&distinct, cloud_point(seeds, i), 1);
    cloud_free(seeds);
    *seeds = distinct;
}

static struct peaks peaks_find(struct part *part, const struct cloud *points, bool from_children)
{
    struct search search = part_search(part);
    seeds_make_distinct(&part->seeds);
    search.given = &part->seeds;
    /* Children's peaks will not do where a threshold may have hidden a cluster from them all. */
    if (part->recipe.exact && from_children && search.seeding == SEEDS_SPREAD &&
        search.min_density == 0) {
        /* Many children find each peak, and one search will do for those that agree so closely. */
        struct kernel close = {KERNEL_FLAT, kernel_spread(search.kernel) / 16};
        ends_thin(&part->seeds, close, ORDER_BY_POSITION);
        search.seeding = SEEDS_GIVEN;
    }
    struct peaks peaks = search_run(&search, points);
    if (part->recipe.exact) {
        part->seeds.count = 0;
        cloud_append(&part->seeds, &peaks.cloud);
    }
    return peaks;
}

static struct peaks centroids_list(struct part *part)
{
    cloud_sort(&part->points, ORDER_BY_POSITION);
    struct peaks peaks = {.cloud.dimensions = part->points.dimensions};
    cloud_append(&peaks.cloud, &part->points);
    peaks.sizes = memory_copy(peaks.cloud.weights, peaks.cloud.count * sizeof(double));
    return peaks;
}

static int peaks_fill(struct part *part, const struct cloud *points,
                      const struct result_options *options, struct builder *table,
                      struct error *error)
{
    struct peaks peaks = part->recipe.goal == GOAL_PEAKS
                             ? peaks_find(part, points, options->from_children)
                             : centroids_list(part);
    size_t count = peaks.cloud.count, wanted = options->clusters ? options->clusters : count;
    if (count > wanted && count > AGGLOMERATE_MOST) {
        peaks_free(&peaks);
        return error_set(error, "%zu centres are over the limit of %d that can be merged down",
                         count, AGGLOMERATE_MOST);
    }
    if (options->clusters || part->recipe.goal == GOAL_CENTROIDS) {
        int unit = space_unit_for(cloud_magnitude(&peaks.cloud));
        cloud_scale(&peaks.cloud, ldexp(1, unit));
        agglomerate(&peaks, wanted, options->linkage);
        cloud_scale(&peaks.cloud, ldexp(1, -unit));
    }
    peaks_put(&part->recipe, &peaks, table);
    peaks_free(&peaks);
    return 0;
}

static void sweep_fill(const struct recipe *recipe, const struct cloud *sample,
                       struct builder *table)
{
    struct sweep sweep = recipe->sweep;
    if (!sweep.count) {
        double middle = bandwidth_estimate(sample, recipe->kernel.shape);
        sweep = (struct sweep){middle / 4, fmin(middle * 16, BANDWIDTH_MOST), 25};
    }
    double log_low = stable_log(sweep.low), log_ratio = stable_log(sweep.high) - log_low;
    struct search search = recipe_search(recipe);
    for (size_t i = 0; i < sweep.count; i++) {
        double share = i ? (double)i / (double)(sweep.count - 1) : 0;
        double bandwidth = round_to_digits(stable_exp(log_low + share * log_ratio), 4);
        search.kernel.bandwidth = space_length(&recipe->space, bandwidth);
        struct census census = bandwidth_census(search, sample);
        builder_float(table, 0, bandwidth);
        builder_int(table, 1, (int64_t)census.peaks);
        builder_int(table, 2, (int64_t)census.major);
    }
}

int result_fill(struct part *part, const struct result_options *options, struct builder *table,
                struct result_notes *notes, struct error *error)
{
    const struct recipe *recipe = &part->recipe;
    struct cloud room;
    const struct cloud *points = part_cloud(part, &room, &notes->fairness);
    int result = 0;
    if (points->count > INT32_MAX)
        result = error_set(error, "%zu points are over the limit of %d", points->count, INT32_MAX);
    else if (points->count && recipe->goal == GOAL_BANDWIDTH)
        builder_float(table, 0, bandwidth_estimate(points, recipe->kernel.shape));
    else if (points->count && recipe->goal == GOAL_SWEEP)
        sweep_fill(recipe, points, table);
    else if (points->count)
        result = peaks_fill(part, points, options, table, error);
    notes->seeds_idle = points->count && !recipe->min_density && !builder_batch(table).row_count;
    cloud_free(&room);
    return result;
}
