/*
 * k-means in rounds. In each, every holder of points reports on them, the reports merge exactly,
 * and every holder takes the same next step from the merged one. One process is one such holder.
 */
#ifndef CLUSTER_KMEANS_H
#define CLUSTER_KMEANS_H

#include "cluster/kmeans_lloyd.h"
#include "cluster/summary.h"

enum { KMEANS_CLUSTERS_MOST = 16384 };

/* Squared distances, and sums of weight times coordinate, stay finite. */
#define KMEANS_COORDINATE_MOST 1e90

/* These are in record streams. */
enum kmeans_stage {
    STAGE_NONE,   /* a report on no points */
    STAGE_SAMPLE, /* for choosing the start */
    STAGE_STEP,
    STAGE_LAST, /* the centres are final */
};

struct kmeans_settings {
    size_t clusters, iterations;
    uint64_t seed;
    bool start_given;
};

/* All zeros is STAGE_NONE. */
struct kmeans_report {
    enum kmeans_stage stage;
    struct summary sample; /* of STAGE_SAMPLE */
    struct cloud centres;  /* of the later stages */
    struct tally tally;
};

/* Makes an empty report into one of that stage, with no points counted and no centres yet. */
void kmeans_report_begin(struct kmeans_report *report, enum kmeans_stage stage, size_t clusters,
                         size_t dimensions);
/* Leaves the report empty and usable. */
void kmeans_report_free(struct kmeans_report *report);

/* At first all zeros, but for the settings, lloyd.points and, if the start is given, the centres.
 */
struct kmeans {
    struct kmeans_settings settings;
    struct lloyd lloyd;
    struct cloud centres;
    size_t iterations;
    bool settled; /* the last iteration moved nothing */
};

/* This holder's part of the next round. The points must be within KMEANS_COORDINATE_MOST. */
struct kmeans_report kmeans_report(struct kmeans *kmeans);
/* Takes the merged report of a round that is not the last. */
int kmeans_advance(struct kmeans *kmeans, struct kmeans_report *merged, struct error *error);
void kmeans_free(struct kmeans *kmeans);

/* The last report's centres, with sizes for weights: in the given start's order, or largest first.
 */
struct cloud kmeans_result(const struct kmeans_settings *settings,
                           const struct kmeans_report *last);

#endif
