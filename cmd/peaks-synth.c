/* peaks-synth: Gaussian clusters whose centres are shifted slightly for each leaf. */
#include <math.h>
#include <stdio.h>

#include "base/hash.h"
#include "cli/answer.h"
#include "points/point_set.h"
#include "points/stable_math.h"

/* clang-format off */
static const char help[] =
    "usage: peaks-synth [OPTION...]\n"
    "Makes points in Gaussian clusters. Every leaf has the same clusters, shifted a little\n"
    "according to TBON_RANK, and points of its own.\n\n"
    "  --points N          how many points (default 10000)\n"
    "  --clusters K        how many clusters (default 16)\n"
    "  --dimensions D      how many coordinates (default 2)\n"
    "  --sigma S           a cluster's standard deviation (default 20)\n"
    "  --field F           centres lie between 0 and F (default 1000)\n"
    "  --shift S           the furthest that a leaf shifts a centre's coordinate (default sigma/4)\n"
    "  --seed N            decides the centres and the points (default 1)\n"
    "  --rank N            be this leaf (default: TBON_RANK; without one, nothing is shifted)\n"
    "  --truth             add the column cluster\n"
    "  --centres           give the centres, not points\n"
    OUTPUT_HELP
    "\nexample: tbon-spawn -n 16 -r peaks-merge -- 'peaks-synth | meanshift -b 50'\n";
/* clang-format on */

enum {
    OPTION_POINTS = OPTION_OWN,
    OPTION_CLUSTERS,
    OPTION_DIMENSIONS,
    OPTION_SIGMA,
    OPTION_FIELD,
    OPTION_SHIFT,
    OPTION_SEED,
    OPTION_RANK,
    OPTION_TRUTH,
    OPTION_CENTRES,
};

static const struct option options[] = {
    {"points", required_argument, NULL, OPTION_POINTS},
    {"clusters", required_argument, NULL, OPTION_CLUSTERS},
    {"dimensions", required_argument, NULL, OPTION_DIMENSIONS},
    {"sigma", required_argument, NULL, OPTION_SIGMA},
    {"field", required_argument, NULL, OPTION_FIELD},
    {"shift", required_argument, NULL, OPTION_SHIFT},
    {"seed", required_argument, NULL, OPTION_SEED},
    {"rank", required_argument, NULL, OPTION_RANK},
    {"truth", no_argument, NULL, OPTION_TRUTH},
    {"centres", no_argument, NULL, OPTION_CENTRES},
    OUTPUT_OPTIONS,
    {0},
};

enum { CLUSTERS_MAX = 10000, CANDIDATES = 20, BATCH_VALUES = 16384, NAME_LENGTH_MAX = 24 };

struct synth {
    int64_t point_count, rank; /* the rank is -1 outside a tree */
    size_t cluster_count, dimensions;
    double sigma, field, shift;
    uint64_t seed;
    bool truth, centres_only;
    struct tables tables;
};

static void option_take(struct synth *synth, int option)
{
    if (option == OPTION_POINTS)
        synth->point_count = cli_integer("--points", optarg, 0, INT64_MAX);
    else if (option == OPTION_CLUSTERS)
        synth->cluster_count = (size_t)cli_integer("--clusters", optarg, 1, CLUSTERS_MAX);
    else if (option == OPTION_DIMENSIONS)
        synth->dimensions = (size_t)cli_integer("--dimensions", optarg, 1, DIMENSIONS_MAX);
    else if (option == OPTION_SIGMA)
        synth->sigma = cli_number("--sigma", optarg, 1e-100, 1e100);
    else if (option == OPTION_FIELD)
        synth->field = cli_number("--field", optarg, 0, 1e100);
    else if (option == OPTION_SHIFT)
        synth->shift = cli_number("--shift", optarg, 0, 1e100);
    else if (option == OPTION_SEED)
        synth->seed = (uint64_t)cli_integer("--seed", optarg, 0, INT64_MAX);
    else if (option == OPTION_RANK)
        synth->rank = cli_integer("--rank", optarg, 0, UINT32_MAX);
    else if (option == OPTION_TRUTH)
        synth->truth = true;
    else if (option == OPTION_CENTRES)
        synth->centres_only = true;
    else
        tables_option(&synth->tables, option);
}

/*
 * Adds the one of several random places that is furthest from the latest centres, so that clusters
 * lie apart.
 */
