/* Reads the rules that are no amounts: labels, groups kept apart, priorities and prices. */
#include "cmd/place/job.h"

#include <math.h>

#include "table/cells.h"
#include "table/value.h"

enum { MATCHES_MAX = 17, CLASS_PAIRS_MAX = 1 << 26 };

struct match_list {
    size_t count, task_columns[MATCHES_MAX], node_columns[MATCHES_MAX];
    size_t of_models; /* the pair of Slurm's lists whose labels are models of GPU, or SIZE_MAX */
};

/* Appends a cell as text, or nothing if it has no value. */
static void label_put(const struct form *form, size_t column, size_t row, struct buffer *out)
{
    size_t start = out->length;
    buffer_reserve(out, 1);
    if (!column_is_missing(&form->rows.columns[column], row))
        column_put_text(&form->rows.columns[column], row, out);
    struct span text = place_text((struct span){out->data + start, out->length - start});
    if (!text.length || span_equal(text, span_of("-")) || span_equal(text, span_of("NA")))
        out->length = start;
}

static void match_add(struct place_job *job, struct match_list *list, size_t ours, size_t theirs)
{
    list->task_columns[list->count] = ours;
    list->node_columns[list->count++] = theirs;
    form_claim(&job->tasks, ours);
    form_claim(&job->nodes.form, theirs);
    buffer_printf(&job->rules_text, "; %s must match", job->tasks.table->fields[ours].name);
}

static void matches_find(struct place_job *job, struct match_list *list)
{
    const struct form *nodes = &job->nodes.form;
    struct column_list names = {0};
    struct error error;
    size_t ours = 0, theirs = 0;
    if (column_list_parse(&names, "--match", job->match_list, &error) < 0)
        cli_die(&error);
    if (names.count > MATCHES_MAX - 2)
        cli_usage("--match takes at most %d columns", MATCHES_MAX - 2);
    if (names.count && !nodes->table)
        cli_usage("--match needs a table for --nodes");
    for (size_t i = 0; i < names.count && job->tasks.table->field_count; i++) {
        char *name = names.names[i], *other = strchr(name, '=');
        if (other)
            *other++ = '\0';
        if (table_find(job->tasks.table, name, &ours, &error) < 0)
            cli_fail("in the tasks, %s", error.text);
        if (table_find(nodes->table, other ? other : name, &theirs, &error) < 0)
            cli_fail("%s: %s", job->nodes_text, error.text);
        match_add(job, list, ours, theirs);
    }
    column_list_free(&names);
    if (job->nodes.is_slurm && form_has(nodes, NODE_PARTITION) &&
        form_has(&job->tasks, TASK_JOB_ID) &&
        table_find_exact(job->tasks.table, "partition", &ours) && !form_uses(&job->tasks, ours))
        match_add(job, list, ours, nodes->at[NODE_PARTITION]);
}

/* The first of Slurm's lists of resources in which, if `with_model`, some GPU has a model. */
static size_t tres_column_find(const struct form *form, bool with_model)
{
    for (size_t i = 0; form->table && i < form->table->field_count; i++) {
        const struct column *lists = &form->rows.columns[i];
        if (lists->type != COLUMN_TEXT || !meaning_of(form->table->fields[i].name).is_tres)
            continue;
        for (size_t row = 0; row < form->rows.row_count; row++)
            if (!column_is_missing(lists, row) &&
                (!with_model || place_gpu_model(column_text(lists, row)).length))
                return i;
    }
    return NO_COLUMN;
}

/* The first column of text that is named like gpu_model, and has no role; or NO_COLUMN. */
static size_t model_column_find(const struct form *form)
{
    for (size_t i = 0; form->table && i < form->table->field_count; i++) {
        const struct field *field = &form->table->fields[i];
        if (field->type == COLUMN_TEXT && !form_uses(form, i) &&
            name_has_word(field->name, "gpu accelerator") &&
            name_has_word(field->name, "model type kind product"))
            return i;
    }
    return NO_COLUMN;
}

