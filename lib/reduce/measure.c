/* Finishing measures: their types, and their values. */
#include "reduce/measure.h"

#include <math.h>

#include "reduce/best.h"
#include "reduce/correlation.h"
#include "reduce/distinct.h"
#include "reduce/quantiles.h"
#include "reduce/text_set.h"
#include "reduce/value_list.h"
#include "reduce/vector.h"
#include "reduce/written.h"

/* What the groups hold for a measure. The bits below these are an enum written_trait. */
enum measure_trait {
    HAS_NUMBER = 8,
    HAS_ARRAY = 16,
    HAS_FLOAT = 32,
    HAS_OVERFLOW = 64,
    HAS_LARGE_SUM = 128, /* a few million parts of a group, each this large, could overflow */
    HAS_BEST = 256,
    HAS_UNSURE_BEST = 512,
    HAS_MIXED_BEST = 1024,
};

static const int64_t LARGE_SUM = INT64_C(1) << 40;

static const struct vector *vector_of(const struct measure_cells *offsets, const char *cells)
{
    return offsets->vector == NO_CELL ? NULL : *(struct vector *const *)(cells + offsets->vector);
}

static uint64_t na_values_of(const struct measure_cells *offsets, const char *cells)
{
    return offsets->second == NO_CELL ? 0 : na_values((const void *)(cells + offsets->second));
}

static struct span best_finish(enum op op, const struct measure_cells *offsets, const char *cells)
{
    const void *cell = cells + offsets->main;
    if (op == OP_ARGMIN || op == OP_ARGMAX)
        return held_text_span(&((const struct best_row *)cell)->value);
    struct span text = held_text_span(&((const struct best *)cell)->text), na = span_of("NA");
    bool na_wins = na_values_of(offsets, cells) &&
                   (text.length == 0 || (text_compare(na, text) < 0) == (op == OP_LEAST));
    return na_wins ? na : text;
}

static unsigned best_traits(enum op op, const struct measure_cells *offsets, const char *cells,
                            unsigned traits, struct buffer *scratch)
{
    if (offsets->second != NO_CELL && na_aggregate.is_wide(cells + offsets->second))
        traits |= WRITTEN_TEXT;
    const struct best *best = (const void *)(cells + offsets->main);
    return written_traits_add(traits & WRITTEN_TEXT, best_finish(op, offsets, cells), scratch) |
           HAS_BEST | (best_is_unsure(best) ? HAS_UNSURE_BEST : 0) |
           (best_is_mixed(best) ? HAS_MIXED_BEST : 0);
}

static unsigned total_traits(enum op op, const struct total *total)
{
    unsigned traits = total_count(total) ? HAS_NUMBER : 0;
    int64_t sum;
    if (op == OP_MEAN || total->counted & TOTAL_FLOAT)
        return traits | HAS_FLOAT;
    if (!exact_sum_integer(&total->sum, &sum))
        return traits | HAS_OVERFLOW | HAS_LARGE_SUM;
    return traits | (sum > LARGE_SUM || sum < -LARGE_SUM ? HAS_LARGE_SUM : 0);
}

unsigned measure_traits_add(const struct accumulator_layout *layout, size_t measure,
                            const char *cells, unsigned traits, struct buffer *scratch)
{
    enum op op = layout->plan->measures[measure].op;
    const struct measure_cells *offsets = &layout->offsets[measure];
    if (op_has(op, OP_KEEPS_BEST))
        return traits | best_traits(op, offsets, cells, traits, scratch);
    if (op_has(op, OP_GIVES_COUNT) || !op_has(op, OP_TAKES_ARRAYS | OP_GIVES_INPUT_TYPE))
        return 0;
    const struct vector *vector = vector_of(offsets, cells);
    if (vector)
        traits |= HAS_ARRAY | (!vector->integers     ? HAS_FLOAT
                               : vector_fits(vector) ? 0
                                                     : HAS_OVERFLOW);
    if (op == OP_SUM || op == OP_MEAN)
        return traits | total_traits(op, (const void *)(cells + offsets->main));
    enum extremes_kind kind = ((const struct extremes *)(cells + offsets->main))->kind;
    return traits | (kind != EXTREMES_NONE ? HAS_NUMBER : 0) |
           (kind == EXTREMES_FLOAT ? HAS_FLOAT : 0);
}

bool measure_needs_whole_groups(unsigned traits)
{
    return traits & HAS_BEST || (traits & (HAS_LARGE_SUM | HAS_ARRAY) && !(traits & HAS_FLOAT));
}

