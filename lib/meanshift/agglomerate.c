/*
 * Each centre caches its cheapest partner among those after it. A stale partner is searched for
 * again only when its cost is the lowest.
 */
#include "meanshift/agglomerate.h"

#include <math.h>
#include <stdbool.h>

#include "base/memory.h"
#include "base/threads.h"

struct partner {
    size_t index;
    double cost;
    bool stale; /* the partner has changed, and the cost is only a lower bound */
};

struct merging {
    struct peaks *peaks;
    enum linkage linkage;
    struct partner *partners;
    size_t *alive, alive_count; /* ascending */
};

static double merge_cost(const struct merging *merging, size_t a, size_t b)
{
    const struct point_set *centres = &merging->peaks->points;
    double squared = distance_squared(point_set_point(centres, a), point_set_point(centres, b),
                                      centres->dimensions);
    if (merging->linkage == LINKAGE_CENTROID)
        return squared;
    double first = merging->peaks->sizes[a], second = merging->peaks->sizes[b];
    return first > 0 && second > 0 ? squared * (first * (second / (first + second))) : 0;
}

static void partner_find(void *context, unsigned worker, size_t place)
{
    (void)worker;
    const struct merging *merging = context;
    size_t own = merging->alive[place];
    struct partner best = {.cost = INFINITY};
    for (size_t other = place + 1; other < merging->alive_count; other++) {
        double cost = merge_cost(merging, own, merging->alive[other]);
        if (cost < best.cost || other == place + 1)
            best = (struct partner){merging->alive[other], cost, false};
    }
    merging->partners[own] = best;
}

/* The place in `alive` of the first of the cheapest pair. */
static size_t cheapest_find(struct merging *merging)
{
    const struct partner *partners = merging->partners;
    for (;;) {
        size_t best = 0;
        for (size_t place = 1; place + 1 < merging->alive_count; place++)
            if (partners[merging->alive[place]].cost < partners[merging->alive[best]].cost)
                best = place;
        if (!partners[merging->alive[best]].stale)
            return best;
        partner_find(merging, 0, best);
    }
}

static void centres_merge(struct peaks *peaks, size_t kept, size_t gone)
{
    double size = peaks->sizes[kept] + peaks->sizes[gone];
    double share = size > 0 ? peaks->sizes[gone] / size : 0.5;
    double *centre = point_set_point(&peaks->points, kept),
           *other = point_set_point(&peaks->points, gone);
    for (size_t j = 0; j < peaks->points.dimensions; j++)
        centre[j] += (other[j] - centre[j]) * share;
    peaks->sizes[kept] = size;
    peaks->points.weights[kept] = fmax(peaks->points.weights[kept], peaks->points.weights[gone]);
}

static void pair_merge(struct merging *merging, size_t kept_place)
{
    size_t kept = merging->alive[kept_place], gone = merging->partners[kept].index, count = 0;
    centres_merge(merging->peaks, kept, gone);
    for (size_t place = 0; place < merging->alive_count; place++) {
        size_t own = merging->alive[place];
        struct partner *partner = &merging->partners[own];
        if (own != gone)
            merging->alive[count++] = own;
        partner->stale |= partner->index == kept || partner->index == gone;
        if (own >= kept)
            continue;
        double cost = merge_cost(merging, own, kept);
        if (cost < partner->cost)
            *partner = (struct partner){kept, cost, false};
        else if (cost == partner->cost)
            partner->stale = true;
    }
    merging->alive_count = count;
    partner_find(merging, 0, kept_place);
}

static struct peaks survivors_by_size(const struct merging *merging)
{
    const struct peaks *peaks = merging->peaks;
    struct point_set sized = {.dimensions = peaks->points.dimensions};
    struct peaks sorted = {sized, memory_new(merging->alive_count, sizeof(double))};
    for (size_t place = 0; place < merging->alive_count; place++)
        point_set_add(&sized, point_set_point(&peaks->points, merging->alive[place]),
                      peaks->sizes[merging->alive[place]]);
    size_t *ranking = point_set_ranking(&sized, ORDER_HEAVIEST);
    for (size_t i = 0; i < sized.count; i++) {
        size_t index = merging->alive[ranking[i]];
        point_set_add(&sorted.points, point_set_point(&peaks->points, index),
                      peaks->points.weights[index]);
        sorted.sizes[i] = peaks->sizes[index];
    }
    free(ranking);
    point_set_free(&sized);
    return sorted;
}

void agglomerate(struct peaks *peaks, size_t wanted, enum linkage linkage)
{
    size_t count = peaks->points.count;
    struct merging merging = {peaks, linkage, memory_new(count, sizeof(struct partner)),
                              memory_new(count, sizeof(size_t)), count};
    for (size_t i = 0; i < count; i++)
        merging.alive[i] = i;
    if (count > wanted)
        threads_for(count, partner_find, &merging);
    while (merging.alive_count > MAX(wanted, 1))
        pair_merge(&merging, cheapest_find(&merging));
    struct peaks result = survivors_by_size(&merging);
    free(merging.partners);
    free(merging.alive);
    peaks_free(peaks);
    *peaks = result;
}