/* A job that asks for gpu:v100:1 needs a node with that model. The columns stay limits too. */
static void models_match(struct place_job *job, struct match_list *list)
{
    if (job->limit_list)
        return;
    size_t ours = model_column_find(&job->tasks), theirs = model_column_find(&job->nodes.form);
    if (ours != NO_COLUMN && theirs != NO_COLUMN) {
        match_add(job, list, ours, theirs);
        return;
    }
    ours = tres_column_find(&job->tasks, true);
    theirs = tres_column_find(&job->nodes.form, false);
    if (ours == NO_COLUMN || theirs == NO_COLUMN)
        return;
    list->of_models = list->count++;
    list->task_columns[list->of_models] = ours;
    list->node_columns[list->of_models] = theirs;
    buffer_put_text(&job->rules_text, "; the model of GPU must match");
}

static void model_put(const struct form *form, size_t column, size_t row, struct buffer *out)
{
    const struct column *lists = &form->rows.columns[column];
    struct span model =
        column_is_missing(lists, row) ? span_of("") : place_gpu_model(column_text(lists, row));
    buffer_put(out, model.data, model.length);
}

/* A task without a label goes anywhere. Otherwise one of its labels must be among the node's. */
static bool labels_agree(const char *wanted, const char *offered)
{
    for (struct span ours = span_of(wanted), one; item_take(&ours, "|,", &one);)
        for (struct span theirs = span_of(offered), other; item_take(&theirs, "|,", &other);)
            if (span_equal(one, other))
                return true;
    return !*wanted;
}

/* A class is named by its labels, each followed by a NUL. */
static bool classes_agree(const char *ours, const char *theirs, size_t count)
{
    for (; count > 0; count--, ours += strlen(ours) + 1, theirs += strlen(theirs) + 1)
        if (!labels_agree(ours, theirs))
            return false;
    return true;
}

static void node_labels_put(const struct node_list *nodes, const struct match_list *list,
                            uint32_t node, struct buffer *out)
{
    uint32_t partitions = map_find(&nodes->partitions, MAP_KEY(node));
    out->length = 0;
    for (const size_t *column = list->node_columns; column < list->node_columns + list->count;
         column++) {
        if (*column == nodes->form.at[NODE_PARTITION] && partitions != MAP_ABSENT)
            buffer_put_text(out, buffer_string(map_value(&nodes->partitions, partitions)));
        else if (*column == nodes->form.at[NODE_NAME] && !form_has(&nodes->form, NODE_COUNT))
            buffer_put_text(out, map_key(&nodes->names, node).data);
        else if ((size_t)(column - list->node_columns) == list->of_models)
            model_put(&nodes->form, *column, place_node_row(nodes, node), out);
        else
            label_put(&nodes->form, *column, place_node_row(nodes, node), out);
        buffer_put_u8(out, 0);
    }
}

static void labels_read(struct place_job *job, const struct match_list *list)
{
    struct problem *problem = &job->problem;
    struct label_rule *rule = &problem->labels;
    struct map ours = {0}, theirs = {0};
    struct buffer key = {0};
    rule->task_classes = memory_new(problem->task_count, sizeof(uint32_t));
    rule->node_classes = memory_new(problem->node_count, sizeof(uint32_t));
    for (size_t task = 0; task < problem->task_count; task++) {
        key.length = 0;
        for (size_t i = 0; i < list->count; i++) {
            (i == list->of_models ? model_put : label_put)(&job->tasks, list->task_columns[i],
                                                           job->sources[task].row, &key);
            buffer_put_u8(&key, 0);
        }
        rule->task_classes[task] = map_add(&ours, buffer_span(&key));
    }
    for (uint32_t node = 0; node < problem->node_count; node++) {
        node_labels_put(&job->nodes, list, node, &key);
        rule->node_classes[node] = map_add(&theirs, buffer_span(&key));
    }
    if (ours.count * theirs.count > CLASS_PAIRS_MAX)
        cli_fail("--match: %zu kinds of task times %zu kinds of node are more than %d", ours.count,
                 theirs.count, CLASS_PAIRS_MAX);
    rule->node_class_count = theirs.count;
    rule->admits = memory_new(ours.count * theirs.count + 1, sizeof *rule->admits);
    for (size_t t = 0; t < ours.count; t++)
        for (size_t n = 0; n < theirs.count; n++)
            rule->admits[t * theirs.count + n] =
                classes_agree(map_key(&ours, t).data, map_key(&theirs, n).data, list->count);
    map_free(&ours);
    map_free(&theirs);
    buffer_free(&key);
}

