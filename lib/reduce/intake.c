/* Raw rows into groups, a slice at a time: find their groups, and feed each cell. */
#include "reduce/intake.h"

#include <math.h>

#include "reduce/written.h"

enum { SPAN_INTERVALS_MAX = 100000 };

/* Some rows of a batch. Under align, a row is here once for each interval that it reaches. */
struct slice {
    struct intake *intake;
    const struct batch *batch;
    size_t count;
    size_t rows[SLICE_ROWS];
    int64_t bins[SLICE_ROWS];
    double shares[SLICE_ROWS];
    char *cells[SLICE_ROWS];
};

/* The values of one kind that a slice has in one column. */
struct numbers {
    bool is_float;
    size_t count;
    char *cells[SLICE_ROWS];
    double shares[SLICE_ROWS];
    union {
        int64_t integers[SLICE_ROWS];
        double reals[SLICE_ROWS];
    };
};

static void slice_find_groups(struct slice *slice, struct groups *groups)
{
    struct intake *intake = slice->intake;
    const struct reduce_plan *plan = intake->layout->plan;
    size_t count = slice->count;
    if (plan_key_parts(plan) == 0) {
        char *only = groups->count ? groups_cells(groups, 0) : groups_get(groups, span_of(""));
        for (size_t i = 0; i < count; i++)
            slice->cells[i] = only;
        return;
    }
    struct span keys[SLICE_ROWS];
    binding_make_keys(intake->binding, &intake->keys, slice->batch, slice->rows,
                      plan_has_grid(plan) ? slice->bins : NULL, count, keys);
    groups_find(groups, keys, count, slice->cells);
}

static void accumulator_feed(const struct accumulator *accumulator, const struct numbers *numbers)
{
    struct addends addends = {numbers->cells, accumulator->offset, numbers->count,
                              numbers->is_float ? NULL : numbers->integers, numbers->reals};
    double shared[SLICE_ROWS];
    if (accumulator->share != SHARE_WHOLE) {
        for (size_t i = 0; i < numbers->count; i++)
            shared[i] = numbers->shares[i] *
                        (numbers->is_float ? numbers->reals[i] : (double)numbers->integers[i]);
        addends.integers = NULL;
        addends.reals = accumulator->share == SHARE_VALUE ? shared : numbers->shares;
    }
    accumulator->aggregate->add_numbers(&addends);
}

static int numbers_gather(const struct slice *slice, const struct operand *operand,
                          struct numbers kinds[2], struct error *error)
{
    bool aligns = slice->intake->layout->plan->shape == OP_ALIGN;
    for (size_t i = 0; i < slice->count; i++) {
        struct number number;
        enum number_kind kind = operand_number(operand, slice->rows[i], &number, error);
        if (kind == NUMBER_INVALID)
            return -1;
        if (kind == NUMBER_MISSING)
            continue;
        struct numbers *numbers = &kinds[kind == NUMBER_FLOAT];
        if (kind == NUMBER_FLOAT)
            numbers->reals[numbers->count] = number.real;
        else
            numbers->integers[numbers->count] = number.integer;
        numbers->shares[numbers->count] = aligns ? slice->shares[i] : 1;
        numbers->cells[numbers->count++] = slice->cells[i];
    }
    return 0;
}

static int slice_feed_numbers(const struct slice *slice, size_t input,
                              const struct operand *operand, struct error *error)
{
    const struct accumulator_layout *layout = slice->intake->layout;
    struct numbers kinds[2];
    for (size_t k = 0; k < 2; k++) {
        kinds[k].is_float = k;
        kinds[k].count = 0;
    }
    if (numbers_gather(slice, operand, kinds, error) < 0)
        return -1;
    for (size_t i = 0; i < layout->accumulator_count; i++) {
        const struct accumulator *accumulator = &layout->accumulators[i];
        for (size_t k = 0;
             k < 2 && accumulator->input == input && accumulator->aggregate->add_numbers; k++)
            accumulator_feed(accumulator, &kinds[k]);
    }
    return 0;
}

/* Whether the slice's values lie side by side in the column, ready to be fed as they are. */
static bool is_ready(const struct slice *slice, const struct operand *operand)
{
    const struct column *column = operand->column;
    return column && (column->type == COLUMN_INT || column->type == COLUMN_FLOAT) &&
           !column->missing && slice->intake->layout->plan->shape != OP_ALIGN &&
           slice->rows[slice->count - 1] - slice->rows[0] + 1 == slice->count;
}

