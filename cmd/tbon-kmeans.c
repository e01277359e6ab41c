/* tbon-kmeans: k-means in one process, at a leaf of a looped tree, or as that tree's reducer. */
#include <math.h>

#include "cli/coordinates.h"
#include "cli/progress.h"
#include "cli/rounds.h"
#include "kmeans/kmeans.h"

/* clang-format off */
static const char help[] =
    "usage: tbon-kmeans --clusters K|--start FILE [OPTION...] [FILE...]\n"
    "Divide points into K clusters by Lloyd's algorithm. The result is peak,size and the\n"
    "coordinates of each centroid, with the same bits alone and in any tree.\n\n"
    "  --clusters K        the number of clusters\n"
    "  --start FILE        the first centroids (default: k-means++ on a sample)\n"
    "  --seed N            for another start (default 0)\n"
    "  --iterations N      stop after so many (default 300); 0 shows the start\n"
    COLUMNS_HELP WEIGHT_HELP INPUT_HELP OUTPUT_HELP
    "  -j N                threads\n\n"
    "Without --clusters or --start it is the reducer of a tree, and with -o or --to gives just the\n"
    "final centroids.\n\n"
    "examples:\n"
    "  tbon-kmeans --clusters 16 points.csv\n"
    "  tbon-spawn -w 'n[1-64]' --loop -r tbon-kmeans -- tbon-kmeans --clusters 16 points.csv |\n"
    "      tbon-kmeans -o centroids.csv\n";
/* clang-format on */

enum { OPTION_CLUSTERS = OPTION_OWN, OPTION_START, OPTION_SEED, OPTION_ITERATIONS };

struct job {
    struct tables tables;
    struct coordinates coordinates;
    char *start_path;
    struct point_set points;
    struct kmeans kmeans;
};

static void options_read(struct job *job, int argc, char **argv)
{
    static const struct option options[] = {
        {"clusters", required_argument, NULL, OPTION_CLUSTERS},
        {"start", required_argument, NULL, OPTION_START},
        {"seed", required_argument, NULL, OPTION_SEED},
        {"iterations", required_argument, NULL, OPTION_ITERATIONS},
        COLUMNS_OPTIONS,
        WEIGHT_OPTIONS,
        INPUT_OPTIONS,
        OUTPUT_OPTIONS,
        {0}};
    struct kmeans_settings *settings = &job->kmeans.settings;
    const char *letters = COLUMNS_LETTERS INPUT_LETTERS OUTPUT_LETTERS;
    for (int option; (option = cli_option(argc, argv, letters, options)) != -1;) {
        if (option == OPTION_CLUSTERS)
            settings->clusters = (size_t)cli_integer("--clusters", optarg, 1, KMEANS_CLUSTERS_MAX);
        else if (option == OPTION_START)
            job->start_path = optarg;
        else if (option == OPTION_SEED)
            settings->seed = (uint64_t)cli_integer("--seed", optarg, 0, INT64_MAX);
        else if (option == OPTION_ITERATIONS)
            settings->iterations = (size_t)cli_integer("--iterations", optarg, 0, INT32_MAX);
        else if (!coordinates_option(&job->coordinates, option))
            tables_option(&job->tables, option);
    }
    settings->start_given = job->start_path != NULL;
}

static void size_check(const struct point_set *points, const struct space *space, const char *noun)
{
    for (size_t i = 0; i < points->count; i++)
        for (size_t j = 0; j < points->dimensions; j++)
            if (fabs(point_set_point(points, i)[j]) > KMEANS_COORDINATE_MAX)
                cli_fail("%s %zu: %g in column %s is over the limit of %g", noun, i + 1,
                         point_set_point(points, i)[j], space->names[j], KMEANS_COORDINATE_MAX);
}

static void start_load(struct job *job)
{
    struct kmeans *kmeans = &job->kmeans;
    kmeans->centres = coordinates_load_centres(&job->coordinates.space, job->start_path);
    size_t count = kmeans->centres.count;
    if (count < 1 || count > KMEANS_CLUSTERS_MAX)
        cli_fail("%s: there must be 1 to %d centroids, not %zu", job->start_path,
                 KMEANS_CLUSTERS_MAX, count);
    if (kmeans->settings.clusters && kmeans->settings.clusters != count)
        cli_usage("--clusters is %zu, but %s has %zu centroids", kmeans->settings.clusters,
                  job->start_path, count);
    size_check(&kmeans->centres, &job->coordinates.space, "centroid");
    kmeans->settings.clusters = count;
}

/* A leaf without points only follows the others, and learns the settings from them. */
static void points_load(struct job *job, char *const *paths, size_t path_count)
{
    struct tables input = {.input = job->tables.input};
    job->points = coordinates_load(&job->coordinates, &input, paths, path_count);
    job->tables.partial = tables_finish(&input, STATUS_COMPLETE) == STATUS_PARTIAL;
    if (!job->points.count) {
        job->kmeans.settings.clusters = 0;
        return;
    }
    size_check(&job->points, &job->coordinates.space, "point");
    if (job->start_path)
        start_load(job);
    job->kmeans.lloyd.points = &job->points;
    job->kmeans.space = space_copy(&job->coordinates.space);
}

static void iteration_show(const void *state)
{
    progress_show("iteration %zu", ((const struct kmeans *)state)->iterations);
}

int main(int argc, char **argv)
{
    cli_start("tbon-kmeans", help);
    struct job job = {.kmeans.settings.iterations = 300};
    options_read(&job, argc, argv);
    char *const *paths = argv + optind;
    size_t path_count = (size_t)(argc - optind);
    struct kmeans *kmeans = &job.kmeans;
    struct rounds rounds = {
        .algorithm = &kmeans_algorithm, .state = kmeans, .progress = iteration_show};
    if (kmeans->settings.clusters || job.start_path) {
        rounds_check_usage(&job.tables, path_count);
        points_load(&job, paths, path_count);
        if (rounds_run(&rounds, &job.tables) && !kmeans->converged && kmeans->iterations)
            cli_warn("the centroids were still moving after %zu iterations", kmeans->iterations);
    } else {
        rounds_run_reducer(&rounds, &job.tables, paths, path_count);
    }
    kmeans_free(kmeans);
    point_set_free(&job.points);
    coordinates_free(&job.coordinates);
    return tables_finish(&job.tables, STATUS_COMPLETE);
}
