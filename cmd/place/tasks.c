/* Reads the tasks. A row stands for its replicas, for the parts of a Slurm job, or for none. */
#include "cmd/place/job.h"

#include <math.h>

#include "base/number.h"
#include "topo/hostlist.h"

enum { TASKS_MAX = 1 << 30, TASK_STREAMS_MAX = 1000000, REPLICAS_MAX = 1 << 24 };

static const struct role task_roles[TASK_ROLES] = {
    [TASK_LOAD] =
        {"--load", {"load"}, .projection = PROJECT_TEXT, .required = true, .keeps_numbers = true},
    [TASK_NAME] = {"--task", {"task", "name"}, .projection = PROJECT_TEXT},
    [TASK_TYPE] = {"--type", {"type"}, .projection = PROJECT_TEXT},
    [TASK_STREAMS] = {"--streams", {"streams"}, .projection = PROJECT_NUMBER},
    [TASK_SERVICE] = {"--service", {"service"}, .projection = PROJECT_TEXT},
    [TASK_NODE] = {"--node", {NULL}, .projection = PROJECT_TEXT},
    [TASK_APART] = {"--apart", .projection = PROJECT_ANY},
    [TASK_PRIORITY] = {"--priority", .projection = PROJECT_ANY},
    [TASK_REPLICAS] = {"--replicas", {"replicas"}, .projection = PROJECT_NUMBER},
    [TASK_REPLICA] = {.projection = PROJECT_NUMBER},
    [TASK_NODE_LOAD] = {NULL, {"node_load"}, .projection = PROJECT_NONE},
    [TASK_DEVICES] = {.projection = PROJECT_TEXT},
    [TASK_STATE] = {.projection = PROJECT_TEXT},
    [TASK_JOB_ID] = {.projection = PROJECT_TEXT},
    [TASK_JOB_NODES] = {.projection = PROJECT_TEXT},
    [TASK_JOB_NODELIST] = {.projection = PROJECT_TEXT},
};

static const char *const running_names[] = {"node",     "nodename", "host",
                                            "hostname", "server",   "hypervisor"};

static void role_fill(struct form *form, const struct table *table, size_t role, const char *names)
{
    if (!form_has(form, role))
        form->at[role] = place_column_among(form, table, names);
}

/* Slurm's tables have a job's id and its state or partition, and kubectl's have pods' readiness. */
static void scheduler_roles_fill(struct form *form, const struct table *table)
{
    size_t unused = 0;
    if (place_column_among(form, table, "jobid jobidraw") != NO_COLUMN) {
        role_fill(form, table, TASK_JOB_ID, "jobid jobidraw");
        role_fill(form, table, TASK_STATE, "st state");
        role_fill(form, table, TASK_JOB_NODES, "nodes nnodes allocnodes reqnodes");
        role_fill(form, table, TASK_JOB_NODELIST, "nodelist nodelist(reason)");
    } else if (table_find_exact(table, "name", &unused) &&
               strcmp(table->fields[unused].name, "NAME") == 0) {
        role_fill(form, table, TASK_STATE, "status phase");
    }
}

static void load_find(struct form *form, const struct table *table)
{
    /* Without a header, one column is the loads, and two are the tasks and their loads. */
    if (form->headerless && table->field_count <= 2) {
        form->at[TASK_LOAD] = table->field_count - 1;
        if (table->field_count == 2)
            form->at[TASK_NAME] = 0;
        return;
    }
    role_fill(form, table, TASK_LOAD,
              form_has(form, TASK_JOB_ID) ? "cpus reqcpus ncpus alloccpus" : "");
    size_t count = 0, found = NO_COLUMN;
    /* The choices are cpu, then such as cpu_used, and then memory likewise. */
    for (int choice = 0; choice < 4 && count == 0; choice++)
        for (size_t i = 0; i < table->field_count && !form_has(form, TASK_LOAD); i++) {
            struct meaning meaning = meaning_of(table->fields[i].name);
            if (meaning.is_resource &&
                strcmp(meaning.resource, choice < 2 ? "cpu" : "memory") == 0 &&
                (meaning.portion != AMOUNT_PART_WHOLE) == choice % 2 && !form_uses(form, i) &&
                count++ == 0)
                found = i;
        }
    /* A Slurm job whose processors are not listed takes whole nodes. */
    if (count == 1 && (!form_has(form, TASK_JOB_NODES) ||
                       strcmp(meaning_of(table->fields[found].name).resource, "cpu") == 0))
        form->at[TASK_LOAD] = found;
}

