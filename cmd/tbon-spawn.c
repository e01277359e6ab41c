/* tbon-spawn: start a tree, run a command at its leaves and a reducer at every node. */
#include <math.h>
#include <unistd.h>

#include "cli/front.h"
#include "cli/front_where.h"
#include "launch/shell.h"
#include "launch/site.h"

static const char help[] =
    "usage: tbon-spawn [WHERE] [-k FANOUT] [-r REDUCER] [OPTION...] -- COMMAND...\n"
    "Run COMMAND on many hosts, and REDUCER at every node of a tree over them.\n\n" WHERE_HELP
    "What runs:\n"
    "  -r CMD              the reducer; without it, text comes back as 'host: line'\n"
    "  -q                  keep COMMAND's words as words\n"
    "  --sync POLICY       when a node releases a wave: all, timeout:MS or none\n"
    "  --timeout S         stop a command after so long\n"
    "  --at-once N         run at most N commands at a time\n"
    "  --clocks            measure the hosts' clocks; without COMMAND, show them\n"
    "What goes down:\n"
    "  --stdin HOW         all, split, or by:COL (default: stdin is not touched)\n" INPUT_HELP
    "  --down CMD          a filter for the downward direction\n"
    "  --loop              send every wave of the result back to the leaves\n"
    "  --file F            put F in $TBON_FILES, which is on the PATH\n"
    "What comes back:\n" OUTPUT_HELP "  -N                  no 'host: ' before lines\n"
    "  --outdir DIR        each leaf's stdout in DIR/HOST\n"
    "  --failed F          the hosts that did not succeed, for --hostfile\n"
    "  --stats F           a row for each node\n"
    "Held trees:\n"
    "  --hold SOCK         keep the tree open in the background\n"
    "  --idle S            until it has not been used for so long (default 1h)\n"
    "  --via SOCK          run COMMAND on it, or on those of its hosts that -w names; or:\n"
    "  --add LIST, --drop LIST, --list, --close\n\n"
    "example: tbon-spawn -w 'n[1-512]' -r 'tbon-reduce classes' -- uname -r\n";

enum {
    OPTION_TIMEOUT = OPTION_WHERE_END,
    OPTION_AT_ONCE,
    OPTION_CLOCKS,
    OPTION_STDIN,
    OPTION_DOWN,
    OPTION_LOOP,
    OPTION_FILE,
    OPTION_OUTDIR,
    OPTION_FAILED,
    OPTION_STATS,
    OPTION_HOLD,
    OPTION_IDLE,
    OPTION_VIA,
    OPTION_ADD,
    OPTION_DROP,
    OPTION_LIST,
    OPTION_CLOSE,
};

enum { IDLE_SECONDS = 3600 };

struct request {
    struct where where;
    struct errand errand;
    const char *reducer, *down_filter, *hold, *via;
    struct hostlist *added, *dropped;
    const char *run_option; /* one that was given and that only a run can obey, or NULL */
    double idle;            /* below 0 if not given */
    bool keeps_words, lists, closes, runs;
};

static void stdin_option(struct errand *errand, const char *how)
{
    errand->deal_column = strncmp(how, "by:", 3) == 0 && how[3] ? how + 3 : NULL;
    if (errand->deal_column)
        errand->dealing = DEAL_BY;
    else if (strcmp(how, "all") == 0 || strcmp(how, "split") == 0)
        errand->dealing = *how == 'a' ? DEAL_ALL : DEAL_SPLIT;
    else
        cli_usage("--stdin takes all, split or by:COL, not '%s'", how);
}

static bool errand_option(struct errand *errand, int option)
{
    struct job *job = &errand->job;
    if (option == OPTION_TIMEOUT)
        job->timeout = cli_duration("--timeout", optarg);
    else if (option == OPTION_AT_ONCE)
        job->at_once = (uint32_t)cli_integer("--at-once", optarg, 1, LEAVES_MOST);
    else if (option == OPTION_CLOCKS || option == OPTION_LOOP)
        job->flags |= option == OPTION_LOOP ? JOB_LOOP : JOB_CLOCKS;
    else if (option == OPTION_STDIN)
        stdin_option(errand, optarg);
    else if (option == OPTION_FILE)
        errand->files[errand->file_count++] = optarg;
    else if (option == OPTION_OUTDIR)
        errand->outdir = optarg;
    else if (option == OPTION_FAILED)
        errand->failed_path = optarg;
    else if (option == OPTION_STATS)
        errand->stats_path = optarg;
    else if (option == 'N')
        errand->unlabelled = true;
    else
        return tables_option(&errand->tables, option);
    return true;
}

