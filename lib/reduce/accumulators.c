/* Laying out a group's cells, and what is done to all of them together. */
#include "reduce/accumulators.h"

#include "reduce/best.h"
#include "reduce/correlation.h"
#include "reduce/distinct.h"
#include "reduce/quantiles.h"
#include "reduce/text_set.h"
#include "reduce/value_list.h"
#include "reduce/vector.h"
#include "reduce/written.h"

/* What each measure is made from. */
static const struct {
    const struct aggregate *main, *second, *vector;
} sources[] = {
    [OP_COUNT] = {&value_count_aggregate, &na_aggregate, NULL},
    [OP_MIN] = {&extremes_aggregate, NULL, &vector_min_aggregate},
    [OP_MAX] = {&extremes_aggregate, NULL, &vector_max_aggregate},
    [OP_SUM] = {&total_aggregate, NULL, &vector_sum_aggregate},
    [OP_MEAN] = {&total_aggregate, NULL, &vector_sum_aggregate},
    [OP_VAR] = {&total_aggregate, &squares_aggregate, NULL},
    [OP_SD] = {&total_aggregate, &squares_aggregate, NULL},
    [OP_PERCENTILE] = {&quantiles_aggregate, NULL, NULL},
    [OP_DISTINCT] = {&distinct_aggregate, &na_aggregate, NULL},
    [OP_VARP] = {&total_aggregate, &squares_aggregate, NULL},
    [OP_SDP] = {&total_aggregate, &squares_aggregate, NULL},
    [OP_QUANTILE] = {&value_list_aggregate, NULL, NULL},
    [OP_UNIQUE] = {&text_set_aggregate, &na_aggregate, NULL},
    [OP_CORR] = {&correlation_aggregate, NULL, NULL},
    [OP_LEAST] = {&least_aggregate, &na_aggregate, NULL},
    [OP_GREATEST] = {&greatest_aggregate, &na_aggregate, NULL},
    [OP_ARGMIN] = {&argmin_aggregate, NULL, NULL},
    [OP_ARGMAX] = {&argmax_aggregate, NULL, NULL},
    [OP_HOSTS] = {&text_set_aggregate, NULL, NULL},
};

static size_t accumulator_add(struct accumulator_layout *layout, const struct aggregate *aggregate,
                              const struct measure *measure, enum sample_share share)
{
    if (!aggregate)
        return NO_CELL;
    for (size_t i = 0; i < layout->accumulator_count; i++) {
        const struct accumulator *accumulator = &layout->accumulators[i];
        if (accumulator->aggregate == aggregate && accumulator->input == measure->input &&
            accumulator->second_input == measure->second_input && accumulator->share == share)
            return accumulator->offset;
    }
    size_t offset = layout->cell_size;
    layout->accumulators[layout->accumulator_count++] = (struct accumulator){
        aggregate, measure->input, measure->second_input, share, offset, NO_COLUMN};
    layout->counts_na |= aggregate == &na_aggregate;
    layout->cell_size += aggregate->size;
    return offset;
}

static struct measure_cells measure_cells_add(struct accumulator_layout *layout,
                                              const struct measure *measure)
{
    struct measure_cells offsets = {NO_CELL, NO_CELL, NO_CELL};
    size_t input = measure->input;
    enum op op = measure->op;
    bool aligns = layout->plan->shape == OP_ALIGN;
    if (input == NO_INPUT) {
        offsets.main = accumulator_add(layout, &row_count_aggregate, measure, SHARE_WHOLE);
    } else if (aligns && (op == OP_SUM || op == OP_MEAN)) {
        offsets.main = accumulator_add(layout, &total_aggregate, measure, SHARE_VALUE);
        if (op == OP_MEAN)
            offsets.second = accumulator_add(layout, &total_aggregate, measure, SHARE_WEIGHT);
    } else {
        offsets.main = accumulator_add(layout, sources[op].main, measure, SHARE_WHOLE);
        offsets.second = accumulator_add(layout, sources[op].second, measure, SHARE_WHOLE);
        offsets.vector = accumulator_add(layout, sources[op].vector, measure, SHARE_WHOLE);
    }
    if (sources[op].main->add_numbers && offsets.vector == NO_CELL)
        layout->refuses_arrays[input] = true;
    return offsets;
}

static void value_column_set(struct accumulator_layout *layout, size_t measure)
{
    const struct reduce_plan *plan = layout->plan;
    if (plan->key_count || plan->shape != OP_GROUPS || plan->measures[measure].op == OP_MEAN)
        return;
    for (size_t i = 0; i < layout->accumulator_count; i++)
        if (layout->accumulators[i].offset == layout->offsets[measure].vector)
            layout->accumulators[i].value_column = measure;
}

