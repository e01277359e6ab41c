/* Reads the nodes, from a count, a host list or a table. */
#include "cmd/place/job.h"

#include <math.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/number.h"
#include "cli/selection.h"

/* sinfo lists a node once for each of its partitions, and marks the default one with a star. */
static void partition_note(struct node_list *nodes, uint32_t node, uint32_t row)
{
    struct span name = form_text(&nodes->form, NODE_PARTITION, row);
    struct buffer *list = map_get(&nodes->partitions, MAP_KEY(node));
    buffer_put_text(list, list->length ? "," : "");
    buffer_put(list, name.data, name.length - (name.length && name.data[name.length - 1] == '*'));
}

/* A name may come again only in a host list, or in another partition. */
static void node_add(struct node_list *nodes, struct span name, struct node_entry entry)
{
    size_t known = nodes->names.count;
    if (known == HOSTS_MAX)
        cli_fail("there are more than %d nodes", HOSTS_MAX);
    uint32_t node = map_add(&nodes->names, name);
    bool has_partition = entry.row != NONE && form_has(&nodes->form, NODE_PARTITION);
    if (node < known && !has_partition)
        form_fail(&nodes->form, entry.row, "node %.*s is listed twice", (int)name.length,
                  name.data);
    if (has_partition && (node == known || entry.state == AVAILABILITY_OPEN))
        partition_note(nodes, node, entry.row);
    nodes->entries = memory_grow(nodes->entries, &nodes->entry_capacity, known + 1, sizeof entry);
    if (node == known || entry.state < nodes->entries[node].state)
        nodes->entries[node] = entry;
}

static void list_add(struct node_list *nodes, const struct hostlist *hosts, struct node_entry entry)
{
    struct buffer name = {0};
    for (size_t i = 0; i < hostlist_count(hosts); i++)
        node_add(nodes, hostlist_get(hosts, i, &name), entry);
    buffer_free(&name);
}

/* Adds NAME-1, NAME-2, ... A kind without a count has as many as could be of use. */
static void kind_add(struct node_list *nodes, struct span name, struct node_entry entry,
                     size_t of_use)
{
    double count = form_number(&nodes->form, NODE_COUNT, entry.row, HOSTS_MAX, (double)of_use);
    if (count != floor(count))
        form_fail(&nodes->form, entry.row, "count must be a whole number, not %.15g", count);
    struct buffer numbered = {0};
    for (size_t i = 1; i <= (size_t)count; i++) {
        numbered.length = 0;
        buffer_printf(&numbered, "%.*s-%zu", (int)name.length, name.data, i);
        node_add(nodes, buffer_span(&numbered), entry);
    }
    buffer_free(&numbered);
}

/* A name with brackets stands for several nodes that are alike. */
static void row_add(struct node_list *nodes, struct node_entry entry, size_t of_use)
{
    uint32_t row = entry.row;
    struct span name = form_text(&nodes->form, NODE_NAME, row);
    if (name.length == 0 && !nodes->is_slurm)
        form_fail(&nodes->form, row, "a node has no name");
    if (memchr(name.data, '[', name.length) || (nodes->is_slurm && name.length)) {
        struct hostlist *hosts = hostlist_new();
        char *text = memory_copy(name.data, name.length);
        struct error error;
        if (hostlist_add(hosts, text, &error) < 0)
            form_fail(&nodes->form, row, "%s", error.text);
        list_add(nodes, hosts, entry);
        free(text);
        hostlist_free(hosts);
    } else if (of_use) {
        kind_add(nodes, name, entry, of_use);
    } else if (name.length) {
        node_add(nodes, name, entry);
    }
}

