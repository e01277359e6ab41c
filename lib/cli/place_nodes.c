/* Reads the nodes, from a count, a host list or a table, and finds those that tasks run on. */
#include "cli/place_job.h"

#include <math.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/number.h"
#include "topo/hostlist.h"

#define DIGITS "0123456789"

/* Adds the hosts of a list, each with that row. Returns the first that was there, or NONE. */
static uint32_t list_add(struct node_list *nodes, const struct hostlist *hosts, uint32_t row)
{
    struct buffer name = {0};
    uint32_t repeated = NONE;
    if (nodes->names.count + hostlist_count(hosts) > HOSTS_MOST)
        cli_fail("there are more than %d nodes", HOSTS_MOST);
    for (size_t i = 0; i < hostlist_count(hosts) && repeated == NONE; i++) {
        name.length = 0;
        hostlist_name(hosts, i, &name);
        size_t known = nodes->names.count;
        uint32_t node = names_add(&nodes->names, buffer_span(&name));
        repeated = node < known ? node : NONE;
        buffer_put_u32(&nodes->rows, row);
    }
    buffer_free(&name);
    return repeated;
}

/* A name with brackets stands for several nodes that are alike. */
static void row_add(struct node_list *nodes, struct span name, uint32_t row)
{
    size_t known = nodes->names.count;
    uint32_t repeated = NONE;
    if (name.length == 0)
        form_fail(&nodes->form, row, "a node has no name");
    if (memchr(name.data, '[', name.length)) {
        struct hostlist *hosts = hostlist_new();
        char *text = memory_copy(name.data, name.length);
        struct error error;
        if (hostlist_add(hosts, text, &error) < 0)
            form_fail(&nodes->form, row, "%s", error.text);
        repeated = list_add(nodes, hosts, row);
        free(text);
        hostlist_free(hosts);
    } else {
        uint32_t node = names_add(&nodes->names, name);
        repeated = node < known ? node : NONE;
        buffer_put_u32(&nodes->rows, row);
    }
    if (repeated != NONE) {
        name = names_at(&nodes->names, repeated);
        form_fail(&nodes->form, row, "node %.*s is listed twice", (int)name.length, name.data);
    }
}

/* Without a column called node, the names are the first text, or else a first column of ids. */
static void columns_complete(struct form *form, const struct table *table)
{
    for (size_t i = 0; i < table->field_count && !form_has(form, NODE_NAME); i++)
        if (table->fields[i].type == COLUMN_TEXT && !form_uses(form, i))
            form->at[NODE_NAME] = i;
    if (!form_has(form, NODE_NAME) && !form_uses(form, 0) &&
        (form->headerless || strcasecmp(table->fields->name, "id") == 0))
        form->at[NODE_NAME] = 0;
    if (form->headerless && table->field_count == 2 && !form_has(form, NODE_CAPACITY) &&
        column_type_is_number(table->fields[1].type))
        form->at[NODE_CAPACITY] = 1;
}

static bool is_usual_header(const struct form *form, struct span name)
{
    const char *const *usual = form->roles[NODE_NAME].usual;
    for (size_t i = 0; i < USUAL_NAMES_MOST && usual[i]; i++)
        if (strlen(usual[i]) == name.length && strncasecmp(name.data, usual[i], name.length) == 0)
            return true;
    return false;
}

/* In a bare list of names, only what the first line says tells whether it is a header. Returns the
 * first row that is a node. */
static uint32_t first_line_settle(struct place_job *job)
{
    const struct form *form = &job->nodes.form;
    if (form->table->field_count != 1 || form->roles[NODE_NAME].given ||
        (form->stretch_count && !form->stretches->is_text))
        return 0;
    if (form->headerless)
        return form->rows.row_count && is_usual_header(form, form_text(form, NODE_NAME, 0));
    const char *first = form_name(form, NODE_NAME);
    if (!is_usual_header(form, span_of(first)))
        cli_warn("%s: its first line, %s, is taken for a header and not for a node",
                 job->nodes_text, first);
    return 0;
}

void place_capacity_check(const struct place_job *job)
{
    const struct form *form = &job->nodes.form;
    if (!form->table || form_has(form, NODE_CAPACITY))
        return;
    if (form->headerless && form->table->field_count > 1)
        cli_fail("%s: its columns need names, such as node,capacity; a file of host lists is given "
                 "as ^FILE",
                 job->nodes_text);
    for (size_t i = 0; i < form->table->field_count && !job->capacity_given; i++)
        if (!form_uses(form, i) && column_type_is_number(form->table->fields[i].type)) {
            cli_warn("%s: it has no column 'capacity', so each node has 1; --capacity COL names "
                     "one, such as %s",
                     job->nodes_text, form->table->fields[i].name);
            return;
        }
}

