/* From a part's points to peaks, a bandwidth or a sweep. */
#include "meanshift/result.h"

#include <math.h>

#include "meanshift/bandwidth.h"
#include "points/stable_math.h"

/* Coordinates are good to this share of the bandwidth, and are shown without further digits. */
#define SHOWN_STEP 1e-6

static void peaks_put(const struct part *part, const struct peaks *peaks, double bandwidth,
                      struct builder *table)
{
    const struct parameters *parameters = &part->parameters;
    bool is_mean = parameters->exact && parameters->kernel.shape == KERNEL_FLAT;
    double step = is_mean ? 0 : SHOWN_STEP * bandwidth;
    double values[DIMENSIONS_MAX];
    for (size_t i = 0; i < peaks->points.count; i++) {
        size_t column = 0;
        builder_int(table, column++, (int64_t)i);
        builder_float(table, column++, peaks->sizes[i]);
        if (parameters->goal != GOAL_CENTROIDS)
            builder_float(table, column++, peaks->points.weights[i]);
        space_restore(&part->space, point_set_point(&peaks->points, i), step, values);
        for (size_t j = 0; j < parameters->space.column_count; j++)
            builder_float(table, column++, values[j]);
    }
}

static struct peaks centroids_list(struct part *part)
{
    point_set_sort(&part->points, ORDER_BY_POSITION);
    struct peaks peaks = {.points.dimensions = part->points.dimensions};
    point_set_append(&peaks.points, &part->points);
    peaks.sizes = memory_copy(peaks.points.weights, peaks.points.count * sizeof(double));
    return peaks;
}

static int peaks_fill(struct part *part, const struct solution *solution,
                      const struct result_options *options, struct builder *table,
                      struct error *error)
{
    struct peaks peaks =
        part->parameters.goal == GOAL_CENTROIDS ? centroids_list(part) : solution_shown(solution);
    size_t count = peaks.points.count, wanted = options->clusters ? options->clusters : count;
    if (count > wanted && count > AGGLOMERATE_MAX) {
        peaks_free(&peaks);
        return error_set(error, "%zu centres are over the limit of %d that can be merged down",
                         count, AGGLOMERATE_MAX);
    }
    if (options->clusters || part->parameters.goal == GOAL_CENTROIDS) {
        int unit = space_unit_for(point_set_magnitude(&peaks.points));
        point_set_scale(&peaks.points, ldexp(1, unit));
        agglomerate(&peaks, wanted, options->linkage);
        point_set_scale(&peaks.points, ldexp(1, -unit));
    }
    peaks_put(part, &peaks,
              part->parameters.goal == GOAL_MODES
                  ? solution->clusters.bandwidth
                  : parameters_search(&part->parameters).kernel.bandwidth,
              table);
    peaks_free(&peaks);
    return 0;
}

static void sweep_fill(const struct parameters *parameters, const struct point_set *sample,
                       struct builder *table)
{
    struct sweep sweep = parameters->sweep;
    if (!sweep.count) {
        struct bandwidths range = bandwidth_estimate(sample, parameters->kernel.shape);
        sweep = (struct sweep){range.low, range.high, 25};
    }
    double log_low = stable_log(sweep.low), log_ratio = stable_log(sweep.high) - log_low;
    struct search search = parameters_search(parameters);
    struct point_set few = bandwidth_sample(sample);
    for (size_t i = 0; i < sweep.count; i++) {
        double share = i ? (double)i / (double)(sweep.count - 1) : 0;
        double bandwidth = round_to_digits(stable_exp(log_low + share * log_ratio), 4);
        search.kernel.bandwidth = space_length(&parameters->space, bandwidth);
        struct peak_count count = bandwidth_peak_count(search, &few);
        builder_float(table, 0, bandwidth);
        builder_int(table, 1, (int64_t)count.peaks);
        builder_int(table, 2, (int64_t)count.major);
    }
    point_set_free(&few);
}

const struct point_set *result_solve(struct part *part, bool from_children, struct point_set *room,
                                     struct solution *solution, struct result_notes *notes)
{
    const struct parameters *parameters = &part->parameters;
    *notes = (struct result_notes){0};
    const struct point_set *points = part_point_set(part, room, &notes->weight_ratio);
    if ((parameters->goal != GOAL_PEAKS && parameters->goal != GOAL_MODES) ||
        points->count > INT32_MAX)
        return points;
    solution_find(solution, part, points, from_children);
    notes->peak_count = solution->peaks.points.count;
    notes->all_windows_empty = points->count && !parameters->min_density && !notes->peak_count;
    notes->sizes_estimated = summary_is_estimate(&part->summary);
    notes->scaled_unasked =
        part->space.scales && !parameters->space.scales && !parameters->standardise;
    return points;
}

int result_check(const struct result_notes *notes, struct error *error)
{
    if (notes->weight_ratio >= 0.8 && notes->weight_ratio <= 1.25)
        return 0;
    return error_set(error, "much of the weight is in rows that repeat, which a stored sample "
                            "without strata kept or dropped together; make the parts again");
}

int result_fill(struct part *part, const struct result_options *options, struct builder *table,
                struct result_notes *notes, struct error *error)
{
    const struct parameters *parameters = &part->parameters;
    struct point_set room;
    struct solution solution = {0};
    const struct point_set *points =
        result_solve(part, options->from_children, &room, &solution, notes);
    int result = 0;
    if (result_check(notes, error) < 0)
        result = -1;
    else if (points->count > INT32_MAX)
        result = error_set(error, "%zu points are over the limit of %d", points->count, INT32_MAX);
    else if (points->count && parameters->goal == GOAL_BANDWIDTH)
        builder_float(table, 0, bandwidth_estimate(points, parameters->kernel.shape).best);
    else if (points->count && parameters->goal == GOAL_SWEEP)
        sweep_fill(parameters, points, table);
    else if (points->count)
        result = peaks_fill(part, &solution, options, table, error);
    solution_free(&solution);
    point_set_free(&room);
    return result;
}
