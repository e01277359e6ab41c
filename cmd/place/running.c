/* Finds the nodes that tasks run on, and which tasks must leave theirs. */
#include "cmd/place/job.h"

#include <ctype.h>

#include "cli/selection.h"

enum { GONE_TOLD_MAX = 10 };

/* The node that a name such as 0 or 1 stands for, or NONE. */
static uint32_t node_numbered(struct span name, size_t count)
{
    if (name.length > 8 || (name.length > 1 && name.data[0] == '0'))
        return NONE;
    uint32_t number = 0;
    for (size_t i = 0; i < name.length; i++) {
        if (name.data[i] < '0' || name.data[i] > '9')
            return NONE;
        number = 10 * number + (uint32_t)(name.data[i] - '0');
    }
    return number < count ? number : NONE;
}

/*
 * Gives each former name its node among numbered ones. Names other than 0, 1, ... take the first
 * free nodes. Nodes beyond those that the tasks could fill are left out of the problem.
 */
static void numbered_nodes_settle(struct place_job *job, uint32_t *node_of_name)
{
    struct node_list *nodes = &job->nodes;
    struct problem *problem = &job->problem;
    size_t named = job->former.count, of_use = problem->task_count + job->options.deaths + named;
    nodes->name_of = memory_new(nodes->count, sizeof *nodes->name_of);
    problem->node_count = MIN(nodes->count, MAX(of_use, 1));
    for (uint32_t name = 0; name < named; name++) {
        map_add(&nodes->names, map_key(&job->former, name));
        uint32_t node = node_of_name[name] =
            node_numbered(map_key(&job->former, name), nodes->count);
        if (node != NONE) {
            nodes->name_of[node] = name + 1;
            problem->node_count = MAX(problem->node_count, node + 1);
        }
    }
    for (uint32_t name = 0, node = 0; name < named; name++) {
        struct span text = map_key(&job->former, name);
        if (node_numbered(text, NONE) != NONE)
            continue;
        while (node < nodes->count && nodes->name_of[node])
            node++;
        if (node == nodes->count)
            cli_fail("tasks run on more nodes than the %zu of --nodes; list the nodes by name",
                     nodes->count);
        nodes->name_of[node] = name + 1;
        node_of_name[name] = node;
    }
}

/* A name in lower case, and without its domain unless it is an address. */
static struct span name_shorten(struct span name, struct buffer *out)
{
    out->length = 0;
    for (size_t i = 0;
         i < name.length && (name.data[i] != '.' || isdigit((unsigned char)name.data[0])); i++)
        buffer_put_u8(out, (uint8_t)tolower((unsigned char)name.data[i]));
    return buffer_span(out);
}

/* A node that is only spelt in another way must not be taken for gone. */
static void spellings_check(const struct place_job *job, const uint32_t *node_of_name)
{
    struct map unknown = {.value_size = sizeof(uint32_t)};
    struct buffer text = {0};
    for (uint32_t name = 0; name < job->former.count; name++)
        if (node_of_name[name] == NONE)
            *(uint32_t *)map_get(&unknown, name_shorten(map_key(&job->former, name), &text)) = name;
    for (size_t node = 0; unknown.count && node < job->nodes.count; node++) {
        struct span theirs = map_key(&job->nodes.names, node);
        uint32_t found = map_find(&unknown, name_shorten(theirs, &text));
        if (found == MAP_ABSENT)
            continue;
        const char *ours = map_key(&job->former, *(uint32_t *)map_value(&unknown, found)).data;
        if (!strchr(ours, '.') || !strchr(theirs.data, '.'))
            cli_fail("tasks run on %s, and --nodes has %s; spell the two alike", ours, theirs.data);
    }
    map_free(&unknown);
    buffer_free(&text);
}

static void node_close(struct problem *problem, uint32_t node)
{
    if (!problem->closed)
        problem->closed = memory_new(problem->node_count, sizeof *problem->closed);
    problem->closed[node] = true;
}

/* Closes the nodes of --drain, and marks them in `drained`. */
static void drained_mark(struct place_job *job, const uint32_t *node_of_name, bool *drained)
{
    struct hostlist *hosts = hostlist_new();
    struct buffer scratch = {0};
    selection_add(hosts, job->drain_list);
    for (size_t i = 0; i < hostlist_count(hosts); i++) {
        struct span name = hostlist_get(hosts, i, &scratch);
        uint32_t former = map_find(&job->former, name);
        uint32_t node = former != MAP_ABSENT  ? node_of_name[former]
                        : job->nodes.numbered ? node_numbered(name, job->nodes.count)
                                              : map_find(&job->nodes.names, name);
        if (node == NONE && former == MAP_ABSENT)
            cli_fail("--drain names %s, which is not among the nodes", name.data);
        if (node < job->problem.node_count) {
            node_close(&job->problem, node);
            drained[node] = true;
        }
    }
    buffer_free(&scratch);
    hostlist_free(hosts);
}

static void gone_tell(const struct place_job *job, const uint32_t *node_of_name,
                      const size_t *orphans)
{
    size_t nodes = 0, tasks = 0;
    for (size_t name = 0; name < job->former.count; name++) {
        tasks += orphans[name];
        if (orphans[name] && ++nodes <= GONE_TOLD_MAX)
            cli_warn("node %.*s is %s; its tasks, %zu, are placed anew", HOST_LENGTH_MAX,
                     map_key(&job->former, name).data,
                     node_of_name[name] == NONE ? "not among the nodes" : "down", orphans[name]);
    }
    if (nodes > GONE_TOLD_MAX)
        cli_warn("%zu nodes in all are gone, with %zu tasks", nodes, tasks);
}

static void tasks_match(struct place_job *job, const uint32_t *node_of_name, const bool *drained)
{
    size_t *orphans = memory_new(job->former.count, sizeof *orphans);
    for (size_t task = 0; task < job->problem.task_count; task++) {
        uint32_t name = job->sources[task].from, node = name == NONE ? NONE : node_of_name[name];
        if (name == NONE)
            continue;
        if (node == NONE ||
            (!job->nodes.numbered && job->nodes.entries[node].state == AVAILABILITY_GONE)) {
            orphans[name]++;
        } else if (drained[node]) {
            job->drained_count++;
        } else {
            job->problem.tasks[task].running_on = node;
            job->sources[task].from = NONE;
        }
    }
    gone_tell(job, node_of_name, orphans);
    free(orphans);
}

void place_nodes_match(struct place_job *job)
{
    struct node_list *nodes = &job->nodes;
    struct problem *problem = &job->problem;
    uint32_t *node_of_name = memory_new(job->former.count, sizeof *node_of_name);
    problem->node_count = nodes->count;
    if (nodes->numbered) {
        numbered_nodes_settle(job, node_of_name);
    } else {
        for (size_t name = 0; name < job->former.count; name++)
            node_of_name[name] = map_find(&nodes->names, map_key(&job->former, name));
        spellings_check(job, node_of_name);
        for (uint32_t node = 0; node < nodes->count; node++)
            if (nodes->entries[node].state != AVAILABILITY_OPEN)
                node_close(problem, node);
    }
    bool *drained = memory_new(problem->node_count, sizeof *drained);
    if (job->drain_list)
        drained_mark(job, node_of_name, drained);
    tasks_match(job, node_of_name, drained);
    free(drained);
    free(node_of_name);
}
