/*
 * Few neighbours show thin shapes and narrow gaps, and many show shallow valleys. So the points are
 * first split at a small k, and each part is tried again, on its own, as k doubles.
 */
#include "meanshift/partition.h"

#include <math.h>

#include "base/memory.h"
#include "base/radix.h"
#include "base/threads.h"
#include "meanshift/island.h"
#include "meanshift/significance.h"
#include "meanshift/valley.h"
#include "points/key_table.h"
#include "points/nearest.h"

enum {
    SHARING_CLUSTERS_MIN = 4, /* fewer would share the trials to little effect */
    POINTS_PER_K = 5,         /* a part is tried while it has so many times k points */
    THINNING = 4, /* beyond NEIGHBOURS_MAX, one point in so many is kept in place of a larger k */
};

/* Some of the points, with their neighbours among themselves. */
struct piece {
    struct point_set points;
    struct neighbours neighbours;
    struct trials trials;
};

static struct partition partition_new(size_t count)
{
    return (struct partition){1, memory_new(count, sizeof(uint32_t)),
                              memory_new(count, sizeof(double))};
}

void partition_free(struct partition *partition)
{
    free(partition->labels);
    free(partition->depths);
}

static void piece_free(struct piece *piece)
{
    point_set_free(&piece->points);
    neighbours_free(&piece->neighbours);
}

static bool can_split(size_t count, size_t k)
{
    return count >= (k == 2 ? 2 * (k + 1) : POINTS_PER_K * k) && k <= 2 * NEIGHBOURS_MAX;
}

static void piece_split(const struct piece *piece, size_t k, struct partition *partition);

/* Splits a thinned copy of the piece, and gives each point the cluster of the nearest in that. */
static void piece_split_thinned(const struct piece *piece, size_t k, struct partition *partition)
{
    const struct point_set *points = &piece->points;
    struct piece thin = {.points.dimensions = points->dimensions,
                         .trials = {piece->trials.points / THINNING, piece->trials.clusters}};
    for (size_t i = 0; i < points->count; i += THINNING)
        point_set_add(&thin.points, point_set_point(points, i), 1);
    thin.neighbours = neighbours_find(&thin.points, NEIGHBOURS_MAX);
    struct partition coarse = partition_new(thin.points.count);
    piece_split(&thin, k / THINNING, &coarse);
    if (coarse.count > 1) {
        struct point_tree tree = point_tree_new(&thin.points, NULL);
        nearest_find_all(&tree, points, partition->labels);
        for (size_t i = 0; i < points->count; i++)
            partition->labels[i] = coarse.labels[partition->labels[i]];
        partition->count = coarse.count;
        point_tree_free(&tree);
    }
    partition_free(&coarse);
    piece_free(&thin);
}

/* Splitting every cluster of a piece on its own: by neighbours from `k` up, or if 0, by valleys. */
struct subdivision {
    const struct piece *whole;
    size_t k;
    const struct partition *partition;
    uint32_t *parts; /* for each point, its part within its cluster */
    size_t *added;   /* for each cluster, its parts beyond the first */
};

static void piece_refine(const struct piece *piece, struct partition *partition);

static void cluster_split(void *context, unsigned worker, size_t label)
{
    (void)worker;
    const struct subdivision *job = context;
    const struct piece *whole = job->whole;
    size_t count = whole->points.count, k = job->k;
    struct piece piece = {.points.dimensions = whole->points.dimensions, .trials = whole->trials};
    uint32_t *places = memory_new(count, sizeof *places);
    for (size_t i = 0; i < count; i++) {
        places[i] =
            job->partition->labels[i] == label ? (uint32_t)piece.points.count : NEIGHBOUR_NONE;
        if (places[i] != NEIGHBOUR_NONE)
            point_set_add(&piece.points, point_set_point(&whole->points, i), 1);
    }
    struct partition parts = partition_new(piece.points.count);
    bool measured = k && k <= NEIGHBOURS_MAX && can_split(piece.points.count, k);
    if (measured)
        piece.neighbours = neighbours_within(&whole->neighbours, places, &piece.points);
    if (k)
        piece_split(&piece, k, &parts);
    else
        piece_refine(&piece, &parts);
    for (size_t i = 0; i < count; i++) {
        if (places[i] == NEIGHBOUR_NONE)
            continue;
        job->parts[i] = parts.labels[places[i]];
        if (measured)
            job->partition->depths[i] = parts.depths[places[i]];
    }
    job->added[label] = parts.count - 1;
    partition_free(&parts);
    free(places);
    piece_free(&piece);
}

