/* A round of k-means as a wave of records; tbon-kmeans(1) has the format. */
#ifndef CLUSTER_KMEANS_WAVE_H
#define CLUSTER_KMEANS_WAVE_H

#include "cluster/kmeans.h"
#include "cluster/space.h"
#include "table/writer.h"

/* All zeros is empty, with settings and columns that are not known yet. */
struct kmeans_wave {
    struct kmeans_settings settings;
    struct space space;
    struct kmeans_report report;
};

/* Takes the head of the batches that follow, which must agree with what is known. */
int kmeans_wave_offer(struct kmeans_wave *wave, const struct head *head, struct error *error);
/* Merges a batch of table 1 into the report. */
int kmeans_wave_rows(struct kmeans_wave *wave, const struct batch *batch, struct error *error);

/* Writes the head, the centroids if the round is the last, and if asked the state; no end mark. */
int kmeans_wave_write(struct kmeans_wave *wave, bool with_state, struct writer *writer,
                      struct error *error);

void kmeans_wave_free(struct kmeans_wave *wave);

#endif
