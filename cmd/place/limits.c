/* Pairs what the tasks ask for with what the nodes have. */
#include "cmd/place/job.h"

#include <math.h>
#include <strings.h>

static const char *column_name(const struct form *form, size_t column)
{
    return form->table->fields[column].name;
}

const char *place_limit_name(const struct place_job *job, size_t resource)
{
    size_t column = job->limits[resource].task_column;
    return job->tasks.headerless || column == NO_COLUMN ? "load" : column_name(&job->tasks, column);
}

/* Takes the amount that --capacity gives for a resource, if any. */
static void given_find(const struct place_job *job, const char *resource, struct limit *limit)
{
    for (size_t i = 0; i < job->capacities.count; i += 2) {
        struct meaning given = meaning_of(job->capacities.names[i]);
        if (meaning_is(&given, resource)) {
            limit->given_name = job->capacities.names[i];
            limit->given_text = job->capacities.names[i + 1];
        }
    }
}

static struct limit *limit_add(struct place_job *job, size_t task_column, struct meaning meaning)
{
    if (job->problem.resource_count == RESOURCES_MAX)
        cli_fail("there are more than %d further limits; name those that count with --limits",
                 RESOURCES_MAX - 1);
    struct limit *limit = &job->limits[job->problem.resource_count++];
    meaning.portion = AMOUNT_PART_WHOLE;
    *limit = (struct limit){.task_column = task_column,
                            .node_column = NO_COLUMN,
                            .portion_column = NO_COLUMN,
                            .share_column = NO_COLUMN,
                            .meaning = meaning,
                            .otherwise = NAN};
    given_find(job, meaning.resource, limit);
    return limit;
}

static void limit_pair(struct place_job *job, struct limit *limit, size_t node_column)
{
    limit->node_column = node_column;
    if (node_column != NO_COLUMN)
        form_claim(&job->nodes.form, node_column);
}

/* Whether some cell is an amount over 0, or is so meant; with `all`, whether every cell is an
 * amount. */
static bool column_has_amounts(const struct form *form, size_t column, const char *tres, bool all)
{
    const struct column *values = &form->rows.columns[column];
    bool some = false;
    for (size_t row = 0; row < form->rows.row_count && (all || !some); row++) {
        struct amount amount = {0};
        if (column_is_missing(values, row) || column_type_is_array(values->type))
            continue;
        if (tres)
            amount = place_amount_read(form, column, row, tres);
        else if (values->type != COLUMN_TEXT)
            amount.value = column_double(values, row);
        else if (!place_amount_parse(column_text(values, row), form_source_of(form, row)->marks,
                                     &amount))
            return !all;
        some |= all ? !isnan(amount.value) : amount.value > 0 || amount.value < 0;
    }
    return some;
}

/* The nodes' column such as mem_free or cpu_used, or NO_COLUMN. Slurm's FREE_MEM is no such room.
 */
static size_t portion_column_find(const struct place_job *job, const struct meaning *meaning,
                                  enum amount_part portion)
{
    const struct form *nodes = &job->nodes.form;
    for (size_t i = 0; nodes->table && !job->nodes.is_slurm && i < nodes->table->field_count; i++) {
        struct meaning means = meaning_of(column_name(nodes, i));
        if (means.is_resource && means.portion == portion && !form_uses(nodes, i) &&
            strcmp(means.resource, meaning->resource) == 0 &&
            column_has_values(&nodes->rows.columns[i], nodes->rows.row_count))
            return i;
    }
    return NO_COLUMN;
}

/* The nodes' column for a resource: the one of the same name, or else the only one that means it.
 */
static size_t node_column_find(const struct place_job *job, const char *name,
                               const struct meaning *meaning)
{
    const struct form *nodes = &job->nodes.form;
    size_t found = NO_COLUMN, other = NO_COLUMN, list = NO_COLUMN;
    for (size_t i = 0; nodes->table && !nodes->headerless && i < nodes->table->field_count; i++) {
        const char *theirs = column_name(nodes, i);
        struct meaning means = meaning_of(theirs);
        if (form_uses(nodes, i) ||
            !column_has_values(&nodes->rows.columns[i], nodes->rows.row_count))
            continue;
        if (strcasecmp(name, theirs) == 0 && means.portion == AMOUNT_PART_WHOLE)
            return i;
        if ((means.is_tres && meaning_is(meaning, "gpu")) ||
            (strcasecmp(theirs, "CPUS(A/I/O/T)") == 0 && meaning_is(meaning, "cpu")))
            list = i;
        /* In Slurm, CORES is those of one socket. */
        else if (meaning_is(&means, meaning->resource) &&
                 !(job->nodes.is_slurm && strcasecmp(theirs, "cores") == 0))
            *(found == NO_COLUMN ? &found : &other) = i;
    }
    if (other != NO_COLUMN)
        cli_fail(
            "%s: both %s and %s could be the nodes' %s; --capacity COL or --limits %s=COL chooses",
            job->nodes_text, column_name(nodes, found), column_name(nodes, other), name, name);
    found = found == NO_COLUMN ? list : found;
    return found == NO_COLUMN ? portion_column_find(job, meaning, AMOUNT_PART_MAX) : found;
}

