/* From the merged profile to a model's classes and features, and from cells to one byte each. */
#pragma once

#include "learn/dataset.h"
#include "learn/model.h"

enum train_task { TASK_AUTO, TASK_REGRESS, TASK_CLASSIFY };

struct feature_bins {
    size_t column;       /* of the profile */
    size_t first, count; /* its bins' place in a histogram, which has those of all features */
    /* Of a numeric feature: bin b + 1 has the values up to edges[b]. The rest are infinite. */
    double edges[FEATURE_BINS_MAX];
};

/* All zeros is empty. */
struct binning {
    struct feature_bins *features;
    size_t bin_count;
    struct column_list left_out; /* the columns that only identify rows */
};

/* Gives an empty model its target and classes, which are none if the target is a number. */
int classes_choose(struct model *model, const struct column_profile *target, enum train_task task,
                   const struct dataset *dataset, struct error *error);
/* Gives the model its features. `dataset` only supplies the places of errors. */
int features_choose(struct model *model, struct binning *binning, struct profile *profile,
                    const struct dataset *dataset, struct error *error);
/* The bin of a category. */
unsigned category_bin(const struct feature *feature, struct span name);
/* Replaces a block's cells with bins, and its labels with classes. */
void block_bin(struct train_block *block, const struct profile *loaded, const struct model *model,
               const struct binning *binning);
void binning_free(struct binning *binning);
