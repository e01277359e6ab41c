/* The reduction of measures: a row for each group, or for each of its bins or intervals. */
#include <strings.h>

#include "base/threads.h"
#include "reduce/intake.h"
#include "reduce/measure.h"
#include "reduce/reduction.h"
#include "reduce/written.h"

struct worker {
    struct intake intake;
    char padding[64]; /* keeps threads off each other's cache lines */
};

struct summary {
    struct reduce_plan *plan;
    bool finds_measures; /* align was given without measures, so it sums the numeric columns of its
                            inputs */
    atomic_bool has_samples;
    const char *disagreement; /* why the current input's columns do not fit those sums, or NULL */
    struct binding binding;
    struct accumulator_layout layout;
    struct key_form form;
    struct grouping *grouping;
    struct worker *workers;
    bool state_has_na; /* of the current input */

    /* What the groups of this wave have shown: of each key, each measure and each accumulator. */
    atomic_uint *key_traits, *measure_traits, *are_wide;
    bool has_values; /* the wave has finished values, and no fault */
};

static struct buffer *worker_scratch(struct summary *summary, const struct group *group)
{
    return summary->workers[group->worker].intake.scratch;
}

static int group_survey(void *self, const struct group *group, struct result *unused,
                        struct error *error)
{
    (void)unused, (void)error;
    struct summary *summary = self;
    struct buffer *scratch = worker_scratch(summary, group);
    key_survey(summary->form, group->key, summary->plan->key_count, summary->key_traits, scratch);
    accumulators_survey(&summary->layout, group->cells, summary->are_wide);
    for (size_t i = 0; i < summary->plan->measure_count; i++)
        traits_include(&summary->measure_traits[i],
                       measure_traits_add(&summary->layout, i, group->cells,
                                          summary->measure_traits[i], scratch));
    return 0;
}

/* A group is surveyed on its way into a run, which mostly saves merging the runs twice. */
static bool cells_save(void *self, const struct group *group, bool is_first, struct buffer *out)
{
    struct summary *summary = self;
    if (is_first)
        group_survey(self, group, NULL, NULL);
    return accumulators_encode(&summary->layout, group->cells, CELLS_DUMPED, is_first, out);
}

static int cells_load(void *self, char *cells, struct cursor *piece, struct error *error)
{
    return accumulators_merge(&((struct summary *)self)->layout, cells, true, piece, error);
}

static void cells_release(void *self, char *cells)
{
    accumulators_release(&((struct summary *)self)->layout, cells);
}

static void summary_drop_layout(struct summary *summary)
{
    grouping_free(summary->grouping);
    accumulators_free(&summary->layout);
    free((void *)summary->key_traits);
}

static size_t traits_count(const struct summary *summary)
{
    return summary->plan->key_count + summary->plan->measure_count +
           summary->layout.accumulator_count;
}

static void summary_lay_out(struct summary *summary)
{
    summary_drop_layout(summary);
    accumulators_init(&summary->layout, summary->plan);
    struct cell_type kind = {summary, summary->layout.cell_size, cells_save, cells_load,
                             cells_release};
    summary->grouping = grouping_new(kind, summary->form);
    for (unsigned i = 0; i < threads_count(); i++)
        summary->workers[i].intake.grouping = summary->grouping;
    summary->key_traits = memory_new(traits_count(summary), sizeof *summary->key_traits);
    summary->measure_traits = summary->key_traits + summary->plan->key_count;
    summary->are_wide = summary->measure_traits + summary->plan->measure_count;
}

static void *summary_create(struct reduce_plan *plan)
{
    struct summary *summary = memory_new(1, sizeof *summary);
    summary->plan = summary->binding.plan = plan;
    summary->finds_measures = plan->measure_count == 0;
    summary->form = (struct key_form){plan_key_parts(plan), plan->follows_sql};
    summary->workers = memory_new(threads_count(), sizeof *summary->workers);
    for (unsigned i = 0; i < threads_count(); i++)
        summary->workers[i].intake =
            (struct intake){.binding = &summary->binding, .layout = &summary->layout, .worker = i};
    summary_lay_out(summary);
    return summary;
}

static void summary_destroy(void *self)
{
    struct summary *summary = self;
    summary_drop_layout(summary);
    for (unsigned i = 0; i < threads_count(); i++)
        intake_free(&summary->workers[i].intake);
    binding_free(&summary->binding);
    free(summary->workers);
    free(summary);
}

/* The first input with rows decides what a lone align sums, since an empty one has no types. */
static void measures_on_schema(struct summary *summary, const char *const *columns, size_t count)
{
    struct reduce_plan *plan = summary->plan;
    if (!summary->has_samples) {
        plan_set_sums(plan, columns, MIN(count, PLAN_ITEMS_MAX));
        summary_lay_out(summary);
        binding_free(&summary->binding);
    }
    bool agrees = count > 0 && count == plan->measure_count;
    for (size_t i = 0; i < count && agrees; i++)
        agrees = strcasecmp(columns[i], plan->inputs[plan->measures[i].input].name) == 0;
    summary->disagreement = agrees                   ? NULL
                            : count > PLAN_ITEMS_MAX ? "too many columns of numbers"
                            : count ? "other columns of numbers than in another input"
                                    : "no other column of numbers";
}