static void columns_complete(struct form *form, const struct table *table)
{
    role_fill(form, table, TASK_NODE, "node nodename");
    role_fill(form, table, TASK_REPLICA, "replica");
    if (form_has(form, TASK_NODE_LOAD)) {
        role_fill(form, table, TASK_NODE_CAPACITY, "node_capacity");
        role_fill(form, table, TASK_FROM, "from");
    }
    role_fill(form, table, TASK_DEVICES, "node_devices");
    scheduler_roles_fill(form, table);
    size_t count = place_column_among(form, table, "count qty quantity instances");
    if (!form_has(form, TASK_REPLICAS) && form->roles[TASK_REPLICAS].usual[0] &&
        count != NO_COLUMN && column_type_is_number(table->fields[count].type))
        form->at[TASK_REPLICAS] = count;
    if (!form_has(form, TASK_REPLICAS) && !form_has(form, TASK_JOB_ID))
        form->at[TASK_REPLICA] = NO_COLUMN;
    if (!form_has(form, TASK_LOAD))
        load_find(form, table);
    form->roles[TASK_LOAD].required = !form_has(form, TASK_JOB_NODES);
}

static double count_check(const struct form *form, size_t role, size_t row, double count)
{
    if (count != floor(count) || count > REPLICAS_MAX)
        form_fail(form, row, "%s must be a whole number up to %d, not %.15g", form_name(form, role),
                  REPLICAS_MAX, count);
    return count;
}

double place_job_width(const struct place_job *job, size_t row)
{
    const struct form *form = &job->tasks;
    struct span text = form_text(form, TASK_JOB_NODES, row), least;
    struct amount width = {.value = 1};
    /* A job that waits may give a range of nodes. */
    if (item_take(&text, "-", &least) &&
        !place_amount_parse(least, (struct decimal_marks){0}, &width))
        form_fail(form, row, "column %s must hold numbers", form_name(form, TASK_JOB_NODES));
    return count_check(form, TASK_JOB_NODES, row, fmax(width.value, 1));
}

/* The jobs that an id stands for: 12_[1-4,9%2] is five that wait. */
static double array_size(const struct form *form, size_t row, double width)
{
    struct span id = form_text(form, TASK_JOB_ID, row), rest = id, ranges, range;
    if (!item_take(&rest, "[", &ranges) || ranges.length == id.length)
        return 1;
    bool is_whole = id.data[id.length - 1] == ']' && item_take(&rest, "%]", &ranges);
    double size = 0;
    while (is_whole && item_take(&ranges, ",", &range)) {
        struct number first = {0}, last, step = {.integer = 1};
        struct span from, to;
        is_whole = item_take(&range, "-", &from) && number_parse(from, &first) == NUMBER_INT;
        last = first;
        if (item_take(&range, ":", &to))
            is_whole &= number_parse(to, &last) == NUMBER_INT && last.integer >= first.integer &&
                        (!range.length || number_parse(range, &step) == NUMBER_INT) &&
                        step.integer > 0;
        size += is_whole ? floor((last.real - first.real) / (double)step.integer) + 1 : 0;
    }
    if (!is_whole || width > 1)
        form_fail(form, row, "job %.*s is an array %s; squeue -r lists its jobs",
                  (int)MIN(id.length, 80), id.data,
                  is_whole ? "of jobs with several nodes" : "whose list is cut short");
    return count_check(form, TASK_JOB_ID, row, size);
}