/* Without a column called node, the names are the first text, or else a first column of ids. */
static void columns_complete(struct form *form, const struct table *table)
{
    form->at[NODE_STATE] =
        place_column_among(form, table, "state status statelong statecompact powerstate ready");
    form->at[NODE_TAINTS] = place_column_among(form, table, "taints taint unschedulable");
    if (!form_has(form, NODE_TAINTS) && strcmp(table->fields->name, "NAME") == 0)
        form->at[NODE_KUBE_ROLES] = place_column_among(form, table, "roles");
    form->at[NODE_PARTITION] = place_column_among(form, table, "partition");
    if (form_has(form, NODE_PARTITION))
        form->at[NODE_AVAIL] = place_column_among(form, table, "avail");
    form->at[NODE_COUNT] = place_column_among(form, table, "count qty quantity");
    for (size_t i = 0; i < table->field_count && !form_has(form, NODE_NAME); i++)
        if (table->fields[i].type == COLUMN_TEXT && !form_uses(form, i) &&
            !meaning_of(table->fields[i].name).is_resource)
            form->at[NODE_NAME] = i;
    if (!form_has(form, NODE_NAME) && !form_uses(form, 0) &&
        (form->headerless || strcasecmp(table->fields->name, "id") == 0))
        form->at[NODE_NAME] = 0;
    if (form->headerless && table->field_count == 2 && !form_has(form, NODE_CAPACITY) &&
        column_type_is_number(table->fields[1].type)) {
        form->at[NODE_CAPACITY] = 1;
        form->roles[NODE_CAPACITY].given = "2";
    }
}

static bool is_usual_header(const struct form *form, struct span name)
{
    const char *const *usual = form->roles[NODE_NAME].usual;
    for (size_t i = 0; i < USUAL_NAMES_MAX && usual[i]; i++)
        if (strlen(usual[i]) == name.length && strncasecmp(name.data, usual[i], name.length) == 0)
            return true;
    return false;
}

/*
 * In a bare list of names, decides from the first line's text whether it is a header. Returns the
 * first row that is a node.
 */
static uint32_t first_line_settle(struct place_job *job)
{
    const struct form *form = &job->nodes.form;
    if (form->table->field_count != 1 || form->roles[NODE_NAME].given ||
        (form->source_count && !form->sources->is_text))
        return 0;
    if (form->headerless)
        return form->rows.row_count && is_usual_header(form, form_text(form, NODE_NAME, 0));
    const char *first = form_name(form, NODE_NAME);
    if (!is_usual_header(form, span_of(first)))
        cli_warn("%s: its first line, %s, is taken for a header and not for a node",
                 job->nodes_text, first);
    return 0;
}

/* Whether a table with prices names kinds of node, by its header, or has a cloud's vCPUs. */
static bool is_price_list(const struct place_job *job)
{
    const struct form *form = &job->nodes.form;
    const char *name = form_name(form, NODE_NAME);
    for (size_t row = 0; row < form->rows.row_count; row++)
        if (map_find(&job->former, form_text(form, NODE_NAME, row)) != MAP_ABSENT)
            return false;
    if (name_has_word(name, "type kind flavor flavour sku size plan shape model instancetype"))
        return true;
    if (form_has(form, NODE_STATE) || name_has_word(name, "node nodes host hosts hostname id"))
        return false;
    bool has_vcpus = name_has_word(name, "instance");
    for (size_t i = 0; i < form->table->field_count; i++)
        has_vcpus |= name_has_word(form->table->fields[i].name, "vcpu vcpus");
    return has_vcpus;
}

/* Whether the rows are kinds of node. Where that is a guess, the limits in force say so. */
static bool rows_are_kinds(struct place_job *job)
{
    const struct form *form = &job->nodes.form;
    if (form_has(form, NODE_COUNT) || !form_has(form, NODE_PRICE))
        return form_has(form, NODE_COUNT);
    bool are_kinds = is_price_list(job);
    buffer_put_text(&job->rules_text,
                    are_kinds ? "; any number of each kind of node"
                              : "; each row is one node (a column count makes it a kind of node)");
    return are_kinds;
}

