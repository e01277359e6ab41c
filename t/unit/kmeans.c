/* Lloyd's iteration, with its bounds and running sums, against one that has neither. */
#include <math.h>

#include "base/hash.h"
#include "base/threads.h"
#include "check.h"
#include "kmeans/lloyd.h"

/* On a lattice, many points are equally near two centres. */
static struct point_set points_random(uint64_t *seed, size_t count)
{
    static const double scales[] = {1, 1, 0.1, 1e-160, 1e80}, offsets[] = {0, 0, 1.7e9};
    struct point_set points = {.dimensions = 1 + random_below(seed, 9)};
    double scale = scales[random_below(seed, 5)], offset = offsets[random_below(seed, 3)], point[9];
    bool lattice = random_below(seed, 2), weighted = random_below(seed, 2);
    while (points.count < count) {
        for (size_t j = 0; j < points.dimensions; j++)
            point[j] =
                scale * (offset + (double)random_below(seed, 6) + !lattice * random_unit(seed));
        point_set_add(&points, point, weighted ? 0.1 + random_unit(seed) : 1);
    }
    return points;
}

static size_t nearest_plain(const struct point_set *centres, const double *point)
{
    size_t best = 0;
    for (size_t c = 1; c < centres->count; c++)
        if (distance_squared(point, point_set_point(centres, c), centres->dimensions) <
            distance_squared(point, point_set_point(centres, best), centres->dimensions))
            best = c;
    return best;
}

static void iteration_check(struct lloyd *lloyd, struct point_set *centres)
{
    const struct point_set *points = lloyd->points;
    struct centre_sums plain = centre_sums_new(centres->count, centres->dimensions);
    lloyd_assign(lloyd, centres);
    for (size_t i = 0; i < points->count; i++) {
        size_t nearest = nearest_plain(centres, point_set_point(points, i));
        CHECK(lloyd->assignments[i].cluster == nearest, "point %zu is not in cluster %zu", i,
              nearest);
        exact_sum_add(centre_sums_of(&plain, nearest), points->weights[i]);
        for (size_t j = 0; j < points->dimensions; j++)
            exact_sum_add_product(centre_sums_of(&plain, nearest) + 1 + j, points->weights[i],
                                  point_set_point(points, i)[j]);
    }
    centre_sums_move(&lloyd->sums, centres);
    for (size_t c = 0; c < centres->count; c++) {
        double weight = exact_sum_value(centre_sums_of(&plain, c));
        CHECK(exact_sum_value(centre_sums_of(&lloyd->sums, c)) == weight, "the size of cluster %zu",
              c);
        for (size_t j = 0; weight > 0 && j < points->dimensions; j++) {
            double mean = exact_sum_value(centre_sums_of(&plain, c) + 1 + j) / weight;
            CHECK(fabs(point_set_point(centres, c)[j] - mean) <= 5e-16 * mean, "centre %zu", c);
        }
    }
    centre_sums_free(&plain);
}

int main(void)
{
    uint64_t seed = 1;
    threads_set_count(3);
    for (int trial = 0; trial < 150; trial++) {
        struct point_set points =
            points_random(&seed, 1 + random_below(&seed, trial % 25 ? 400 : 12000));
        struct point_set centres = {.dimensions = points.dimensions};
        for (size_t left = 1 + random_below(&seed, 20); left > 0; left--)
            point_set_add(&centres, point_set_point(&points, random_below(&seed, points.count)), 1);
        struct lloyd lloyd = {.points = &points};
        for (int iteration = 0; iteration < 12; iteration++)
            iteration_check(&lloyd, &centres);
        lloyd_free(&lloyd);
        point_set_free(&centres);
        point_set_free(&points);
    }
    return 0;
}
