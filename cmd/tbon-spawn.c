/* tbon-spawn: start a tree, run a command at its leaves and a reducer at every node. */
#include <math.h>

#include "cmd/spawn/hosts.h"
#include "cmd/spawn/leaf_helper.h"
#include "cmd/spawn/options.h"
#include "cmd/spawn/prompt.h"
#include "cmd/spawn/root.h"
#include "cmd/spawn/signals.h"
#include "cmd/spawn/unsent.h"

enum { IDLE_SECONDS = 3600 };

/* Failure outweighs a partial result, which outweighs a complete one. */
static int status_worse(int status, int other)
{
    return status == STATUS_FAILED || other == STATUS_COMPLETE ? status : other;
}

static int tree_open(struct client *client, struct spawn_options *options)
{
    struct where *where = &options->where;
    if (options->via) {
        root_connect(client, options->via);
        hosts_check_excluded(client, where->excluded);
        if (hostlist_count(options->dropped))
            hosts_drop(client, options->dropped);
        return hostlist_count(options->added) ? (int)hosts_add(client, options->added) : 0;
    }
    struct plan *plan = where_plan(where);
    if (!options->hold) {
        root_start(client, &where->settings, plan, NULL);
        return STATUS_COMPLETE;
    }
    double idle = options->idle < 0 ? IDLE_SECONDS : options->idle;
    root_hold(client, &where->settings, plan, options->hold, idle > 0 ? idle : INFINITY);
    enum status status = hosts_await(client, 0);
    options->closes = status == STATUS_FAILED;
    return (int)status;
}

/* A parent starts a node by running this program with --node=KIND: see lib/launch/connect.c. */
static int node_run(const char *kind)
{
    struct error error;
    if (node_process_run_node(strcmp(kind, "local") == 0    ? NODE_PROCESS_LOCAL
                              : strcmp(kind, "remote") == 0 ? NODE_PROCESS_REMOTE
                                                            : NODE_PROCESS_PROXY,
                              &error) < 0)
        cli_die(&error);
    return STATUS_COMPLETE;
}

int main(int argc, char **argv)
{
    cli_start("tbon-spawn", spawn_help);
    if (argc == 2 && strncmp(argv[1], "--node=", strlen("--node=")) == 0)
        return node_run(argv[1] + strlen("--node="));
    if (argc > 1 && strncmp(argv[1], "--helper=", strlen("--helper=")) == 0)
        return leaf_helper_run(argv[1] + strlen("--helper="), argv + 2);
    static struct spawn_options options;
    static struct client client;
    spawn_options_read(&options, argc, argv);
    if (options.prompts)
        return prompt_run(&options);
    if (options.runs && !(options.run.job.flags & JOB_STDIN))
        unsent_refuse(&options);
    int status = tree_open(&client, &options);
    if (options.runs && status != STATUS_FAILED) {
        hosts_select(&client, options.where.hosts, options.where.excluded,
                     &options.run.job.selected);
        status = status_worse(status, run_execute(&options.run, &client));
        if (!(options.run.job.flags & JOB_STDIN))
            unsent_warn(&options);
    }
    if (options.lists)
        status = status_worse(status, hosts_list(&client, &options.run.tables));
    if (options.closes)
        client_quit(&client);
    client_disconnect(&client);
    client_free(&client);
    return status;
}
