/* mbfd-place: assign tasks to nodes under non-linear load. */
#include <math.h>
#include <strings.h>
#include <unistd.h>

#include "base/io.h"
#include "base/number.h"
#include "cli/place_job.h"
#include "cli/progress.h"
#include "place/best.h"
#include "place/bound.h"
#include "place/greedy.h"

static const char help[] =
    "usage: mbfd-place --nodes N|LIST|FILE [--capacity C] [--eta FILE] [OPTION...] [TASKS...]\n"
    "Assign tasks to as few nodes as will hold them, allowing for load that grows non-linearly.\n\n"
    "TASKS has task,load and may have type (pal, hd, nil), streams, service, and node for those\n"
    "that already run. The result is that table with node and node_load filled in.\n\n"
    "  --nodes N|LIST|FILE a count, hosts such as n[1-8], or a table of node,capacity\n"
    "  --capacity C|COL    of a node that states none (default 1), or the column that states it\n"
    "  --eta FILE          the correction: type,streams,factor, as mbfd-calibrate writes it\n"
    "  --limits COLS       further limits: memory,gpus=gpu or none (default: the numeric\n"
    "                      columns that both tables have)\n"
    "  --algorithm NAME    mbfd (default); bfd, which ignores the correction; or best\n"
    "  --time-limit S      best: search for at most so long\n"
    "  --steps N           best: search for N million steps, repeatably (default 500)\n"
    "  --balance           spread the load over all nodes instead\n"
    "  --partial           place what fits, and exit 3 if something does not\n"
    "  --summary           write only the nodes used, their cost and a lower bound\n"
    "  --task COL, --load COL, --type COL, --streams COL, --service COL, --node COL\n"
    "                      the columns, if they are called something else\n" INPUT_HELP OUTPUT_HELP
    "\nexample: mbfd-place --nodes 'n[1-8]' --eta eta.csv tasks.csv -o placed.csv\n";

enum {
    OPTION_COLUMN = OPTION_OWN, /* one for each of the tasks' roles */
    OPTION_NODES = OPTION_COLUMN + TASK_LIMITS,
    OPTION_CAPACITY,
    OPTION_ETA,
    OPTION_LIMITS,
    OPTION_ALGORITHM,
    OPTION_TIME_LIMIT,
    OPTION_STEPS,
    OPTION_BALANCE,
    OPTION_PARTIAL,
    OPTION_SUMMARY,
};

enum { STEPS_UNIT = 1000000, STEPS_USUAL = 500 };
enum algorithm { ALGORITHM_MBFD, ALGORITHM_BFD, ALGORITHM_BEST };

struct request {
    struct place_job job;
    enum algorithm algorithm;
    double time_limit; /* or infinity */
    int64_t steps;     /* or -1 */
    bool balance, partial, summary;
    double start;
};

static enum algorithm algorithm_named(const char *name)
{
    static const char *const names[] = {"mbfd", "bfd", "best"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(name, names[i]) == 0)
            return (enum algorithm)i;
    cli_usage("--algorithm takes mbfd, bfd or best, not '%s'", name);
}

static void capacity_option(struct place_job *job, const char *text)
{
    struct number number;
    job->capacity_given = true;
    if (number_parse_styled(span_of(text), (struct number_style){'.', true}, &number) < NUMBER_INT)
        job->capacity_column = text;
    else if (number.real > 0 && number.real <= AMOUNT_MOST)
        job->capacity = number.real;
    else
        cli_usage("--capacity must be over 0 and at most %g, not %s", AMOUNT_MOST, text);
}

static void option_take(struct request *request, int option)
{
    struct place_job *job = &request->job;
    if (option >= OPTION_COLUMN && option < OPTION_NODES)
        job->columns[option - OPTION_COLUMN] = optarg;
    else if (option == OPTION_NODES && job->nodes_text)
        cli_usage("give --nodes once, with commas between the hosts");
    else if (option == OPTION_NODES)
        job->nodes_text = optarg;
    else if (option == OPTION_CAPACITY)
        capacity_option(job, optarg);
    else if (option == OPTION_ETA && job->eta_path)
        cli_usage("give --eta once, with all the types in one table");
    else if (option == OPTION_ETA)
        job->eta_path = optarg;
    else if (option == OPTION_LIMITS && job->limits)
        cli_usage("give --limits once, with commas between the columns");
    else if (option == OPTION_LIMITS)
        job->limits = optarg;
    else if (option == OPTION_ALGORITHM)
        request->algorithm = algorithm_named(optarg);
    else if (option == OPTION_TIME_LIMIT)
        request->time_limit = cli_duration("--time-limit", optarg);
    else if (option == OPTION_STEPS)
        request->steps = cli_integer("--steps", optarg, 0, INT64_MAX / STEPS_UNIT);
    else
        tables_option(&job->tables, option);
    request->balance |= option == OPTION_BALANCE;
    request->partial |= option == OPTION_PARTIAL;
    request->summary |= option == OPTION_SUMMARY;
}

