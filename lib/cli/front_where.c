/* From options and the environment to the plan of a tree. */
#include "cli/front_where.h"

enum { FANOUT_OF_HOSTS = 32, FANOUT_OF_LOCAL = 128 };

struct where where_new(void)
{
    static char none[] = "";
    return (struct where){
        .hosts = hostlist_new(),
        .excluded = hostlist_new(),
        .fanout = -1,
        .settings = {
            .heartbeat = 2.5, .grace = 60, .connect_timeout = 20, .rsh = none, .user = none}};
}

void where_list_add(struct hostlist *list, const char *text)
{
    struct error error;
    if (hostlist_add(list, text, &error) < 0)
        cli_die(&error);
}

static void hostfile_add(struct where *where, const char *path)
{
    struct error error;
    if (hostlist_add_file(where->hosts, path, &error) < 0)
        cli_die(&error);
    where->has_hosts = true;
}

static double positive_duration(const char *option, const char *text)
{
    double seconds = cli_duration(option, text);
    if (seconds < 0.001)
        cli_usage("%s must be at least 1ms", option);
    return seconds;
}

static char *user_check(char *user)
{
    struct error error;
    if (hostlist_check_name(span_of(user), &error) < 0 || strchr(user, '@'))
        cli_usage("-l: '%s' is not a user's name", user);
    return user;
}

/* Returns the option's name, or NULL if it is none of those that shape a tree. */
static const char *tree_option(struct where *where, int option)
{
    struct settings *settings = &where->settings;
    switch (option) {
    case 'n':
        where->leaf_count = (uint32_t)cli_integer("-n", optarg, 1, LEAVES_MOST);
        return "-n";
    case 'k':
        where->fanout = cli_integer("-k", optarg, 0, LEAVES_MOST);
        return "-k";
    case 'T':
        where->topology = optarg;
        return "-T";
    case 'l':
        settings->user = user_check(optarg);
        return "-l";
    case OPTION_RSH:
        settings->rsh = optarg;
        return "--rsh";
    case OPTION_LAUNCHER:
        settings->slurm = strcmp(optarg, "slurm") == 0;
        if (!settings->slurm && strcmp(optarg, "ssh") != 0)
            cli_usage("--launcher takes ssh or slurm, not '%s'", optarg);
        return "--launcher";
    case OPTION_CONNECT_TIMEOUT:
        settings->connect_timeout = positive_duration("--connect-timeout", optarg);
        return "--connect-timeout";
    case OPTION_HEARTBEAT:
        settings->heartbeat = positive_duration("--heartbeat", optarg);
        return "--heartbeat";
    case OPTION_GRACE:
        settings->grace = cli_duration("--grace", optarg);
        return "--grace";
    default:
        return NULL;
    }
}

bool where_option(struct where *where, int option)
{
    const char *name = tree_option(where, option);
    if (name)
        where->shapes_tree = name;
    else if (option == OPTION_HOSTFILE)
        hostfile_add(where, optarg);
    else if (option == 'w' || option == 'x')
        where_list_add(option == 'w' ? where->hosts : where->excluded, optarg);
    else
        return false;
    where->has_hosts |= option == 'w';
    return true;
}

static struct plan *plan_from_file(const struct where *where)
{
    if (where->has_hosts || where->leaf_count || where->fanout >= 0)
        cli_usage("-T gives the whole tree, and does not go with -w, --hostfile, -n or -k");
    struct shape shape = {0};
    struct error error;
    struct plan *plan =
        shape_read(&shape, where->topology, &error) < 0 ? NULL : plan_of_shape(&shape);
    shape_free(&shape);
    if (!plan)
        cli_die(&error);
    return plan;
}

static void hosts_default(struct where *where)
{
    const char *allocation = getenv("SLURM_JOB_NODELIST"), *collective = getenv("WCOLL");
    if (where->settings.slurm) {
        where_list_add(where->hosts, allocation ? allocation : "");
        where->has_hosts = true;
    } else if (!where->leaf_count && collective && *collective) {
        hostfile_add(where, collective);
    } else if (!where->leaf_count) {
        cli_usage("say where: -w HOSTS, --hostfile F, -T FILE or -n N");
    }
}

static struct plan *plan_from_hosts(struct where *where)
{
    hostlist_remove(where->hosts, where->excluded);
    size_t count = hostlist_count(where->hosts), per_host = MAX(where->leaf_count, 1);
    if (count == 0)
        cli_usage("the list of hosts is empty");
    if (count * per_host > LEAVES_MOST)
        cli_usage("a tree has at most %d leaves, not %zu", LEAVES_MOST, count * per_host);
    if (where->fanout == 1 && count > SHAPE_DEPTH_MOST)
        cli_usage("a tree is at most %d deep: raise -k", SHAPE_DEPTH_MOST);
    struct plan *plan =
        plan_of_hosts(where->hosts, (uint32_t)per_host,
                      where->fanout < 0 ? FANOUT_OF_HOSTS : (uint32_t)where->fanout);
    hostlist_free(where->hosts);
    where->hosts = hostlist_new();
    return plan;
}

struct plan *where_plan(struct where *where)
{
    const struct settings *settings = &where->settings;
    if (settings->slurm && (*settings->rsh || *settings->user))
        cli_usage("--launcher slurm does not go with --rsh or -l");
    if (settings->slurm && !getenv("SLURM_JOB_NODELIST"))
        cli_usage("--launcher slurm needs an allocation: run it inside salloc or sbatch");
    if (where->topology)
        return plan_from_file(where);
    if (!where->has_hosts)
        hosts_default(where);
    if (where->has_hosts)
        return plan_from_hosts(where);
    if (where->fanout == 1 && where->leaf_count > 1)
        cli_usage("-k 1 leaves room for only one local leaf");
    return plan_of_local(where->leaf_count,
                         where->fanout < 0 ? FANOUT_OF_LOCAL : (uint32_t)where->fanout);
}
