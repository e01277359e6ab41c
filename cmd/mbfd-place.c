/* mbfd-place: assign tasks to nodes under non-linear load. */
#include <math.h>
#include <unistd.h>

#include "base/io.h"
#include "base/number.h"
#include "cli/progress.h"
#include "cmd/place/job.h"

static const char help[] =
    "usage: mbfd-place --nodes N|LIST|FILE [OPTION...] [TASKS...]\n"
    "       mbfd-place --capacity cpu=32,memory=128Gi [OPTION...] [TASKS...]\n"
    "Assign tasks to as few nodes as will hold them, allowing for load that grows non-linearly.\n\n"
    "TASKS has task and load or cpu; it may have memory, gpu, replicas, type, streams, service,\n"
    "and node for those that already run. The result is that table with node and node_load.\n\n"
    "  --nodes N|LIST|FILE a count, hosts such as n[1-8], or a table, as sinfo or kubectl print\n"
    "  --capacity C|COL    of a node that states none (default 1), or the column that states it\n"
    "  --eta FILE          the correction: type,streams,factor, as mbfd-calibrate writes it\n"
    "  --limits COLS       further limits: memory,gpus=gpu or none (default: all that pair up)\n"
    "  --match COLS        labels that a task and its node must share\n"
    "  --apart COL         never put two tasks with the same value on a node\n"
    "  --devices COL       whole or shared GPUs, device by device\n"
    "  --priority COL      when not all fit, place the highest first\n"
    "  --headroom SHARE    keep that share of every capacity free\n"
    "  --spare N           keep room for the tasks of any N nodes that die\n"
    "  --drain LIST        move the tasks off those nodes\n"
    "  --consolidate       move running tasks so that nodes become empty\n"
    "  --max-moves N       move at most so many\n"
    "  --price COL         find the cheapest mix of the nodes\n"
    "  --algorithm NAME    mbfd (default); bfd, which ignores the correction; or best\n"
    "  --time-limit S      best: search for at most so long\n"
    "  --steps N           best: search for N million steps, repeatably (default 500)\n"
    "  --balance           spread the load over all nodes instead\n"
    "  --partial           place what fits, and exit 3 if something does not\n"
    "  --summary           write only the nodes used, their cost and a lower bound\n"
    "  --task COL, --load COL, --type COL, --streams COL, --service COL, --node COL, --replicas "
    "COL\n"
    "                      the columns, if they are called something else\n" INPUT_HELP OUTPUT_HELP
    "\nexample: mbfd-place --nodes 'n[1-8]' --eta eta.csv tasks.csv -o placed.csv\n";

enum {
    OPTION_COLUMN = OPTION_OWN, /* one for each of the tasks' roles */
    OPTION_NODES = OPTION_COLUMN + TASK_NAMED,
    OPTION_CAPACITY,
    OPTION_ETA,
    OPTION_LIMITS,
    OPTION_MATCH,
    OPTION_DEVICES,
    OPTION_PRICE,
    OPTION_DRAIN,
    OPTION_HEADROOM,
    OPTION_SPARE,
    OPTION_CONSOLIDATE,
    OPTION_MAX_MOVES,
    OPTION_ALGORITHM,
    OPTION_TIME_LIMIT,
    OPTION_STEPS,
    OPTION_BALANCE,
    OPTION_PARTIAL,
    OPTION_SUMMARY,
};

enum {
    STEPS_UNIT = 1000000,
    STEPS_USUAL = 500,
    STEPS_IN_SECOND = 200 * STEPS_UNIT,
    DEATHS_MAX = 1000
};
enum algorithm { ALGORITHM_MBFD, ALGORITHM_BFD, ALGORITHM_BEST, ALGORITHM_UNSET };

struct request {
    struct place_job job;
    enum algorithm algorithm;
    double time_limit; /* or infinity */
    int64_t steps;     /* or -1 */
    bool summary;
    double start;
};

/* Takes a list such as cpu=32,memory=128Gi. */
static void capacities_add(struct place_job *job, const char *text)
{
    for (struct span rest = span_of(text), item, name; item_take(&rest, ",", &item);) {
        if (!item_take(&item, "=", &name) || !name.length || !item.length)
            cli_usage("--capacity takes a list such as cpu=32,memory=128Gi, not '%s'", text);
        column_list_add(&job->capacities, name);
        column_list_add(&job->capacities, span_trim(item));
    }
}

static void capacity_option(struct place_job *job, const char *text)
{
    struct amount amount;
    if (strchr(text, '='))
        capacities_add(job, text);
    else if (!place_amount_parse(span_of(text), (struct decimal_marks){0}, &amount))
        job->capacity_column = text;
    else if (amount.value > 0 && amount.value <= AMOUNT_MAX)
        job->capacity_text = text;
    else
        cli_usage("--capacity must be over 0 and at most %g, not %s", AMOUNT_MAX, text);
}