static void table_load(struct place_job *job)
{
    struct node_list *nodes = &job->nodes;
    struct form *form = &nodes->form;
    const char *load = job->columns[TASK_LOAD];
    bool load_is_named = load && load[strspn(load, DIGITS)];
    *form = (struct form){
        .roles = {[NODE_CAPACITY] = {"--capacity",
                                     {"capacity", load_is_named ? load : NULL},
                                     WANT_SHARE,
                                     .given = job->capacity_column},
                  [NODE_NAME] = {"--node",
                                 {"node", "host", "hostname", "name", "nodename", "nodes", "hosts"},
                                 WANT_TEXT,
                                 true,
                                 job->columns[TASK_NODE]}},
        .role_count = NODE_LIMITS,
        .others = WANT_ANY,
        .complete = columns_complete};
    struct text_options for_tasks = job->tables.input.text;
    job->tables.input.text = (struct text_options){0};
    form_load(form, &job->tables, (char *const *)&job->nodes_text, 1);
    job->tables.input.text = for_tasks;
    for (uint32_t row = first_line_settle(job); row < form->rows.row_count; row++)
        row_add(nodes, form_text(form, NODE_NAME, row), row);
    if (nodes->names.count == 0)
        cli_fail("%s: it lists no node", job->nodes_text);
}

/* A file that is not there should not become a host. */
static bool is_path(const char *text)
{
    static const char *const endings[] = {".csv", ".tsv", ".txt", ".rec", ".gz"};
    const char *dot = strrchr(text, '.');
    for (size_t i = 0; dot && i < COUNT_OF(endings); i++)
        if (strcasecmp(dot, endings[i]) == 0)
            return *text != '^';
    struct stat about;
    return (stat(text, &about) == 0 && !S_ISDIR(about.st_mode)) || strcmp(text, "-") == 0 ||
           (strchr(text, '/') && !strpbrk(text, "[^"));
}

void place_nodes_load(struct place_job *job)
{
    struct node_list *nodes = &job->nodes;
    const char *text = job->nodes_text;
    struct number number;
    if (*text && strcmp(text, "-") != 0 && number_parse(span_of(text), &number) >= NUMBER_INT &&
        isfinite(number.real)) {
        nodes->numbered = true;
        nodes->count = (size_t)cli_integer("--nodes", text, 1, HOSTS_MOST);
    } else if (is_path(text)) {
        table_load(job);
        nodes->count = nodes->names.count;
        return;
    } else {
        struct hostlist *hosts = hostlist_new();
        struct error error;
        if (hostlist_add(hosts, text, &error) < 0)
            cli_die(&error);
        list_add(nodes, hosts, NONE);
        hostlist_free(hosts);
        nodes->count = nodes->names.count;
    }
    if (nodes->count == 0)
        cli_usage("--nodes names no node");
    if (job->capacity_column)
        cli_usage("--capacity takes a number, not '%s', unless --nodes is a table",
                  job->capacity_column);
}

double place_node_capacity(const struct place_job *job, uint32_t node, size_t resource)
{
    uint32_t row = NONE;
    if (!job->nodes.numbered)
        memcpy(&row, job->nodes.rows.data + node * sizeof row, sizeof row);
    if (row == NONE)
        return job->capacity;
    return form_number(&job->nodes.form, job->node_roles[resource], row, AMOUNT_MOST,
                       resource ? NAN : job->capacity);
}

struct span place_node_name(const struct node_list *nodes, uint32_t node, struct buffer *scratch)
{
    if (!nodes->numbered)
        return names_at(&nodes->names, node);
    if (nodes->name_of[node])
        return names_at(&nodes->names, nodes->name_of[node] - 1);
    scratch->length = 0;
    number_put_int(scratch, node);
    return buffer_span(scratch);
}

/* The node that 0, 1, ... stands for, or NONE. */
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
 * Turns the tasks' numbers in `names` into nodes. Other names than 0, 1, ... take the first
 * places that are free. Nodes that no task could reach are left out of the problem.
 */
static void numbered_nodes_settle(struct node_list *nodes, struct problem *problem)
{
    size_t named = nodes->names.count;
    uint32_t *node_of_name = memory_new(named, sizeof *node_of_name);
    problem->node_count = MIN(nodes->count, MAX(problem->task_count, 1));
    nodes->name_of = memory_new(nodes->count, sizeof *nodes->name_of);
    for (uint32_t name = 0; name < named; name++) {
        uint32_t node = node_of_name[name] =
            node_numbered(names_at(&nodes->names, name), nodes->count);
        if (node != NONE) {
            nodes->name_of[node] = name + 1;
            problem->node_count = MAX(problem->node_count, node + 1);
        }
    }
    for (uint32_t name = 0, node = 0; name < named; name++) {
        if (node_of_name[name] != NONE)
            continue;
        while (nodes->name_of[node])
            node++;
        nodes->name_of[node] = name + 1;
        node_of_name[name] = node;
    }
    for (size_t task = 0; task < problem->task_count; task++)
        if (problem->tasks[task].running_on != NONE)
            problem->tasks[task].running_on = node_of_name[problem->tasks[task].running_on];
    free(node_of_name);
}

void place_nodes_match(struct place_job *job)
{
    struct node_list *nodes = &job->nodes;
    struct problem *problem = &job->problem;
    for (size_t task = 0; task < problem->task_count; task++) {
        struct span name = form_text(&job->tasks, TASK_NODE, task);
        uint32_t node = NONE;
        if (name.length)
            node =
                nodes->numbered ? names_add(&nodes->names, name) : names_find(&nodes->names, name);
        if (name.length && node >= nodes->count)
            form_fail(&job->tasks, task,
                      "the task runs on %.*s, which is not among the %zu of --nodes",
                      (int)MIN(name.length, HOST_NAME_MOST), name.data, nodes->count);
        problem->tasks[task].running_on = node;
    }
    problem->node_count = nodes->count;
    if (nodes->numbered)
        numbered_nodes_settle(nodes, problem);
}