/* A cluster's first part keeps its label, and the others get new ones. */
static void clusters_split(const struct piece *whole, size_t k, struct partition *partition)
{
    size_t found = partition->count, *firsts = memory_new(found, sizeof *firsts);
    struct subdivision job = {whole, k, partition,
                              memory_new(whole->points.count, sizeof(uint32_t)),
                              memory_new(found, sizeof(size_t))};
    threads_for(found, cluster_split, &job);
    for (size_t label = 0; label < found; label++) {
        firsts[label] = partition->count;
        partition->count += job.added[label];
    }
    for (size_t i = 0; i < whole->points.count; i++)
        if (job.parts[i])
            partition->labels[i] = (uint32_t)firsts[partition->labels[i]] + job.parts[i] - 1;
    free(job.parts);
    free(job.added);
    free(firsts);
}

/* Tries a piece for valleys that its neighbours could not show, and each new part again. */
static void piece_refine(const struct piece *piece, struct partition *partition)
{
    partition->count = valley_split(&piece->points, piece->trials.clusters, partition->labels);
    if (partition->count == 1)
        return;
    struct piece divided = *piece;
    divided.trials.clusters += (double)partition->count - 1;
    clusters_split(&divided, 0, partition);
}

/* The partition has one cluster at first. */
static void piece_split(const struct piece *piece, size_t k, struct partition *partition)
{
    size_t count = piece->points.count;
    for (; partition->count == 1 && can_split(count, k); k *= 2) {
        if (k > NEIGHBOURS_MAX) {
            piece_split_thinned(piece, k, partition);
            return;
        }
        struct terrain terrain = terrain_new(&piece->neighbours, k, piece->points.dimensions);
        partition->count =
            significance_split(&terrain, &piece->points, piece->trials, partition->labels);
        memcpy(partition->depths, terrain.depths, count * sizeof(double));
        terrain_free(&terrain);
    }
    if (partition->count > 1)
        clusters_split(piece, k, partition);
}

/*
 * As in control of the false discovery rate, each cluster that is found makes others likelier:
 * the search is repeated with the trials shared among them.
 */
static struct partition partition_significant(struct piece *whole)
{
    size_t count = whole->points.count, k = MAX(2, MIN(K_FIRST, count / POINTS_PER_K));
    struct partition partition = partition_new(count);
    whole->trials = (struct trials){(double)count, 1};
    piece_split(whole, k, &partition);
    if (partition.count < SHARING_CLUSTERS_MIN)
        return partition;
    whole->trials.clusters = (double)partition.count;
    partition.count = 1;
    piece_split(whole, k, &partition);
    return partition;
}

/*
 * Floods the terrain in full, inside the clusters and then between them. Each join gets a key that
 * is larger the more it deserves to be cut. Returns the number of joins.
 */
static size_t cuts_rank(const struct terrain *terrain, const uint32_t *labels, uint32_t *parents,
                        struct radix_item *ranking)
{
    size_t *sizes = memory_new(terrain->count, sizeof *sizes), count = 0;
    for (size_t i = 0; i < terrain->count; i++)
        sizes[parents[i]]++;
    for (uint64_t between = 0; between < 2; between++)
        for (size_t s = 0; s < terrain->saddle_count; s++) {
            const struct saddle *saddle = &terrain->saddles[s];
            const uint32_t *ends = saddle->ends, *modes = terrain->modes;
            uint32_t a = forest_root(parents, ends[0]), b = forest_root(parents, ends[1]);
            if (a == b || (labels[modes[ends[0]]] != labels[modes[ends[1]]]) != between)
                continue;
            uint32_t greater = terrain_is_denser(terrain, a, b) ? a : b, lesser = a + b - greater;
            double merit =
                (saddle->depth - terrain->depths[lesser]) * (double)MIN(sizes[a], sizes[b]);
            ranking[count++] = (struct radix_item){between << 63 | word_of_double(merit), s};
            parents[lesser] = greater;
            sizes[greater] += sizes[lesser];
        }
    free(sizes);
    return count;
}

