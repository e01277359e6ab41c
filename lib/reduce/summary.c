/* The reduction of measures: a row for each group, or for each of its bins or intervals. */
#include <pthread.h>
#include <stdatomic.h>
#include <strings.h>

#include "base/threads.h"
#include "reduce/intake.h"
#include "reduce/key_column.h"
#include "reduce/measure.h"
#include "reduce/order.h"
#include "reduce/reduction.h"

/* Past this many groups of its own, a thread waits for the shared ones: memory stays bounded. */
enum { OWN_GROUPS_MOST = 1 << 14 };

struct worker {
    struct intake intake;
    struct groups groups; /* its own stay in its cache; the first worker has the shared ones */
    char apart[64];       /* keeps threads off each other's cache lines */
};

struct summary {
    struct plan *plan;
    bool finds_measures; /* align came alone: it sums the numeric columns of its inputs */
    atomic_bool has_samples;
    const char *disagreement; /* why the samples on offer cannot be summed so */
    struct binding binding;
    struct ledger ledger;
    struct groups groups;
    pthread_mutex_t lock;
    struct worker *workers;
    atomic_bool workers_have_groups;
    struct order order;
    struct buffer scratch;
};

static void summary_lay_out(struct summary *summary)
{
    ledger_free(&summary->ledger);
    ledger_init(&summary->ledger, summary->plan);
    groups_release(&summary->groups);
    summary->groups = groups_empty(summary->ledger.cell_size);
}

static void *summary_create(struct plan *plan)
{
    struct summary *summary = memory_new(1, sizeof *summary);
    summary->plan = summary->binding.plan = plan;
    summary->finds_measures = plan->measure_count == 0;
    pthread_mutex_init(&summary->lock, NULL);
    summary->workers = memory_new(threads_count(), sizeof *summary->workers);
    for (unsigned i = 0; i < threads_count(); i++)
        summary->workers[i].intake =
            (struct intake){.binding = &summary->binding, .ledger = &summary->ledger};
    summary_lay_out(summary);
    return summary;
}

static void summary_destroy(void *self)
{
    struct summary *summary = self;
    for (unsigned i = 0; i < threads_count(); i++) {
        ledger_clear(&summary->ledger, &summary->workers[i].groups);
        groups_release(&summary->workers[i].groups);
        intake_free(&summary->workers[i].intake);
    }
    ledger_clear(&summary->ledger, &summary->groups);
    groups_release(&summary->groups);
    ledger_free(&summary->ledger);
    binding_free(&summary->binding);
    order_free(&summary->order);
    buffer_free(&summary->scratch);
    pthread_mutex_destroy(&summary->lock);
    free(summary->workers);
    free(summary);
}

/* The first input with samples decides what a lone align sums: one without has no types to go by.
 */
static void measures_offer(struct summary *summary, const char *const *columns, size_t count)
{
    struct plan *plan = summary->plan;
    if (!summary->has_samples) {
        plan_set_sums(plan, columns, MIN(count, PLAN_ITEMS_MOST));
        summary_lay_out(summary);
        binding_free(&summary->binding);
    }
    bool agrees = count > 0 && count == plan->measure_count;
    for (size_t i = 0; i < count && agrees; i++)
        agrees = strcasecmp(columns[i], plan->inputs[plan->measures[i].input].name) == 0;
    summary->disagreement = agrees                    ? NULL
                            : count > PLAN_ITEMS_MOST ? "too many columns of numbers"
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
    const struct plan *plan = summary->plan;
    const size_t *fields = summary->binding.fields;
    bool is_taken = fields[plan->shape_input] == field ||
                    (plan->span_input != NO_INPUT && fields[plan->span_input] == field);
    for (size_t i = 0; i < plan->key_count; i++)
        is_taken |= fields[plan->keys[i]] == field;
    return !is_taken && column_type_is_number(table->fields[field].type);
}

