/* Reads the tasks, pairs their columns with the nodes', and states the problem in whole units. */
#include "cli/place_job.h"

#include <math.h>
#include <strings.h>

enum { TASKS_MOST = 1 << 30, TASK_STREAMS_MOST = 1000000 };

static const struct role task_roles[TASK_LIMITS] = {
    [TASK_LOAD] = {"--load", {"load"}, .want = WANT_SHARE, .required = true},
    [TASK_NAME] = {"--task", {"task", "name"}, .want = WANT_TEXT},
    [TASK_TYPE] = {"--type", {"type"}, .want = WANT_TEXT},
    [TASK_STREAMS] = {"--streams", {"streams"}, .want = WANT_NUMBER},
    [TASK_SERVICE] = {"--service", {"service"}, .want = WANT_TEXT},
    [TASK_NODE] = {"--node", {"node"}, .want = WANT_TEXT},
    [TASK_NODE_LOAD] = {NULL, {"node_load"}, .want = WANT_NOTHING},
};

/* Without a header, one column is the loads, and two are the tasks and their loads. */
static void columns_by_position(struct form *form, const struct table *table)
{
    if (!form->headerless || table->field_count > 2 || form_has(form, TASK_LOAD))
        return;
    form->at[TASK_LOAD] = table->field_count - 1;
    if (table->field_count == 2)
        form->at[TASK_NAME] = 0;
}

static void limit_add(struct place_job *job, size_t task_column, size_t node_column)
{
    size_t resource = job->problem.resource_count++;
    if (resource == RESOURCES_MOST)
        cli_fail("there are more than %d further limits; name those that count with --limits",
                 RESOURCES_MOST - 1);
    job->tasks.at[job->task_roles[resource] = job->tasks.role_count++] = task_column;
    job->nodes.form.at[job->node_roles[resource] = job->nodes.form.role_count++] = node_column;
}

/* From "memory,num_gpu=gpu". */
static void limits_named(struct place_job *job)
{
    char *text = memory_string(job->limits), *rest = NULL;
    for (char *name = strtok_r(text, ",", &rest); name; name = strtok_r(NULL, ",", &rest)) {
        char *other = strchr(name, '=');
        if (other)
            *other++ = '\0';
        if (!job->nodes.form.table)
            cli_usage("--limits needs a table for --nodes");
        size_t task_column = 0, node_column = 0;
        struct error error;
        if (table_find(job->nodes.form.table, other ? other : name, &node_column, &error) < 0)
            cli_fail("%s: %s", job->nodes_text, error.text);
        if (table_find(job->tasks.table, name, &task_column, &error) < 0)
            cli_fail("in the tasks, %s", error.text);
        limit_add(job, task_column, node_column);
    }
    free(text);
}

static bool column_is_blank(const struct form *form, size_t column)
{
    return !column_has_values(&form->rows.columns[column], form->rows.row_count);
}

/* A column that is numeric on one side only was meant as a limit, and is an error when read. */
static void limits_shared(struct place_job *job)
{
    const struct form *nodes = &job->nodes.form, *tasks = &job->tasks;
    for (size_t n = 0; nodes->table && !nodes->headerless && n < nodes->table->field_count; n++)
        for (size_t t = 0; t < tasks->table->field_count && !form_uses(nodes, n); t++) {
            const struct field *ours = &tasks->table->fields[t], *theirs = &nodes->table->fields[n];
            if (strcasecmp(ours->name, theirs->name) != 0 || form_uses(tasks, t) ||
                column_is_blank(nodes, n) || column_is_blank(tasks, t))
                continue;
            if (column_type_is_number(ours->type) || column_type_is_number(theirs->type))
                limit_add(job, t, n);
            else
                cli_warn("column %s is in both tables but holds text, so it is no limit",
                         ours->name);
        }
}

