/* Reading tbon-query's options, most of which it passes on to the programs that it runs. */
#include "cmd/query/request.h"

#include <errno.h>
#include <limits.h>
#include <time.h>
#include <unistd.h>

#include "base/threads.h"
#include "cli/derive_options.h"
#include "cmd/spawn/pipefail.h"
#include "cmd/spawn/where.h"
#include "launch/shell.h"
#include "query/words.h"

enum { OPTION_EXPLAIN = OPTION_WHERE_END, OPTION_WATCH, OPTION_VIA, OPTION_OF_RUN };

static const struct option tree_options[] = {WHERE_OPTIONS, {0}};
static const struct option input_options[] = {INPUT_OPTIONS, {0}};
static const struct option output_options[] = {OUTPUT_OPTIONS, {0}};

/* clang-format off */
#define RUN_OPTIONS \
    {"via", required_argument, NULL, OPTION_VIA}, \
    {"timeout", required_argument, NULL, 'u'}, \
    {"at-once", required_argument, NULL, 'f'}, \
    {"failed", required_argument, NULL, OPTION_OF_RUN}, \
    {"stats", required_argument, NULL, OPTION_OF_RUN + 1}, \
    {"max-failures", required_argument, NULL, OPTION_OF_RUN + 2}, \
    {"ok-exit", required_argument, NULL, OPTION_OF_RUN + 3}, \
    {"shell", required_argument, NULL, OPTION_OF_RUN + 4}, \
    {"sudo", optional_argument, NULL, OPTION_OF_RUN + 5}
/* clang-format on */
static const struct option run_options[] = {RUN_OPTIONS, {0}};

/* Appends the option if it is in the list. */
static bool option_pass(const struct option *list, int option, struct buffer *out)
{
    while (list->name && list->val != option)
        list++;
    if (!list->name)
        return false;
    struct buffer word = {0};
    bool is_joined = list->has_arg == optional_argument && optarg;
    buffer_printf(&word, "--%s%s%s", list->name, is_joined ? "=" : "", is_joined ? optarg : "");
    shell_put_word(out, buffer_string(&word));
    if (list->has_arg == required_argument)
        shell_put_word(out, optarg);
    buffer_free(&word);
    return true;
}

static void option_take(struct query_request *request, int option)
{
    request->explains |= option == OPTION_EXPLAIN;
    request->is_held |= option == OPTION_VIA;
    if (option == OPTION_WATCH && (request->watch_seconds = cli_duration("--watch", optarg)) <= 0)
        cli_usage("--watch takes a time above 0");
    if (option_pass(input_options, option, &request->input) ||
        option_pass(output_options, option, &request->output))
        tables_option(&request->tables, option);
    else if (!option_pass(run_options, option, &request->run))
        option_pass(tree_options, option == 't' ? OPTION_CONNECT_TIMEOUT : option, &request->tree);
}

void request_read(struct query_request *request, int argc, char **argv)
{
    static const struct option options[] = {{"explain", no_argument, NULL, OPTION_EXPLAIN},
                                            {"watch", required_argument, NULL, OPTION_WATCH},
                                            WHERE_OPTIONS,
                                            RUN_OPTIONS,
                                            INPUT_OPTIONS,
                                            OUTPUT_OPTIONS,
                                            {0}};
    static const char letters[] = "u:f:t:" WHERE_LETTERS INPUT_LETTERS OUTPUT_LETTERS;
    unsigned threads = threads_count();
    for (int option; (option = cli_option(argc, argv, letters, options)) != -1;)
        option_take(request, option);
    if (argc - optind != 1)
        cli_usage(optind == argc ? "give a query, such as \"SELECT count(*) FROM 'log.csv'\""
                                 : "give the query as one argument, in double quotes");
    request->sql = argv[optind];
    if (threads_count() != threads)
        buffer_printf(&request->threads, " -j %u", threads_count());
    const char *path = request->tables.output_path;
    if (path && request->watch_seconds)
        cli_usage("--watch never ends, so -o would never be written; redirect the output");
    enum format format = request->format =
        tables_format(&request->tables, path ? -1 : STDOUT_FILENO);
    if (!request->tables.format_name && (format == FORMAT_CSV || format == FORMAT_TABLE))
        buffer_put_text(&request->output, format == FORMAT_CSV ? " --to csv" : " --to table");
}

static const char *environment_or(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value ? value : otherwise;
}

static void plan_check(const struct query_request *request, const struct query_plan *plan)
{
    if (request->watch_seconds && plan->source.kind == SOURCE_STDIN)
        cli_usage("--watch cannot read stdin again; use sh('COMMAND')");
    for (size_t i = 0; i < plan->stage_count; i++) {
        const struct join_clause *join = plan->stages[i].join;
        if (join && strncmp(join->path, "~/", 2) != 0 && access(join->path, R_OK) < 0)
            cli_fail("%s: %s", join->path, strerror(errno));
    }
}

/* The stages of a pipeline can be watched only in the syntax of sh. */
static bool shell_is_followed(struct query_request *request)
{
    const char *option = strstr(buffer_string(&request->run), "--shell ");
    if (!option)
        return true;
    option += strlen("--shell ");
    char *shell = memory_copy(option, strcspn(option, " "));
    bool is_posix = shell_is_posix(shell);
    free(shell);
    return is_posix;
}

struct pipeline request_plan(struct query_request *request)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    struct buffer spawn = {0};
    buffer_printf(&spawn, "%s%s", buffer_string(&request->tree), buffer_string(&request->run));
    struct pipeline_options options = {.spawn = spawn.length ? spawn.data : NULL,
                                       .input = buffer_string(&request->input),
                                       .output = buffer_string(&request->output),
                                       .every_stage = buffer_string(&request->threads),
                                       .shell = access("/bin/bash", X_OK) == 0 ? "bash" : "sh",
                                       .host = environment_or("TBON_HOST", host),
                                       .rank = environment_or("TBON_RANK", "0")};
    struct query_settings settings = {time(NULL), request->format == FORMAT_PROM};
    struct query_plan plan;
    struct pipeline pipeline;
    struct error error;
    if (query_plan_make(&plan, request->sql, settings, &error) < 0)
        derive_die(&error);
    char *command = NULL;
    if (plan.source.kind == SOURCE_COMMAND && shell_is_followed(request))
        plan.source.text = command = pipefail_wrap_patient(plan.source.text);
    if (pipeline_make(&pipeline, &plan, &options, &error) < 0)
        derive_die(&error);
    free(command);
    plan_check(request, &plan);
    query_plan_free(&plan);
    buffer_free(&spawn);
    return pipeline;
}
