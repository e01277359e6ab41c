/* k-means in rounds: what a holder of points reports, and what it makes of the merged report. */
#include "cluster/kmeans.h"

#include "cluster/kmeans_start.h"

enum { SAMPLE_LEAST = 8192, SAMPLE_PER_CLUSTER = 16 };

void kmeans_report_begin(struct kmeans_report *report, enum kmeans_stage stage, size_t clusters,
                         size_t dimensions)
{
    report->stage = stage;
    report->centres.dimensions = dimensions;
    if (stage == STAGE_SAMPLE)
        report->sample =
            summary_sample(dimensions, MAX(SAMPLE_LEAST, SAMPLE_PER_CLUSTER * clusters));
    else
        report->tally = tally_new(clusters, dimensions);
}

void kmeans_report_free(struct kmeans_report *report)
{
    summary_free(&report->sample);
    cloud_free(&report->centres);
    tally_free(&report->tally);
    *report = (struct kmeans_report){0};
}

struct kmeans_report kmeans_report(struct kmeans *kmeans)
{
    const struct cloud *points = kmeans->lloyd.points;
    struct kmeans_report report = {0};
    if (points->count == 0)
        return report;
    bool last = kmeans->settled || kmeans->iterations == kmeans->settings.iterations;
    enum kmeans_stage stage = !kmeans->centres.count ? STAGE_SAMPLE
                              : last                 ? STAGE_LAST
                                                     : STAGE_STEP;
    kmeans_report_begin(&report, stage, kmeans->settings.clusters, points->dimensions);
    if (stage == STAGE_SAMPLE) {
        summary_add(&report.sample, points);
        summary_settle(&report.sample);
    } else {
        lloyd_assign(&kmeans->lloyd, &kmeans->centres);
        cloud_append(&report.centres, &kmeans->centres);
        tally_merge(&report.tally, &kmeans->lloyd.tally);
    }
    return report;
}

static int start_choose(struct kmeans *kmeans, struct summary *summary, struct error *error)
{
    struct cloud sample = {.dimensions = summary->dimensions};
    summary_settle(summary);
    summary_cloud(summary, &sample);
    if (sample.count)
        kmeans->centres = kmeans_start(&sample, kmeans->settings.clusters, kmeans->settings.seed);
    cloud_free(&sample);
    if (kmeans->centres.count < kmeans->settings.clusters)
        return error_set(error, "%zu clusters need as many distinct points, and there are only %zu",
                         kmeans->settings.clusters, kmeans->centres.count);
    return 0;
}

int kmeans_advance(struct kmeans *kmeans, struct kmeans_report *merged, struct error *error)
{
    if (merged->stage == STAGE_NONE)
        return error_set(error, "there are no points");
    cloud_free(&kmeans->centres);
    if (merged->stage == STAGE_SAMPLE)
        return start_choose(kmeans, &merged->sample, error);
    kmeans->centres = (struct cloud){.dimensions = merged->centres.dimensions};
    cloud_append(&kmeans->centres, &merged->centres);
    kmeans->settled = !tally_move(&merged->tally, &kmeans->centres);
    kmeans->iterations++;
    return 0;
}

void kmeans_free(struct kmeans *kmeans)
{
    lloyd_free(&kmeans->lloyd);
    cloud_free(&kmeans->centres);
}

struct cloud kmeans_result(const struct kmeans_settings *settings, const struct kmeans_report *last)
{
    struct cloud result = {.dimensions = last->centres.dimensions};
    for (size_t c = 0; c < last->centres.count; c++)
        cloud_add(&result, cloud_point(&last->centres, c),
                  exact_sum_value(tally_of(&last->tally, c)));
    if (!settings->start_given)
        cloud_sort(&result, ORDER_HEAVIEST);
    return result;
}