static int summary_offer(void *self, struct offer *offer, struct error *error)
{
    struct summary *summary = self;
    if (summary->finds_measures && !summary->has_samples)
        measures_offer(summary, NULL, 0);
    if (binding_offer(&summary->binding, offer, error) < 0)
        return -1;
    if (!summary->finds_measures)
        return 0;
    const struct table *table = &offer->head->tables[0];
    const char **columns = memory_new(table->field_count, sizeof *columns);
    size_t count = 0;
    for (size_t i = 0; i < table->field_count; i++)
        if (is_sample_value(summary, table, i))
            columns[count++] = table->fields[i].name;
    measures_offer(summary, columns, count);
    free(columns);
    return binding_offer(&summary->binding, offer, error);
}

static const char *name_after(const char *name, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(name, prefix, length) == 0 ? name + length : name;
}

static void summary_offer_state(void *self, struct offer *offer)
{
    struct summary *summary = self;
    struct plan *plan = summary->plan;
    const struct table *values = &offer->head->tables[0];
    size_t first = plan_key_parts(plan);
    if (summary->finds_measures) {
        size_t count = values->field_count - MIN(first, values->field_count);
        const char **columns = memory_new(count, sizeof *columns);
        for (size_t i = 0; i < count; i++)
            columns[i] = name_after(values->fields[first + i].name, "sum_");
        measures_offer(summary, columns, count);
        free(columns);
    }
    ledger_want_values(&summary->ledger, offer);
    plan_spell_keys(plan, values);
    if (plan->shape == OP_ALIGN && plan->key_count < values->field_count)
        plan_spell(plan, plan->shape_input, values->fields[plan->key_count].name);
    for (size_t i = 0; i < plan->measure_count && first + i < values->field_count; i++)
        if (plan->measures[i].input != NO_INPUT)
            plan_spell(plan, plan->measures[i].input,
                       name_after(values->fields[first + i].name, plan->measures[i].prefix));
}

static int summary_rows(void *self, unsigned index, const struct batch *batch, struct error *error)
{
    struct summary *summary = self;
    struct worker *worker = &summary->workers[index];
    if (batch->row_count && samples_admit(summary, error) < 0)
        return error_prefix(error, "%s", batch->origin->file);
    if (index > 0 && worker->groups.count < OWN_GROUPS_MOST) {
        worker->groups.stride = summary->groups.stride;
        summary->workers_have_groups = true;
        return intake_batch(&worker->intake, &worker->groups, batch, error);
    }
    pthread_mutex_lock(&summary->lock);
    int status = intake_batch(&worker->intake, &summary->groups, batch, error);
    pthread_mutex_unlock(&summary->lock);
    return status;
}

static int summary_merge(void *self, struct cursor *entries, const struct origin *origin,
                         struct error *error)
{
    (void)origin;
    struct summary *summary = self;
    if (samples_admit(summary, error) < 0)
        return -1;
    return ledger_merge(&summary->ledger, &summary->groups, entries, error);
}

static int summary_merge_values(void *self, const struct batch *batch, struct error *error)
{
    struct summary *summary = self;
    return ledger_merge_values(&summary->ledger, &summary->groups, batch, error);
}

static int worker_hand_in(struct summary *summary, struct groups *own, struct error *error)
{
    for (size_t group = 0; group < own->count; group++) {
        summary->scratch.length = 0;
        ledger_encode(&summary->ledger, own, groups_cells(own, group), false, &summary->scratch);
        struct cursor entry = cursor_of(buffer_span(&summary->scratch));
        if (ledger_merge(&summary->ledger, &summary->groups, &entry, error) < 0)
            return -1;
    }
    ledger_clear(&summary->ledger, own);
    return 0;
}

