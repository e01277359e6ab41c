/* Gunther's Universal Scalability Law: X = gamma N / (1 + alpha (N - 1) + beta N (N - 1)). */
#ifndef SCALE_USL_H
#define SCALE_USL_H

#include "base/error.h"
#include "scale/metrics.h"

enum { USL_ALPHA, USL_BETA, USL_GAMMA, USL_TERMS };

/* A value and its 95% interval. What is unknown or unbounded is NaN. */
struct estimate {
    double value, low, high;
};

struct usl {
    double terms[USL_TERMS]; /* gamma in units of `unit`: usl_term gives it plain */
    double residual_sd;      /* NaN, as all intervals are, with only three scales */
    /* Of the terms, times the square of Student's t. */
    double spread[USL_TERMS][USL_TERMS];
    double unit;
};

/* Least squares of throughput, with alpha and beta in [0, 1]. The scales are distinct and ascend.
 */
int usl_fit(struct usl *usl, const struct observation *observations, size_t count,
            struct error *error);

struct estimate usl_term(const struct usl *usl, size_t term);
/* The scale with the most throughput. There is none if beta is 0. */
struct estimate usl_peak(const struct usl *usl);
struct estimate usl_predict(const struct usl *usl, double scale);

#endif