static void tasks_describe(struct place_job *job)
{
    const struct form *form = &job->tasks;
    struct problem *problem = &job->problem;
    if (form->rows.row_count > TASKS_MOST)
        cli_fail("there are more than %d tasks", TASKS_MOST);
    problem->task_count = form->rows.row_count;
    problem->tasks = memory_new(problem->task_count, sizeof *problem->tasks);
    for (size_t row = 0; row < problem->task_count; row++) {
        struct task *task = &problem->tasks[row];
        task->type = place_type_read(form, TASK_TYPE, row);
        task->streams = place_streams_read(form, TASK_STREAMS, row, TASK_STREAMS_MOST);
        if (task->type == STREAM_NIL)
            task->streams = 0;
        struct span service = form_text(form, TASK_SERVICE, row);
        task->service = service.length ? names_add(&job->services, service) : NONE;
    }
    problem->service_count = job->services.count;
}

static double task_demand(const struct place_job *job, size_t task, size_t resource)
{
    return form_number(&job->tasks, job->task_roles[resource], task, AMOUNT_MOST,
                       resource ? 0 : NAN);
}

/* The most that a node has or holds: running tasks may exceed every capacity. */
static double resource_largest(const struct place_job *job, size_t resource)
{
    const struct problem *problem = &job->problem;
    double *held = memory_new(problem->node_count, sizeof *held), largest = 0;
    for (uint32_t node = 0; node < problem->node_count; node++)
        largest = fmax(largest, place_node_capacity(job, node, resource));
    for (size_t task = 0; task < problem->task_count; task++) {
        uint32_t node = problem->tasks[task].running_on;
        if (node != NONE)
            largest = fmax(largest, held[node] += task_demand(job, task, resource));
        if (largest > AMOUNT_MOST)
            form_fail(&job->tasks, task, "the tasks on its node add up to more than %g",
                      AMOUNT_MOST);
    }
    free(held);
    return largest;
}

static void amounts_read(struct place_job *job)
{
    struct problem *problem = &job->problem;
    size_t count = problem->resource_count;
    problem->demands = memory_new(problem->task_count * count, sizeof(int64_t));
    problem->capacities = memory_new(problem->node_count * count, sizeof(int64_t));
    for (size_t r = 0; r < count; r++) {
        double scale = job->scales[r] = amount_scale(resource_largest(job, r));
        for (uint32_t node = 0; node < problem->node_count; node++)
            problem->capacities[node * count + r] =
                amount_of(place_node_capacity(job, node, r), scale);
        for (size_t task = 0; task < problem->task_count; task++)
            problem->demands[task * count + r] = amount_of(task_demand(job, task, r), scale);
    }
}

void place_job_load(struct place_job *job, char *const *paths, size_t path_count)
{
    if (job->eta_path)
        place_eta_load(job);
    place_nodes_load(job);
    struct form *tasks = &job->tasks;
    *tasks = (struct form){
        .role_count = TASK_LIMITS, .others = WANT_ANY, .complete = columns_by_position};
    for (size_t role = 0; role < TASK_LIMITS; role++) {
        tasks->roles[role] = task_roles[role];
        tasks->roles[role].given = job->columns[role];
    }
    /* --node may name a column that only the nodes have. */
    if (job->columns[TASK_NODE] && job->nodes.form.table) {
        const char *name = form_name(&job->nodes.form, NODE_NAME);
        tasks->roles[TASK_NODE] = (struct role){.usual = {name, "node"}, .want = WANT_TEXT};
    }
    form_load(tasks, &job->tables, paths, path_count);
    job->problem.resource_count = 1;
    if (!job->limits)
        limits_shared(job);
    else if (strcmp(job->limits, "none") != 0 && tasks->table->field_count)
        limits_named(job);
    place_capacity_check(job);
    tasks_describe(job);
    place_nodes_match(job);
    amounts_read(job);
}

void place_job_free(struct place_job *job)
{
    form_free(&job->tasks);
    form_free(&job->nodes.form);
    names_free(&job->nodes.names);
    buffer_free(&job->nodes.rows);
    free(job->nodes.name_of);
    names_free(&job->services);
    problem_free(&job->problem);
}