/* The parts of a Slurm job are a group too. */
static void groups_read(struct place_job *job)
{
    const struct form *form = &job->tasks;
    struct problem *problem = &job->problem;
    struct map groups = {0};
    struct buffer key = {0};
    problem->apart = memory_new(problem->task_count, sizeof *problem->apart);
    for (size_t task = 0; task < problem->task_count; task++) {
        size_t row = job->sources[task].row;
        key.length = 0;
        if (form_has(form, TASK_APART))
            label_put(form, form->at[TASK_APART], row, &key);
        if (!key.length && place_job_width(job, row) > 1) {
            buffer_put_u8(&key, 0);
            label_put(form, form->at[TASK_JOB_ID], row, &key);
        }
        problem->apart[task] = key.length ? map_add(&groups, buffer_span(&key)) : NONE;
    }
    if (form_has(form, TASK_APART))
        buffer_printf(&job->rules_text, "; apart by %s", form_name(form, TASK_APART));
    map_free(&groups);
    buffer_free(&key);
}

static double priority_of(const struct form *form, size_t row, struct buffer *scratch)
{
    struct number number;
    scratch->length = 0;
    label_put(form, form->at[TASK_PRIORITY], row, scratch);
    if (!scratch->length)
        return 0;
    if (text_number(buffer_span(scratch), form_source_of(form, row)->marks, PROJECT_FLOAT,
                    &number) < NUMBER_INT ||
        isnan(number.real))
        form_fail(form, row, "%s must be a number, the highest first, not '%.80s'",
                  form_name(form, TASK_PRIORITY), buffer_string(scratch));
    return number.real;
}

struct prioritised {
    double priority;
    size_t task;
};

static int priority_compare(const void *left, const void *right)
{
    const struct prioritised *a = left, *b = right;
    return (a->priority < b->priority) - (a->priority > b->priority);
}

/* A service has the highest priority of its tasks. */
static void ranks_read(struct place_job *job)
{
    struct problem *problem = &job->problem;
    struct prioritised *all = memory_new(problem->task_count, sizeof *all);
    uint32_t *of_service = memory_new(problem->service_count, sizeof *of_service); /* rank + 1 */
    struct buffer scratch = {0};
    for (size_t task = 0; task < problem->task_count; task++)
        all[task] =
            (struct prioritised){priority_of(&job->tasks, job->sources[task].row, &scratch), task};
    qsort(all, problem->task_count, sizeof *all, priority_compare);
    problem->ranks = memory_new(problem->task_count, sizeof *problem->ranks);
    for (uint32_t i = 0, rank = 0; i < problem->task_count; i++) {
        uint32_t service = problem->tasks[all[i].task].service;
        rank += i && all[i].priority != all[i - 1].priority;
        if (service != NONE && !of_service[service])
            of_service[service] = rank + 1;
        problem->ranks[all[i].task] = service == NONE ? rank : of_service[service] - 1;
    }
    buffer_free(&scratch);
    free(of_service);
    free(all);
}

static void prices_read(struct place_job *job)
{
    struct problem *problem = &job->problem;
    if (!job->nodes.form.table)
        cli_usage("--price needs a table for --nodes");
    problem->prices = memory_new(problem->node_count, sizeof *problem->prices);
    /* A node that is not on offer is closed, so its price of 0 attracts no task. */
    for (uint32_t node = 0; node < problem->node_count; node++) {
        uint32_t row = place_node_row(&job->nodes, node);
        problem->prices[node] = node && row == place_node_row(&job->nodes, node - 1)
                                    ? problem->prices[node - 1]
                                    : fmax(place_price_read(&job->nodes.form, row), 0);
    }
}

void place_rules_read(struct place_job *job)
{
    struct match_list matches = {.of_models = SIZE_MAX};
    matches_find(job, &matches);
    models_match(job, &matches);
    if (matches.count)
        labels_read(job, &matches);
    if (form_has(&job->tasks, TASK_APART) || form_has(&job->tasks, TASK_JOB_NODES))
        groups_read(job);
    if (form_has(&job->tasks, TASK_PRIORITY))
        ranks_read(job);
    if (job->price_column)
        prices_read(job);
}
