/* tbon-kmeans: k-means in one process, at a leaf of a looped tree, or as that tree's reducer. */
#include <math.h>

#include "cli/coordinates.h"
#include "cli/progress.h"
#include "cluster/kmeans_wave.h"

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
    struct cloud points;
    struct kmeans kmeans;
    struct kmeans_wave wave; /* the round that is being read or written */
    bool finished;           /* the last round was seen */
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
            settings->clusters = (size_t)cli_integer("--clusters", optarg, 1, KMEANS_CLUSTERS_MOST);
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

static void size_check(const struct cloud *cloud, const struct space *space, const char *noun)
{
    for (size_t i = 0; i < cloud->count; i++)
        for (size_t j = 0; j < cloud->dimensions; j++)
            if (fabs(cloud_point(cloud, i)[j]) > KMEANS_COORDINATE_MOST)
                cli_fail("%s %zu: %g in column %s is over the limit of %g", noun, i + 1,
                         cloud_point(cloud, i)[j], space->names[j], KMEANS_COORDINATE_MOST);
}

static void start_load(struct job *job)
{
    struct kmeans *kmeans = &job->kmeans;
    kmeans->centres = coordinates_load_centres(&job->coordinates.space, job->start_path);
    size_t count = kmeans->centres.count;
    if (count < 1 || count > KMEANS_CLUSTERS_MOST)
        cli_fail("%s: there must be 1 to %d centroids, not %zu", job->start_path,
                 KMEANS_CLUSTERS_MOST, count);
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
    job->kmeans.lloyd.points = &job->points;
    if (!job->points.count)
        return;
    size_check(&job->points, &job->coordinates.space, "point");
    if (job->start_path)
        start_load(job);
    job->wave.settings = job->kmeans.settings;
    job->wave.space = space_copy(&job->coordinates.space);
}

static void limit_warn(const struct kmeans *kmeans)
{
    if (!kmeans->settled && kmeans->iterations)
        cli_warn("the centroids were still moving after %zu iterations", kmeans->iterations);
}

static int job_finish(struct job *job)
{
    kmeans_wave_free(&job->wave);
    kmeans_free(&job->kmeans);
    cloud_free(&job->points);
    coordinates_free(&job->coordinates);
    return tables_finish(&job->tables, STATUS_COMPLETE);
}

static void alone_run(struct job *job)
{
    struct error error;
    while ((job->wave.report = kmeans_report(&job->kmeans)).stage != STAGE_LAST) {
        if (kmeans_advance(&job->kmeans, &job->wave.report, &error) < 0)
            cli_die(&error);
        kmeans_report_free(&job->wave.report);
        progress_show("iteration %zu", job->kmeans.iterations);
    }
    progress_clear();
    limit_warn(&job->kmeans);
    if (kmeans_wave_write(&job->wave, false, tables_writer(&job->tables), &error) < 0)
        cli_die(&error);
}

static int round_offer(void *context, struct offer *offer, struct error *error)
{
    offer->want_state = true;
    return kmeans_wave_offer(&((struct job *)context)->wave, offer->head, error);
}

static int round_rows(void *context, unsigned worker, const struct batch *batch,
                      struct error *error)
{
    (void)worker;
    return kmeans_wave_rows(&((struct job *)context)->wave, batch, error);
}

/* In a tree, the nodes above and the leaves below need every round. Other readers want the last. */
static bool rounds_are_passed(struct job *job)
{
    return !job->tables.output_path && !job->tables.format_name &&
           writer_keeps_state(tables_writer(&job->tables));
}

static int round_pass(void *context, const struct wave_mark *mark, struct error *error)
{
    struct job *job = context;
    struct writer *writer = tables_writer(&job->tables);
    bool passed = rounds_are_passed(job), last = job->wave.report.stage == STAGE_LAST;
    struct wave_mark only;
    job->finished = job->finished || last;
    if (passed) {
        writer_set_live(writer, !mark || mark->live);
    } else if (mark) {
        only = *mark;
        only.number = 0;
        only.live = only.followed = false;
        mark = &only;
    }
    bool failed = (passed || last) &&
                  (kmeans_wave_write(&job->wave, passed, writer, error) < 0 ||
                   writer_wave(writer, mark, error) < 0 || writer_flush(writer, error) < 0);
    kmeans_report_free(&job->wave.report);
    return failed ? -1 : 0;
}

static void reducer_run(struct job *job, char *const *paths, size_t path_count)
{
    struct consumer consumer = {
        .context = job, .offer = round_offer, .rows = round_rows, .wave = round_pass};
    tables_read_aside(&job->tables, paths, path_count, &consumer);
    if (!job->finished && !rounds_are_passed(job))
        cli_fail("the input ended before the centroids were final");
}

static int leaf_speak(struct job *job, struct error *error)
{
    job->wave.report = kmeans_report(&job->kmeans);
    return round_pass(job, NULL, error);
}

/* The loop stays open until every leaf has ended, so the last round ends the program. */
static int leaf_answer(void *context, const struct wave_mark *mark, struct error *error)
{
    struct job *job = context;
    if (job->wave.report.stage == STAGE_LAST) {
        const char *rank = getenv("TBON_RANK");
        if (!rank || strtoull(rank, NULL, 10) == rank_set_at(&mark->ranks, 0))
            limit_warn(&job->kmeans);
        exit(job_finish(job));
    }
    job->kmeans.settings = job->wave.settings;
    if (kmeans_advance(&job->kmeans, &job->wave.report, error) < 0)
        return -1;
    kmeans_report_free(&job->wave.report);
    return leaf_speak(job, error);
}

static void leaf_run(struct job *job)
{
    struct error error;
    struct consumer consumer = {
        .context = job, .offer = round_offer, .rows = round_rows, .wave = leaf_answer};
    if (leaf_speak(job, &error) < 0 ||
        gather_run(NULL, 0, &(struct gather_options){0}, &consumer, &error) < 0)
        cli_die(&error);
    cli_fail("the loop ended before the centroids were final");
}

int main(int argc, char **argv)
{
    cli_start("tbon-kmeans", help);
    struct job job = {.kmeans.settings.iterations = 300};
    options_read(&job, argc, argv);
    char *const *paths = argv + optind;
    size_t path_count = (size_t)(argc - optind);
    if (!job.kmeans.settings.clusters && !job.start_path) {
        reducer_run(&job, paths, path_count);
        return job_finish(&job);
    }
    bool looped = getenv("TBON_LOOP") != NULL;
    if (looped && (path_count == 0 || job.tables.output_path || job.tables.format_name))
        cli_usage("under --loop, stdin and stdout are the tree's: name a FILE of points, and give "
                  "no -o or --to");
    points_load(&job, paths, path_count);
    (looped ? leaf_run : alone_run)(&job);
    return job_finish(&job);
}
