/* Laying out a group's cells, and what is done to all of them together. */
#include "reduce/ledger.h"

#include "reduce/distinct.h"
#include "reduce/quantiles.h"
#include "reduce/vector.h"

/* What each measure is made from. */
static const struct {
    const struct aggregate *main, *second, *vector;
} sources[] = {
    [OP_COUNT] = {&value_count_aggregate, NULL, NULL},
    [OP_MIN] = {&extremes_aggregate, NULL, &vector_min_aggregate},
    [OP_MAX] = {&extremes_aggregate, NULL, &vector_max_aggregate},
    [OP_SUM] = {&total_aggregate, NULL, &vector_sum_aggregate},
    [OP_MEAN] = {&total_aggregate, NULL, &vector_sum_aggregate},
    [OP_VAR] = {&total_aggregate, &squares_aggregate, NULL},
    [OP_SD] = {&total_aggregate, &squares_aggregate, NULL},
    [OP_PERCENTILE] = {&quantiles_aggregate, NULL, NULL},
    [OP_DISTINCT] = {&distinct_aggregate, NULL, NULL},
};

static size_t account_open(struct ledger *ledger, const struct aggregate *aggregate, size_t input,
                           enum portion portion)
{
    if (!aggregate)
        return NO_CELL;
    for (size_t i = 0; i < ledger->account_count; i++) {
        const struct account *account = &ledger->accounts[i];
        if (account->aggregate == aggregate && account->input == input &&
            account->portion == portion)
            return account->offset;
    }
    size_t offset = ledger->cell_size;
    ledger->accounts[ledger->account_count++] =
        (struct account){aggregate, input, portion, offset, NO_COLUMN};
    ledger->cell_size += aggregate->size;
    return offset;
}

static struct reading reading_open(struct ledger *ledger, const struct measure *measure)
{
    struct reading reading = {NO_CELL, NO_CELL, NO_CELL};
    size_t input = measure->input;
    enum op op = measure->op;
    bool aligns = ledger->plan->shape == OP_ALIGN;
    if (input == NO_INPUT) {
        reading.main = account_open(ledger, &row_count_aggregate, input, PORTION_WHOLE);
    } else if (aligns && (op == OP_SUM || op == OP_MEAN)) {
        reading.main = account_open(ledger, &total_aggregate, input, PORTION_SHARED);
        if (op == OP_MEAN)
            reading.second = account_open(ledger, &total_aggregate, input, PORTION_WEIGHT);
    } else {
        reading.main = account_open(ledger, sources[op].main, input, PORTION_WHOLE);
        reading.second = account_open(ledger, sources[op].second, input, PORTION_WHOLE);
        reading.vector = account_open(ledger, sources[op].vector, input, PORTION_WHOLE);
    }
    if (sources[op].main->add_numbers && reading.vector == NO_CELL)
        ledger->refuses_arrays[input] = true;
    return reading;
}

static void shown_note(struct ledger *ledger, size_t measure)
{
    const struct plan *plan = ledger->plan;
    if (plan->key_count || plan->shape != OP_GROUPS || plan->measures[measure].op == OP_MEAN)
        return;
    for (size_t i = 0; i < ledger->account_count; i++)
        if (ledger->accounts[i].offset == ledger->readings[measure].vector)
            ledger->accounts[i].shown = measure;
}

void ledger_init(struct ledger *ledger, const struct plan *plan)
{
    *ledger = (struct ledger){
        .plan = plan,
        .accounts = memory_new(2 * plan->measure_count, sizeof *ledger->accounts),
        .readings = memory_new(plan->measure_count, sizeof *ledger->readings),
        .refuses_arrays = memory_new(plan->input_count, sizeof *ledger->refuses_arrays),
    };
    for (size_t i = 0; i < plan->measure_count; i++) {
        ledger->readings[i] = reading_open(ledger, &plan->measures[i]);
        shown_note(ledger, i);
    }
}

void ledger_free(struct ledger *ledger)
{
    free(ledger->accounts);
    free(ledger->readings);
    free(ledger->refuses_arrays);
}

void ledger_encode(const struct ledger *ledger, const struct groups *groups, char *cells,
                   bool follows_values, struct buffer *out)
{
    buffer_put_span(out, groups_key(groups, cells));
    for (size_t i = 0; i < ledger->account_count; i++) {
        const struct account *account = &ledger->accounts[i];
        if (follows_values && account->shown != NO_COLUMN)
            vector_encode_shown(cells + account->offset, out);
        else
            account->aggregate->encode(cells + account->offset, out);
    }
}

void ledger_want_values(const struct ledger *ledger, struct offer *offer)
{
    const struct table *values = &offer->head->tables[0];
    if (values->field_count != ledger->plan->measure_count)
        return;
    for (size_t i = 0; i < ledger->account_count; i++) {
        size_t column = ledger->accounts[i].shown;
        if (column != NO_COLUMN && column_type_is_array(values->fields[column].type)) {
            offer->wants[column] = WANT_ANY;
            offer->want_both = true;
        }
    }
}

int ledger_merge_values(const struct ledger *ledger, struct groups *groups,
                        const struct batch *batch, struct error *error)
{
    char *cells = groups_get(groups, span_of(""));
    for (size_t i = 0; i < ledger->account_count; i++) {
        const struct account *account = &ledger->accounts[i];
        if (account->shown == NO_COLUMN)
            continue;
        const struct column *column = &batch->columns[account->shown];
        for (size_t row = 0; column_type_is_array(column->type) && row < batch->row_count; row++)
            if (!column_is_missing(column, row) &&
                account->aggregate->add_array(cells + account->offset, column, row, error) < 0)
                return error_prefix(error, "column %s", ledger->plan->inputs[account->input].label);
    }
    return 0;
}

int ledger_merge(const struct ledger *ledger, struct groups *groups, struct cursor *entries,
                 struct error *error)
{
    char *cells = groups_get(groups, cursor_span(entries));
    for (size_t i = 0; i < ledger->account_count; i++) {
        const struct account *account = &ledger->accounts[i];
        if (account->aggregate->merge(cells + account->offset, entries, error) < 0)
            return error_prefix(error, "column %s", ledger->plan->inputs[account->input].label);
    }
    return 0;
}

static char *account_cell(const struct account *account, const struct groups *groups, size_t group)
{
    return (char *)groups_cells(groups, group) + account->offset;
}

void ledger_widen(const struct ledger *ledger, struct groups *groups)
{
    for (size_t i = 0; i < ledger->account_count && groups->count > 1; i++) {
        const struct account *account = &ledger->accounts[i];
        const struct aggregate *aggregate = account->aggregate;
        bool is_float = false;
        for (size_t group = 0; aggregate->is_float && group < groups->count && !is_float; group++)
            is_float = aggregate->is_float(account_cell(account, groups, group));
        for (size_t group = 0; is_float && group < groups->count; group++)
            aggregate->widen(account_cell(account, groups, group));
    }
}

void ledger_clear(const struct ledger *ledger, struct groups *groups)
{
    for (size_t group = 0; group < groups->count; group++)
        for (size_t i = 0; i < ledger->account_count; i++)
            if (ledger->accounts[i].aggregate->release)
                ledger->accounts[i].aggregate->release(
                    account_cell(&ledger->accounts[i], groups, group));
    groups_clear(groups);
}