static int samples_admit(struct summary *summary, struct error *error)
{
    if (summary->disagreement)
        return error_set(error,
                         "align found %s; name what it is to share out, as in "
                         "align:TIME:WIDTH,sum:COL",
                         summary->disagreement);
    if (summary->finds_measures)
        summary->has_samples = true;
    return 0;
}

static bool is_sample_value(const struct summary *summary, const struct table *table, size_t field)
{
    const struct reduce_plan *plan = summary->plan;
    const size_t *fields = summary->binding.fields;
    bool is_taken = fields[plan->shape_input] == field ||
                    (plan->span_input != NO_INPUT && fields[plan->span_input] == field);
    for (size_t i = 0; i < plan->key_count; i++)
        is_taken |= fields[plan->keys[i]] == field;
    return !is_taken && column_type_is_number(table->fields[field].type);
}

static int summary_on_schema(void *self, struct schema *schema, struct error *error)
{
    struct summary *summary = self;
    if (summary->finds_measures && !summary->has_samples)
        measures_on_schema(summary, NULL, 0);
    if (binding_on_schema(&summary->binding, schema, error) < 0)
        return -1;
    if (!summary->finds_measures)
        return 0;
    const struct table *table = &schema->head->tables[0];
    const char **columns = memory_new(table->field_count, sizeof *columns);
    size_t count = 0;
    for (size_t i = 0; i < table->field_count; i++)
        if (is_sample_value(summary, table, i))
            columns[count++] = table->fields[i].name;
    measures_on_schema(summary, columns, count);
    free(columns);
    return binding_on_schema(&summary->binding, schema, error);
}

static const char *name_after(const char *name, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(name, prefix, length) == 0 ? name + length : name;
}

static void summary_on_state_schema(void *self, struct schema *schema)
{
    struct summary *summary = self;
    struct reduce_plan *plan = summary->plan;
    const struct table *values = &schema->head->tables[0];
    size_t first = plan_key_parts(plan);
    if (summary->finds_measures) {
        size_t count = values->field_count - MIN(first, values->field_count);
        const char **columns = memory_new(count, sizeof *columns);
        for (size_t i = 0; i < count; i++)
            columns[i] = name_after(values->fields[first + i].name, "sum_");
        measures_on_schema(summary, columns, count);
        free(columns);
    }
    summary->state_has_na =
        strcmp(schema->head->tables[1].fields[0].name, STATE_FIELD_WITH_NA) == 0;
    accumulators_project_values(&summary->layout, schema);
    plan_spell_keys(plan, values);
    if (plan->shape == OP_ALIGN && plan->key_count < values->field_count)
        plan_spell(plan, plan->shape_input, values->fields[plan->key_count].name);
    for (size_t i = 0; i < plan->measure_count && first + i < values->field_count; i++)
        if (!plan->measures[i].has_whole_name)
            plan_spell(plan, plan->measures[i].input,
                       name_after(values->fields[first + i].name, plan->measures[i].prefix));
}

static int summary_rows(void *self, unsigned index, const struct batch *batch, struct error *error)
{
    struct summary *summary = self;
    struct worker *worker = &summary->workers[index];
    if (batch->row_count && samples_admit(summary, error) < 0)
        return error_prefix(error, "%s", batch->origin->file);
    return intake_batch(&worker->intake, batch, error);
}

static int summary_merge(void *self, struct cursor *entries, const struct origin *origin,
                         struct error *error)
{
    (void)origin;
    struct summary *summary = self;
    if (samples_admit(summary, error) < 0)
        return -1;
    char *cells = groups_get(grouping_enter(summary->grouping, 0), cursor_span(entries));
    if (accumulators_merge(&summary->layout, cells, summary->state_has_na, entries, error) < 0)
        return -1;
    return grouping_leave(summary->grouping, 0, 1, error);
}

static char *only_group(struct summary *summary)
{
    return groups_get(grouping_enter(summary->grouping, 0), span_of(""));
}

static int summary_merge_values(void *self, const struct batch *batch, struct error *error)
{
    struct summary *summary = self;
    return accumulators_merge_values(&summary->layout, only_group(summary), batch, error);
}

static int traits_settle(struct summary *summary, struct error *error)
{
    int has_runs = grouping_settle(summary->grouping, error);
    if (has_runs < 0)
        return -1;
    bool is_due = !has_runs;
    for (size_t i = 0; i < summary->plan->measure_count; i++)
        is_due |= measure_needs_whole_groups(summary->measure_traits[i]);
    if (!is_due)
        return 0;
    for (size_t i = 0; i < summary->plan->measure_count; i++)
        summary->measure_traits[i] = 0;
    return grouping_survey(summary->grouping, group_survey, error);
}

