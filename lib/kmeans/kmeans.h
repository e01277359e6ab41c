/* k-means as a two-way algorithm, for the driver in rounds/rounds.h. Reports merge exactly. */
#pragma once

#include "kmeans/lloyd.h"
#include "points/space.h"
#include "points/summary.h"
#include "rounds/rounds.h"

enum { KMEANS_CLUSTERS_MAX = 16384 };

/* Within this limit, squared distances and sums of weight times coordinate stay finite. */
#define KMEANS_COORDINATE_MAX 1e90

/* These numbers are stored in records. */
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
    struct summary sample;    /* of STAGE_SAMPLE */
    struct point_set centres; /* of the later stages */
    struct centre_sums sums;
};

/*
 * A process that has points sets the settings, the space, lloyd.points and any given start. Any
 * other begins as all zeros, and learns the settings and the space from the reports that it reads.
 */
struct kmeans {
    struct kmeans_settings settings;
    struct space space;
    struct lloyd lloyd;
    struct point_set centres;
    size_t iterations;
    bool converged; /* the last iteration moved no centre */
    struct kmeans_report report;
};

/* Its state is a struct kmeans. */
extern const struct round_algorithm kmeans_algorithm;

void kmeans_free(struct kmeans *kmeans);

/* Gives the empty report a stage, with no points counted and no centres yet. */
void kmeans_report_begin(struct kmeans *kmeans, enum kmeans_stage stage);
/* The members of kmeans_algorithm that read and write records, in wave.c. */
int kmeans_merge_head(void *state, const struct head *head, struct error *error);
int kmeans_merge_rows(void *state, const struct batch *batch, struct error *error);
int kmeans_write(void *state, bool with_report, struct writer *writer, struct error *error);
