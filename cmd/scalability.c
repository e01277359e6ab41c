/* scalability: productivity, scalability, speed-up and fitted laws. */
#include <math.h>

#include "base/number.h"
#include "cli/answer.h"
#include "cmd/scale/job.h"

static const char help[] =
    "usage: scalability [--loss-limit L] [--fit LAW] [-g COLS] [OPTION...] [FILE...]\n"
    "       scalability --run 'COMMAND {}' --scales LIST [--repeat N] [OPTION...]\n"
    "Say how well a system scales. From scale,throughput[,loss][,cost]: productivity and psi.\n"
    "From scale,time, hyperfine's export or GNU parallel's job log: speed-up and efficiency.\n\n"
    "  --loss-limit L      the acceptable share of lost data (default 0.01, or 1%)\n"
    "  --size COL          the size of the problem: a result for each\n"
    "  --weak              the work grows with the scale\n"
    "  --spread            add the runs, their scatter, and 95% intervals\n"
    "  --fit LAW           fit usl (the Universal Scalability Law), amdahl or gustafson\n"
    "  --predict LIST      the fit's throughput at these scales; 'measured' is those of the input\n"
    "  -g COLS             a result for each group\n"
    "  --scale COL, --throughput COL, --loss COL, --cost COL, --time COL\n"
    "                      the columns, if they are called something else\n"
    "  --run COMMAND       time it with each scale for {}\n"
    "  --scales LIST       such as 1,2,4 or 1-8 or 10-100/10\n"
    "  --repeat N          runs at each scale (default 5)\n"
    "  --timeout S         give up a scale if a run takes longer\n"
    "  --save FILE         keep the time of every run\n" INPUT_HELP OUTPUT_HELP
    "\nexample: scalability --run 'make -B -j{}' --scales 1,2,4,8 --repeat 3\n";

enum {
    OPTION_COLUMN = OPTION_OWN, /* one for each role */
    OPTION_LOSS_LIMIT = OPTION_COLUMN + ROLES_NAMED,
    OPTION_FIT,
    OPTION_WEAK,
    OPTION_SPREAD,
    OPTION_PREDICT,
    OPTION_RUN,
    OPTION_SCALES,
    OPTION_REPEAT,
    OPTION_TIMEOUT,
    OPTION_SAVE,
};

enum { SCALES_MAX = 1000000, REPEATS_MAX = 1000000, REPEATS_USUAL = 5 };

/* Adds the scales of N, FIRST-LAST or FIRST-LAST/STEP. */
static void range_add(struct scale_list *list, const char *option, const char *text)
{
    char *end = NULL;
    double first = strtod(text, &end), last = *end == '-' ? strtod(end + 1, &end) : first;
    double step = *end == '/' ? strtod(end + 1, &end) : 1;
    if (*end || !(first > 0 && first <= last && last <= SCALE_MAX && step > 0 && isfinite(step)))
        cli_usage("%s takes scales over 0, such as 1,2,4 or 1-8 or 10-100/10, not '%s'", option,
                  text);
    double count = floor((last - first) / step + 1e-9) + 1;
    if (count + (double)list->count > SCALES_MAX)
        cli_usage("%s takes at most %d scales", option, SCALES_MAX);
    list->scales =
        memory_grow(list->scales, &list->capacity, list->count + (size_t)count, sizeof first);
    /* Rounding to 15 digits removes the floating-point error of the sum. */
    for (size_t i = 0; i < (size_t)count; i++)
        list->scales[list->count++] = digits_keep(first + (double)i * step, 15);
}

/* Leaves the list ascending and without repeats. */
static void scales_add(struct scale_list *list, const char *option, char *text, bool *measured)
{
    char *rest = NULL, *item = strtok_r(text, ", \n", &rest);
    if (!item)
        cli_usage("%s needs at least one scale", option);
    for (; item; item = strtok_r(NULL, ", \n", &rest)) {
        if (measured && strcmp(item, "measured") == 0)
            *measured = true;
        else
            range_add(list, option, item);
    }
    size_t kept = 0;
    if (list->count)
        qsort(list->scales, list->count, sizeof *list->scales, doubles_compare);
    for (size_t i = 0; i < list->count; i++)
        if (kept == 0 || list->scales[i] != list->scales[kept - 1])
            list->scales[kept++] = list->scales[i];
    list->count = kept;
}

static double loss_limit_of(const char *text)
{
    struct number number;
    if (number_parse_styled(span_of(text), (struct number_style){.point = '.', .share = true},
                            &number) < NUMBER_INT ||
        !(number.real > 0 && number.real <= 1))
        cli_usage("--loss-limit takes a share over 0, such as 0.01 or 1%%, not '%s'", text);
    return number.real;
}

