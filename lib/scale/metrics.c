/* The scalability metric of Jogalekar and Woodside with loss as its quality, and speed-up. */
#include "scale/metrics.h"

#include <math.h>
#include <stdlib.h>

#include "scale/student.h"

/* The relative error that rounding may add to a quotient of measurements. */
#define ROUNDING 1e-12
#define CONFIDENCE 0.95
#define FREEDOM_MAX 1000

static int observation_compare(const void *left, const void *right)
{
    const struct observation *a = left, *b = right;
    /* All fields are compared, so that the sums do not depend on the order of the input. */
    const double ours[] = {a->scale, a->throughput, a->loss, a->cost, a->time};
    const double theirs[] = {b->scale, b->throughput, b->loss, b->cost, b->time};
    for (size_t i = 0; i < sizeof ours / sizeof *ours; i++)
        if (ours[i] != theirs[i])
            return ours[i] < theirs[i] ? -1 : 1;
    return 0;
}

/* Summed as differences from the first, so that the mean of equal values is that value. */
static struct observation observations_mean(const struct observation *first, size_t count)
{
    struct observation sum = {0};
    for (const struct observation *at = first; at < first + count; at++) {
        sum.throughput += at->throughput - first->throughput;
        sum.loss += at->loss - first->loss;
        sum.cost += at->cost - first->cost;
        sum.time += at->time - first->time;
    }
    double n = (double)count;
    struct observation mean = {.scale = first->scale,
                               .throughput = first->throughput + sum.throughput / n,
                               .loss = first->loss + sum.loss / n,
                               .cost = first->cost + sum.cost / n,
                               .time = first->time + sum.time / n,
                               .work = first->work,
                               .runs = n};
    for (const struct observation *at = first; at < first + count; at++) {
        mean.time_sd += (at->time - mean.time) * (at->time - mean.time);
        mean.throughput_sd +=
            (at->throughput - mean.throughput) * (at->throughput - mean.throughput);
    }
    mean.time_sd = count > 1 ? sqrt(mean.time_sd / (n - 1)) : NAN;
    mean.throughput_sd = count > 1 ? sqrt(mean.throughput_sd / (n - 1)) : NAN;
    if (count == 1 && first->time_sd > 0) {
        mean.time_sd = first->time_sd;
        mean.runs = 0;
    }
    return mean;
}

/*
 * The factor by which a quotient of two means may be off, from their relative standard deviations
 * and runs: Welch's interval for its logarithm. An unknown number of runs is taken for four.
 */
static double quotient_reach(const double spreads[2], const double runs[2])
{
    double variance = 0, squares = 0;
    if (isnan(spreads[0]) && isnan(spreads[1]))
        return NAN;
    for (size_t i = 0; i < 2; i++) {
        double count = runs[i] > 0 ? runs[i] : 4, part = spreads[i] * spreads[i] / count;
        variance += part > 0 ? part : 0;
        squares += part > 0 ? part * part / (count - 1) : 0;
    }
    if (!(squares > 0))
        return 1;
    double freedom = fmin(fmax(variance * variance / squares + 1e-9, 1), FREEDOM_MAX);
    return exp(student_critical(CONFIDENCE, (size_t)freedom) * sqrt(variance));
}

size_t observations_average(struct observation *observations, size_t count)
{
    size_t kept = 0;
    if (count)
        qsort(observations, count, sizeof *observations, observation_compare);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && observations[end].scale == observations[first].scale)
            end++;
        observations[kept++] = observations_mean(observations + first, end - first);
    }
    return kept;
}

const struct observation *productivity_reference(const struct observation *observations,
                                                 size_t count, double loss_limit)
{
    for (size_t i = 0; i < count; i++)
        if (observations[i].loss < loss_limit * (1 - ROUNDING))
            return &observations[i];
    return NULL;
}

static struct productivity productivity_alone(const struct observation *at, double loss_limit)
{
    double quality = 1 / (1 + at->loss / loss_limit);
    return (struct productivity){quality, at->throughput * quality / at->cost, NAN, NAN, NAN};
}

struct productivity productivity_of(const struct observation *at,
                                    const struct observation *reference, double loss_limit)
{
    struct productivity result = productivity_alone(at, loss_limit);
    if (!reference || reference->throughput <= 0)
        return result;
    result.psi = result.productivity / productivity_alone(reference, loss_limit).productivity;
    double reach =
        at == reference
            ? 1
            : quotient_reach((double[]){at->throughput_sd / at->throughput,
                                        reference->throughput_sd / reference->throughput},
                             (double[]){at->runs, reference->runs});
    result.low = result.psi / reach;
    result.high = result.psi * reach;
    return result;
}

const struct observation *speedup_reference(const struct observation *observations, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (observations[i].scale == 1)
            return &observations[i];
    return observations;
}

static enum speedup_class class_of(double speedup, double scale)
{
    if (speedup > scale * (1 + ROUNDING))
        return CLASS_SUPERLINEAR;
    if (speedup > scale / 2 * (1 + ROUNDING))
        return CLASS_HIGH;
    bool acceptable = scale > 1 && speedup > scale / (2 * log2(scale)) * (1 + ROUNDING);
    return acceptable ? CLASS_INTERMEDIATE : CLASS_UNACCEPTABLE;
}

/* A speed-up that may or may not be over the ideal is at least high. */
static enum speedup_class class_within(double speedup, double reach, double scale)
{
    if (isnan(reach))
        return class_of(speedup, scale);
    enum speedup_class low = class_of(speedup / reach, scale);
    return low == CLASS_HIGH || low == class_of(speedup * reach, scale) ? low : CLASS_UNCERTAIN;
}

struct speedup speedup_of(const struct observation *at, const struct observation *reference)
{
    double gain = reference->time / at->time * (at->work > 0 ? at->work / reference->work : 1);
    double scale = at->scale, speedup = reference->scale * gain;
    bool has_serial = scale > 1 && at != reference && at->work == 0;
    double reach = at == reference
                       ? 1
                       : quotient_reach((double[]){at->time_sd / at->time,
                                                   reference->time_sd / reference->time},
                                        (double[]){at->runs, reference->runs});
    return (struct speedup){
        speedup,         speedup / scale, has_serial ? (scale / speedup - 1) / (scale - 1) : NAN,
        speedup / reach, speedup * reach, class_within(gain, reach, scale / reference->scale)};
}

const char *speedup_class_name(enum speedup_class class)
{
    static const char *const names[] = {"superlinear", "high", "intermediate", "unacceptable",
                                        "uncertain"};
    return names[class];
}