static void options_read(struct request *request, int argc, char **argv)
{
    static const struct option options[] = {
        {"task", required_argument, NULL, OPTION_COLUMN + TASK_NAME},
        {"load", required_argument, NULL, OPTION_COLUMN + TASK_LOAD},
        {"type", required_argument, NULL, OPTION_COLUMN + TASK_TYPE},
        {"streams", required_argument, NULL, OPTION_COLUMN + TASK_STREAMS},
        {"service", required_argument, NULL, OPTION_COLUMN + TASK_SERVICE},
        {"node", required_argument, NULL, OPTION_COLUMN + TASK_NODE},
        {"nodes", required_argument, NULL, OPTION_NODES},
        {"capacity", required_argument, NULL, OPTION_CAPACITY},
        {"eta", required_argument, NULL, OPTION_ETA},
        {"limits", required_argument, NULL, OPTION_LIMITS},
        {"algorithm", required_argument, NULL, OPTION_ALGORITHM},
        {"time-limit", required_argument, NULL, OPTION_TIME_LIMIT},
        {"steps", required_argument, NULL, OPTION_STEPS},
        {"balance", no_argument, NULL, OPTION_BALANCE},
        {"partial", no_argument, NULL, OPTION_PARTIAL},
        {"summary", no_argument, NULL, OPTION_SUMMARY},
        INPUT_OPTIONS,
        OUTPUT_OPTIONS,
        {0}};
    for (int option;
         (option = cli_option(argc, argv, INPUT_LETTERS OUTPUT_LETTERS, options)) != -1;)
        option_take(request, option);
    const struct place_job *job = &request->job;
    if (!job->nodes_text)
        cli_usage("name the nodes with --nodes: a count, a host list or a file");
    bool searches = request->algorithm == ALGORITHM_BEST;
    if (!searches && (request->steps >= 0 || isfinite(request->time_limit)))
        cli_usage("--steps and --time-limit go with --algorithm best");
    if (searches && request->balance)
        cli_usage("--balance uses every node, and best as few as it can: choose one");
    int from_stdin = (optind == argc) + (strcmp(job->nodes_text, "-") == 0) +
                     (job->eta_path && strcmp(job->eta_path, "-") == 0);
    for (int i = optind; i < argc; i++)
        from_stdin += strcmp(argv[i], "-") == 0;
    if (from_stdin > 1)
        cli_usage("only one of the tables can come from stdin");
}

static bool time_is_up(void *context)
{
    const struct request *request = context;
    double spent = io_now() - request->start;
    progress_show("searching for fewer nodes: %.0f s", spent);
    return spent >= request->time_limit;
}

/* Returns the lower bound, if it has come by one. */
static size_t tasks_place(struct request *request, struct placement *placement)
{
    if (request->algorithm != ALGORITHM_BEST) {
        greedy_place(placement, request->balance ? STRATEGY_BALANCE : STRATEGY_CONCENTRATE,
                     request->partial);
        return 0;
    }
    struct budget budget = {.most = UINT64_MAX, .expired = time_is_up, .context = request};
    if (request->steps >= 0 || isinf(request->time_limit))
        budget.most = (uint64_t)(request->steps >= 0 ? request->steps : STEPS_USUAL) * STEPS_UNIT;
    request->start = io_now();
    size_t bound = best_place(placement, request->partial, &budget);
    progress_clear();
    return bound;
}

int main(int argc, char **argv)
{
    cli_start("mbfd-place", help);
    struct request request = {.job.capacity = 1, .time_limit = INFINITY, .steps = -1};
    options_read(&request, argc, argv);
    struct place_job *job = &request.job;
    place_job_load(job, argv + optind, (size_t)(argc - optind));

    /* bfd decides without the correction, and is then judged with it. */
    struct problem planned = job->problem;
    if (request.algorithm == ALGORITHM_BFD)
        planned.correction = (struct correction){0};
    struct placement placement;
    placement_start(&placement, &planned);
    size_t bound = tasks_place(&request, &placement), unplaced = placement.unplaced_count;
    if (unplaced)
        place_refusals_tell(job, &placement);
    if (unplaced && !request.partial)
        cli_fail("%zu of %zu tasks found no node, so nothing is written; --partial places the rest",
                 unplaced, planned.task_count);
    bool summarises = request.summary || isatty(STDERR_FILENO);
    if (summarises && !bound)
        bound = bound_nodes(&placement, false);
    planned.correction = job->problem.correction;

    place_overloads_tell(job, &placement);
    if (summarises)
        place_summary_give(job, &placement, bound, request.summary);
    if (!request.summary)
        place_result_write(job, &placement);
    placement_free(&placement);
    place_job_free(job);
    return tables_finish(&job->tables, unplaced ? STATUS_PARTIAL : STATUS_COMPLETE);
}