void accumulators_init(struct accumulator_layout *layout, const struct reduce_plan *plan)
{
    *layout = (struct accumulator_layout){
        .plan = plan,
        .accumulators = memory_new(2 * plan->measure_count, sizeof *layout->accumulators),
        .offsets = memory_new(plan->measure_count, sizeof *layout->offsets),
        .refuses_arrays = memory_new(plan->input_count, sizeof *layout->refuses_arrays),
    };
    for (size_t i = 0; i < plan->measure_count; i++) {
        layout->offsets[i] = measure_cells_add(layout, &plan->measures[i]);
        value_column_set(layout, i);
    }
}

void accumulators_free(struct accumulator_layout *layout)
{
    free(layout->accumulators);
    free(layout->offsets);
    free(layout->refuses_arrays);
}

bool accumulators_encode(const struct accumulator_layout *layout, char *cells, enum cells_form form,
                         bool is_first, struct buffer *out)
{
    bool has_rest = false;
    for (size_t i = 0; i < layout->accumulator_count; i++) {
        const struct accumulator *accumulator = &layout->accumulators[i];
        const struct aggregate *aggregate = accumulator->aggregate;
        void *cell = cells + accumulator->offset;
        if (!is_first && !(aggregate->has_rest && aggregate->has_rest(cell))) {
            void *empty = memory_new(1, aggregate->size);
            aggregate->encode(empty, out);
            free(empty);
            continue;
        }
        if (form == CELLS_AFTER_VALUES && accumulator->value_column != NO_COLUMN)
            vector_encode_count(cell, out);
        else if (form == CELLS_DUMPED && aggregate->dump)
            aggregate->dump(cell, out);
        else
            aggregate->encode(cell, out);
        has_rest |= aggregate->has_rest && aggregate->has_rest(cell);
    }
    return has_rest;
}

void accumulators_project_values(const struct accumulator_layout *layout, struct schema *schema)
{
    const struct table *values = &schema->head->tables[0];
    if (values->field_count != layout->plan->measure_count)
        return;
    for (size_t i = 0; i < layout->accumulator_count; i++) {
        size_t column = layout->accumulators[i].value_column;
        if (column != NO_COLUMN && column_type_is_array(values->fields[column].type)) {
            schema->projections[column] = PROJECT_ANY;
            schema->want_both = true;
        }
    }
}

int accumulators_merge_values(const struct accumulator_layout *layout, char *cells,
                              const struct batch *batch, struct error *error)
{
    for (size_t i = 0; i < layout->accumulator_count; i++) {
        const struct accumulator *accumulator = &layout->accumulators[i];
        if (accumulator->value_column == NO_COLUMN)
            continue;
        const struct column *column = &batch->columns[accumulator->value_column];
        for (size_t row = 0; column_type_is_array(column->type) && row < batch->row_count; row++)
            if (!column_is_missing(column, row) &&
                accumulator->aggregate->add_array(cells + accumulator->offset, column, row, error) <
                    0)
                return error_prefix(error, "column %s",
                                    layout->plan->inputs[accumulator->input].label);
    }
    return 0;
}

int accumulators_merge(const struct accumulator_layout *layout, char *cells, bool has_na,
                       struct cursor *piece, struct error *error)
{
    for (size_t i = 0; i < layout->accumulator_count; i++) {
        const struct accumulator *accumulator = &layout->accumulators[i];
        if ((has_na || accumulator->aggregate != &na_aggregate) &&
            accumulator->aggregate->merge(cells + accumulator->offset, piece, error) < 0)
            return error_prefix(error, "column %s", layout->plan->inputs[accumulator->input].label);
    }
    return 0;
}

void accumulators_survey(const struct accumulator_layout *layout, const char *cells,
                         atomic_uint *are_wide)
{
    for (size_t i = 0; i < layout->accumulator_count; i++) {
        const struct accumulator *accumulator = &layout->accumulators[i];
        if (!are_wide[i] && accumulator->aggregate->is_wide)
            traits_include(&are_wide[i],
                           accumulator->aggregate->is_wide(cells + accumulator->offset));
    }
}

void accumulators_widen(const struct accumulator_layout *layout, char *cells,
                        const atomic_uint *are_wide)
{
    for (size_t i = 0; i < layout->accumulator_count; i++)
        if (are_wide[i])
            layout->accumulators[i].aggregate->widen(cells + layout->accumulators[i].offset);
}

void accumulators_release(const struct accumulator_layout *layout, char *cells)
{
    for (size_t i = 0; i < layout->accumulator_count; i++)
        if (layout->accumulators[i].aggregate->release)
            layout->accumulators[i].aggregate->release(cells + layout->accumulators[i].offset);
}