static void accumulator_feed_ready(const struct accumulator *accumulator, const struct slice *slice,
                                   const struct column *column)
{
    struct addends addends = {slice->cells, accumulator->offset, slice->count, NULL, NULL};
    if (column->type == COLUMN_INT)
        addends.integers = (const int64_t *)column->values + slice->rows[0];
    else
        addends.reals = (const double *)column->values + slice->rows[0];
    accumulator->aggregate->add_numbers(&addends);
}

static void accumulator_feed_text(const struct accumulator *accumulator, const struct slice *slice,
                                  const struct operand *operand)
{
    struct span texts[SLICE_ROWS];
    operand_texts(operand, slice->rows, slice->count, texts, slice->intake->scratch);
    for (size_t i = 0; i < slice->count; i++)
        if (!written_is_missing(texts[i]))
            accumulator->aggregate->add_text(slice->cells[i] + accumulator->offset, texts[i]);
}

static int accumulator_feed_rows(const struct accumulator *accumulator, const struct slice *slice,
                                 const struct operand *operand, struct error *error)
{
    struct operand_rows rows = {
        slice->cells, accumulator->offset,   slice->count, slice->rows, *operand,
        *operand,     slice->intake->scratch};
    if (accumulator->second_input != NO_INPUT)
        rows.second =
            binding_operand(slice->intake->binding, slice->batch, accumulator->second_input);
    return accumulator->aggregate->add_rows(&rows, error);
}

static int accumulator_feed_arrays(const struct accumulator *accumulator, const struct slice *slice,
                                   const struct operand *operand, struct error *error)
{
    for (size_t i = 0; i < slice->count; i++) {
        if (column_is_missing(operand->column, slice->rows[i]) ||
            accumulator->aggregate->add_array(slice->cells[i] + accumulator->offset,
                                              operand->column, slice->rows[i], error) == 0)
            continue;
        struct error cause = *error;
        return batch_error(slice->batch, slice->rows[i], error, "column %s: %s", operand->name,
                           cause.text);
    }
    return 0;
}

static int slice_feed_input(const struct slice *slice, size_t input, struct error *error)
{
    const struct accumulator_layout *layout = slice->intake->layout;
    struct operand operand = binding_operand(slice->intake->binding, slice->batch, input);
    bool as_arrays = operand_is_array(&operand) && !layout->refuses_arrays[input];
    bool ready = is_ready(slice, &operand), needs_gathering = false;
    for (size_t i = 0; i < layout->accumulator_count; i++) {
        const struct accumulator *accumulator = &layout->accumulators[i];
        const struct aggregate *aggregate = accumulator->aggregate;
        if (accumulator->input != input)
            continue;
        if (aggregate->add_rows && accumulator_feed_rows(accumulator, slice, &operand, error) < 0)
            return -1;
        if (aggregate->add_text)
            accumulator_feed_text(accumulator, slice, &operand);
        else if (aggregate->add_numbers && ready)
            accumulator_feed_ready(accumulator, slice, operand.column);
        else if (aggregate->add_numbers)
            needs_gathering = !as_arrays;
        else if (as_arrays && aggregate->add_array &&
                 accumulator_feed_arrays(accumulator, slice, &operand, error) < 0)
            return -1;
    }
    return needs_gathering ? slice_feed_numbers(slice, input, &operand, error) : 0;
}

static int slice_flush(struct slice *slice, struct error *error)
{
    const struct accumulator_layout *layout = slice->intake->layout;
    if (slice->count == 0)
        return 0;
    struct intake *intake = slice->intake;
    slice_find_groups(slice, grouping_enter(intake->grouping, intake->worker));
    for (size_t i = 0; i < layout->accumulator_count; i++)
        if (layout->accumulators[i].input == NO_INPUT)
            layout->accumulators[i].aggregate->add_numbers(&(struct addends){
                slice->cells, layout->accumulators[i].offset, slice->count, NULL, NULL});
    for (size_t input = 0; input < layout->plan->input_count; input++)
        if (slice_feed_input(slice, input, error) < 0)
            return -1;
    size_t count = slice->count;
    slice->count = 0;
    return grouping_leave(intake->grouping, intake->worker, count, error);
}