static void table_load(struct place_job *job, size_t of_use)
{
    struct node_list *nodes = &job->nodes;
    struct form *form = &nodes->form;
    *form =
        (struct form){.roles = {[NODE_CAPACITY] = {"--capacity",
                                                   {"capacity"},
                                                   .projection = PROJECT_TEXT,
                                                   .given = job->capacity_column,
                                                   .keeps_numbers = true},
                                [NODE_NAME] = {"--node",
                                               {"node", "nodelist", "host", "hostname", "name",
                                                "nodename", "hostnames", "nodes", "hosts"},
                                               .projection = PROJECT_TEXT,
                                               .required = true,
                                               .given = job->columns[TASK_NODE]},
                                [NODE_PRICE] = {"--price", .projection = PROJECT_TEXT,
                                                .keeps_numbers = true, .given = job->price_column},
                                [NODE_COUNT] = {.projection = PROJECT_NUMBER},
                                [NODE_STATE] = {.projection = PROJECT_TEXT},
                                [NODE_PARTITION] = {.projection = PROJECT_TEXT},
                                [NODE_AVAIL] = {.projection = PROJECT_TEXT},
                                [NODE_TAINTS] = {.projection = PROJECT_TEXT},
                                [NODE_KUBE_ROLES] = {.projection = PROJECT_TEXT}},
                      .role_count = NODE_ROLES,
                      .others = PROJECT_ANY,
                      .complete = columns_complete};
    nodes->partitions.value_size = sizeof(struct buffer);
    struct text_options for_tasks = job->tables.input.text;
    job->tables.input.text = (struct text_options){0};
    form_load(form, &job->tables, (char *const *)&job->nodes_text, 1);
    job->tables.input.text = for_tasks;
    if (form->table->field_count == 0)
        cli_fail("%s: it lists no node", job->nodes_text);
    nodes->is_slurm = word_is_among(span_of(form_name(form, NODE_NAME)), "nodelist hostnames");
    nodes->cpu_states_column = place_column_among(form, form->table, "CPUS(A/I/O/T)");
    if (place_column_among(form, form->table, "NODES(A/I/O/T)") != NO_COLUMN &&
        !form_has(form, NODE_STATE))
        cli_fail("%s: it does not say which nodes are down; leave out sinfo's -s", job->nodes_text);
    of_use = rows_are_kinds(job) ? of_use : 0;
    bool has_states = place_states_survey(job);
    for (uint32_t row = first_line_settle(job); row < form->rows.row_count; row++) {
        struct node_entry entry = {row, place_node_availability(job, row, has_states)};
        if (job->price_column && isnan(place_price_read(form, row)))
            entry.state = MAX(entry.state, AVAILABILITY_CLOSED);
        row_add(nodes, entry, of_use);
    }
    if (nodes->names.count == 0)
        cli_fail("%s: it lists no node", job->nodes_text);
}

/* Whether text looks like a path, so that a missing file is not taken for a host name. */
static bool is_path(const char *text)
{
    static const char *const endings[] = {".csv", ".tsv", ".txt", ".rec", ".gz"};
    struct stat about;
    if ((stat(text, &about) == 0 && !S_ISDIR(about.st_mode)) || strcmp(text, "-") == 0)
        return true;
    const char *dot = strrchr(text, '.');
    bool is_like = strchr(text, '/');
    for (size_t i = 0; dot && i < COUNT_OF(endings); i++)
        is_like |= strcasecmp(dot, endings[i]) == 0;
    return is_like && !strpbrk(text, "[^@");
}

void place_nodes_load(struct place_job *job, size_t task_count)
{
    struct node_list *nodes = &job->nodes;
    const char *text = job->nodes_text;
    size_t of_use = MIN(MAX(task_count + job->options.deaths + job->former.count, 1), HOSTS_MAX);
    struct number number;
    if (!text) {
        nodes->numbered = true;
        nodes->count = HOSTS_MAX;
    } else if (*text && strcmp(text, "-") != 0 &&
               number_parse(span_of(text), &number) >= NUMBER_INT && isfinite(number.real)) {
        nodes->numbered = true;
        nodes->count = (size_t)cli_integer("--nodes", text, 1, HOSTS_MAX);
    } else if (is_path(text)) {
        table_load(job, of_use);
        nodes->count = nodes->names.count;
        return;
    } else {
        struct hostlist *hosts = hostlist_new();
        selection_add(hosts, text);
        list_add(nodes, hosts, (struct node_entry){NONE, AVAILABILITY_OPEN});
        hostlist_free(hosts);
        nodes->count = nodes->names.count;
    }
    if (job->columns[TASK_NODE] && task_count && !form_has(&job->tasks, TASK_NODE))
        cli_fail("the tasks have no column '%s'", job->columns[TASK_NODE]);
    if (nodes->count == 0)
        cli_usage("--nodes names no node");
    if (job->capacity_column)
        cli_usage("--capacity takes a number, not '%s', unless --nodes is a table",
                  job->capacity_column);
}

struct span place_node_name(const struct node_list *nodes, uint32_t node, struct buffer *scratch)
{
    if (!nodes->numbered)
        return map_key(&nodes->names, node);
    if (nodes->name_of[node])
        return map_key(&nodes->names, nodes->name_of[node] - 1);
    scratch->length = 0;
    number_put_int(scratch, node);
    return buffer_span(scratch);
}