/* A step such as 12.batch runs within its job. */
static bool row_holds_nothing(const struct form *form, size_t row)
{
    if (form_has(form, TASK_STATE) && place_job_has_ended(form_text(form, TASK_STATE, row)))
        return true;
    struct span id = form_text(form, TASK_JOB_ID, row);
    return id.length && memchr(id.data, '.', id.length) && !memchr(id.data, '[', id.length);
}

struct task_reader {
    struct place_job *job;
    size_t capacity;
    struct buffer name;
};

static struct place_task task_describe(struct task_reader *reader, size_t row, bool is_wide)
{
    struct place_job *job = reader->job;
    const struct form *form = &job->tasks;
    struct place_task task = {place_type_read(form, TASK_TYPE, row),
                              place_streams_read(form, TASK_STREAMS, row, TASK_STREAMS_MAX), NONE,
                              NONE};
    if (task.type == STREAM_NIL)
        task.streams = 0;
    struct span service = form_text(form, TASK_SERVICE, row);
    if (!service.length && is_wide)
        service = form_text(form, TASK_JOB_ID, row);
    if (service.length)
        task.service = map_add(&job->services, service);
    return task;
}

static void task_add(struct task_reader *reader, struct place_task task, struct task_source source,
                     struct span node)
{
    struct place_job *job = reader->job;
    struct problem *problem = &job->problem;
    size_t count = problem->task_count++;
    if (count == TASKS_MAX)
        cli_fail("there are more than %d tasks", TASKS_MAX);
    if (count == reader->capacity) {
        size_t wanted = MAX(count + 1, job->tasks.rows.row_count);
        problem->tasks = memory_grow(problem->tasks, &reader->capacity, wanted, sizeof task);
        job->sources = memory_resize(job->sources, reader->capacity, sizeof source);
    }
    source.from = node.length ? map_add(&job->former, node) : NONE;
    problem->tasks[count] = task;
    job->sources[count] = source;
}

/* Adds `count` tasks. `nodes` is empty, one node for them all, or a list with a node for each. */
static void replicas_add(struct task_reader *reader, struct place_task task, uint32_t row,
                         size_t count, struct span nodes)
{
    const struct form *form = &reader->job->tasks;
    struct hostlist *hosts = hostlist_new();
    char *text = memory_copy(nodes.data, nodes.length);
    struct error error;
    if (strpbrk(text, "[,") && hostlist_add(hosts, text, &error) < 0)
        form_fail(form, row, "%s", error.text);
    if (hostlist_count(hosts) && hostlist_count(hosts) != count)
        form_fail(form, row, "%s lists %zu nodes for %zu tasks", text, hostlist_count(hosts),
                  count);
    for (uint32_t i = 0; i < count; i++)
        task_add(reader, task, (struct task_source){row, i + 1, NONE},
                 hostlist_count(hosts) ? hostlist_get(hosts, i, &reader->name) : nodes);
    free(text);
    hostlist_free(hosts);
}

/* Where a row's task runs; nothing if the cell only says that it has no node yet. */
static struct span node_text(const struct form *form, size_t row)
{
    struct span text =
        place_text(form_text(form, form_has(form, TASK_NODE) ? TASK_NODE : TASK_JOB_NODELIST, row));
    return text.length && word_is_among(text, "none null unassigned pending tbd ?") ? span_of("")
                                                                                    : text;
}

