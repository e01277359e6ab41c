/* Reading tbon-spawn's options, and checking that they go together. */
#include "cmd/spawn/options.h"

#include <unistd.h>

#include "cmd/spawn/foreign.h"
#include "cmd/spawn/reducer.h"

const char spawn_help[] =
    "usage: tbon-spawn [WHERE] [-k FANOUT] [-r REDUCER] [OPTION...] -- COMMAND...\n"
    "Run COMMAND on many hosts, and REDUCER at every node of a tree over them.\n"
    "Without COMMAND, on a terminal, prompt for commands.\n\n" WHERE_HELP "What runs:\n"
    "  -r CMD              the reducer; without it, text comes back as 'host: line'\n"
    "  --unchecked         do not check that a reducer of text accepts its own output\n"
    "  -q                  keep COMMAND's words as words\n"
    "  --sync POLICY       when a node releases a wave: all, timeout:MS or none\n"
    "  --shell SHELL       run COMMAND in SHELL (default: bash where there is one, else sh)\n"
    "  --sudo[=USER]       run COMMAND, or the copy, under sudo\n"
    "  -u, --timeout S     stop a command after so long; -t is --connect-timeout\n"
    "  -f, --at-once N     run at most N commands at a time\n"
    "  --max-failures N    start no more once N have failed; one at a time, unless -f\n"
    "  --ok-exit LIST      statuses that count as success, as 0 does\n"
    "  --clocks            measure the hosts' clocks; without COMMAND, show them\n"
    "What goes down:\n"
    "  --stdin HOW         all, split, or by:COL (default: stdin is not touched)\n" INPUT_HELP
    "  --down CMD          a filter for the downward direction\n"
    "  --loop              send every wave of the result back to the leaves\n"
    "  --file F            put F in $TBON_FILES, which is on the PATH\n"
    "  --copy PATH... --dest DIR    copy files and folders into DIR on each host\n"
    "  --rcopy PATH... --dest DIR   copy them from each host into DIR/HOST\n"
    "What comes back:\n" OUTPUT_HELP "  -N                  no 'host: ' before lines\n"
    "  -b, --diff          equal outputs together; or how they differ from the commonest\n"
    "  --report            the table host,state,exit,stdout,stderr\n"
    "  -S                  exit with the largest status of any command\n"
    "  --outdir DIR        each leaf's stdout in DIR/HOST\n"
    "  --failed F          the hosts that did not succeed, for --hostfile\n"
    "  --stats F           a row for each node\n"
    "Held trees:\n"
    "  --hold SOCK         keep the tree open in the background\n"
    "  --idle S            until it has not been used for so long (default 1h)\n"
    "  --via SOCK          run COMMAND on it, or on those of its hosts that -w names; or:\n"
    "  --add LIST, --drop LIST, --list, --close\n\n"
    "example: tbon-spawn -bw 'n[1-512]' uname -r\n";

