/* Where groups of hosts come from: the groups file, and commands. */
#include "topo/groups.h"

#include <ctype.h>

#include "topo/text_file.h"

enum { NESTING_MAX = 64 };

struct host_group {
    char *expression;       /* NULL if a source gave the group */
    struct hostlist *hosts; /* NULL until it is first used */
    bool is_being_found;
};

static const char CLUSTERSHELL_GROUP[] =
    "! command -v nodeset > /dev/null || nodeset -f \"@$GROUP\"";
static const char CLUSTERSHELL_ALL[] = "! command -v nodeset > /dev/null || nodeset -f -a";

static const struct {
    const char *name, *command;
} known_sources[] = {
    {"slurm", "sinfo -h -o %N -p \"$GROUP\""},
    {"genders", "nodeattr ${PDSH_GENDERS_FILE:+-f \"$PDSH_GENDERS_FILE\"} -n \"$GROUP\""},
    {"ansible", "hosts=$(ansible --list-hosts \"$GROUP\") && "
                "printf '%s\\n' \"$hosts\" | sed -n '/^  hosts (/,$s/^    //p'"},
};

/* No name is empty or looks like an option, since a command could take either to mean all hosts. */
static int name_check(struct span name, struct error *error)
{
    bool valid = name.length && (isalnum((unsigned char)*name.data) || *name.data == '_');
    for (size_t i = 0; valid && i < name.length; i++)
        valid = isalnum((unsigned char)name.data[i]) || text_is_one_of(name.data[i], "_.-+=/");
    return valid ? 0
                 : error_usage(error, "'%.*s' cannot be the name of a group or a source",
                               (int)MIN(name.length, HOST_LENGTH_MAX), name.data);
}

static int line_parse(struct host_groups *groups, struct span line, struct error *error)
{
    struct cursor rest = cursor_of(line);
    bool is_source = text_accept(&rest, "source ");
    const char *colon = memchr(rest.at, ':', rest.left);
    if (!colon)
        return error_usage(error, "expected NAME: HOSTS, or source NAME: COMMAND");
    struct span name = span_trim(cursor_take(&rest, (size_t)(colon - rest.at)));
    struct map *map = is_source ? &groups->sources : &groups->groups;
    if (name_check(name, error) < 0)
        return -1;
    if (map_find(map, name) != MAP_ABSENT)
        return error_usage(error, "%.*s is defined twice", (int)name.length, name.data);
    /* A # in a command is left to the shell. */
    if (is_source)
        *(char **)map_get(map, name) = memory_copy(colon + 1, strcspn(colon + 1, "\r\n"));
    else
        ((struct host_group *)map_get(map, name))->expression =
            memory_copy(colon + 1, rest.left - 1);
    return 0;
}

int host_groups_parse(struct host_groups *groups, const char *text, struct error *error)
{
    groups->groups.value_size = sizeof(struct host_group);
    groups->sources.value_size = sizeof(char *);
    struct cursor lines = cursor_of(span_of(text));
    for (size_t number = 1; lines.left; number++) {
        struct span line = span_trim(text_file_line(&lines));
        if (line.length && line_parse(groups, line, error) < 0)
            return error_prefix(error, "%s:%zu", groups->path, number);
    }
    groups->defined = groups->groups.count;
    return 0;
}

void host_groups_free(struct host_groups *groups)
{
    for (size_t i = 0; i < groups->groups.count; i++) {
        struct host_group *group = map_value(&groups->groups, i);
        free(group->expression);
        hostlist_free(group->hosts);
    }
    for (size_t i = 0; i < groups->sources.count; i++)
        free(*(char **)map_value(&groups->sources, i));
    map_free(&groups->groups);
    map_free(&groups->sources);
}

/* The user's source of that name, or ours, or NULL. */
static const char *source_command(const struct host_groups *groups, struct span name)
{
    uint32_t number = map_find(&groups->sources, name);
    if (number != MAP_ABSENT)
        return *(char **)map_value(&groups->sources, number);
    for (size_t i = 0; i < COUNT_OF(known_sources); i++)
        if (span_equal(name, span_of(known_sources[i].name)))
            return known_sources[i].command;
    return NULL;
}

