/* The gradients of the loss, as integers, so that their sums do not depend on any order. */
#pragma once

#include "base/exact_sum.h"
#include "learn/dataset.h"
#include "learn/model.h"

/* A hessian of 1 at the greatest weight is 2^HESSIAN_BITS. A sum may have 2^SUM_ROW_BITS rows. */
enum { HESSIAN_BITS = 22, SUM_ROW_BITS = 20 };

/* One row's, or a sum. The second member is hessian * 2^(SUM_ROW_BITS + 1) + rows. */
struct gradient {
    _Alignas(16) int64_t first;
    uint64_t second_and_rows;
};

enum row_role { ROW_TRAINS, ROW_VALIDATES, ROW_TESTS, ROW_ROLES };

/* The model's error on the rows of one role. Weights are in units of the hessian. */
struct error_sums {
    uint128 squared; /* weighted, in squared units of the gradient */
    uint64_t weight, wrong_weight, rows;
};

struct objective {
    const struct model *model;
    double scale; /* a gradient of 1 at the greatest weight */
    double reach; /* a residual beyond this counts as this */
    double weight_most;
    size_t folds, fold; /* the rows of this fold test; no row does if it is `folds` */
    bool validates;     /* a tenth of the other rows tell when to stop */
};

/* Chooses the scale, for residuals up to `reach` in so many rows. */
void objective_scale(struct objective *objective, double reach, uint64_t row_count);
/*
 * Sets a block's gradients from its scores, and adds its errors to one sum for each role. With
 * `raw`, the scores are taken for the predictions themselves, whatever the model's link.
 */
void block_gradients(struct train_block *block, const struct objective *objective, bool raw,
                     struct error_sums *errors);
/* The mean squared error that some sums stand for; NaN without rows. */
double error_mean(const struct error_sums *sums, const struct objective *objective);
void error_sums_add(struct error_sums *sums, const struct error_sums *other);
