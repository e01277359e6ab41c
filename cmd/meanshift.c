/* meanshift: points to density peaks. */
#include "cli/peaks_job.h"

/* clang-format off */
static const char help[] =
    "usage: meanshift [-b H] [OPTION...] [FILE...]\n"
    "Finds the peaks of the density of points: peak,size,density and the coordinates,\n"
    "strongest first. The records carry a summary that peaks-merge joins with others.\n\n"
    "  -b H                the bandwidth (default: estimated and reported)\n"
    "  --kernel K          gaussian (default; H is sigma), or flat, quadratic, triangular\n"
    "                      (H is the radius)\n"
    COLUMNS_HELP WEIGHT_HELP SPACE_HELP
    "  --min-density W     search only from where the weight within H reaches W\n"
    "  --adaptive          narrow the kernel where points are dense, widen it elsewhere\n"
    "  --exact             work on the points themselves, and pass them on\n"
    "  --seeds all|bins|FILE  where searches start (default: enough places to find every peak)\n"
    "  --sample N          points that a summary keeps, in 4 or more dimensions (default 32768)\n"
    "  --estimate          give just a bandwidth; peaks-merge joins such results too\n"
    "  --sweep LOW:HIGH[:N]|auto  give the number of peaks against the bandwidth\n"
    INPUT_HELP OUTPUT_HELP REDUCER_HELP
    "  -j N                threads\n\n"
    "--exact --kernel flat --seeds all (or bins) gives scikit-learn's centres, in its order.\n"
    "The same H smooths more as a Gaussian's sigma: halve scikit-learn's for the default kernel.\n\n"
    "example: peaks-synth | meanshift -b 25\n";
/* clang-format on */

enum {
    OPTION_KERNEL = OPTION_OWN,
    OPTION_MIN_DENSITY,
    OPTION_ADAPTIVE,
    OPTION_EXACT,
    OPTION_SEEDS,
    OPTION_SAMPLE,
    OPTION_ESTIMATE,
    OPTION_SWEEP,
};

static const struct option options[] = {
    {"bandwidth", required_argument, NULL, 'b'},
    {"kernel", required_argument, NULL, OPTION_KERNEL},
    {"min-density", required_argument, NULL, OPTION_MIN_DENSITY},
    {"adaptive", no_argument, NULL, OPTION_ADAPTIVE},
    {"exact", no_argument, NULL, OPTION_EXACT},
    {"seeds", required_argument, NULL, OPTION_SEEDS},
    {"sample", required_argument, NULL, OPTION_SAMPLE},
    {"estimate", no_argument, NULL, OPTION_ESTIMATE},
    {"sweep", required_argument, NULL, OPTION_SWEEP},
    PEAKS_JOB_OPTIONS,
    {0},
};

static double bandwidth_parse(const char *option, const char *text)
{
    if (cli_number(option, text, -BANDWIDTH_MOST, BANDWIDTH_MOST) <= 0)
        cli_usage("%s must be above 0, not %s", option, text);
    return cli_number(option, text, BANDWIDTH_LEAST, BANDWIDTH_MOST);
}

static struct sweep sweep_parse(const char *text)
{
    if (strcmp(text, "auto") == 0)
        return (struct sweep){0};
    char copy[200], *rest = copy;
    if (strlen(text) >= sizeof copy || !strchr(text, ':'))
        cli_usage("--sweep takes LOW:HIGH, LOW:HIGH:COUNT or auto, not '%s'", text);
    memcpy(copy, text, strlen(text) + 1);
    struct sweep sweep = {.low = bandwidth_parse("--sweep", strsep(&rest, ":"))};
    sweep.high = cli_number("--sweep's HIGH", strsep(&rest, ":"), sweep.low, BANDWIDTH_MOST);
    sweep.count = rest ? (size_t)cli_integer("--sweep's COUNT", rest, 1, SWEEP_COUNT_MOST) : 20;
    return sweep;
}

static void seeds_parse(struct peaks_job *job, char *text)
{
    job->recipe.seeding = SEEDS_GIVEN;
    for (enum seeding seeding = 0; seeding < SEEDS_GIVEN; seeding++)
        if (strcmp(text, seeding_names[seeding]) == 0)
            job->recipe.seeding = seeding;
    job->seeds_path = job->recipe.seeding == SEEDS_GIVEN ? text : NULL;
}

static void goal_set(struct recipe *recipe, enum goal goal)
{
    if (recipe->goal != GOAL_PEAKS && recipe->goal != goal)
        cli_usage("--estimate and --sweep do not go together");
    recipe->goal = goal;
}

static void option_take(struct peaks_job *job, int option)
{
    struct recipe *recipe = &job->recipe;
    switch (option) {
    case 'b':
        recipe->kernel.bandwidth = bandwidth_parse("-b", optarg);
        break;
    case OPTION_KERNEL:
        recipe->kernel.shape = choice_parse("--kernel", optarg, kernel_names);
        break;
    case OPTION_MIN_DENSITY:
        recipe->min_density = cli_number("--min-density", optarg, 0, WEIGHT_MOST) + 0.0;
        break;
    case OPTION_ADAPTIVE:
        recipe->adaptive = true;
        break;
    case OPTION_EXACT:
        recipe->exact = true;
        break;
    case OPTION_SEEDS:
        seeds_parse(job, optarg);
        break;
    case OPTION_SAMPLE:
        recipe->sample_size = (size_t)cli_integer("--sample", optarg, 1, SAMPLE_SIZE_MOST);
        break;
    case OPTION_ESTIMATE:
        goal_set(recipe, GOAL_BANDWIDTH);
        break;
    case OPTION_SWEEP:
        goal_set(recipe, GOAL_SWEEP);
        recipe->sweep = sweep_parse(optarg);
        break;
    default:
        if (!coordinates_option(&job->coordinates, option))
            tables_option(&job->tables, option);
    }
}

int main(int argc, char **argv)
{
    cli_start("meanshift", help);
    struct peaks_job job = {.recipe.sample_size = SAMPLE_SIZE_DEFAULT};
    const char *letters = "b:" COLUMNS_LETTERS INPUT_LETTERS OUTPUT_LETTERS;
    for (int option; (option = cli_option(argc, argv, letters, options)) != -1;)
        option_take(&job, option);
    const struct recipe *recipe = &job.recipe;
    if (recipe->goal != GOAL_PEAKS &&
        (recipe->kernel.bandwidth > 0 || recipe->exact || recipe->seeding != SEEDS_SPREAD))
        cli_usage("--estimate and --sweep work on a sample, without -b, --exact or --seeds");
    if (job.coordinates.space.geo && recipe->kernel.bandwidth > 0 &&
        recipe->kernel.bandwidth < GEO_BANDWIDTH_LEAST)
        cli_usage("with --geo, -b is in metres, and at least %g", GEO_BANDWIDTH_LEAST);
    return peaks_job_run(&job, argv + optind, (size_t)(argc - optind));
}