static void request_option(struct request *request, int option)
{
    if (option == 'r')
        request->reducer = optarg;
    else if (option == OPTION_DOWN)
        request->down_filter = optarg;
    else if (option == OPTION_HOLD)
        request->hold = optarg;
    else if (option == OPTION_VIA)
        request->via = optarg;
    else if (option == OPTION_IDLE)
        request->idle = cli_duration("--idle", optarg);
    else if (option == OPTION_ADD || option == OPTION_DROP)
        where_list_add(option == OPTION_ADD ? request->added : request->dropped, optarg);
    request->keeps_words |= option == 'q';
    request->lists |= option == OPTION_LIST;
    request->closes |= option == OPTION_CLOSE;
}

static void options_read(struct request *request, int argc, char **argv)
{
    /* Those before --hold are a run's. */
    static const struct option options[] = {{"reducer", required_argument, NULL, 'r'},
                                            {"quote", no_argument, NULL, 'q'},
                                            {"no-label", no_argument, NULL, 'N'},
                                            {"sync", required_argument, NULL, OPTION_SYNC},
                                            {"timeout", required_argument, NULL, OPTION_TIMEOUT},
                                            {"at-once", required_argument, NULL, OPTION_AT_ONCE},
                                            {"clocks", no_argument, NULL, OPTION_CLOCKS},
                                            {"stdin", required_argument, NULL, OPTION_STDIN},
                                            {"down", required_argument, NULL, OPTION_DOWN},
                                            {"loop", no_argument, NULL, OPTION_LOOP},
                                            {"file", required_argument, NULL, OPTION_FILE},
                                            {"outdir", required_argument, NULL, OPTION_OUTDIR},
                                            {"failed", required_argument, NULL, OPTION_FAILED},
                                            {"stats", required_argument, NULL, OPTION_STATS},
                                            {"hold", required_argument, NULL, OPTION_HOLD},
                                            {"idle", required_argument, NULL, OPTION_IDLE},
                                            {"via", required_argument, NULL, OPTION_VIA},
                                            {"add", required_argument, NULL, OPTION_ADD},
                                            {"drop", required_argument, NULL, OPTION_DROP},
                                            {"list", no_argument, NULL, OPTION_LIST},
                                            {"close", no_argument, NULL, OPTION_CLOSE},
                                            WHERE_OPTIONS,
                                            INPUT_OPTIONS,
                                            OUTPUT_OPTIONS,
                                            {0}};
    request->errand.files = memory_new((size_t)argc, sizeof(char *));
    static const char letters[] = "+r:qN" WHERE_LETTERS INPUT_LETTERS OUTPUT_LETTERS;
    for (int option; (option = cli_option(argc, argv, letters, options)) != -1;) {
        if (!where_option(&request->where, option) && !errand_option(&request->errand, option))
            request_option(request, option);
        for (const struct option *known = options; known->val != OPTION_HOLD; known++)
            if (known->val == option)
                request->run_option = known->name;
    }
}

static void request_check(struct request *request, bool has_command)
{
    const struct errand *errand = &request->errand;
    const struct job *job = &errand->job;
    bool manages = hostlist_count(request->added) || hostlist_count(request->dropped) ||
                   request->lists || request->closes;
    request->runs = has_command || errand->file_count || (job->flags & JOB_CLOCKS);
    if (request->hold && request->via)
        cli_usage("give --hold or --via, not both");
    if (manages && !request->via)
        cli_usage("--add, --drop, --list and --close go with --via");
    if (request->via && request->where.shapes_tree)
        cli_usage("%s goes with --hold: a held tree keeps its shape and settings",
                  request->where.shapes_tree);
    if (request->via && request->where.has_hosts && !hostlist_count(request->where.hosts))
        cli_usage("the list of hosts is empty");
    if (!has_command && (request->reducer || (!request->runs && !manages && !request->hold)))
        cli_usage("give a COMMAND");
    if (!request->runs && request->run_option)
        cli_usage("--%s goes with a COMMAND: each run on a held tree has its own",
                  request->run_option);
    if (!request->runs && request->via &&
        (request->where.has_hosts || hostlist_count(request->where.excluded)))
        cli_usage("with --via, -w and -x choose the hosts of a COMMAND");
    if (request->idle >= 0 && !request->hold)
        cli_usage("--idle goes with --hold");
    const char *format = request->reducer ? strstr(request->reducer, " --to") : NULL;
    if (format && strstr(request->reducer, "tbon-reduce ") && !strstr(format, "rec"))
        cli_warn(
            "warning: the reducer will read its own text as raw rows; give --to to tbon-spawn");
    if ((job->flags & JOB_LOOP) && (job->sync.kind != SYNC_ALL || job->at_once))
        cli_usage("--loop needs every leaf for every wave: --sync all, and no --at-once");
}

