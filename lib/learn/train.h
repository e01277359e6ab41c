/*
 * Training in rounds. In the first, leaves agree on features and bins. Then each model, one for
 * each fold and the final one, takes a round for its base scores and one for each level of each
 * tree. Every leaf finds the same splits in the merged histograms. The last round carries the
 * model.
 */
#pragma once

#include "learn/grower.h"
#include "learn/report.h"
#include "rounds/rounds.h"

struct train_settings {
    size_t iterations; /* 1 is CART. More are boosted, and each adds a tree for each output */
    size_t depth, folds;
    size_t patience;   /* iterations without a better result after which to stop, or 0 */
    size_t rows_least; /* in a leaf; 0 chooses */
    double rate;
    enum train_task task;
};

enum train_stage { STAGE_PROFILE, STAGE_BASE, STAGE_GROW, STAGE_DONE };

/* The errors of the present model after some iterations. */
struct iteration_errors {
    struct error_sums of[ROW_ROLES];
};

/* Set the settings and load the dataset, or for a reducer neither; leave the rest zero. */
struct training {
    struct train_settings settings;
    struct dataset dataset;
    struct train_report report;

    enum train_stage stage;
    struct model model;
    struct binning binning;
    struct objective objective;
    struct grower grower;
    struct train_block **blocks;
    size_t block_count;
    double origin; /* the score against which the round for base scores measures targets */
    double *start; /* a score for each output */

    size_t iteration, best_iteration;
    bool sets_scores;   /* this round, rows first get the scores in `start` */
    bool adds_leaves;   /* then the last whole tree's leaves, */
    size_t leaves_from; /* after following its splits from this node */
    bool is_fresh;      /* then new gradients */
    struct iteration_errors *history;
    struct error_sums *tested; /* at each iteration, over the folds so far; then at the best ones */

    struct gradient **worker_sums; /* each followed by scratch for a block's rows */
    size_t worker_sum_capacity;
};

extern const struct round_algorithm training_algorithm;

/* The bin sums in this round's report. */
static inline size_t training_sum_count(const struct training *training)
{
    return training->stage == STAGE_BASE
               ? model_outputs(&training->model)
               : training->grower.open_count * grower_node_sums(&training->grower);
}

/* Does this round's work on the rows, and adds the sums to the report. */
void training_sweep(struct training *training);
void training_free(struct training *training);