/* Pairs a limit with the nodes' whole amount and what is used or free of it, or else with the free.
 */
static void limit_pair_room(struct place_job *job, struct limit *limit, const char *name)
{
    size_t room = portion_column_find(job, &limit->meaning, AMOUNT_PART_FREE);
    size_t whole = node_column_find(job, name, &limit->meaning);
    limit_pair(job, limit, whole == NO_COLUMN ? room : whole);
    if (whole != NO_COLUMN)
        limit->portion_column =
            room == NO_COLUMN ? portion_column_find(job, &limit->meaning, AMOUNT_PART_USED) : room;
    if (limit->portion_column != NO_COLUMN)
        form_claim(&job->nodes.form, limit->portion_column);
}

/* Whether the nodes are a table that says more than their names. */
static bool nodes_are_described(const struct place_job *job)
{
    return job->nodes.form.table && job->nodes.form.table->field_count > 1;
}

static void load_pair(struct place_job *job)
{
    const struct form *nodes = &job->nodes.form;
    size_t column = job->tasks.at[TASK_LOAD];
    const char *name =
        column == NO_COLUMN || job->tasks.headerless ? "load" : column_name(&job->tasks, column);
    struct limit *load = limit_add(job, column, meaning_of(name));
    if (job->capacity_text)
        load->given_text = job->capacity_text;
    else if (!load->given_text && !load->meaning.is_resource && column != NO_COLUMN)
        given_find(job, "cpu", load);
    if (nodes->table && column != NO_COLUMN && form_has(nodes, NODE_CAPACITY))
        limit_pair(job, load, nodes->at[NODE_CAPACITY]);
    else if (column != NO_COLUMN)
        limit_pair_room(job, load, name);
    load->is_named = nodes->table && form_has(nodes, NODE_CAPACITY);
    if (load->given_text)
        return;
    if (load->node_column == NO_COLUMN && load->meaning.is_resource && job->problem.task_count &&
        (nodes_are_described(job) || job->capacities.count))
        cli_fail(
            "the tasks ask for %s, which the nodes do not state; --capacity gives an amount or "
            "names a column",
            name);
    if (!load->meaning.is_resource || load->node_column == NO_COLUMN)
        load->otherwise = 1;
}

/* The tasks' first column, not in thousandths, that counts the resource of that name. */
static bool count_column_find(const struct place_job *job, const char *name, size_t *column)
{
    struct meaning wanted = meaning_of(name);
    for (size_t i = 0; i < job->tasks.table->field_count; i++) {
        struct meaning meaning = meaning_of(column_name(&job->tasks, i));
        if (meaning_is(&meaning, wanted.resource) && meaning.unit != 1e-3 &&
            !form_uses(&job->tasks, i)) {
            *column = i;
            return true;
        }
    }
    return false;
}

/* Adds the limits that --limits lists, as in "memory,num_gpu=gpu". */
static void limit_add_named(struct place_job *job, const char *option, const char *text)
{
    char *name = memory_string(text), *other = strchr(name, '=');
    if (other)
        *other++ = '\0';
    size_t ours = 0, theirs = NO_COLUMN;
    struct error error;
    if (table_find(job->tasks.table, name, &ours, &error) < 0 &&
        !count_column_find(job, name, &ours))
        cli_fail("in the tasks, %s", error.text);
    /* Thousandths of a device, beside a count of them, are the share of each. */
    if (text == job->devices_column && meaning_of(name).unit == 1e-3)
        count_column_find(job, name, &ours);
    struct limit *limit = limit_add(job, ours, meaning_of(column_name(&job->tasks, ours)));
    if (!job->nodes.form.table && !limit->given_text)
        cli_usage("%s needs a table for --nodes, or --capacity %s=AMOUNT", option, name);
    if (job->nodes.form.table &&
        table_find(job->nodes.form.table, other ? other : name, &theirs, &error) < 0) {
        theirs = other ? NO_COLUMN : node_column_find(job, name, &limit->meaning);
        if (theirs == NO_COLUMN && (other || !limit->given_text))
            cli_fail("%s: %s", job->nodes_text, error.text);
    }
    limit->is_named = true;
    limit_pair(job, limit, theirs);
    form_claim(&job->tasks, ours);
    free(name);
}

