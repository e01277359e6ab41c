/* What one round of training sends up the tree. Reports of equal rounds merge exactly. */
#pragma once

#include "learn/histogram.h"
#include "output/writer.h"

/* All zeros is empty. */
struct train_report {
    char *maker;            /* the settings, on which all leaves must agree; it outlasts a round */
    struct profile profile; /* in the first round */
    struct error_sums errors[ROW_ROLES];
    struct bin_sum *sums; /* histograms, one after the other */
    size_t sum_count, sum_capacity;
    struct buffer model; /* encoded, in the last round */
};

/* Makes `sums` at least so long, with zeros. */
void train_report_extend(struct train_report *report, size_t sum_count);
/* Merge a head and the rows of its state, as train_report_write wrote them. */
int train_report_merge_head(struct train_report *report, const struct head *head,
                            struct error *error);
int train_report_merge_rows(struct train_report *report, const struct batch *batch,
                            struct error *error);
/*
 * Writes the importances of the features, once there is a model, and the report as state. The
 * model is written even if `whole` is false.
 */
int train_report_write(struct train_report *report, bool whole, struct writer *writer,
                       struct error *error);
/* Decodes the last round's model into an empty one, which must be freed whatever the outcome. */
int train_report_model(const struct train_report *report, struct model *model, struct error *error);
void train_report_clear(struct train_report *report);
void train_report_free(struct train_report *report);