static double headroom_of(const char *text)
{
    struct number number;
    if (number_parse_styled(span_of(text), (struct number_style){.point = '.', .share = true},
                            &number) < NUMBER_INT ||
        !(number.real >= 0 && number.real < 1))
        cli_usage("--headroom takes a share under 1, such as 0.2 or 20%%, not '%s'", text);
    return number.real;
}

/* Takes an option whose value is kept as text. False if it is none of them. */
static bool text_option_take(struct place_job *job, int option)
{
    const struct {
        int option;
        const char **value, *advice;
    } all[] = {
        {OPTION_NODES, &job->nodes_text, "--nodes once, with commas between the hosts"},
        {OPTION_DRAIN, &job->drain_list, "--drain once, with commas between the hosts"},
        {OPTION_LIMITS, &job->limit_list, "--limits once, with commas between the columns"},
        {OPTION_MATCH, &job->match_list, "--match once, with commas between the columns"},
        {OPTION_DEVICES, &job->devices_column, "--devices once"},
        {OPTION_PRICE, &job->price_column, "--price once"},
        {OPTION_COLUMN + TASK_APART, &job->columns[TASK_APART], "--apart once"},
    };
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        if (all[i].option != option)
            continue;
        if (*all[i].value)
            cli_usage("give %s", all[i].advice);
        *all[i].value = optarg;
        return true;
    }
    return false;
}

static void option_take(struct request *request, int option)
{
    static const char *const algorithms[] = {"mbfd", "bfd", "best", NULL};
    struct place_job *job = &request->job;
    if (text_option_take(job, option))
        return;
    if (option >= OPTION_COLUMN && option < OPTION_NODES)
        job->columns[option - OPTION_COLUMN] = optarg;
    else if (option == OPTION_CAPACITY)
        capacity_option(job, optarg);
    else if (option == OPTION_ETA && job->eta_path)
        cli_usage("give --eta once, with all the types in one table");
    else if (option == OPTION_ETA)
        job->eta_path = optarg;
    else if (option == OPTION_HEADROOM)
        job->headroom = headroom_of(optarg);
    else if (option == OPTION_SPARE)
        job->options.deaths = (size_t)cli_integer("--spare", optarg, 0, DEATHS_MAX);
    else if (option == OPTION_MAX_MOVES)
        job->options.max_moves = (size_t)cli_integer("--max-moves", optarg, 0, INT32_MAX);
    else if (option == OPTION_ALGORITHM)
        request->algorithm = (enum algorithm)cli_choice("--algorithm", optarg, algorithms);
    else if (option == OPTION_TIME_LIMIT)
        request->time_limit = cli_duration("--time-limit", optarg);
    else if (option == OPTION_STEPS)
        request->steps = cli_integer("--steps", optarg, 0, INT64_MAX / STEPS_UNIT);
    else if (option == OPTION_BALANCE)
        job->options.strategy = STRATEGY_BALANCE;
    else
        tables_option(&job->tables, option);
    job->options.consolidates |= option == OPTION_CONSOLIDATE;
    job->options.partial |= option == OPTION_PARTIAL;
    request->summary |= option == OPTION_SUMMARY;
}

static void options_settle(struct request *request)
{
    struct place_job *job = &request->job;
    struct place_options *options = &job->options;
    bool balances = options->strategy == STRATEGY_BALANCE;
    if (request->algorithm == ALGORITHM_UNSET)
        request->algorithm = job->price_column && !balances ? ALGORITHM_BEST : ALGORITHM_MBFD;
    options->searches = request->algorithm == ALGORITHM_BEST;
    options->may_move = options->consolidates || job->drain_list;
    if (!job->nodes_text && !job->capacity_text && !job->capacities.count)
        cli_usage("name the nodes with --nodes: a count, a host list or a file; or ask how many "
                  "are needed with --capacity");
    if (!options->searches && !options->may_move &&
        (request->steps >= 0 || isfinite(request->time_limit)))
        cli_usage("--steps and --time-limit go with --algorithm best, --drain or --consolidate");
    if (balances && (options->searches || options->consolidates || !job->nodes_text))
        cli_usage("--balance uses every node, and %s as few as it can: choose one",
                  options->searches       ? "best"
                  : options->consolidates ? "--consolidate"
                                          : "--capacity without --nodes");
    if (!options->may_move && options->max_moves != SIZE_MAX)
        cli_usage("--max-moves goes with --consolidate or --drain");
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
        {"replicas", required_argument, NULL, OPTION_COLUMN + TASK_REPLICAS},
        {"nodes", required_argument, NULL, OPTION_NODES},
        {"capacity", required_argument, NULL, OPTION_CAPACITY},
        {"eta", required_argument, NULL, OPTION_ETA},
        {"limits", required_argument, NULL, OPTION_LIMITS},
        {"match", required_argument, NULL, OPTION_MATCH},
        {"apart", required_argument, NULL, OPTION_COLUMN + TASK_APART},
        {"priority", required_argument, NULL, OPTION_COLUMN + TASK_PRIORITY},
        {"devices", required_argument, NULL, OPTION_DEVICES},
        {"price", required_argument, NULL, OPTION_PRICE},
        {"headroom", required_argument, NULL, OPTION_HEADROOM},
        {"spare", required_argument, NULL, OPTION_SPARE},
        {"drain", required_argument, NULL, OPTION_DRAIN},
        {"consolidate", no_argument, NULL, OPTION_CONSOLIDATE},
        {"max-moves", required_argument, NULL, OPTION_MAX_MOVES},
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
    options_settle(request);
    int from_stdin = (optind == argc) + (job->nodes_text && strcmp(job->nodes_text, "-") == 0) +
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
    progress_show("searching: %.0f s", spent);
    return spent >= request->time_limit;
}

