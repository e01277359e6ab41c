/* Finishing measures: their types, and their values. */
#include "reduce/measure.h"

#include "reduce/distinct.h"
#include "reduce/quantiles.h"
#include "reduce/vector.h"

/* What the groups hold for min, max, sum or mean. */
struct findings {
    bool has_number, has_array, has_float, overflows;
};

static const struct vector *vector_of(const struct reading *reading, const char *cells)
{
    return reading->vector == NO_CELL ? NULL : *(struct vector *const *)(cells + reading->vector);
}

static void findings_add(struct findings *findings, enum op op, const struct reading *reading,
                         const char *cells)
{
    const struct vector *vector = vector_of(reading, cells);
    if (vector) {
        findings->has_array = true;
        findings->has_float |= !vector->integers;
        findings->overflows |= vector->integers && !vector_fits(vector);
    }
    if (op == OP_MIN || op == OP_MAX) {
        const struct extremes *extremes = (const struct extremes *)(cells + reading->main);
        findings->has_number |= extremes->kind != EXTREMES_NONE;
        findings->has_float |= extremes->kind == EXTREMES_FLOAT;
        return;
    }
    const struct total *total = (const struct total *)(cells + reading->main);
    int64_t sum;
    findings->has_number |= total_count(total) > 0;
    findings->has_float |= total->tally & TOTAL_FLOAT;
    findings->overflows |= !findings->has_float && !exact_sum_integer(&total->sum, &sum);
}

enum verdict measure_survey(const struct ledger *ledger, size_t measure,
                            const struct groups *groups, enum column_type *type)
{
    enum op op = ledger->plan->measures[measure].op;
    *type = op == OP_COUNT || op == OP_DISTINCT ? COLUMN_INT : COLUMN_FLOAT;
    if (op != OP_MIN && op != OP_MAX && op != OP_SUM && op != OP_MEAN)
        return VERDICT_SOUND;
    struct findings findings = {.has_float = op == OP_MEAN};
    for (size_t group = 0; group < groups->count; group++)
        findings_add(&findings, op, &ledger->readings[measure], groups_cells(groups, group));
    if (findings.has_array)
        *type = findings.has_float ? COLUMN_FLOAT_ARRAY : COLUMN_INT_ARRAY;
    else
        *type = findings.has_float ? COLUMN_FLOAT : COLUMN_INT;
    if (findings.has_array && findings.has_number)
        return VERDICT_MIXED;
    return findings.overflows && !findings.has_float ? VERDICT_OVERFLOWS : VERDICT_SOUND;
}

/* False where a measure of that type has no value. */
static bool integer_finish(enum op op, const void *cell, int64_t *value)
{
    const struct extremes *extremes = cell;
    switch (op) {
    case OP_MIN:
    case OP_MAX:
        *value = op == OP_MIN ? extremes->least : extremes->most;
        return extremes->kind != EXTREMES_NONE;
    case OP_SUM:
        return exact_sum_integer(&((const struct total *)cell)->sum, value);
    case OP_DISTINCT:
        *value = distinct_count(cell);
        return true;
    default:
        *value = *(const int64_t *)cell;
        return true;
    }
}

static bool percentile_finish(struct quantiles *quantiles, uint64_t percentile, double *value)
{
    uint128 scaled = (uint128)percentile * quantiles->count;
    uint64_t nearest_rank = (uint64_t)((scaled + PERCENTILE_WHOLE - 1) / PERCENTILE_WHOLE);
    if (quantiles->count)
        *value = quantiles_at(quantiles, MAX(nearest_rank, 1));
    return quantiles->count > 0;
}

/* `second` is the squares of var and sd, or the weights of a mean under align; otherwise NULL. */
static bool total_finish(enum op op, const struct total *total, const void *second, double *value)
{
    uint64_t count = total_count(total);
    if (count < (op == OP_SUM ? 0 : op == OP_MEAN ? 1 : 2))
        return false;
    if (op == OP_SUM)
        *value = exact_sum_value(&total->sum);
    else if (op == OP_MEAN && second)
        *value = exact_sum_value(&total->sum) / exact_sum_value(second);
    else if (op == OP_MEAN)
        *value = exact_sum_mean(&total->sum, count);
    else if (op == OP_VAR)
        *value = exact_sum_variance(&total->sum, second, count);
    else
        *value = exact_sum_deviation(&total->sum, second, count);
    return true;
}

static bool float_finish(const struct measure *measure, const struct reading *reading, char *cells,
                         double *value)
{
    void *cell = cells + reading->main;
    if (measure->op == OP_PERCENTILE)
        return percentile_finish(cell, measure->percentile, value);
    if (measure->op != OP_MIN && measure->op != OP_MAX)
        return total_finish(measure->op, cell,
                            reading->second == NO_CELL ? NULL : cells + reading->second, value);
    const struct extremes *extremes = cell;
    *value = extremes_float(extremes, measure->op == OP_MAX);
    return extremes->kind != EXTREMES_NONE;
}

static void vector_finish(enum op op, const struct vector *vector, struct result *result,
                          size_t column, struct buffer *scratch)
{
    scratch->length = 0;
    if (op == OP_MEAN)
        vector_put_mean(vector, scratch);
    else if (vector->integers)
        vector_put(vector, scratch);
    result_array(result, column, scratch->length ? (void *)scratch->data : vector->reals,
                 vector->length);
}

void measure_put(const struct ledger *ledger, size_t measure, char *cells, struct result *result,
                 size_t column, struct buffer *scratch)
{
    const struct measure *wanted = &ledger->plan->measures[measure];
    const struct reading *reading = &ledger->readings[measure];
    enum column_type type = result->fields[column].type;
    int64_t integer = 0;
    double real = 0;
    if (type == COLUMN_INT && integer_finish(wanted->op, cells + reading->main, &integer))
        builder_int(result->values, column, integer);
    else if (type == COLUMN_FLOAT && float_finish(wanted, reading, cells, &real))
        builder_float(result->values, column, real);
    else if (vector_of(reading, cells))
        vector_finish(wanted->op, vector_of(reading, cells), result, column, scratch);
    else
        builder_missing(result->values, column);
}
