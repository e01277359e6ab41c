/*
 * Where k-means starts: greedy k-means++ (Arthur and Vassilvitskii, 2007) and some iterations on a
 * sample, several times over. The attempt that leaves the least squared distance is taken.
 */
#include "kmeans/start.h"

#include <math.h>

#include "base/hash.h"
#include "base/threads.h"
#include "kmeans/lloyd.h"

enum { ATTEMPTS_MAX = 8, ITERATIONS = 20 };

/* The numbers of attempts and candidates are limited by work, counted in coordinate differences. */
static const double WORK_WANTED = 2e8, WORK_MAX = 1e10;

struct attempts {
    const struct point_set *sample;
    double *shares; /* the weights, adding up to 1 */
    size_t clusters, candidates;
    uint64_t seed;
    struct point_set centres[ATTEMPTS_MAX];
    double costs[ATTEMPTS_MAX];
};

/* `costs` is each point's share times its squared distance to the nearest centre. */
static double costs_lower(const struct attempts *attempts, const double *centre,
                          const double *costs, double *lowered)
{
    const struct point_set *sample = attempts->sample;
    double total = 0;
    for (size_t i = 0; i < sample->count; i++) {
        double cost = attempts->shares[i] *
                      distance_squared(point_set_point(sample, i), centre, sample->dimensions);
        total += lowered[i] = MIN(cost, costs[i]);
    }
    return total;
}

/* An index, with chances in proportion to values that add up to `total`, which is not 0. */
static size_t index_draw(const double *values, size_t count, double total, uint64_t *random)
{
    double left = random_unit(random) * total;
    size_t drawn = 0;
    for (size_t i = 0; i < count && left >= 0; i++)
        if (values[i] > 0) {
            drawn = i;
            left -= values[i];
        }
    return drawn;
}

static void centres_spread(const struct attempts *attempts, uint64_t random,
                           struct point_set *centres)
{
    const struct point_set *sample = attempts->sample;
    size_t count = sample->count;
    double *room = memory_new(3 * count, sizeof(double));
    double *costs = room, *best = room + count, *tried = room + 2 * count, total = 1;
    for (size_t i = 0; i < count; i++)
        costs[i] = INFINITY;
    while (centres->count < attempts->clusters && total > 0) {
        double least = INFINITY, *swap;
        size_t chosen = 0;
        for (size_t c = 0; c < (centres->count ? attempts->candidates : 1); c++) {
            size_t drawn =
                index_draw(centres->count ? costs : attempts->shares, count, total, &random);
            double cost = costs_lower(attempts, point_set_point(sample, drawn), costs, tried);
            if (cost < least) {
                least = cost;
                chosen = drawn;
                swap = best, best = tried, tried = swap;
            }
        }
        point_set_add(centres, point_set_point(sample, chosen), 1);
        swap = costs, costs = best, best = swap;
        total = least;
    }
    free(room);
}

static void attempt_make(void *context, unsigned worker, size_t attempt)
{
    (void)worker;
    struct attempts *attempts = context;
    const struct point_set *sample = attempts->sample;
    struct point_set *centres = &attempts->centres[attempt];
    centres->dimensions = sample->dimensions;
    centres_spread(attempts, hash_mix(attempts->seed * ATTEMPTS_MAX + attempt), centres);
    struct lloyd lloyd = {.points = sample};
    for (int i = 0; i < ITERATIONS; i++) {
        lloyd_assign(&lloyd, centres);
        if (!centre_sums_move(&lloyd.sums, centres))
            break;
    }
    for (size_t i = 0; i < sample->count; i++)
        attempts->costs[attempt] +=
            attempts->shares[i] *
            distance_squared(point_set_point(sample, i),
                             point_set_point(centres, lloyd.assignments[i].cluster),
                             sample->dimensions);
    lloyd_free(&lloyd);
}

struct point_set kmeans_start(const struct point_set *sample, size_t clusters, uint64_t seed)
{
    struct attempts attempts = {.sample = sample, .clusters = clusters, .seed = seed};
    attempts.shares = memory_new(sample->count, sizeof(double));
    double weight = point_set_weight(sample);
    for (size_t i = 0; i < sample->count; i++)
        attempts.shares[i] = sample->weights[i] / weight;
    double work = (double)sample->count * (double)clusters * (double)sample->dimensions;
    attempts.candidates = (size_t)fmax(fmin(2 + ilogb((double)clusters), WORK_MAX / work), 1);
    work *= (double)attempts.candidates;
    size_t count = (size_t)fmax(fmin(ATTEMPTS_MAX, WORK_WANTED / work), 1), best = 0;
    threads_for(count, attempt_make, &attempts);
    for (size_t i = 1; i < count; i++)
        best = attempts.costs[i] < attempts.costs[best] ? i : best;
    for (size_t i = 0; i < count; i++)
        if (i != best)
            point_set_free(&attempts.centres[i]);
    free(attempts.shares);
    return attempts.centres[best];
}