static void centre_add(struct point_set *centres, double field, uint64_t *random)
{
    size_t earlier = point_set_extend(centres, 1), dimensions = centres->dimensions;
    size_t first = earlier - MIN(earlier, 4096 / dimensions);
    double candidate[DIMENSIONS_MAX], best = -1;
    for (int attempt = 0; attempt < CANDIDATES; attempt++) {
        for (size_t j = 0; j < dimensions; j++)
            candidate[j] = field * (0.05 + 0.9 * random_unit(random));
        double nearest = INFINITY;
        for (size_t i = first; i < earlier; i++)
            nearest =
                fmin(nearest, distance_squared(candidate, point_set_point(centres, i), dimensions));
        if (nearest > best)
            memcpy(point_set_point(centres, earlier), candidate, dimensions * sizeof *candidate);
        best = fmax(best, nearest);
    }
}

static struct point_set centres_make(const struct synth *synth, uint64_t *leaf_random)
{
    struct point_set centres = {.dimensions = synth->dimensions};
    uint64_t random = hash_mix(synth->seed);
    while (centres.count < synth->cluster_count)
        centre_add(&centres, synth->field, &random);
    for (size_t i = 0; synth->rank >= 0 && i < centres.count * centres.dimensions; i++)
        centres.coordinates[i] += synth->shift * (2 * random_unit(leaf_random) - 1);
    return centres;
}

/* Marsaglia's polar method, which gives two at a time. */
static void normals_fill(double *values, size_t count, uint64_t *random)
{
    for (size_t filled = 0; filled < count;) {
        double u = 2 * random_unit(random) - 1, v = 2 * random_unit(random) - 1, s = u * u + v * v;
        if (s == 0 || s >= 1)
            continue;
        double factor = sqrt(-2 * stable_log(s) / s);
        values[filled++] = u * factor;
        if (filled < count)
            values[filled++] = v * factor;
    }
}

static struct builder *table_new(const struct synth *synth)
{
    struct field fields[DIMENSIONS_MAX + 1];
    char names[DIMENSIONS_MAX][NAME_LENGTH_MAX];
    for (size_t j = 0; j < synth->dimensions; j++) {
        if (synth->dimensions <= 3)
            snprintf(names[j], NAME_LENGTH_MAX, "%c", "xyz"[j]);
        else
            snprintf(names[j], NAME_LENGTH_MAX, "x%zu", j + 1);
        fields[j] = (struct field){names[j], COLUMN_FLOAT};
    }
    fields[synth->dimensions] = (struct field){"cluster", COLUMN_INT};
    return builder_new(&(struct table){"points", synth->dimensions + synth->truth, fields});
}

/* A power of ten: coordinates are whole numbers of its inverse, about a 10,000th of sigma. */
static double decimal_scale(double sigma)
{
    double scale = 1;
    while (sigma * scale < 1e4)
        scale *= 10;
    return scale;
}

static void points_write(struct synth *synth)
{
    uint64_t random = hash_mix(hash_mix(synth->seed) + (uint64_t)(synth->rank + 2));
    struct point_set centres = centres_make(synth, &random);
    struct builder *table = table_new(synth);
    answer_begin(&synth->tables, builder_table(table));
    uint64_t count = synth->centres_only ? centres.count : (uint64_t)synth->point_count;
    double scale = decimal_scale(synth->sigma), offsets[DIMENSIONS_MAX] = {0};
    size_t cluster = 0;
    for (uint64_t i = 0, values = 0; i < count; i++) {
        if (!synth->centres_only)
            normals_fill(offsets, synth->dimensions, &random);
        for (size_t j = 0; j < synth->dimensions; j++) {
            double value = point_set_point(&centres, cluster)[j] + synth->sigma * offsets[j];
            builder_float(table, j, rint(value * scale) / scale + 0.0);
        }
        if (synth->truth)
            builder_int(table, synth->dimensions, (int64_t)cluster);
        cluster = cluster + 1 < centres.count ? cluster + 1 : 0;
        if ((values += synth->dimensions) >= BATCH_VALUES) {
            struct batch batch = builder_batch(table);
            answer_add(&synth->tables, &batch);
            builder_clear(table);
            values = 0;
        }
    }
    answer_write(&synth->tables, table);
    point_set_free(&centres);
}

int main(int argc, char **argv)
{
    cli_start("peaks-synth", help);
    struct synth synth = {.point_count = 10000,
                          .rank = -1,
                          .cluster_count = 16,
                          .dimensions = 2,
                          .sigma = 20,
                          .field = 1000,
                          .shift = -1,
                          .seed = 1};
    for (int option; (option = cli_option(argc, argv, OUTPUT_LETTERS, options)) != -1;)
        option_take(&synth, option);
    if (optind < argc)
        cli_usage("no file is read, so '%s' is out of place; -o names the output", argv[optind]);
    const char *rank = getenv("TBON_RANK");
    if (synth.rank < 0 && rank && *rank)
        synth.rank = cli_integer("TBON_RANK", rank, 0, UINT32_MAX);
    if (synth.shift < 0)
        synth.shift = synth.sigma / 4;
    points_write(&synth);
    return tables_finish(&synth.tables, STATUS_COMPLETE);
}
