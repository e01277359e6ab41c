/* meanshift: points to density peaks. */
#include "cmd/peaks/job.h"

/* clang-format off */
static const char help[] =
    "usage: meanshift [-b H] [OPTION...] [FILE...]\n"
    "Finds the peaks of the density of points: peak,size,density and the coordinates,\n"
    "strongest first. The records carry a summary that peaks-merge joins with others.\n"
    "Without -b, the peaks are those that stand out from sampling noise, in clusters of any shape.\n\n"
    "  -b H                the bandwidth: every peak of the density at that scale\n"
    "  --peaks K           without -b: K clusters\n"
    "  --min-size N        leave out clusters that are smaller, as noise\n"
    "  --label             give the rows, each with its peak or -1, and not the peaks\n"
    "  --nearest           a point belongs to the nearest peak, and not to its basin's\n"
    COLUMNS_HELP WEIGHT_HELP SPACE_HELP
    "                      or by their standard deviations, sd; or by nothing, none\n"
    "  --kernel K          gaussian (default; H is sigma), or flat, quadratic, triangular\n"
    "                      (H is the radius)\n"
    "  --min-density W     search only from where the weight within H reaches W\n"
    "  --adaptive          narrow the kernel where points are dense, widen it elsewhere\n"
    "  --exact             work on the points themselves, and pass them on\n"
    "  --seeds all|bins|FILE  where searches start (default: enough places to find every peak)\n"
    "  --sample N          distinct points that a summary keeps, unless it is a grid (default 32768)\n"
    "  --estimate          give just a bandwidth; peaks-merge joins such results too\n"
    "  --sweep LOW:HIGH[:N]|auto  give the number of peaks against the bandwidth\n"
    INPUT_HELP OUTPUT_HELP REDUCER_HELP
    "  -j N                threads\n\n"
    "--exact --kernel flat --seeds all (or bins) gives scikit-learn's centres, in its order.\n"
    "The same H smooths more as a Gaussian's sigma: halve scikit-learn's for the default kernel.\n\n"
    "example: peaks-synth | meanshift\n";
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
    OPTION_PEAKS,
    OPTION_MIN_SIZE,
    OPTION_LABEL,
    OPTION_NEAREST,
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
    {"peaks", required_argument, NULL, OPTION_PEAKS},
    {"min-size", required_argument, NULL, OPTION_MIN_SIZE},
    {"label", no_argument, NULL, OPTION_LABEL},
    {"nearest", no_argument, NULL, OPTION_NEAREST},
    PEAKS_JOB_OPTIONS,
    {0},
};

/* The options whose meaning depends on others, as they were given; or NULL. */
struct deferred {
    const char *bandwidth, *sweep, *kernel;
};

static double bandwidth_parse(const char *option, const char *text, bool geo)
{
    double bandwidth = coordinates_distance(option, text, geo, -BANDWIDTH_MAX, BANDWIDTH_MAX);
    if (bandwidth <= 0)
        cli_usage("%s must be above 0, not %s", option, text);
    return coordinates_distance(option, text, geo, BANDWIDTH_MIN, BANDWIDTH_MAX);
}

static struct sweep sweep_parse(const char *text, bool geo)
{
    if (strcmp(text, "auto") == 0)
        return (struct sweep){0};
    char copy[200], *rest = copy;
    if (strlen(text) >= sizeof copy || !strchr(text, ':'))
        cli_usage("--sweep takes LOW:HIGH, LOW:HIGH:COUNT or auto, not '%s'", text);
    memcpy(copy, text, strlen(text) + 1);
    struct sweep sweep = {.low = bandwidth_parse("--sweep", strsep(&rest, ":"), geo)};
    sweep.high =
        coordinates_distance("--sweep's HIGH", strsep(&rest, ":"), geo, sweep.low, BANDWIDTH_MAX);
    sweep.count = rest ? (size_t)cli_integer("--sweep's COUNT", rest, 1, SWEEP_COUNT_MAX) : 20;
    return sweep;
}

static void seeds_parse(struct peaks_job *job, char *text)
{
    job->parameters.seeding = SEEDS_GIVEN;
    for (enum seeding seeding = 0; seeding < SEEDS_GIVEN; seeding++)
        if (strcmp(text, seeding_names[seeding]) == 0)
            job->parameters.seeding = seeding;
    job->seeds_path = job->parameters.seeding == SEEDS_GIVEN ? text : NULL;
}

static void goal_set(struct parameters *parameters, enum goal goal)
{
    if (parameters->goal != GOAL_PEAKS && parameters->goal != goal)
        cli_usage("--estimate and --sweep do not go together");
    parameters->goal = goal;
}