enum {
    OPTION_MAX_FAILURES = OPTION_WHERE_END,
    OPTION_OK_EXIT,
    OPTION_SHELL,
    OPTION_SUDO,
    OPTION_RCOPY,
    OPTION_DEST,
    OPTION_DIFF,
    OPTION_REPORT,
    OPTION_UNCHECKED,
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

/* The options before --hold are those that need a command. */
static const struct option long_options[] = {
    {"reducer", required_argument, NULL, 'r'},
    {"quote", no_argument, NULL, 'q'},
    {"no-label", no_argument, NULL, 'N'},
    {"sync", required_argument, NULL, OPTION_SYNC},
    {"timeout", required_argument, NULL, 'u'},
    {"at-once", required_argument, NULL, 'f'},
    {"max-failures", required_argument, NULL, OPTION_MAX_FAILURES},
    {"ok-exit", required_argument, NULL, OPTION_OK_EXIT},
    {"shell", required_argument, NULL, OPTION_SHELL},
    {"sudo", optional_argument, NULL, OPTION_SUDO},
    {"copy", no_argument, NULL, 'c'},
    {"rcopy", no_argument, NULL, OPTION_RCOPY},
    {"dest", required_argument, NULL, OPTION_DEST},
    {"gather", no_argument, NULL, 'b'},
    {"diff", no_argument, NULL, OPTION_DIFF},
    {"report", no_argument, NULL, OPTION_REPORT},
    {"worst-exit", no_argument, NULL, 'S'},
    {"unchecked", no_argument, NULL, OPTION_UNCHECKED},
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
    {0},
};

static void stdin_option(struct run_options *run, const char *how)
{
    run->partition_column = strncmp(how, "by:", 3) == 0 && how[3] ? how + 3 : NULL;
    if (run->partition_column)
        run->partitioning = PARTITION_BY;
    else if (strcmp(how, "all") == 0 || strcmp(how, "split") == 0)
        run->partitioning = *how == 'a' ? PARTITION_ALL : PARTITION_SPLIT;
    else
        cli_usage("--stdin takes all, split or by:COL, not '%s'", how);
}

static void ok_exits_add(struct rank_set *exits, const char *list)
{
    char *copy = memory_string(list), *rest = copy;
    for (char *first; (first = strsep(&rest, ","));) {
        char *last = *first ? strchr(first + 1, '-') : NULL;
        if (last)
            *last++ = '\0';
        int64_t low = cli_integer("--ok-exit", first, 0, 255);
        int64_t high = last ? cli_integer("--ok-exit", last, low, 255) : low;
        rank_set_add(exits, (uint32_t)low, (uint32_t)high + 1);
    }
    free(copy);
}

static const char *not_empty(const char *option, const char *value)
{
    if (!*value)
        cli_usage("%s needs a value", option);
    return value;
}

/* Takes an option that says what runs, and how. */
static bool command_option(struct run_options *run, int option)
{
    struct job *job = &run->job;
    if (option == 'r')
        run->reducer = optarg;
    else if (option == OPTION_UNCHECKED)
        run->unchecked = true;
    else if (option == 'q')
        run->quotes = true;
    else if (option == OPTION_SHELL)
        run->shell = not_empty("--shell", optarg);
    else if (option == OPTION_SUDO)
        run->sudo_user = optarg ? not_empty("--sudo=", optarg) : "root";
    else if (option == 'u')
        job->timeout = cli_duration("--timeout", optarg);
    else if (option == 'f')
        job->at_once = (uint32_t)cli_integer("--at-once", optarg, 1, LEAVES_MAX);
    else if (option == OPTION_MAX_FAILURES)
        job->max_failures = (uint32_t)cli_integer("--max-failures", optarg, 1, LEAVES_MAX);
    else if (option == OPTION_OK_EXIT)
        ok_exits_add(&job->ok_exits, optarg);
    else if (option == OPTION_CLOCKS || option == OPTION_LOOP)
        job->flags |= option == OPTION_LOOP ? JOB_LOOP : JOB_CLOCKS;
    else
        return false;
    return true;
}

static void copying_choose(struct run_options *run, enum copying copying)
{
    if (run->copying && run->copying != copying)
        cli_usage("give --copy or --rcopy, not both");
    run->copying = copying;
}

static bool input_option(struct run_options *run, int option)
{
    if (option == OPTION_DOWN)
        run->down_filter = optarg;
    else if (option == OPTION_STDIN)
        stdin_option(run, optarg);
    else if (option == OPTION_FILE)
        run->files[run->file_count++] = optarg;
    else if (option == 'c' || option == OPTION_RCOPY)
        copying_choose(run, option == 'c' ? COPY_OUT : COPY_BACK);
    else if (option == OPTION_DEST)
        run->destination = not_empty("--dest", optarg);
    else
        return false;
    return true;
}

/* As in clush, --diff may be given with -b. */
static void display_choose(struct run_options *run, enum display display)
{
    if (run->display && (run->display == DISPLAY_REPORT) != (display == DISPLAY_REPORT))
        cli_usage("give -b or --report, not both");
    run->display = MAX(run->display, display);
}

static bool output_option(struct run_options *run, int option)
{
    if (option == OPTION_OUTDIR)
        run->outdir = optarg;
    else if (option == OPTION_FAILED)
        run->failed_path = optarg;
    else if (option == OPTION_STATS)
        run->stats_path = optarg;
    else if (option == 'N')
        run->unlabelled = true;
    else if (option == 'S')
        run->gives_worst_exit = true;
    else if (option == 'b' || option == OPTION_DIFF)
        display_choose(run, option == 'b' ? DISPLAY_CLASSES : DISPLAY_DIFFERENCES);
    else if (option == OPTION_REPORT)
        display_choose(run, DISPLAY_REPORT);
    else
        return tables_option(&run->tables, option);
    return true;
}

static void held_option(struct spawn_options *options, int option)
{
    if (option == OPTION_HOLD)
        options->hold = optarg;
    else if (option == OPTION_VIA)
        options->via = optarg;
    else if (option == OPTION_IDLE)
        options->idle = cli_duration("--idle", optarg);
    else if (option == OPTION_ADD || option == OPTION_DROP)
        where_list_add(option == OPTION_ADD ? options->added : options->dropped, optarg);
    options->lists |= option == OPTION_LIST;
    options->closes |= option == OPTION_CLOSE;
}

/* The folder that the paths are all in, if they are absolute and there is one; or NULL. */
static const char *common_folder(const char *const *paths, size_t count)
{
    static struct buffer folder;
    for (size_t i = 0; i < count; i++) {
        size_t end = strlen(paths[i]);
        while (end > 1 && paths[i][end - 1] == '/')
            end--;
        if (*paths[i] != '/' || paths[i][end - 1] == '.')
            return NULL;
        const char *slash = memrchr(paths[i], '/', end);
        struct span own = {paths[i], (size_t)(slash + 1 - paths[i])};
        if (i == 0)
            buffer_put(&folder, own.data, own.length);
        if (!span_equal(own, buffer_span(&folder)))
            return NULL;
    }
    return count ? buffer_string(&folder) : NULL;
}

static void copy_check(const struct run_options *run, bool has_command)
{
    if (!run->copying && run->destination)
        cli_usage("--dest goes with --copy or --rcopy");
    if (!run->copying)
        return;
    if (!run->path_count || !run->destination)
        cli_usage("a copy needs its paths and a folder to go in: --%s PATH... --dest DIR",
                  run->copying == COPY_OUT ? "copy" : "rcopy");
    if (has_command || run->reducer || run->partitioning || run->down_filter || run->file_count ||
        run->outdir || run->job.ok_exits.count || (run->job.flags & (JOB_LOOP | JOB_CLOCKS)))
        cli_usage(
            "a copy is a run of its own, without a COMMAND or the options of its input and output");
}

static void run_check(const struct run_options *run)
{
    const struct job *job = &run->job;
    if (run->reducer)
        reducer_check(run->reducer);
    if ((job->flags & JOB_LOOP) && (job->sync.kind != SYNC_ALL || job->at_once))
        cli_usage("--loop needs every leaf for every wave: --sync all, and no --at-once or "
                  "--max-failures");
    if (run->display && (run->reducer || (job->flags & JOB_LOOP)))
        cli_usage(
            "-b, --diff and --report show each leaf's own text, so they go with no -r or --loop");
    if (run->display && run->display != DISPLAY_REPORT && run->tables.format_name)
        cli_usage("-b and --diff write text; for a table use --report");
}

static void options_check(struct spawn_options *options, bool has_command)
{
    const struct job *job = &options->run.job;
    bool manages = hostlist_count(options->added) || hostlist_count(options->dropped) ||
                   options->lists || options->closes;
    const struct run_options *run = &options->run;
    copy_check(run, has_command);
    options->runs = has_command || run->file_count || run->copying || (job->flags & JOB_CLOCKS);
    options->prompts = !options->runs && !manages && !options->hold && !run->partitioning &&
                       !run->down_filter && isatty(STDIN_FILENO) && isatty(STDERR_FILENO);
    options->runs |= options->prompts;
    if (options->hold && options->via)
        cli_usage("give --hold or --via, not both");
    if (manages && !options->via)
        cli_usage("--add, --drop, --list and --close go with --via");
    if (options->via && options->where.tree_only_option)
        cli_usage("%s goes with --hold: a held tree keeps its shape and settings",
                  options->where.tree_only_option);
    if (options->via && options->where.has_hosts && !hostlist_count(options->where.hosts))
        cli_usage("the list of hosts is empty");
    if (!has_command && !options->prompts &&
        (options->run.reducer || (!options->runs && !manages && !options->hold)))
        cli_usage("give a COMMAND");
    if (!options->runs && options->run_only_option)
        cli_usage("--%s goes with a COMMAND: each run on a held tree has its own",
                  options->run_only_option);
    if (!options->runs && options->via &&
        (options->where.has_hosts || hostlist_count(options->where.excluded)))
        cli_usage("with --via, -w and -x choose the hosts of a COMMAND");
    if (options->idle >= 0 && !options->hold)
        cli_usage("--idle goes with --hold");
    run_check(run);
}

/* Returns the next option, or -1 at the command. The paths of a copy may stand among the options.
 */
static int option_next(struct run_options *run, int argc, char **argv)
{
    static const char letters[] =
        "+r:qNbcSf:u:t:" FOREIGN_LETTERS WHERE_LETTERS INPUT_LETTERS OUTPUT_LETTERS;
    while (run->copying && optind < argc && argv[optind][0] != '-')
        run->paths[run->path_count++] = argv[optind++];
    foreign_refuse_word(argv[optind]);
    int option = cli_option(argc, argv, letters, long_options);
    foreign_refuse_letter(option);
    foreign_refuse_value(option, optarg);
    return option == 't' ? OPTION_CONNECT_TIMEOUT : option;
}

void spawn_options_read(struct spawn_options *options, int argc, char **argv)
{
    *options = (struct spawn_options){
        .where = where_new(), .added = hostlist_new(), .dropped = hostlist_new(), .idle = -1};
    options->run.files = memory_new((size_t)argc, sizeof(char *));
    struct run_options *run = &options->run;
    run->paths = memory_new((size_t)argc, sizeof(char *));
    for (int option; (option = option_next(run, argc, argv)) != -1;) {
        if (!where_option(&options->where, option) && !command_option(run, option) &&
            !input_option(run, option) && !output_option(run, option))
            held_option(options, option);
        for (const struct option *known = long_options; known->val != OPTION_HOLD; known++)
            if (known->val == option)
                options->run_only_option = known->name;
    }
    options->run.job.sync = options->run.tables.input.sync;
    if (run->job.max_failures && !run->job.at_once)
        run->job.at_once = 1;
    if (run->copying && !run->path_count)
        while (optind < argc)
            run->paths[run->path_count++] = argv[optind++];
    if (run->copying == COPY_OUT && !run->destination)
        run->destination = common_folder(run->paths, run->path_count);
    options->words = argv + 1;
    options->command = argv + optind;
    options_check(options, optind < argc);
    if (!options->prompts)
        run_prepare(&options->run, argv + optind, options->via != NULL);
}