static void option_take(struct scale_job *job, int option)
{
    if (option >= OPTION_COLUMN && option < OPTION_LOSS_LIMIT)
        job->columns[option - OPTION_COLUMN] = optarg;
    else if (option == 'g' && job->groups)
        cli_usage("give -g once, with commas between the columns");
    else if (option == 'g')
        job->groups = optarg;
    else if (option == OPTION_LOSS_LIMIT)
        job->loss_limit = loss_limit_of(optarg);
    else if (option == OPTION_FIT)
        job->law = (enum scaling_law)cli_choice(
            "--fit", optarg, (const char *const[]){"usl", "amdahl", "gustafson", NULL});
    else if (option == OPTION_PREDICT)
        scales_add(&job->predicted, "--predict", optarg, &job->predicts_measured);
    else if (option == OPTION_RUN && job->command)
        cli_usage("give --run once");
    else if (option == OPTION_RUN)
        job->command = optarg;
    else if (option == OPTION_SCALES)
        scales_add(&job->scales, "--scales", optarg, NULL);
    else if (option == OPTION_REPEAT)
        job->repeats = (size_t)cli_integer("--repeat", optarg, 1, REPEATS_MAX);
    else if (option == OPTION_TIMEOUT)
        job->timeout = cli_duration("--timeout", optarg);
    else if (option == OPTION_SAVE)
        job->save_path = optarg;
    else
        tables_option(&job->tables, option);
    job->weak |= option == OPTION_WEAK || (option == OPTION_FIT && job->law == LAW_GUSTAFSON);
    job->shows_spread |= option == OPTION_SPREAD;
    job->fits |= option == OPTION_FIT || option == OPTION_PREDICT;
}

static void run_check(struct scale_job *job, bool has_files)
{
    bool names_columns = job->groups;
    for (size_t role = 0; role < ROLES_NAMED; role++)
        names_columns |= job->columns[role] != NULL;
    if (!job->scales.count)
        cli_usage("--run needs --scales, such as 1,2,4");
    if (has_files || names_columns)
        cli_usage(
            "--run makes its own measurements, and takes no files or columns; quote its command");
    if (!strstr(job->command, "{}"))
        cli_usage("the command needs a {} for the scale");
    size_t terms = job->law == LAW_USL ? 3 : 2;
    if (job->fits && job->scales.count < terms)
        cli_usage("the fit needs at least %zu different scales", terms);
    job->repeats = job->repeats ? job->repeats : REPEATS_USUAL;
    job->timeout = job->timeout > 0 ? job->timeout : INFINITY;
}

static void options_read(struct scale_job *job, int argc, char **argv)
{
    static const struct option options[] = {
        {"scale", required_argument, NULL, OPTION_COLUMN + ROLE_SCALE},
        {"throughput", required_argument, NULL, OPTION_COLUMN + ROLE_THROUGHPUT},
        {"loss", required_argument, NULL, OPTION_COLUMN + ROLE_LOSS},
        {"cost", required_argument, NULL, OPTION_COLUMN + ROLE_COST},
        {"time", required_argument, NULL, OPTION_COLUMN + ROLE_TIME},
        {"size", required_argument, NULL, OPTION_COLUMN + ROLE_SIZE},
        {"weak", no_argument, NULL, OPTION_WEAK},
        {"spread", no_argument, NULL, OPTION_SPREAD},
        {"group", required_argument, NULL, 'g'},
        {"loss-limit", required_argument, NULL, OPTION_LOSS_LIMIT},
        {"fit", required_argument, NULL, OPTION_FIT},
        {"predict", required_argument, NULL, OPTION_PREDICT},
        {"run", required_argument, NULL, OPTION_RUN},
        {"scales", required_argument, NULL, OPTION_SCALES},
        {"repeat", required_argument, NULL, OPTION_REPEAT},
        {"timeout", required_argument, NULL, OPTION_TIMEOUT},
        {"save", required_argument, NULL, OPTION_SAVE},
        INPUT_OPTIONS,
        OUTPUT_OPTIONS,
        {0}};
    for (int option;
         (option = cli_option(argc, argv, "g:" INPUT_LETTERS OUTPUT_LETTERS, options)) != -1;)
        option_take(job, option);
    const char *const *columns = job->columns;
    if (job->command)
        run_check(job, optind < argc);
    else if (job->scales.count || job->repeats || job->timeout > 0 || job->save_path)
        cli_usage("--scales, --repeat, --timeout and --save go with --run");
    if (job->shows_spread && job->fits)
        cli_usage("a fit has its own intervals, and takes no --spread");
    if (columns[ROLE_TIME] &&
        (columns[ROLE_THROUGHPUT] || columns[ROLE_LOSS] || columns[ROLE_COST]))
        cli_usage("--time gives speed-up, which uses no throughput, loss or cost");
}

int main(int argc, char **argv)
{
    cli_start("scalability", help);
    struct scale_job job = {.loss_limit = 0.01};
    options_read(&job, argc, argv);
    if (job.command)
        scale_job_run(&job);
    else
        scale_job_read(&job, argv + optind, (size_t)(argc - optind));
    scale_job_write(&job);
    scale_job_free(&job);
    return tables_finish(&job.tables, job.incomplete ? STATUS_PARTIAL : STATUS_COMPLETE);
}