static int slice_push(struct slice *slice, size_t row, int64_t bin, double share,
                      struct error *error)
{
    slice->rows[slice->count] = row;
    slice->bins[slice->count] = bin;
    slice->shares[slice->count] = share;
    return ++slice->count == SLICE_ROWS ? slice_flush(slice, error) : 0;
}

/* How many intervals a sample lasts, or -1. */
static double sample_length(const struct slice *slice, size_t row, struct error *error)
{
    const struct reduce_plan *plan = slice->intake->layout->plan;
    struct number span = {.real = plan->span};
    if (plan->span_input != NO_INPUT) {
        struct operand operand =
            binding_operand(slice->intake->binding, slice->batch, plan->span_input);
        enum number_kind kind = operand_number(&operand, row, &span, error);
        if (kind == NUMBER_INVALID)
            return -1;
        if (kind == NUMBER_MISSING)
            return 1;
    }
    double length = span.real / intervals_edge(&plan->intervals, 1);
    if (length >= 0 && length <= SPAN_INTERVALS_MAX)
        return length;
    return batch_error(slice->batch, row, error,
                       "align: a span of %g is not 0 to %d intervals long", span.real,
                       SPAN_INTERVALS_MAX);
}

/* Pushes a row for each interval from `bin` on that it overlaps, with its share of the whole. */
static int sample_share_out(struct slice *slice, size_t row, double time, int64_t bin,
                            struct error *error)
{
    const struct intervals *intervals = &slice->intake->layout->plan->intervals;
    double length = sample_length(slice, row, error);
    if (length < 0)
        return -1;
    double into = (time - intervals_edge(intervals, bin)) / intervals_edge(intervals, 1);
    double room = 1 - MIN(MAX(into, 0), 1), left = length;
    /* A sliver that only rounding has left does not reach another interval. */
    for (; left - room > length * 1e-12 && bin < INT64_MAX; bin++) {
        if (room > 0 && slice_push(slice, row, bin, room / length, error) < 0)
            return -1;
        left -= room;
        room = 1;
    }
    return slice_push(slice, row, bin, length > 0 ? left / length : 1, error);
}

static int slice_push_on_grid(struct slice *slice, size_t row, struct error *error)
{
    const struct reduce_plan *plan = slice->intake->layout->plan;
    struct operand operand =
        binding_operand(slice->intake->binding, slice->batch, plan->shape_input);
    struct number number;
    enum number_kind kind = operand_number(&operand, row, &number, error);
    if (kind == NUMBER_MISSING && plan->shape == OP_ALIGN)
        return batch_error(slice->batch, row, error, "column %s: the time is missing",
                           operand.name);
    if (kind < NUMBER_INT)
        return kind == NUMBER_MISSING ? 0 : -1;
    if (plan->shape == OP_ALIGN && plan->clock_offset != 0) {
        number.real -= plan->clock_offset;
        kind = NUMBER_FLOAT;
    }
    int64_t bin;
    if (!intervals_index(&plan->intervals, kind, &number, &bin))
        return batch_error(slice->batch, row, error,
                           "column %s: %g is out of range for a width of %g", operand.name,
                           number.real, intervals_edge(&plan->intervals, 1));
    if (plan->shape == OP_ALIGN)
        return sample_share_out(slice, row, number.real, bin, error);
    return slice_push(slice, row, bin, 1, error);
}

static int slice_take_grid_rows(struct slice *slice, struct error *error)
{
    for (size_t row = 0; row < slice->batch->row_count; row++)
        if (slice_push_on_grid(slice, row, error) < 0)
            return -1;
    return slice_flush(slice, error);
}

int intake_batch(struct intake *intake, const struct batch *batch, struct error *error)
{
    const struct reduce_plan *plan = intake->layout->plan;
    struct slice slice; /* too large to clear for a batch of one row */
    slice.intake = intake;
    slice.batch = batch;
    slice.count = 0;
    if (plan_has_grid(plan))
        return slice_take_grid_rows(&slice, error);
    for (size_t first = 0; first < batch->row_count; first += SLICE_ROWS) {
        size_t count = slice.count = MIN(batch->row_count - first, SLICE_ROWS);
        for (size_t i = 0; i < count; i++)
            slice.rows[i] = first + i;
        if (slice_flush(&slice, error) < 0)
            return -1;
    }
    return 0;
}

void intake_free(struct intake *intake)
{
    key_maker_free(&intake->keys);
    buffer_free(&intake->scratch[0]);
    buffer_free(&intake->scratch[1]);
}