/* 1 if every measure has finished values; 0, with the reason in the error, if not; or -1. */
static int columns_declare(struct summary *summary, struct result *result, struct error *error)
{
    const struct reduce_plan *plan = summary->plan;
    for (size_t i = 0; i < plan->key_count; i++)
        result_column(result, "", plan->inputs[plan->keys[i]].label,
                      written_type(summary->key_traits[i]));
    if (plan_has_grid(plan))
        result_column(result, "",
                      plan->shape == OP_HIST ? "bin" : plan->inputs[plan->shape_input].label,
                      plan->intervals.whole_width ? COLUMN_INT : COLUMN_FLOAT);
    int is_finished = 1;
    for (size_t i = 0; i < plan->measure_count; i++) {
        const struct measure *measure = &plan->measures[i];
        const char *label = measure->input == NO_INPUT ? "" : plan->inputs[measure->input].label;
        enum column_type type;
        enum measure_status status = measure_type(measure, summary->measure_traits[i], &type);
        size_t by = measure->second_input == NO_INPUT ? measure->input : measure->second_input;
        if (status == MEASURE_UNSURE)
            return error_set(error, VERSIONS_FAULT, plan->inputs[by].label);
        if (status == MEASURE_WORDY)
            return error_set(
                error,
                "column %s has both numbers or times and other text, such as N/A or "
                "1,200; choose with TRY_CAST to DOUBLE or TIMESTAMP, or CAST to VARCHAR",
                plan->inputs[by].label);
        if (status == MEASURE_MIXED)
            return error_set(error, "column %s holds a number in one input and an array in another",
                             label);
        label = measure->has_whole_name ? "" : label;
        if (status == MEASURE_OVERFLOWS) {
            error_describe(error, false, "%s%s overflows a 64-bit integer", measure->prefix, label);
            is_finished = 0;
        }
        result_column(result, measure->prefix, label, type);
    }
    return is_finished;
}

static void edge_put(const struct intervals *intervals, struct span index, struct result *result,
                     size_t column)
{
    struct number number;
    if (number_parse(index, &number) != NUMBER_INT)
        builder_missing(result->values, column);
    else if (intervals->whole_width)
        builder_int(result->values, column,
                    (int64_t)((uint64_t)number.integer * (uint64_t)intervals->whole_width));
    else
        builder_float(result->values, column, intervals_edge(intervals, number.integer));
}

static void row_put(struct summary *summary, const struct group *group, struct result *result)
{
    const struct reduce_plan *plan = summary->plan;
    struct cursor key = cursor_of(group->key);
    key_put_columns(summary->form, &key, plan->key_count, result);
    if (plan_has_grid(plan))
        edge_put(&plan->intervals, cursor_take(&key, key.left), result, plan->key_count);
    for (size_t i = 0; i < plan->measure_count; i++)
        measure_put(&summary->layout, i, group->cells, result, summary->form.part_count + i,
                    worker_scratch(summary, group));
}

static int group_write(void *self, const struct group *group, struct result *result,
                       struct error *error)
{
    struct summary *summary = self;
    accumulators_widen(&summary->layout, group->cells, summary->are_wide);
    if (summary->has_values) {
        row_put(summary, group, result);
        if (result_end_row(result, error) < 0)
            return -1;
    }
    enum cells_form form = summary->has_values ? CELLS_AFTER_VALUES : CELLS_STATE;
    for (bool is_first = true, goes_on = result_keeps_state(result); goes_on; is_first = false) {
        buffer_put_span(&result->entries, group->key);
        goes_on =
            accumulators_encode(&summary->layout, group->cells, form, is_first, &result->entries);
        if (result_end_entry(result, error) < 0)
            return -1;
    }
    return 0;
}

static int summary_finish(void *self, struct result *result, struct error *error)
{
    struct summary *summary = self;
    if (summary->form.part_count == 0)
        only_group(summary);
    if (summary->layout.counts_na)
        result->state_field = STATE_FIELD_WITH_NA;
    int has_values =
        traits_settle(summary, error) < 0 ? -1 : columns_declare(summary, result, error);
    if (has_values < 0 || (!has_values && !result->maker) || result_begin(result, error) < 0)
        return -1;
    if (!has_values) {
        struct error reason = *error;
        if (writer_fault(result->writer, reason.text, error) < 0)
            return -1;
    }
    summary->has_values = has_values;
    int status = grouping_write(summary->grouping, group_write, result, error);
    grouping_clear(summary->grouping);
    for (size_t i = 0; i < traits_count(summary); i++)
        summary->key_traits[i] = 0;
    return status;
}

const struct reduction summary_reduction = {.create = summary_create,
                                            .destroy = summary_destroy,
                                            .schema = summary_on_schema,
                                            .rows = summary_rows,
                                            .any_order = true,
                                            .on_state_schema = summary_on_state_schema,
                                            .merge_values = summary_merge_values,
                                            .merge = summary_merge,
                                            .finish = summary_finish};