static struct limit *limit_for(struct place_job *job, const char *resource)
{
    for (size_t r = 0; r < job->problem.resource_count; r++)
        if (meaning_is(&job->limits[r].meaning, resource))
            return &job->limits[r];
    return NULL;
}

/* A column such as gpu_milli, beside a count of GPUs, is the share of each. */
static size_t share_column_find(const struct place_job *job, const struct limit *limit)
{
    for (size_t i = 0; i < job->tasks.table->field_count && limit->meaning.unit != 1e-3; i++) {
        struct meaning meaning = meaning_of(column_name(&job->tasks, i));
        if (meaning.unit == 1e-3 && meaning_is(&meaning, limit->meaning.resource) &&
            !form_uses(&job->tasks, i))
            return i;
    }
    return NO_COLUMN;
}

static void devices_choose_for(struct place_job *job, struct limit *limit)
{
    limit->by_device = true;
    limit->share_column = share_column_find(job, limit);
    if (limit->share_column != NO_COLUMN)
        form_claim(&job->tasks, limit->share_column);
}

static bool column_has_fractions(const struct form *form, size_t column)
{
    for (size_t row = 0; row < form->rows.row_count; row++)
        if (fmod(place_amount_read(form, column, row, NULL).value, 1) > 0)
            return true;
    return false;
}

/* A resource that the nodes lack is an error if they are a table, and otherwise only noted. */
static void resource_add(struct place_job *job, size_t column, struct meaning meaning)
{
    const char *name = column_name(&job->tasks, column);
    const struct limit *known = limit_for(job, meaning.resource);
    bool is_portion = meaning.portion != AMOUNT_PART_WHOLE;
    if (known && (meaning.is_tres || known == job->limits ||
                  (is_portion && meaning_of(column_name(&job->tasks, known->task_column)).portion ==
                                     AMOUNT_PART_WHOLE)))
        return;
    if (known)
        cli_fail("both %s and %s ask for %s; --limits names those that count",
                 column_name(&job->tasks, known->task_column), name, meaning.resource);
    struct limit *limit = limit_add(job, column, meaning);
    limit_pair_room(job, limit, name);
    if (limit->node_column == NO_COLUMN && !limit->given_text) {
        if (nodes_are_described(job) && !is_portion)
            cli_fail("the tasks ask for %s, which %s does not state; --limits %s=COL pairs it, "
                     "--capacity %s=AMOUNT gives it, and --limits none ignores it",
                     name, job->nodes_text, name, meaning.resource);
        buffer_printf(&job->rules_text, "; not %s, which the nodes do not state", name);
        job->problem.resource_count--;
    } else if (meaning_is(&meaning, "gpu") && !meaning.is_tres && !job->devices_column &&
               (meaning.unit == 1e-3 || share_column_find(job, limit) != NO_COLUMN ||
                column_has_fractions(&job->tasks, column))) {
        devices_choose_for(job, limit);
    }
}

/* One that is numeric in only one table counts too, so that reading it reports the bad value. */
static void shared_add(struct place_job *job, size_t column, struct meaning meaning)
{
    const struct form *tasks = &job->tasks;
    size_t theirs = node_column_find(job, column_name(tasks, column), &meaning);
    struct limit given = {0};
    given_find(job, meaning.resource, &given);
    bool is_given = given.given_text;
    bool is_label =
        name_has_word(column_name(tasks, column), "zone region site datacenter arch os");
    if (!is_given && (theirs == NO_COLUMN || (meaning.describes && !is_label)))
        return;
    if (is_given || (!is_label && (column_has_amounts(tasks, column, NULL, true) ||
                                   column_has_amounts(&job->nodes.form, theirs, NULL, true))))
        limit_pair(job, limit_add(job, column, meaning), theirs);
    else
        buffer_printf(&job->rules_text, "; not %s, which holds labels (see --match)",
                      column_name(tasks, column));
}