/* 1 if every measure has finished values; 0, with the reason in the error, if not; or -1. */
static int columns_declare(struct summary *summary, struct result *result, struct error *error)
{
    const struct plan *plan = summary->plan;
    key_columns_declare(plan, &summary->groups, plan_key_parts(plan), result, &summary->scratch);
    if (plan_has_grid(plan))
        result_column(result, "",
                      plan->shape == OP_HIST ? "bin" : plan->inputs[plan->shape_input].label,
                      plan->grid.whole_width ? COLUMN_INT : COLUMN_FLOAT);
    int is_finished = 1;
    for (size_t i = 0; i < plan->measure_count; i++) {
        const struct measure *measure = &plan->measures[i];
        const char *label = measure->input == NO_INPUT ? "" : plan->inputs[measure->input].label;
        enum column_type type;
        enum verdict verdict = measure_survey(&summary->ledger, i, &summary->groups, &type);
        if (verdict == VERDICT_MIXED)
            return error_set(error, "column %s holds a number in one input and an array in another",
                             label);
        if (verdict == VERDICT_OVERFLOWS) {
            error_describe(error, false, "%s%s overflows a 64-bit integer", measure->prefix, label);
            is_finished = 0;
        }
        result_column(result, measure->prefix, label, type);
    }
    return is_finished;
}

static void edge_put(const struct grid *grid, struct span index, struct result *result,
                     size_t column)
{
    struct number number;
    if (number_parse(index, &number) != NUMBER_INT)
        builder_missing(result->values, column);
    else if (grid->whole_width)
        builder_int(result->values, column,
                    (int64_t)((uint64_t)number.integer * (uint64_t)grid->whole_width));
    else
        builder_float(result->values, column, grid_edge(grid, number.integer));
}

static void row_put(struct summary *summary, char *cells, struct result *result)
{
    const struct plan *plan = summary->plan;
    size_t part_count = plan_key_parts(plan);
    struct cursor key = cursor_of(groups_key(&summary->groups, cells));
    key_columns_put(&key, plan->key_count, part_count, result);
    if (plan_has_grid(plan))
        edge_put(&plan->grid, cursor_take(&key, key.left), result, plan->key_count);
    for (size_t i = 0; i < plan->measure_count; i++)
        measure_put(&summary->ledger, i, cells, result, part_count + i, &summary->scratch);
}

static int groups_write(struct summary *summary, bool is_finished, struct result *result,
                        struct error *error)
{
    enum { AHEAD = 8 };
    bool keeps_state = writer_keeps_state(result->writer);
    order_groups(&summary->order, &summary->groups, plan_key_parts(summary->plan));
    for (size_t i = 0; i < summary->groups.count; i++) {
        char *cells = summary->order.cells[i];
        if (i + AHEAD < summary->groups.count)
            groups_prefetch(&summary->groups, summary->order.cells[i + AHEAD]);
        if (is_finished) {
            row_put(summary, cells, result);
            if (result_end_row(result, error) < 0)
                return -1;
        }
        if (keeps_state) {
            ledger_encode(&summary->ledger, &summary->groups, cells, is_finished, &result->entries);
            if (result_end_entry(result, error) < 0)
                return -1;
        }
    }
    return 0;
}

static int summary_finish(void *self, struct result *result, struct error *error)
{
    struct summary *summary = self;
    if (summary->workers_have_groups) {
        summary->workers_have_groups = false;
        for (unsigned i = 0; i < threads_count(); i++)
            if (worker_hand_in(summary, &summary->workers[i].groups, error) < 0)
                return -1;
    }
    if (summary->groups.count == 0 && plan_key_parts(summary->plan) == 0)
        groups_get(&summary->groups, span_of(""));
    ledger_widen(&summary->ledger, &summary->groups);
    int is_finished = columns_declare(summary, result, error);
    if (is_finished < 0 || result_begin(result, error) < 0)
        return -1;
    if (!is_finished) {
        struct error reason = *error;
        if (writer_fault(result->writer, reason.text, error) < 0)
            return -1;
    }
    int status = groups_write(summary, is_finished, result, error);
    ledger_clear(&summary->ledger, &summary->groups);
    return status;
}

const struct reduction summary_reduction = {.create = summary_create,
                                            .destroy = summary_destroy,
                                            .offer = summary_offer,
                                            .rows = summary_rows,
                                            .any_order = true,
                                            .offer_state = summary_offer_state,
                                            .merge_values = summary_merge_values,
                                            .merge = summary_merge,
                                            .finish = summary_finish};