static size_t mode_count(const struct terrain *terrain)
{
    size_t count = 0;
    for (size_t i = 0; i < terrain->count; i++)
        count += terrain->modes[i] == i;
    return count;
}

/* Joins trees that have no neighbours in common, by the distances of their roots. */
static void strangers_join(const struct point_set *points, uint32_t *parents, size_t wanted)
{
    uint32_t *roots = memory_new(points->count, sizeof *roots);
    size_t count = 0;
    for (uint32_t i = 0; i < points->count; i++)
        if (parents[i] == i)
            roots[count++] = i;
    if (count > wanted) {
        struct radix_item *pairs = memory_new(count * count, sizeof *pairs);
        for (size_t i = 0; i < count * count; i++)
            pairs[i] = (struct radix_item){
                word_of_double(distance_squared(point_set_point(points, roots[i / count]),
                                                point_set_point(points, roots[i % count]),
                                                points->dimensions)),
                i};
        radix_sort(pairs, count * count);
        for (size_t i = 0, left = count; left > wanted; i++) {
            uint32_t a = forest_root(parents, roots[pairs[i].index / count]);
            uint32_t b = forest_root(parents, roots[pairs[i].index % count]);
            parents[a] = b;
            left -= a != b;
        }
        free(pairs);
    }
    free(roots);
}

/* Cuts the best saddles of a terrain that has modes to spare, those between clusters first. */
static void partition_force(const struct piece *whole, size_t wanted, struct partition *partition)
{
    size_t count = whole->points.count, dimensions = whole->points.dimensions;
    size_t k = MAX(2, MIN((size_t)sqrt((double)count / (double)MAX(wanted, partition->count)),
                          whole->neighbours.width));
    struct terrain terrain = terrain_new(&whole->neighbours, k, dimensions);
    while (mode_count(&terrain) < 2 * wanted && k > 2) {
        terrain_free(&terrain);
        k = MAX(2, k / 2);
        terrain = terrain_new(&whole->neighbours, k, dimensions);
    }
    uint32_t *parents = memory_copy(terrain.modes, count * sizeof *parents);
    struct radix_item *ranking = memory_new(count, sizeof *ranking);
    size_t joins = cuts_rank(&terrain, partition->labels, parents, ranking);
    radix_sort(ranking, joins);
    memcpy(partition->labels, terrain.modes, count * sizeof *parents);
    for (size_t i = 0, left = mode_count(&terrain); i < joins && left > wanted; i++, left--) {
        const uint32_t *ends = terrain.saddles[ranking[i].index].ends;
        uint32_t root = forest_root(partition->labels, ends[0]);
        partition->labels[root] = forest_root(partition->labels, ends[1]);
    }
    strangers_join(&whole->points, partition->labels, wanted);
    partition->count = forest_number(partition->labels, count);
    memcpy(partition->depths, terrain.depths, count * sizeof(double));
    free(ranking);
    free(parents);
    terrain_free(&terrain);
}

struct partition partition_find(const struct point_set *points, size_t wanted)
{
    struct piece whole = {*points, .neighbours = neighbours_find(points, NEIGHBOURS_MAX)};
    struct partition partition = partition_significant(&whole);
    islands_split(&whole.neighbours, &partition);
    whole.trials.clusters = (double)partition.count;
    clusters_split(&whole, 0, &partition);
    if (wanted && wanted != partition.count && points->count > 2)
        partition_force(&whole, wanted, &partition);
    neighbours_free(&whole.neighbours);
    return partition;
}