static char *command_join(char *const *words, bool keeps_words)
{
    struct buffer command = {0};
    for (char *const *word = words; *word; word++) {
        buffer_put(&command, " ", word > words);
        if (keeps_words)
            shell_quote(&command, *word);
        else
            buffer_put_text(&command, *word);
    }
    buffer_put(&command, ":", !*words);
    return buffer_string(&command);
}

static void job_complete(struct request *request, char *const *words)
{
    struct errand *errand = &request->errand;
    struct job *job = &errand->job;
    if (!errand->dealing && (request->down_filter || (job->flags & JOB_LOOP)))
        errand->dealing = DEAL_ALL;
    /* Rows are dealt by what the filter writes, so there it runs once, at the front. */
    bool at_front = errand->dealing > DEAL_ALL;
    errand->deal_filter = at_front ? request->down_filter : NULL;
    errand->shows_clocks = !*words && (job->flags & JOB_CLOCKS);
    job->command = command_join(words, request->keeps_words);
    job->reducer = memory_string(request->reducer ? request->reducer : "");
    job->down_filter = memory_string(request->down_filter && !at_front ? request->down_filter : "");
    job->directory = request->via ? getcwd(NULL, 0) : NULL;
    if (!job->directory)
        job->directory = memory_string("");
    job->flags |= (errand->dealing ? JOB_STDIN : 0) | (errand->file_count ? JOB_FILES : 0) |
                  (errand->outdir ? JOB_RAW : 0) | (isatty(STDERR_FILENO) ? JOB_PROGRESS : 0) |
                  (errand->stats_path || errand->shows_clocks ? JOB_STATS : 0);
}

/* Failure outweighs a partial result, which outweighs a complete one. */
static int status_worse(int status, int other)
{
    return status == STATUS_FAILED || other == STATUS_COMPLETE ? status : other;
}

static int tree_open(struct front *front, struct request *request)
{
    struct where *where = &request->where;
    if (request->via) {
        front_join(front, request->via);
        if (hostlist_count(request->dropped))
            front_drop(front, request->dropped);
        return hostlist_count(request->added) ? (int)front_add(front, request->added) : 0;
    }
    struct plan *plan = where_plan(where);
    if (!request->hold) {
        front_start(front, &where->settings, plan);
        return STATUS_COMPLETE;
    }
    double idle = request->idle < 0 ? IDLE_SECONDS : request->idle;
    front_hold(front, &where->settings, plan, request->hold, idle > 0 ? idle : INFINITY);
    enum status status = front_settle(front, 0);
    request->closes = status == STATUS_FAILED;
    return (int)status;
}

/* How a parent starts a node: see launch/reach.c. */
static int node_run(const char *kind)
{
    struct error error;
    if (site_run_node(strcmp(kind, "local") == 0    ? SITE_LOCAL
                      : strcmp(kind, "remote") == 0 ? SITE_REMOTE
                                                    : SITE_STAND_IN,
                      &error) < 0)
        cli_die(&error);
    return STATUS_COMPLETE;
}

int main(int argc, char **argv)
{
    cli_start("tbon-spawn", help);
    if (argc == 2 && strncmp(argv[1], "--node=", strlen("--node=")) == 0)
        return node_run(argv[1] + strlen("--node="));
    static struct request request;
    request = (struct request){
        .where = where_new(), .added = hostlist_new(), .dropped = hostlist_new(), .idle = -1};
    options_read(&request, argc, argv);
    request.errand.job.sync = request.errand.tables.input.sync;
    request_check(&request, optind < argc);
    job_complete(&request, argv + optind);
    front_check_files(&request.errand);

    static struct front front;
    int status = tree_open(&front, &request);
    if (request.runs && status != STATUS_FAILED) {
        front_select(&front, request.where.hosts, request.where.excluded,
                     &request.errand.job.selected);
        status = status_worse(status, front_run(&front, &request.errand));
    }
    if (request.lists)
        status = status_worse(status, front_list(&front, &request.errand.tables));
    if (request.closes)
        front_quit(&front);
    front_leave(&front);
    return status;
}