static void row_add(struct task_reader *reader, uint32_t row)
{
    const struct form *form = &reader->job->tasks;
    if (!form_has(form, TASK_REPLICAS) && !form_has(form, TASK_JOB_ID)) {
        task_add(reader, task_describe(reader, row, false), (struct task_source){row, 0, NONE},
                 node_text(form, row));
        return;
    }
    struct span node = node_text(form, row);
    double width = place_job_width(reader->job, row);
    if (!form_has(form, TASK_JOB_NODES) && !form_has(form, TASK_REPLICAS) &&
        (memchr(node.data, '[', node.length) || memchr(node.data, ',', node.length)))
        form_fail(form, row,
                  "the job has several nodes, so the table needs their number: NODES or NNodes");
    struct place_task task = task_describe(reader, row, width > 1);
    /* A row of an earlier result is one replica already. */
    double replica =
        count_check(form, TASK_REPLICA, row, form_number(form, TASK_REPLICA, row, INFINITY, 0));
    double count = width * array_size(form, row, width);
    if (count == 1)
        count = count_check(form, TASK_REPLICAS, row,
                            form_number(form, TASK_REPLICAS, row, INFINITY, 1));
    if (replica > 0)
        task_add(reader, task, (struct task_source){row, (uint32_t)replica, NONE}, node);
    else if (count > 0)
        replicas_add(reader, task, row, (size_t)count, node);
}

/* A column called type in which no cell is a type of stream is about something else. */
static bool type_is_foreign(const struct place_job *job)
{
    const struct form *form = &job->tasks;
    enum stream_type unused = STREAM_PAL;
    for (size_t row = 0; row < form->rows.row_count; row++) {
        struct span text = form_text(form, TASK_TYPE, row);
        if (stream_type_parse(text.data, text.length, &unused))
            return false;
    }
    return !job->columns[TASK_TYPE] && !job->eta_path;
}

/* Says how columns were taken whose names leave a doubt. */
static void roles_note(struct place_job *job)
{
    const struct form *form = &job->tasks;
    size_t host = place_column_among(form, form->table, "host");
    if (form_has(form, TASK_REPLICAS) && !name_has_word(form_name(form, TASK_REPLICAS), "replicas"))
        buffer_printf(&job->rules_text, "; a row is as many tasks as its %s",
                      form_name(form, TASK_REPLICAS));
    if (form_has(form, TASK_NODE) || form_has(form, TASK_JOB_NODELIST) || !form->rows.row_count)
        return;
    if (job->options.may_move)
        buffer_put_text(&job->rules_text, "; no task runs yet (--node COL says where they do)");
    else if (host != NO_COLUMN)
        buffer_printf(&job->rules_text, "; every task is placed anew (--node %s keeps them)",
                      form->table->fields[host].name);
}

void place_tasks_load(struct place_job *job, char *const *paths, size_t path_count)
{
    struct form *form = &job->tasks;
    *form = (struct form){
        .role_count = TASK_ROLES, .others = PROJECT_ANY, .complete = columns_complete};
    memcpy(form->roles, task_roles, sizeof task_roles);
    for (size_t role = 0; role < TASK_NAMED; role++)
        form->roles[role].given = job->columns[role];
    /* --node may name a column that only the nodes have. */
    form->roles[TASK_NODE].given = NULL;
    form->roles[TASK_NODE].usual[0] = job->columns[TASK_NODE];
    /* Moves are of tasks that run somewhere, so then a host is no mere description. */
    if (!job->columns[TASK_NODE] && job->options.may_move)
        memcpy(form->roles[TASK_NODE].usual, running_names, sizeof running_names);
    if (job->columns[TASK_REPLICAS] && strcmp(job->columns[TASK_REPLICAS], "none") == 0)
        form->roles[TASK_REPLICAS] = (struct role){0};
    form_load(form, &job->tables, paths, path_count);
    roles_note(job);
    if (form_has(form, TASK_TYPE) && type_is_foreign(job))
        form->at[TASK_TYPE] = NO_COLUMN;
    struct task_reader reader = {.job = job};
    size_t ended = 0;
    for (uint32_t row = 0; row < form->rows.row_count; row++)
        if (row_holds_nothing(form, row))
            ended++;
        else
            row_add(&reader, row);
    if (ended)
        cli_warn("%zu of %zu rows have ended or are steps of a job, and are left out", ended,
                 form->rows.row_count);
    job->problem.service_count = job->services.count;
    buffer_free(&reader.name);
}
