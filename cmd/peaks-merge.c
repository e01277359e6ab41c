/* peaks-merge: peaks of parts to the peaks of the whole. */
#include "cmd/peaks/job.h"

/* clang-format off */
static const char help[] =
    "usage: peaks-merge [OPTION...] [FILE...]\n"
    "Joins the records of meanshift, or its own, and finds the peaks of all their points.\n\n"
    "  --clusters K        then merge the nearest peaks until K are left. With this, a FILE may\n"
    "                      be any table of centres that has a size column\n"
    "  --linkage L         which pair is merged next: centroid (default) or ward\n"
    "  --min-size N        leave out clusters that are smaller, as noise\n"
    REDUCER_HELP OUTPUT_HELP
    "  -j N                threads\n"
    "For a table of centres:\n"
    COLUMNS_HELP WEIGHT_HELP SPACE_HELP INPUT_HELP
    "\nexample: parallel --halt now,fail=1 meanshift -b 50 ::: shard*.csv | peaks-merge\n";
/* clang-format on */

enum { OPTION_CLUSTERS = OPTION_OWN, OPTION_LINKAGE, OPTION_MIN_SIZE };

static const struct option options[] = {
    {"clusters", required_argument, NULL, OPTION_CLUSTERS},
    {"linkage", required_argument, NULL, OPTION_LINKAGE},
    {"min-size", required_argument, NULL, OPTION_MIN_SIZE},
    PEAKS_JOB_OPTIONS,
    {0},
};

int main(int argc, char **argv)
{
    static const char *const linkages[] = {"centroid", "ward", NULL};
    cli_start("peaks-merge", help);
    struct peaks_job job = {.tables.input.refuse_empty = true,
                            .coordinates = {.of_centres = true, .weight_name = "size"},
                            .parameters.goal = GOAL_CENTROIDS};
    bool needs_clusters = false;
    const char *letters = COLUMNS_LETTERS INPUT_LETTERS OUTPUT_LETTERS;
    for (int option; (option = cli_option(argc, argv, letters, options)) != -1;) {
        if (option == OPTION_CLUSTERS) {
            job.result.clusters = (size_t)cli_integer("--clusters", optarg, 1, INT32_MAX);
            job.parameters.sample_size = SAMPLE_SIZE_DEFAULT;
        } else if (option == OPTION_MIN_SIZE) {
            job.min_size = cli_number("--min-size", optarg, 0, WEIGHT_MAX);
        } else if (!tables_option(&job.tables, option)) {
            needs_clusters = true;
            if (!coordinates_option(&job.coordinates, option))
                job.result.linkage = cli_choice("--linkage", optarg, linkages);
        }
    }
    if (needs_clusters && !job.result.clusters)
        cli_usage("--linkage and the options for a table of centres need --clusters");
    if (job.min_size > 0 && job.result.clusters)
        cli_usage("--min-size and --clusters do not go together");
    job.tables.input.refuse_empty = !job.result.clusters;
    return peaks_job_run(&job, argv + optind, (size_t)(argc - optind));
}