static void tasks_place(struct request *request, const struct problem *problem,
                        struct place_outcome *outcome)
{
    struct place_job *job = &request->job;
    if (job->drained_count > job->options.max_moves)
        cli_fail("--drain must move %zu tasks, which is more than --max-moves", job->drained_count);
    job->options.max_moves -= job->drained_count;
    struct budget budget = {.limit = UINT64_MAX, .expired = time_is_up, .context = request};
    if (request->steps >= 0 || isinf(request->time_limit))
        budget.limit = (uint64_t)(request->steps >= 0 ? request->steps : STEPS_USUAL) * STEPS_UNIT;
    if (isfinite(request->time_limit))
        budget.expected = (uint64_t)fmin(request->time_limit * STEPS_IN_SECOND, 0x1p62);
    request->start = io_now();
    planner_run(outcome, problem, &job->options, &budget);
    progress_clear();
}

/* Says what did not fit, and exits unless a result can be written. */
static void outcome_check(const struct request *request, struct place_outcome *outcome)
{
    const struct place_job *job = &request->job;
    size_t unplaced = outcome->placement.unplaced_count;
    place_table_end_tell(job, &outcome->placement);
    if (unplaced)
        place_refusals_tell(job, &outcome->placement);
    if (unplaced && !job->options.partial)
        cli_fail(
            "%zu of %zu tasks found no node, so nothing is written; --partial places the rest%s",
            unplaced, job->problem.task_count,
            job->options.searches || job->options.may_move ? ""
                                                           : ", and --algorithm best may fit more");
    if (outcome->unprotected == NONE)
        return;
    struct buffer scratch = {0};
    struct span name = place_node_name(&job->nodes, outcome->unprotected, &scratch);
    cli_fail(
        "--spare %zu cannot be met: if node %.*s is among those that die, no room is found for "
        "all their tasks",
        job->options.deaths, (int)name.length, name.data);
}

int main(int argc, char **argv)
{
    cli_start("mbfd-place", help);
    struct request request = {.job.options.max_moves = SIZE_MAX,
                              .algorithm = ALGORITHM_UNSET,
                              .time_limit = INFINITY,
                              .steps = -1};
    options_read(&request, argc, argv);
    struct place_job *job = &request.job;
    place_job_load(job, argv + optind, (size_t)(argc - optind));
    place_limits_tell(job);

    /* bfd places tasks without the correction, but its result is checked with it. */
    struct problem planned = job->problem;
    if (request.algorithm == ALGORITHM_BFD)
        planned.correction = (struct correction){0};
    struct place_outcome outcome;
    tasks_place(&request, &planned, &outcome);
    outcome_check(&request, &outcome);
    bool summarises =
        request.summary || isatty(STDERR_FILENO) || !job->nodes_text || job->price_column;
    size_t bound = summarises ? planner_bound(&outcome, &job->options) : 0;
    planned.correction = job->problem.correction;

    place_overloads_tell(job, &outcome.placement);
    place_breaches_tell(job, &outcome.placement);
    if (summarises)
        place_summary_give(job, &outcome, bound, request.summary);
    if (!request.summary)
        place_result_write(job, &outcome);
    enum status status = outcome.placement.unplaced_count ? STATUS_PARTIAL : STATUS_COMPLETE;
    planner_free(&outcome);
    place_job_free(job);
    return tables_finish(&job->tables, status);
}