static int command_hosts(struct hostlist *list, const struct host_groups *groups,
                         const char *command, const char *group, struct error *error)
{
    struct buffer printed = {0};
    int status = groups->ask(command, group, &printed, error);
    const char *text = buffer_string(&printed);
    if (status == 0 && text[strspn(text, " \t\r\n")])
        status = hostlist_add(list, text, error);
    buffer_free(&printed);
    return status;
}

/* Asks for a group that the file lacks. ClusterShell is asked for any that no source of ours has.
 */
static int source_hosts(struct hostlist *list, const char *name, const struct host_groups *groups,
                        struct error *error)
{
    const char *colon = strchr(name, ':'), *group = colon ? colon + 1 : name;
    struct span source = {name, colon ? (size_t)(colon - name) : 0};
    if ((colon && name_check(source, error) < 0) || name_check(span_of(group), error) < 0)
        return -1;
    const char *command = source_command(groups, source);
    if (command)
        return command_hosts(list, groups, command, group, error);
    if (command_hosts(list, groups, CLUSTERSHELL_GROUP, name, error) < 0)
        return -1;
    return hostlist_count(list)
               ? 0
               : error_usage(error, "no such group in %s or in ClusterShell", groups->path);
}

static int group_evaluate(struct host_groups *groups, uint32_t number, struct error *error)
{
    struct host_group *group = map_value(&groups->groups, number);
    if (group->is_being_found)
        return error_usage(error, "the group includes itself");
    if (groups->depth == NESTING_MAX)
        return error_usage(error, "groups are nested more than %d deep", NESTING_MAX);
    struct hostlist *hosts = hostlist_new();
    const char *expression = group->expression;
    int status = 0;
    group->is_being_found = true;
    groups->depth++;
    if (!expression)
        status = source_hosts(hosts, map_key(&groups->groups, number).data, groups, error);
    else if (span_trim(span_of(expression)).length)
        status = hostlist_select(hosts, expression, groups, error);
    groups->depth--;
    group = map_value(&groups->groups, number);
    group->is_being_found = false;
    if (status < 0)
        hostlist_free(hosts);
    else
        group->hosts = hosts;
    return status;
}

/* The group's hosts, which may be none; NULL is failure. */
static const struct hostlist *group_hosts(struct host_groups *groups, uint32_t number,
                                          struct error *error)
{
    if (!((struct host_group *)map_value(&groups->groups, number))->hosts &&
        group_evaluate(groups, number, error) < 0) {
        error_describe_place(error, "@%s", map_key(&groups->groups, number).data);
        return NULL;
    }
    return ((struct host_group *)map_value(&groups->groups, number))->hosts;
}

int host_groups_find(struct hostlist *list, struct span name, struct host_groups *groups,
                     struct error *error)
{
    const struct hostlist *hosts = group_hosts(groups, map_add(&groups->groups, name), error);
    if (!hosts)
        return -1;
    if (hostlist_count(hosts) == 0)
        return error_usage(error, "@%.*s: the group has no hosts", (int)name.length, name.data);
    return hostlist_unite(list, hosts, error);
}

int hostlist_select_all(struct hostlist *list, struct host_groups *groups, struct error *error)
{
    if (map_find(&groups->groups, span_of("all")) < groups->defined)
        return host_groups_find(list, span_of("all"), groups, error);
    struct hostlist *all = hostlist_new();
    int status = groups->defined ? 0 : command_hosts(all, groups, CLUSTERSHELL_ALL, "", error);
    for (uint32_t i = 0; status == 0 && i < groups->defined; i++) {
        const struct hostlist *hosts = group_hosts(groups, i, error);
        status = hosts ? hostlist_unite(all, hosts, error) : -1;
    }
    if (status == 0 && hostlist_count(all) == 0)
        status = error_usage(error, "-a: no hosts in %s or in ClusterShell's groups", groups->path);
    if (status == 0)
        status = hostlist_unite(list, all, error);
    hostlist_free(all);
    return status;
}