enum measure_status measure_type(const struct measure *measure, unsigned traits,
                                 enum column_type *type)
{
    enum op op = measure->op;
    if (op_has(op, OP_GIVES_TEXT)) {
        *type = written_type(traits & WRITTEN_TEXT);
        return traits & HAS_UNSURE_BEST  ? MEASURE_UNSURE
               : traits & HAS_MIXED_BEST ? MEASURE_WORDY
                                         : MEASURE_OK;
    }
    bool is_whole =
        op_has(op, OP_GIVES_INPUT_TYPE) ? !(traits & HAS_FLOAT) : op_has(op, OP_GIVES_COUNT);
    if (traits & HAS_ARRAY)
        *type = is_whole ? COLUMN_INT_ARRAY : COLUMN_FLOAT_ARRAY;
    else
        *type = is_whole ? COLUMN_INT : COLUMN_FLOAT;
    if (traits & HAS_ARRAY && traits & HAS_NUMBER)
        return MEASURE_MIXED;
    return traits & HAS_OVERFLOW && is_whole ? MEASURE_OVERFLOWS : MEASURE_OK;
}

/* False where a measure of that type has no value. */
static bool integer_finish(enum op op, const struct measure_cells *offsets, char *cells,
                           int64_t *value)
{
    void *cell = cells + offsets->main;
    const struct extremes *extremes = cell;
    switch (op) {
    case OP_MIN:
    case OP_MAX:
        *value = op == OP_MIN ? extremes->min : extremes->max;
        return extremes->kind != EXTREMES_NONE;
    case OP_SUM:
        return exact_sum_integer(&((const struct total *)cell)->sum, value);
    case OP_DISTINCT:
        *value = distinct_count(cell) + (na_values_of(offsets, cells) > 0);
        return true;
    case OP_UNIQUE:
        *value =
            (int64_t)text_set_count(*(struct text_set **)cell) + (na_values_of(offsets, cells) > 0);
        return true;
    default:
        *value = (int64_t)(*(const uint64_t *)cell + na_values_of(offsets, cells));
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
    if (count < (op == OP_SUM ? 0 : op == OP_VAR || op == OP_SD ? 2 : 1))
        return false;
    uint64_t divisor = count - (op == OP_VAR || op == OP_SD);
    if (op == OP_SUM)
        *value = exact_sum_value(&total->sum);
    else if (op == OP_MEAN && second)
        *value = exact_sum_value(&total->sum) / exact_sum_value(second);
    else if (op == OP_MEAN)
        *value = exact_sum_mean(&total->sum, count);
    else if (op == OP_VAR || op == OP_VARP)
        *value = exact_sum_variance(&total->sum, second, count, divisor);
    else
        *value = exact_sum_deviation(&total->sum, second, count, divisor);
    return true;
}

static bool float_finish(const struct measure *measure, const struct measure_cells *offsets,
                         char *cells, double *value)
{
    void *cell = cells + offsets->main;
    if (measure->op == OP_PERCENTILE)
        return percentile_finish(cell, measure->percentile, value);
    if (measure->op == OP_QUANTILE)
        return value_list_quantile(cell, measure->quantile, value);
    if (measure->op == OP_CORR) {
        *value = correlation_value(cell);
        return ((const struct correlation *)cell)->count > 0;
    }
    if (measure->op != OP_MIN && measure->op != OP_MAX)
        return total_finish(measure->op, cell,
                            offsets->second == NO_CELL ? NULL : cells + offsets->second, value);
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

static void text_finish(enum op op, const struct measure_cells *offsets, char *cells,
                        struct result *result, size_t column, struct buffer *scratch)
{
    scratch->length = 0;
    if (op == OP_HOSTS)
        text_set_fold(*(struct text_set **)(cells + offsets->main), scratch);
    struct span text = op == OP_HOSTS ? buffer_span(scratch) : best_finish(op, offsets, cells);
    if (text.length)
        result_written(result, column, text);
    else
        builder_missing(result->values, column);
}

void measure_put(const struct accumulator_layout *layout, size_t measure, char *cells,
                 struct result *result, size_t column, struct buffer *scratch)
{
    const struct measure *wanted = &layout->plan->measures[measure];
    const struct measure_cells *offsets = &layout->offsets[measure];
    enum column_type type = result->fields[column].type;
    bool is_void = wanted->op == OP_SUM && layout->plan->follows_sql &&
                   total_count((const struct total *)(cells + offsets->main)) == 0;
    int64_t integer = 0;
    double real = 0;
    if (op_has(wanted->op, OP_GIVES_TEXT))
        text_finish(wanted->op, offsets, cells, result, column, scratch);
    else if (type == COLUMN_INT && !is_void && integer_finish(wanted->op, offsets, cells, &integer))
        builder_int(result->values, column, integer);
    else if (type == COLUMN_FLOAT && !is_void && float_finish(wanted, offsets, cells, &real))
        builder_float(result->values, column, real);
    else if (vector_of(offsets, cells))
        vector_finish(wanted->op, vector_of(offsets, cells), result, column, scratch);
    else
        builder_missing(result->values, column);
}
