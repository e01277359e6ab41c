/* The scalability metric of Jogalekar and Woodside with loss as its quality, and speed-up. */
#include "scale/metrics.h"

#include <math.h>
#include <stdlib.h>

/* What rounding alone may add to a quotient of measurements. */
#define ROUNDING 1e-12

static int observation_compare(const void *left, const void *right)
{
    const struct observation *a = left, *b = right;
    /* All fields count, so that the sums do not depend on the order of the input. */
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
    return (struct observation){first->scale, first->throughput + sum.throughput / n,
                                first->loss + sum.loss / n, first->cost + sum.cost / n,
                                first->time + sum.time / n};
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
    return (struct productivity){quality, at->throughput * quality / at->cost, NAN};
}

struct productivity productivity_of(const struct observation *at,
                                    const struct observation *reference, double loss_limit)
{
    struct productivity result = productivity_alone(at, loss_limit);
    if (reference && reference->throughput > 0)
        result.psi = result.productivity / productivity_alone(reference, loss_limit).productivity;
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

struct speedup speedup_of(const struct observation *at, const struct observation *reference)
{
    double scale = at->scale, speedup = reference->scale * (reference->time / at->time);
    double serial = scale > 1 && at != reference ? (scale / speedup - 1) / (scale - 1) : NAN;
    return (struct speedup){speedup, speedup / scale, serial, class_of(speedup, scale)};
}

const char *speedup_class_name(enum speedup_class class)
{
    static const char *const names[] = {"superlinear", "high", "intermediate", "unacceptable"};
    return names[class];
}
