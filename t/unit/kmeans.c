/* Lloyd's iteration, with its bounds and running sums, against one that has neither. */
#include <math.h>

#include "base/hash.h"
#include "base/threads.h"
#include "check.h"
#include "cluster/kmeans_lloyd.h"

/* On a lattice, many points are equally near two centres. */
static struct cloud points_random(uint64_t *seed, size_t count)
{
    static const double scales[] = {1, 1, 0.1, 1e-160, 1e80}, offsets[] = {0, 0, 1.7e9};
    struct cloud points = {.dimensions = 1 + random_below(seed, 9)};
    double scale = scales[random_below(seed, 5)], offset = offsets[random_below(seed, 3)], point[9];
    bool lattice = random_below(seed, 2), weighted = random_below(seed, 2);
    while (points.count < count) {
        for (size_t j = 0; j < points.dimensions; j++)
            point[j] =
                scale * (offset + (double)random_below(seed, 6) + !lattice * random_unit(seed));
        cloud_add(&points, point, weighted ? 0.1 + random_unit(seed) : 1);
    }
    return points;
}

static size_t nearest_plain(const struct cloud *centres, const double *point)
{
    size_t best = 0;
    for (size_t c = 1; c < centres->count; c++)
        if (distance_squared(point, cloud_point(centres, c), centres->dimensions) <
            distance_squared(point, cloud_point(centres, best), centres->dimensions))
            best = c;
    return best;
}

static void iteration_check(struct lloyd *lloyd, struct cloud *centres)
{
    const struct cloud *points = lloyd->points;
    struct tally plain = tally_new(centres->count, centres->dimensions);
    lloyd_assign(lloyd, centres);
    for (size_t i = 0; i < points->count; i++) {
        size_t nearest = nearest_plain(centres, cloud_point(points, i));
        CHECK(lloyd->assignments[i].cluster == nearest, "point %zu is not in cluster %zu", i,
              nearest);
        exact_sum_add(tally_of(&plain, nearest), points->weights[i]);
        for (size_t j = 0; j < points->dimensions; j++)
            exact_sum_add_product(tally_of(&plain, nearest) + 1 + j, points->weights[i],
                                  cloud_point(points, i)[j]);
    }
    tally_move(&lloyd->tally, centres);
    for (size_t c = 0; c < centres->count; c++) {
        double weight = exact_sum_value(tally_of(&plain, c));
        CHECK(exact_sum_value(tally_of(&lloyd->tally, c)) == weight, "the size of cluster %zu", c);
        for (size_t j = 0; weight > 0 && j < points->dimensions; j++) {
            double mean = exact_sum_value(tally_of(&plain, c) + 1 + j) / weight;
            CHECK(fabs(cloud_point(centres, c)[j] - mean) <= 5e-16 * mean, "centre %zu", c);
        }
    }
    tally_free(&plain);
}

int main(void)
{
    uint64_t seed = 1;
    threads_set_count(3);
    for (int trial = 0; trial < 150; trial++) {
        struct cloud points =
            points_random(&seed, 1 + random_below(&seed, trial % 25 ? 400 : 12000));
        struct cloud centres = {.dimensions = points.dimensions};
        for (size_t left = 1 + random_below(&seed, 20); left > 0; left--)
            cloud_add(&centres, cloud_point(&points, random_below(&seed, points.count)), 1);
        struct lloyd lloyd = {.points = &points};
        for (int iteration = 0; iteration < 12; iteration++)
            iteration_check(&lloyd, &centres);
        lloyd_free(&lloyd);
        cloud_free(&centres);
        cloud_free(&points);
    }
    return 0;
}
