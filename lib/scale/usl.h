/*
 * Gunther's Universal Scalability Law, X = gamma N / (1 + alpha (N - 1) + beta N (N - 1));
 * Amdahl's, which is that with beta = 0; and Gustafson's, X = gamma (N - alpha (N - 1)).
 */
#pragma once

#include "base/error.h"
#include "scale/metrics.h"

enum scaling_law { LAW_USL, LAW_AMDAHL, LAW_GUSTAFSON };
enum { USL_ALPHA, USL_BETA, USL_GAMMA, USL_TERMS };

/* A value and its 95% interval. What is unknown or unbounded is NaN. */
struct estimate {
    double value, low, high;
};

struct usl {
    enum scaling_law law;
    double terms[USL_TERMS]; /* gamma is in units of `unit`; usl_term converts it */
    double residual_sd;      /* with only as many scales as terms, this and all intervals are NaN */
    /* The covariance matrix of the terms, times the square of Student's t. */
    double spread[USL_TERMS][USL_TERMS];
    double unit;
};

/*
 * Fits throughput by least squares, with alpha and beta in [0, 1]. The scales must be distinct and
 * ascending.
 */
int usl_fit(struct usl *usl, enum scaling_law law, const struct observation *observations,
            size_t count, struct error *error);

struct estimate usl_term(const struct usl *usl, size_t term);
/* The scale with the most throughput. There is none if beta is 0. */
struct estimate usl_peak(const struct usl *usl);
/* From scale 1 on, the interval stays within what the intervals of the terms allow. */
struct estimate usl_predict(const struct usl *usl, double scale);