static void column_consider(struct place_job *job, size_t column, struct meaning meaning)
{
    const struct form *tasks = &job->tasks;
    static const char *const listed[][2] = {{"gpu", "gpu"}, {"memory", "mem"}};
    for (size_t i = 0; meaning.is_tres && i < COUNT_OF(listed); i++) {
        struct meaning item = meaning_of(listed[i][0]);
        item.is_tres = true;
        if (column_has_amounts(tasks, column, listed[i][1], false))
            resource_add(job, column, item);
    }
    if (meaning.is_resource && column_has_amounts(tasks, column, NULL, false))
        resource_add(job, column, meaning);
    else if (!meaning.is_resource && !meaning.is_tres &&
             column_has_values(&tasks->rows.columns[column], tasks->rows.row_count))
        shared_add(job, column, meaning);
}

/* Thousandths, lists and then portions come last, because they give way to a plain count. */
static void limits_find(struct place_job *job)
{
    for (int late = 0; late <= 2; late++)
        for (size_t i = 0; i < job->tasks.table->field_count && !job->tasks.headerless; i++) {
            struct meaning meaning = meaning_of(column_name(&job->tasks, i));
            if (!form_uses(&job->tasks, i) &&
                late == (meaning.portion != AMOUNT_PART_WHOLE
                             ? 2
                             : meaning.is_tres || meaning.unit == 1e-3))
                column_consider(job, i, meaning);
        }
}

/* Complains if the nodes have no capacity but have numbers that nothing uses. */
static void capacity_check(const struct place_job *job)
{
    const struct form *form = &job->nodes.form;
    if (!form->table || job->limits->node_column != NO_COLUMN)
        return;
    if (form->headerless && form->table->field_count > 1)
        cli_fail("%s: its columns need names, such as node,capacity; a file of host lists is given "
                 "as ^FILE",
                 job->nodes_text);
    for (size_t i = 0; i < form->table->field_count && !job->limits->given_text &&
                       form_has(&job->tasks, TASK_LOAD);
         i++)
        if (!form_uses(form, i) && column_type_is_number(form->table->fields[i].type) &&
            !meaning_of(column_name(form, i)).describes) {
            cli_warn("%s: it has no column 'capacity', so each node has 1; --capacity COL names "
                     "one, such as %s",
                     job->nodes_text, column_name(form, i));
            return;
        }
}

/* A name of --capacity that is no known resource, and no column of the tasks, is a slip. */
static void capacities_check(struct place_job *job)
{
    for (size_t i = 0; i < job->capacities.count; i += 2) {
        struct meaning given = meaning_of(job->capacities.names[i]);
        if (!given.is_resource && !limit_for(job, given.resource) && !job->limit_list &&
            job->problem.task_count)
            cli_fail("--capacity names %s, which no column of the tasks asks for",
                     job->capacities.names[i]);
    }
}

/* Names the columns that seem to bear on a resource, and yet are no part of a limit. */
static void unused_note(struct place_job *job, const struct form *form)
{
    for (size_t i = 0; form->table && i < form->table->field_count; i++) {
        const char *name = column_name(form, i);
        struct meaning meaning = meaning_of(name);
        bool bears =
            form == &job->tasks
                ? !meaning.is_resource && !meaning.describes && !meaning.is_tres &&
                      name_has_word(name, "cpu cpus cores mem memory ram rss maxrss gpu gpus")
                : meaning.portion != AMOUNT_PART_WHOLE && limit_for(job, meaning.resource);
        for (size_t r = 0; form == &job->tasks && r < job->problem.resource_count; r++)
            bears &= job->limits[r].task_column != i;
        if (bears && !form_uses(form, i) && column_has_amounts(form, i, NULL, true))
            buffer_printf(&job->rules_text, "; not %s", name);
    }
}

static void devices_add(struct place_job *job)
{
    limit_add_named(job, "--devices", job->devices_column);
    struct limit *limit = &job->limits[1];
    if (limit->task_column == job->limits->task_column)
        cli_usage("--devices takes another column than the load");
    devices_choose_for(job, limit);
}

void place_limits_pair(struct place_job *job)
{
    load_pair(job);
    if (job->tasks.table->field_count == 0)
        return;
    if (job->devices_column)
        devices_add(job);
    struct column_list names = {0};
    struct error error;
    if (!job->limit_list)
        limits_find(job);
    else if (strcmp(job->limit_list, "none") != 0 &&
             column_list_parse(&names, "--limits", job->limit_list, &error) < 0)
        cli_die(&error);
    for (size_t i = 0; i < names.count; i++)
        limit_add_named(job, "--limits", names.names[i]);
    column_list_free(&names);
    if (!job->limit_list) {
        unused_note(job, &job->tasks);
        unused_note(job, &job->nodes.form);
    }
    capacity_check(job);
    capacities_check(job);
}
