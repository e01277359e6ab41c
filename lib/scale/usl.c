/*
 * Fits the law by the Levenberg-Marquardt method, starting from the best point of a grid. A term
 * that would cross its bound is fixed there while the others are refitted.
 */
#include "scale/usl.h"

#include <math.h>
#include <string.h>

#include "scale/student.h"

enum { GRID_STEPS = 40, GRID_SCALES_MAX = 256, ROUNDS_MAX = 500 };

#define CONFIDENCE 0.95
#define DAMPING_MAX 1e12
/* A term that changes every prediction by less than this share is taken for rounding error. */
#define NEGLIGIBLE 1e-11

struct sample {
    enum scaling_law law;
    const struct observation *observations;
    size_t count, stride;
    double unit; /* the largest throughput */
};

/* The normal equations of the law, linearised at a point. */
struct normal {
    double matrix[USL_TERMS][USL_TERMS], right[USL_TERMS];
};

static size_t terms_count(enum scaling_law law)
{
    return law == LAW_USL ? USL_TERMS : USL_TERMS - 1;
}

static double law_at(enum scaling_law law, const double *terms, double scale, double *slopes)
{
    if (law == LAW_GUSTAFSON) {
        double line = scale - terms[USL_ALPHA] * (scale - 1);
        if (slopes)
            memcpy(slopes, (double[]){-terms[USL_GAMMA] * (scale - 1), 0, line},
                   USL_TERMS * sizeof *slopes);
        return terms[USL_GAMMA] * line;
    }
    double divisor = 1 + (terms[USL_ALPHA] + terms[USL_BETA] * scale) * (scale - 1);
    double shape = scale / divisor, value = terms[USL_GAMMA] * shape;
    if (slopes) {
        slopes[USL_ALPHA] = -value * (scale - 1) / divisor;
        slopes[USL_BETA] = law == LAW_USL ? slopes[USL_ALPHA] * scale : 0;
        slopes[USL_GAMMA] = shape;
    }
    return value;
}

/* Sets the best gamma for alpha and beta, and returns the sum of squares that is left. */
static double gamma_fit(const struct sample *sample, double *terms)
{
    const struct observation *seen = sample->observations;
    double product = 0, square = 0, left = 0;
    terms[USL_GAMMA] = 1;
    for (size_t i = 0; i < sample->count; i += sample->stride) {
        double shape = law_at(sample->law, terms, seen[i].scale, NULL);
        product += shape * seen[i].throughput / sample->unit;
        square += shape * shape;
    }
    terms[USL_GAMMA] = product / square;
    for (size_t i = 0; i < sample->count; i += sample->stride) {
        double miss =
            seen[i].throughput / sample->unit - law_at(sample->law, terms, seen[i].scale, NULL);
        left += miss * miss;
    }
    return left;
}

/* The grid is 0, and then runs to 1 from a thousandth of `reach`, where a term starts to matter. */
static double grid_value(int step, double reach)
{
    return step ? pow(fmin(reach, 1) / 1000, 1 - (step - 1.0) / (GRID_STEPS - 2)) : 0;
}

static void grid_search(struct sample sample, double *terms)
{
    double largest = sample.observations[sample.count - 1].scale, least = INFINITY;
    sample.stride = 1 + sample.count / GRID_SCALES_MAX;
    for (int a = 0; a < GRID_STEPS; a++)
        for (int b = 0; b < (sample.law == LAW_USL ? GRID_STEPS : 1); b++) {
            double trial[] = {grid_value(a, 1 / largest), grid_value(b, 1 / largest / largest), 0};
            double left = gamma_fit(&sample, trial);
            if (left < least) {
                least = left;
                memcpy(terms, trial, sizeof trial);
            }
        }
}

static struct normal normal_at(const struct sample *sample, const double *terms)
{
    struct normal normal = {0};
    /* A law without beta leaves that term where it is. */
    normal.matrix[USL_BETA][USL_BETA] = sample->law != LAW_USL;
    for (size_t i = 0; i < sample->count; i++) {
        const struct observation *seen = &sample->observations[i];
        double slopes[USL_TERMS];
        double miss =
            seen->throughput / sample->unit - law_at(sample->law, terms, seen->scale, slopes);
        for (size_t row = 0; row < USL_TERMS; row++) {
            normal.right[row] += slopes[row] * miss;
            for (size_t column = 0; column < USL_TERMS; column++)
                normal.matrix[row][column] += slopes[row] * slopes[column];
        }
    }
    return normal;
}

/* Leaves the solution in `right`. The matrix is positive definite, so it needs no pivoting. */
static bool normal_solve(struct normal *normal)
{
    for (size_t pivot = 0; pivot < USL_TERMS; pivot++) {
        if (!(normal->matrix[pivot][pivot] > 0))
            return false;
        for (size_t row = 0; row < USL_TERMS; row++) {
            double times =
                row == pivot ? 0 : normal->matrix[row][pivot] / normal->matrix[pivot][pivot];
            for (size_t column = 0; column < USL_TERMS; column++)
                normal->matrix[row][column] -= times * normal->matrix[pivot][column];
            normal->right[row] -= times * normal->right[pivot];
        }
    }
    for (size_t row = 0; row < USL_TERMS; row++)
        normal->right[row] /= normal->matrix[row][row];
    return true;
}

