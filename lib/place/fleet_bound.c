/*
 * A lower bound on the bill, by Lagrangian relaxation. Each resource is given a worth. The bill is
 * at least the worth of the demand, less what the nodes are worth beyond their prices. That holds
 * for any worths, and a random search finds good ones.
 */
#include "place/fleet.h"

#include <math.h>

#include "base/hash.h"
#include "base/map.h"

enum { TRIALS = 4000, TRIAL_STEPS_MAX = 20000000 };

struct offer_count {
    uint32_t node;
    double count;
};

struct market {
    const struct problem *problem;
    struct map offers;            /* from a kind of node and its price to a struct offer_count */
    double demand[RESOURCES_MAX]; /* beyond the capacity of the nodes with running tasks */
    double fixed;                 /* the price of those nodes */
};

static void market_survey(struct market *market, const struct placement *placement)
{
    const struct problem *problem = market->problem;
    struct placement running;
    struct buffer key = {0};
    placement_start(&running, problem);
    for (uint32_t node = 0; node < problem->node_count; node++) {
        bool runs = !mix_is_empty(&running.mixes[node]), closed = problem_is_closed(problem, node);
        for (size_t r = 0; r < problem->resource_count && !closed; r++) {
            int64_t used = placement_used(placement, node)[r];
            int64_t capacity = problem_capacity(problem, node)[r];
            market->demand[r] += (double)(runs ? MIN(used - capacity, 0) : used);
        }
        market->fixed += runs ? problem_price(problem, node) : 0;
        if (runs || closed)
            continue;
        problem_node_key(problem, node, &key);
        buffer_put_double(&key, problem_price(problem, node));
        struct offer_count *offer = map_get(&market->offers, buffer_span(&key));
        offer->node = node;
        offer->count++;
    }
    buffer_free(&key);
    placement_free(&running);
}

static double bound_at(const struct market *market, const double *worths)
{
    const struct problem *problem = market->problem;
    double bound = 0;
    for (size_t r = 0; r < problem->resource_count; r++)
        bound += worths[r] * market->demand[r];
    for (size_t i = 0; i < market->offers.count; i++) {
        const struct offer_count *offer = map_value(&market->offers, i);
        double gain = -problem_price(problem, offer->node);
        for (size_t r = 0; r < problem->resource_count; r++)
            gain += worths[r] * (double)problem_capacity(problem, offer->node)[r];
        bound -= offer->count * fmax(gain, 0);
    }
    return bound;
}

double fleet_bound(const struct placement *placement)
{
    struct market market = {placement->problem, {.value_size = sizeof(struct offer_count)}, {0}, 0};
    market_survey(&market, placement);
    double worths[RESOURCES_MAX] = {0}, best = 0, bill = placement_bill(placement) - market.fixed;
    uint64_t random = 0;
    for (size_t i = 0; i < MIN(TRIALS, TRIAL_STEPS_MAX / (market.offers.count + 1)); i++) {
        double trial[RESOURCES_MAX] = {0};
        double reach = ldexp(bill, -(int)random_below(&random, 14));
        for (size_t r = 0; r < market.problem->resource_count; r++)
            if (market.demand[r] > 0)
                trial[r] =
                    fmax(worths[r] + reach * (random_unit(&random) - 0.5) / market.demand[r], 0);
        double bound = bound_at(&market, trial);
        if (bound > best) {
            best = bound;
            memcpy(worths, trial, sizeof trial);
        }
    }
    map_free(&market.offers);
    return market.fixed + fmin(best, bill);
}
