/* From scores to probabilities, gradients and errors. */
#include "learn/gradient.h"

#include <math.h>

#include "base/hash.h"
#include "points/simd.h"

enum { LANE_DOUBLES = 8, SLICE_VALUES = 1024, VALIDATION_SHARE = 10 };

typedef double doubles __attribute__((vector_size(8 * LANE_DOUBLES)));
typedef int64_t integers __attribute__((vector_size(8 * LANE_DOUBLES)));

/* exp of values from -700 to 0, by the same operations on every instruction set. */
static inline __attribute__((always_inline)) void exponentials(double *values, size_t count)
{
    const double rounder = 0x1.8p52;
    for (size_t at = 0; at < count; at += LANE_DOUBLES) {
        doubles x;
        memcpy(&x, values + at, sizeof x);
        doubles shifted = x * M_LOG2E + rounder, rest = x - (shifted - rounder) * M_LN2;
        doubles sum = 1 + rest * (1.0 / 11);
#pragma GCC unroll 10
        for (int n = 10; n > 0; n--)
            sum = 1 + sum * (rest * (1.0 / n));
        x = sum * (doubles)((((integers)shifted + 1023) & 0x7ff) << 52);
        memcpy(values + at, &x, sizeof x);
    }
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static void exponentials_avx2(double *values, size_t count)
{
    exponentials(values, count);
}

__attribute__((target("avx512f"))) static void exponentials_avx512(double *values, size_t count)
{
    exponentials(values, count);
}
#endif

static void exponentials_run(double *values, size_t count)
{
#ifdef __x86_64__
    const char *name = simd_current()->name;
    if (strcmp(name, "portable") != 0) {
        (strcmp(name, "avx2") == 0 ? exponentials_avx2 : exponentials_avx512)(values, count);
        return;
    }
#endif
    exponentials(values, count);
}

static double exponent_bounded(double value)
{
    return value < -700 ? -700 : value;
}

static void logistic(const double *scores, size_t count, double *out)
{
    for (size_t i = 0; i < count; i++)
        out[i] = exponent_bounded(-fabs(scores[i]));
    exponentials_run(out, count);
    for (size_t i = 0; i < count; i++) {
        double numerators[] = {out[i], 1};
        out[i] = numerators[scores[i] >= 0] / (1 + out[i]);
    }
}

/* Fills `out` row by row, for `count` rows from `first`. */
static void predictions_make(const struct train_block *block, enum model_link link, size_t outputs,
                             size_t first, size_t count, double *out)
{
    if (link == MODEL_LOGISTIC) {
        logistic(block->scores + first, count, out);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        double *row = out + i * outputs, most = -INFINITY;
        for (size_t k = 0; k < outputs; k++) {
            row[k] = block->scores[k * block->count + first + i];
            most = MAX(most, row[k]);
        }
        for (size_t k = 0; link == MODEL_SOFTMAX && k < outputs; k++)
            row[k] = exponent_bounded(row[k] - most);
    }
    if (link != MODEL_SOFTMAX)
        return;
    exponentials_run(out, count * outputs);
    for (double *row = out; row < out + count * outputs; row += outputs) {
        double sum = 0;
        for (size_t k = 0; k < outputs; k++)
            sum += row[k];
        for (size_t k = 0; k < outputs; k++)
            row[k] /= sum;
    }
}

static enum row_role role_of(const struct objective *objective, uint32_t hash)
{
    if (objective->folds && hash % objective->folds == objective->fold)
        return ROW_TESTS;
    return objective->validates && hash_mix(hash) % VALIDATION_SHARE == 0 ? ROW_VALIDATES
                                                                          : ROW_TRAINS;
}

static size_t class_predicted(const double *predicted, size_t outputs)
{
    size_t best = outputs == 1 && predicted[0] > 0.5;
    for (size_t k = 1; k < outputs; k++)
        best = predicted[k] > predicted[best] ? k : best;
    return best;
}

/* `curvature` is what multiplies p (1 - p) to give the hessian, or 0 if the hessian is 1. */
static inline __attribute__((always_inline)) void
row_gradients(struct train_block *block, const struct objective *objective, size_t row,
              const double *predicted, size_t outputs, double curvature, struct error_sums *errors)
{
    const double unit = 1 << HESSIAN_BITS, reach = objective->reach;
    bool is_number = objective->model->link == MODEL_NUMBER;
    int64_t weight = block->weights
                         ? (int64_t)ceil(block->weights[row] / objective->weight_most * unit)
                         : (int64_t)unit;
    enum row_role role = block->hashes ? role_of(objective, block->hashes[row]) : ROW_TRAINS;
    struct error_sums *sums = &errors[role];
    sums->rows += weight > 0;
    sums->weight += (uint64_t)weight;
    if (!is_number && role == ROW_TESTS &&
        class_predicted(predicted, outputs) != block->labels[row])
        sums->wrong_weight += (uint64_t)weight;
    for (size_t k = 0; k < outputs; k++) {
        double wanted = is_number ? block->targets[row] : block->labels[row] == k + (outputs == 1);
        double residual = MAX(-reach, MIN(predicted[k] - wanted, reach)) * objective->scale;
        int64_t plain = llrint(residual), first = llrint(residual * ((double)weight / unit));
        int64_t second =
            curvature > 0 ? llrint(curvature * predicted[k] * (1 - predicted[k]) * (double)weight)
                          : weight;
        sums->squared += (uint128)((int128)plain * first);
        block->gradients[k * block->count + row] =
            role == ROW_TRAINS && weight
                ? (struct gradient){first, (uint64_t)second << (SUM_ROW_BITS + 1) | 1}
                : (struct gradient){0};
    }
}

void block_gradients(struct train_block *block, const struct objective *objective, bool raw,
                     struct error_sums *errors)
{
    enum model_link link = raw ? MODEL_NUMBER : objective->model->link;
    size_t outputs = model_outputs(objective->model), step = SLICE_VALUES / outputs;
    double curvature = link == MODEL_LOGISTIC  ? 1
                       : link == MODEL_SOFTMAX ? (double)outputs / (double)(outputs - 1)
                                               : 0;
    double predicted[SLICE_VALUES] = {0};
    struct error_sums sums[ROW_ROLES] = {0};
    for (size_t first = 0; first < block->count; first += step) {
        size_t count = MIN(step, block->count - first);
        predictions_make(block, link, outputs, first, count, predicted);
        for (size_t i = 0; outputs == 1 && i < count; i++)
            row_gradients(block, objective, first + i, predicted + i, 1, curvature, sums);
        for (size_t i = 0; outputs > 1 && i < count; i++)
            row_gradients(block, objective, first + i, predicted + i * outputs, outputs, curvature,
                          sums);
    }
    for (size_t role = 0; role < ROW_ROLES; role++)
        error_sums_add(&errors[role], &sums[role]);
}

void objective_scale(struct objective *objective, double reach, uint64_t row_count)
{
    int exponent;
    frexp(fmax(reach, 1e-100), &exponent);
    /* A sum over all rows has under 62 bits, and a row's gradient is exact in a double. */
    objective->reach = reach;
    objective->scale = ldexp(1, MIN(__builtin_clzll(row_count) - 3, 52) - exponent);
}

double error_mean(const struct error_sums *sums, const struct objective *objective)
{
    if (!sums->weight)
        return NAN;
    return (double)sums->squared / objective->scale / objective->scale /
           ldexp((double)sums->weight, -HESSIAN_BITS);
}

void error_sums_add(struct error_sums *sums, const struct error_sums *other)
{
    sums->squared += other->squared;
    sums->weight += other->weight;
    sums->wrong_weight += other->wrong_weight;
    sums->rows += other->rows;
}
