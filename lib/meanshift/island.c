/* An island is a point and its neighbours up to a leap in their distances. */
#include "meanshift/island.h"

#include "base/memory.h"
#include "meanshift/significance.h"

/* A pair may be one point that was measured twice. */
enum { ISLAND_POINTS_MIN = 3 };

/* What the islands of one cluster add up to. */
struct archipelago {
    size_t points, ashore, islands;
    double surprise;
};

/* The number of a point's neighbours before the most surprising leap, or 0. Sets `surprise`. */
static size_t shore_find(const struct neighbour *list, size_t most, double *surprise)
{
    size_t shore = 0;
    *surprise = leap_surprise_needed(1);
    for (size_t j = ISLAND_POINTS_MIN - 1; j < most; j++) {
        double found = leap_surprise(list[j - 1].squared, list[j].squared, (double)j);
        if (found > *surprise) {
            *surprise = found;
            shore = j;
        }
    }
    return shore;
}

/* Joins the points of each island in a forest, and gives its root the surprise. */
static void islands_find(const struct neighbours *neighbours, const uint32_t *labels,
                         const struct archipelago *clusters, uint32_t *parents, double *surprises)
{
    for (uint32_t i = 0; i < neighbours->count; i++)
        parents[i] = i;
    for (uint32_t i = 0; i < neighbours->count; i++) {
        const struct neighbour *list = neighbours_of(neighbours, i);
        double surprise;
        size_t shore =
            shore_find(list, MIN(neighbours->width, clusters[labels[i]].points / 2), &surprise);
        uint32_t root = forest_root(parents, i);
        for (size_t j = 0; j < shore; j++)
            if (labels[list[j].index] == labels[i]) {
                uint32_t other = forest_root(parents, list[j].index);
                parents[other] = root;
                surprises[root] = MAX(surprise, MAX(surprises[root], surprises[other]));
            }
    }
}

static bool cluster_falls_apart(const struct archipelago *cluster, size_t point_count)
{
    return cluster->islands > 1 && 2 * cluster->ashore > cluster->points &&
           cluster->surprise > leap_surprise_needed((double)point_count);
}

/*
 * A point that is in no island joins so many of its nearest neighbours, but never two islands. So
 * a group whose gap is only a little too narrow becomes a cluster too.
 */
static void stray_join(const struct neighbours *neighbours, const uint32_t *labels, uint32_t stray,
                       size_t links, const double *surprises, uint32_t *parents)
{
    const struct neighbour *list = neighbours_of(neighbours, stray);
    for (size_t j = 0; j < neighbours->width && links; j++) {
        if (labels[list[j].index] != labels[stray])
            continue;
        uint32_t own = forest_root(parents, stray), other = forest_root(parents, list[j].index);
        if (surprises[own] == 0)
            parents[own] = other;
        else if (surprises[other] == 0)
            parents[other] = own;
        links--;
    }
}

/* A cluster's first island keeps its label, and the others get new ones. */
static void islands_label(uint32_t *parents, size_t count, uint32_t label,
                          struct partition *partition)
{
    uint32_t *labels = partition->labels;
    bool first = true;
    for (uint32_t i = 0; i < count; i++)
        if (labels[i] == label && parents[i] == i) {
            labels[i] = first ? label : (uint32_t)partition->count++;
            first = false;
        }
    for (uint32_t i = 0; i < count; i++)
        if (labels[i] == label)
            labels[i] = labels[forest_root(parents, i)];
}

void islands_split(const struct neighbours *neighbours, struct partition *partition)
{
    size_t count = neighbours->count, found = partition->count;
    struct archipelago *clusters = memory_new(found, sizeof *clusters);
    uint32_t *parents = memory_new(count, sizeof *parents);
    double *surprises = memory_new(count, sizeof *surprises);
    for (size_t i = 0; i < count; i++)
        clusters[partition->labels[i]].points++;
    islands_find(neighbours, partition->labels, clusters, parents, surprises);
    for (uint32_t i = 0; i < count; i++) {
        struct archipelago *cluster = &clusters[partition->labels[i]];
        bool ashore = surprises[forest_root(parents, i)] > 0;
        cluster->ashore += ashore;
        cluster->islands += ashore && parents[i] == i;
        cluster->surprise += parents[i] == i ? surprises[i] : 0;
    }
    for (uint32_t i = 0; i < count; i++) {
        const struct archipelago *cluster = &clusters[partition->labels[i]];
        if (cluster_falls_apart(cluster, count) && surprises[forest_root(parents, i)] == 0)
            stray_join(neighbours, partition->labels, i,
                       MAX(ISLAND_POINTS_MIN - 1, cluster->ashore / cluster->islands / 2),
                       surprises, parents);
    }
    for (uint32_t label = 0; label < found; label++)
        if (cluster_falls_apart(&clusters[label], count))
            islands_label(parents, count, label, partition);
    free(surprises);
    free(parents);
    free(clusters);
}
