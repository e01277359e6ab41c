/* From options and the environment to the plan of a tree. */
#include "cmd/spawn/where.h"

#include "cli/selection.h"

enum { FANOUT_OF_HOSTS = 32, FANOUT_OF_LOCAL = 128 };

struct where where_new(void)
{
    return (struct where){.hosts = hostlist_new(),
                          .excluded = hostlist_new(),
                          .fanout = -1,
                          .settings = launcher_defaults()};
}

void where_list_add(struct hostlist *list, const char *expression)
{
    selection_add(list, expression);
    if (hostlist_count(list) == 0)
        cli_usage("%s: the list of hosts is empty", expression);
}

static void hostfile_add(struct where *where, const char *path)
{
    struct error error;
    if (hostlist_add_file(where->hosts, path, &error) < 0)
        cli_die(&error);
    if (hostlist_count(where->hosts) == 0)
        cli_usage("%s: the list of hosts is empty", path);
    where->has_hosts = true;
}

/* Returns the option's name, or NULL if it is not one that only a new tree can obey. */
static const char *tree_option(struct where *where, int option)
{
    switch (option) {
    case 'n':
        where->leaf_count = (uint32_t)cli_integer("-n", optarg, 1, LEAVES_MAX);
        return "-n";
    case 'k':
        where->fanout = cli_integer("-k", optarg, 0, LEAVES_MAX);
        return "-k";
    case 'T':
        where->topology = optarg;
        return "-T";
    default:
        return launcher_option(&where->settings, option);
    }
}

bool where_option(struct where *where, int option)
{
    const char *name = tree_option(where, option);
    if (name)
        where->tree_only_option = name;
    else if (option == OPTION_HOSTFILE)
        hostfile_add(where, optarg);
    else if (option == 'w')
        where_list_add(where->hosts, optarg);
    else if (option == 'x')
        selection_add(where->excluded, optarg);
    else if (option == 'g')
        selection_add_groups(where->hosts, optarg);
    else if (option == 'a')
        selection_add_all(where->hosts);
    else
        return false;
    where->has_hosts |= option == 'w' || option == 'g' || option == 'a';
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

static void hosts_default(struct where *where, const char *allocation)
{
    const char *collective = getenv("WCOLL");
    if (allocation) {
        selection_add(where->hosts, allocation);
        where->has_hosts = true;
    } else if (!where->leaf_count && collective && *collective) {
        hostfile_add(where, collective);
    } else if (!where->leaf_count) {
        cli_usage("say where: -w HOSTS, -a, --hostfile F, -T FILE or -n N");
    }
}

static struct plan *plan_from_hosts(struct where *where)
{
    selection_check_excluded(where->hosts, where->excluded);
    hostlist_remove(where->hosts, where->excluded);
    size_t count = hostlist_count(where->hosts), per_host = MAX(where->leaf_count, 1);
    if (count == 0)
        cli_usage("the list of hosts is empty");
    if (count * per_host > LEAVES_MAX)
        cli_usage("a tree has at most %d leaves, not %zu", LEAVES_MAX, count * per_host);
    if (where->fanout == 1 && count > SHAPE_DEPTH_MAX)
        cli_usage("a tree is at most %d deep: raise -k", SHAPE_DEPTH_MAX);
    struct plan *plan =
        plan_of_hosts(where->hosts, (uint32_t)per_host,
                      where->fanout < 0 ? FANOUT_OF_HOSTS : (uint32_t)where->fanout);
    hostlist_free(where->hosts);
    where->hosts = hostlist_new();
    return plan;
}

struct plan *where_plan(struct where *where)
{
    const char *allocation = launcher_check(&where->settings);
    if (where->topology)
        return plan_from_file(where);
    if (!where->has_hosts)
        hosts_default(where, allocation);
    if (where->has_hosts)
        return plan_from_hosts(where);
    if (where->fanout == 1 && where->leaf_count > 1)
        cli_usage("-k 1 leaves room for only one local leaf");
    return plan_of_local(where->leaf_count,
                         where->fanout < 0 ? FANOUT_OF_LOCAL : (uint32_t)where->fanout);
}