static bool step_take(struct normal normal, double damping, double *terms)
{
    for (size_t term = USL_ALPHA; term <= USL_BETA; term++) {
        normal.matrix[term][term] *= 1 + damping;
        if (normal.right[term] <= 0 ? terms[term] > 0 : terms[term] < 1)
            continue;
        for (size_t other = 0; other < USL_TERMS; other++)
            normal.matrix[term][other] = normal.matrix[other][term] = other == term;
        normal.right[term] = 0;
    }
    if (!normal_solve(&normal))
        return false;
    for (size_t term = USL_ALPHA; term <= USL_BETA; term++)
        terms[term] = fmin(fmax(terms[term] + normal.right[term], 0), 1);
    return true;
}

static void terms_refine(const struct sample *sample, double *terms)
{
    double least = gamma_fit(sample, terms), damping = 1e-3;
    struct normal normal = normal_at(sample, terms);
    for (int round = 0; round < ROUNDS_MAX && damping < DAMPING_MAX; round++) {
        double trial[] = {terms[USL_ALPHA], terms[USL_BETA], 0};
        double left = step_take(normal, damping, trial) ? gamma_fit(sample, trial) : INFINITY;
        if (left < least) {
            least = left;
            memcpy(terms, trial, sizeof trial);
            normal = normal_at(sample, terms);
            damping = fmax(damping / 10, 1e-15);
        } else {
            damping *= 10;
        }
    }
}

static void spread_find(struct usl *usl, const struct sample *sample, double left)
{
    size_t freedom = sample->count - terms_count(sample->law);
    double variance = freedom ? left / (double)freedom : NAN;
    double reach = freedom ? student_critical(CONFIDENCE, freedom) : NAN;
    usl->residual_sd = sqrt(variance) * sample->unit;
    struct normal at_fit = normal_at(sample, usl->terms);
    for (size_t term = 0; term < USL_TERMS; term++) {
        struct normal normal = at_fit;
        for (size_t row = 0; row < USL_TERMS; row++)
            normal.right[row] = row == term && (term != USL_BETA || sample->law == LAW_USL);
        bool solved = normal_solve(&normal);
        for (size_t row = 0; row < USL_TERMS; row++)
            usl->spread[row][term] = solved ? normal.right[row] * variance * reach * reach : NAN;
    }
}

int usl_fit(struct usl *usl, enum scaling_law law, const struct observation *observations,
            size_t count, struct error *error)
{
    if (count < terms_count(law))
        return error_set(error, "the fit needs at least %zu different scales, not %zu",
                         terms_count(law), count);
    struct sample sample = {law, observations, count, 1, 0};
    for (size_t i = 0; i < count; i++)
        sample.unit = fmax(sample.unit, observations[i].throughput);
    if (sample.unit == 0)
        return error_set(error, "there is no throughput to fit: it is 0 at every scale");
    *usl = (struct usl){.law = law, .unit = sample.unit};
    grid_search(sample, usl->terms);
    terms_refine(&sample, usl->terms);
    double largest = fmax(observations[count - 1].scale, 1), *terms = usl->terms;
    if (terms[USL_ALPHA] * largest < NEGLIGIBLE)
        terms[USL_ALPHA] = 0;
    if (terms[USL_BETA] * largest * largest < NEGLIGIBLE * (1 + terms[USL_ALPHA] * largest))
        terms[USL_BETA] = 0;
    spread_find(usl, &sample, gamma_fit(&sample, terms));
    if (!isfinite(terms[USL_GAMMA] * sample.unit))
        return error_set(error, "the scales are too extreme to fit");
    return 0;
}

static struct estimate estimate_of(double value, double squared_reach, double most)
{
    double reach = sqrt(squared_reach);
    if (isnan(reach))
        return (struct estimate){value, NAN, NAN};
    return (struct estimate){value, fmax(value - reach, 0), fmin(value + reach, most)};
}

static struct estimate estimate_times(struct estimate estimate, double unit)
{
    return (struct estimate){estimate.value * unit, estimate.low * unit, estimate.high * unit};
}

struct estimate usl_term(const struct usl *usl, size_t term)
{
    bool is_gamma = term == USL_GAMMA;
    struct estimate estimate =
        estimate_of(usl->terms[term], usl->spread[term][term], is_gamma ? INFINITY : 1);
    return estimate_times(estimate, is_gamma ? usl->unit : 1);
}

static double peak_of(double alpha, double beta)
{
    return beta > 0 ? sqrt((1 - alpha) / beta) : NAN;
}

struct estimate usl_peak(const struct usl *usl)
{
    struct estimate alpha = usl_term(usl, USL_ALPHA), beta = usl_term(usl, USL_BETA);
    return (struct estimate){peak_of(alpha.value, beta.value), peak_of(alpha.high, beta.high),
                             peak_of(alpha.low, beta.low)};
}

struct estimate usl_predict(const struct usl *usl, double scale)
{
    double slopes[USL_TERMS], value = law_at(usl->law, usl->terms, scale, slopes),
                              squared_reach = 0;
    for (size_t row = 0; row < USL_TERMS; row++)
        for (size_t column = 0; column < USL_TERMS; column++)
            squared_reach += slopes[row] * usl->spread[row][column] * slopes[column];
    struct estimate found = estimate_of(value, squared_reach, INFINITY);
    if (scale >= 1 && !isnan(found.low)) {
        double worst[USL_TERMS], best[USL_TERMS];
        for (size_t term = 0; term < USL_TERMS; term++) {
            bool is_gamma = term == USL_GAMMA;
            struct estimate range =
                estimate_of(usl->terms[term], usl->spread[term][term], is_gamma ? INFINITY : 1);
            worst[term] = is_gamma ? range.low : range.high;
            best[term] = is_gamma ? range.high : range.low;
        }
        found.low = fmax(found.low, law_at(usl->law, worst, scale, NULL));
        found.high = fmin(found.high, law_at(usl->law, best, scale, NULL));
    }
    return estimate_times(found, usl->unit);
}
