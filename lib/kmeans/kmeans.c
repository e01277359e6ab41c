/* The steps of k-means: a report on the points, and the move that a merged report calls for. */
#include "kmeans/kmeans.h"

#include "kmeans/start.h"

enum { SAMPLE_MIN = 8192, SAMPLE_PER_CLUSTER = 16 };

void kmeans_report_begin(struct kmeans *kmeans, enum kmeans_stage stage)
{
    struct kmeans_report *report = &kmeans->report;
    size_t clusters = kmeans->settings.clusters, dimensions = kmeans->space.column_count;
    report->stage = stage;
    report->centres.dimensions = dimensions;
    if (stage == STAGE_SAMPLE)
        report->sample = summary_sample(dimensions, MAX(SAMPLE_MIN, SAMPLE_PER_CLUSTER * clusters));
    else
        report->sums = centre_sums_new(clusters, dimensions);
}

static void report_clear(void *state)
{
    struct kmeans_report *report = &((struct kmeans *)state)->report;
    summary_free(&report->sample);
    point_set_free(&report->centres);
    centre_sums_free(&report->sums);
    *report = (struct kmeans_report){0};
}

static int report_make(void *state, struct error *error)
{
    (void)error;
    struct kmeans *kmeans = state;
    struct kmeans_report *report = &kmeans->report;
    if (!kmeans->lloyd.points)
        return 0;
    if (!kmeans->centres.count) {
        kmeans_report_begin(kmeans, STAGE_SAMPLE);
        summary_add(&report->sample, kmeans->lloyd.points);
        summary_settle(&report->sample);
        return 0;
    }
    bool last = kmeans->converged || kmeans->iterations == kmeans->settings.iterations;
    kmeans_report_begin(kmeans, last ? STAGE_LAST : STAGE_STEP);
    lloyd_assign(&kmeans->lloyd, &kmeans->centres);
    point_set_append(&report->centres, &kmeans->centres);
    centre_sums_merge(&report->sums, &kmeans->lloyd.sums);
    return 0;
}

static bool report_is_last(const void *state)
{
    return ((const struct kmeans *)state)->report.stage == STAGE_LAST;
}

static int start_choose(struct kmeans *kmeans, struct summary *summary, struct error *error)
{
    struct point_set sample = {.dimensions = summary->dimensions};
    summary_settle(summary);
    summary_point_set(summary, &sample);
    if (sample.count)
        kmeans->centres = kmeans_start(&sample, kmeans->settings.clusters, kmeans->settings.seed);
    point_set_free(&sample);
    if (kmeans->centres.count < kmeans->settings.clusters)
        return error_set(error, "%zu clusters need as many distinct points, and there are only %zu",
                         kmeans->settings.clusters, kmeans->centres.count);
    return 0;
}

static int centres_advance(void *state, struct error *error)
{
    struct kmeans *kmeans = state;
    struct kmeans_report *merged = &kmeans->report;
    if (merged->stage == STAGE_NONE)
        return error_set(error, "there are no points");
    point_set_free(&kmeans->centres);
    if (merged->stage == STAGE_SAMPLE)
        return start_choose(kmeans, &merged->sample, error);
    kmeans->centres = (struct point_set){.dimensions = merged->centres.dimensions};
    point_set_append(&kmeans->centres, &merged->centres);
    kmeans->converged = !centre_sums_move(&merged->sums, &kmeans->centres);
    kmeans->iterations++;
    return 0;
}

const struct round_algorithm kmeans_algorithm = {
    .result_name = "centroids",
    .report = report_make,
    .merge_head = kmeans_merge_head,
    .merge_rows = kmeans_merge_rows,
    .is_last = report_is_last,
    .advance = centres_advance,
    .write = kmeans_write,
    .clear = report_clear,
};

void kmeans_free(struct kmeans *kmeans)
{
    report_clear(kmeans);
    space_free(&kmeans->space);
    lloyd_free(&kmeans->lloyd);
    point_set_free(&kmeans->centres);
}