static void option_take(struct peaks_job *job, struct deferred *deferred, int option)
{
    struct parameters *parameters = &job->parameters;
    switch (option) {
    case 'b':
        deferred->bandwidth = optarg;
        break;
    case OPTION_KERNEL:
        parameters->kernel.shape = cli_choice("--kernel", optarg, kernel_names);
        deferred->kernel = optarg;
        break;
    case OPTION_MIN_DENSITY:
        parameters->min_density = cli_number("--min-density", optarg, 0, WEIGHT_MAX) + 0.0;
        break;
    case OPTION_ADAPTIVE:
        parameters->adaptive = true;
        break;
    case OPTION_EXACT:
        parameters->exact = true;
        break;
    case OPTION_SEEDS:
        seeds_parse(job, optarg);
        break;
    case OPTION_SAMPLE:
        parameters->sample_size = (size_t)cli_integer("--sample", optarg, 1, SAMPLE_SIZE_MAX);
        break;
    case OPTION_ESTIMATE:
        goal_set(parameters, GOAL_BANDWIDTH);
        break;
    case OPTION_SWEEP:
        goal_set(parameters, GOAL_SWEEP);
        deferred->sweep = optarg;
        break;
    case OPTION_PEAKS:
        parameters->peak_count = (size_t)cli_integer("--peaks", optarg, 1, INT32_MAX);
        break;
    case OPTION_MIN_SIZE:
        parameters->min_size = cli_number("--min-size", optarg, 0, WEIGHT_MAX) + 0.0;
        break;
    case OPTION_LABEL:
        job->label = true;
        break;
    case OPTION_NEAREST:
        parameters->nearest = true;
        break;
    default:
        if (!coordinates_option(&job->coordinates, option))
            tables_option(&job->tables, option);
    }
}

static void deferred_take(struct peaks_job *job, const struct deferred *deferred)
{
    struct parameters *parameters = &job->parameters;
    struct coordinates *coordinates = &job->coordinates;
    if (deferred->bandwidth)
        parameters->kernel.bandwidth =
            bandwidth_parse("-b", deferred->bandwidth, coordinates->space.geo);
    if (deferred->sweep)
        parameters->sweep = sweep_parse(deferred->sweep, coordinates->space.geo);
    parameters->standardise = coordinates->scale_list && strcmp(coordinates->scale_list, "sd") == 0;
    if (parameters->standardise)
        coordinates->scale_list = NULL;
    bool has_kernel = deferred->bandwidth || deferred->kernel || parameters->exact ||
                      parameters->adaptive || parameters->min_density > 0 ||
                      parameters->seeding != SEEDS_SPREAD;
    if (parameters->goal == GOAL_PEAKS && !has_kernel)
        parameters->goal = GOAL_MODES;
}

int main(int argc, char **argv)
{
    cli_start("meanshift", help);
    struct peaks_job job = {.parameters.sample_size = SAMPLE_SIZE_DEFAULT};
    struct deferred deferred = {0};
    const char *letters = "b:" COLUMNS_LETTERS INPUT_LETTERS OUTPUT_LETTERS;
    for (int option; (option = cli_option(argc, argv, letters, options)) != -1;)
        option_take(&job, &deferred, option);
    deferred_take(&job, &deferred);
    const struct parameters *parameters = &job.parameters;
    bool of_bandwidths = !parameters_shows_coordinates(parameters);
    if (of_bandwidths &&
        (job.label || parameters->nearest || parameters->min_size > 0 || parameters->peak_count))
        cli_usage(
            "--estimate and --sweep give no peaks for --label, --nearest, --min-size or --peaks");
    if (parameters->peak_count && parameters->goal != GOAL_MODES)
        cli_usage("--peaks works without a bandwidth or a kernel; with those, pipe the result to "
                  "peaks-merge --clusters %zu",
                  parameters->peak_count);
    if (of_bandwidths && (parameters->kernel.bandwidth > 0 || parameters->exact ||
                          parameters->seeding != SEEDS_SPREAD))
        cli_usage("--estimate and --sweep work on a sample, without -b, --exact or --seeds");
    if (job.coordinates.space.geo && parameters->kernel.bandwidth > 0 &&
        parameters->kernel.bandwidth < GEO_BANDWIDTH_MIN)
        cli_usage("with --geo, -b is in metres, and at least %g", GEO_BANDWIDTH_MIN);
    return peaks_job_run(&job, argv + optind, (size_t)(argc - optind));
}
