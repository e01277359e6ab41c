/* Raw rows into groups, a slice at a time: choose the rows, find their groups, feed each cell. */
#include "reduce/intake.h"

#include <math.h>

enum { SPAN_INTERVALS_MOST = 100000 };

/* Chosen rows. Under align, a row is here once for each interval that it reaches. */
struct slice {
    struct intake *intake;
    struct groups *groups;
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

static void keys_compose(const struct slice *slice, struct span *keys)
{
    struct intake *intake = slice->intake;
    const struct plan *plan = intake->ledger->plan;
    intake->keys.length = 0;
    for (size_t i = 0; i < slice->count; i++) {
        size_t start = intake->keys.length;
        binding_put_key(intake->binding, slice->batch, slice->rows[i], plan_key_parts(plan),
                        &intake->keys, &intake->scratch);
        if (plan_has_grid(plan))
            number_put_int(&intake->keys, slice->bins[i]);
        keys[i].length = intake->keys.length - start;
    }
    const char *at = buffer_string(&intake->keys);
    for (size_t i = 0; i < slice->count; at += keys[i++].length)
        keys[i].data = at;
}

/* The column whose text is the whole key, if there is one. */
static const struct column *key_column(const struct slice *slice)
{
    const struct plan *plan = slice->intake->ledger->plan;
    if (plan->key_count != 1 || plan_has_grid(plan))
        return NULL;
    struct operand key = binding_operand(slice->intake->binding, slice->batch, plan->keys[0]);
    return operand_is_plain_text(&key) ? key.column : NULL;
}

static void slice_find_groups(struct slice *slice)
{
    size_t count = slice->count;
    if (plan_key_parts(slice->intake->ledger->plan) == 0) {
        char *only = slice->groups->count ? groups_cells(slice->groups, 0)
                                          : groups_get(slice->groups, span_of(""));
        for (size_t i = 0; i < count; i++)
            slice->cells[i] = only;
        return;
    }
    struct span keys[SLICE_ROWS];
    const struct column *column = key_column(slice);
    if (!column)
        keys_compose(slice, keys);
    for (size_t i = 0; column && i < count; i++)
        keys[i] = column_text(column, slice->rows[i]);
    groups_find(slice->groups, keys, count, slice->cells);
}

static void account_feed(const struct account *account, const struct numbers *numbers)
{
    struct addends addends = {numbers->cells, account->offset, numbers->count,
                              numbers->is_float ? NULL : numbers->integers, numbers->reals};
    double shared[SLICE_ROWS];
    if (account->portion != PORTION_WHOLE) {
        for (size_t i = 0; i < numbers->count; i++)
            shared[i] = numbers->shares[i] *
                        (numbers->is_float ? numbers->reals[i] : (double)numbers->integers[i]);
        addends.integers = NULL;
        addends.reals = account->portion == PORTION_SHARED ? shared : numbers->shares;
    }
    account->aggregate->add_numbers(&addends);
}

static int numbers_gather(const struct slice *slice, const struct operand *operand,
                          struct numbers kinds[2], struct error *error)
{
    bool aligns = slice->intake->ledger->plan->shape == OP_ALIGN;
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
    const struct ledger *ledger = slice->intake->ledger;
    struct numbers kinds[2];
    for (size_t k = 0; k < 2; k++) {
        kinds[k].is_float = k;
        kinds[k].count = 0;
    }
    if (numbers_gather(slice, operand, kinds, error) < 0)
        return -1;
    for (size_t i = 0; i < ledger->account_count; i++) {
        const struct account *account = &ledger->accounts[i];
        for (size_t k = 0; k < 2 && account->input == input && account->aggregate->add_numbers; k++)
            account_feed(account, &kinds[k]);
    }
    return 0;
}

/* Whether the slice's values lie side by side in the column, ready to be fed as they are. */
static bool is_ready(const struct slice *slice, const struct operand *operand)
{
    return (operand_has_type(operand, COLUMN_INT) || operand_has_type(operand, COLUMN_FLOAT)) &&
           !operand->column->missing && slice->intake->ledger->plan->shape != OP_ALIGN &&
           slice->rows[slice->count - 1] - slice->rows[0] + 1 == slice->count;
}

static void account_feed_ready(const struct account *account, const struct slice *slice,
                               const struct column *column)
{
    struct addends addends = {slice->cells, account->offset, slice->count, NULL, NULL};
    if (column->type == COLUMN_INT)
        addends.integers = (const int64_t *)column->values + slice->rows[0];
    else
        addends.reals = (const double *)column->values + slice->rows[0];
    account->aggregate->add_numbers(&addends);
}

static bool text_is_missing(struct span text)
{
    struct number number;
    return text.length <= 2 && number_parse(text, &number) == NUMBER_MISSING;
}

static void account_feed_text(const struct account *account, const struct slice *slice,
                              const struct operand *operand)
{
    for (size_t i = 0; i < slice->count; i++) {
        struct span text = operand_text(operand, slice->rows[i], &slice->intake->scratch);
        if (!text_is_missing(text))
            account->aggregate->add_text(slice->cells[i] + account->offset, text);
    }
}

static int account_feed_arrays(const struct account *account, const struct slice *slice,
                               const struct operand *operand, struct error *error)
{
    for (size_t i = 0; i < slice->count; i++) {
        if (column_is_missing(operand->column, slice->rows[i]) ||
            account->aggregate->add_array(slice->cells[i] + account->offset, operand->column,
                                          slice->rows[i], error) == 0)
            continue;
        struct error cause = *error;
        return batch_error(slice->batch, slice->rows[i], error, "column %s: %s", operand->name,
                           cause.text);
    }
    return 0;
}

static int slice_feed_input(const struct slice *slice, size_t input, struct error *error)
{
    const struct ledger *ledger = slice->intake->ledger;
    struct operand operand = binding_operand(slice->intake->binding, slice->batch, input);
    bool as_arrays = operand_is_array(&operand) && !ledger->refuses_arrays[input];
    bool ready = is_ready(slice, &operand), needs_gathering = false;
    for (size_t i = 0; i < ledger->account_count; i++) {
        const struct account *account = &ledger->accounts[i];
        const struct aggregate *aggregate = account->aggregate;
        if (account->input != input)
            continue;
        if (aggregate->add_text)
            account_feed_text(account, slice, &operand);
        else if (aggregate->add_numbers && ready)
            account_feed_ready(account, slice, operand.column);
        else if (aggregate->add_numbers)
            needs_gathering = !as_arrays;
        else if (as_arrays && account_feed_arrays(account, slice, &operand, error) < 0)
            return -1;
    }
    return needs_gathering ? slice_feed_numbers(slice, input, &operand, error) : 0;
}

static int slice_flush(struct slice *slice, struct error *error)
{
    const struct ledger *ledger = slice->intake->ledger;
    if (slice->count == 0)
        return 0;
    slice_find_groups(slice);
    for (size_t i = 0; i < ledger->account_count; i++)
        if (ledger->accounts[i].input == NO_INPUT)
            ledger->accounts[i].aggregate->add_numbers(&(struct addends){
                slice->cells, ledger->accounts[i].offset, slice->count, NULL, NULL});
    for (size_t input = 0; input < ledger->plan->input_count; input++)
        if (slice_feed_input(slice, input, error) < 0)
            return -1;
    slice->count = 0;
    return 0;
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
    const struct plan *plan = slice->intake->ledger->plan;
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
    double length = span.real / grid_edge(&plan->grid, 1);
    if (length >= 0 && length <= SPAN_INTERVALS_MOST)
        return length;
    return batch_error(slice->batch, row, error,
                       "align: a span of %g is not 0 to %d intervals long", span.real,
                       SPAN_INTERVALS_MOST);
}

/* Pushes a row for each interval from `bin` on that it overlaps, with its share of the whole. */
static int sample_share_out(struct slice *slice, size_t row, double time, int64_t bin,
                            struct error *error)
{
    const struct grid *grid = &slice->intake->ledger->plan->grid;
    double length = sample_length(slice, row, error);
    if (length < 0)
        return -1;
    double into = (time - grid_edge(grid, bin)) / grid_edge(grid, 1);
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
    const struct plan *plan = slice->intake->ledger->plan;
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
    if (!grid_index(&plan->grid, kind, &number, &bin))
        return batch_error(slice->batch, row, error,
                           "column %s: %g is out of range for a width of %g", operand.name,
                           number.real, grid_edge(&plan->grid, 1));
    if (plan->shape == OP_ALIGN)
        return sample_share_out(slice, row, number.real, bin, error);
    return slice_push(slice, row, bin, 1, error);
}

static int slice_choose_rows(struct slice *slice, struct error *error)
{
    struct intake *intake = slice->intake;
    for (size_t row = 0; row < slice->batch->row_count; row++) {
        int status = binding_selects(intake->binding, slice->batch, row, &intake->scratch, error);
        if (status > 0)
            status = plan_has_grid(intake->ledger->plan) ? slice_push_on_grid(slice, row, error)
                                                         : slice_push(slice, row, 0, 1, error);
        if (status < 0)
            return -1;
    }
    return slice_flush(slice, error);
}

int intake_batch(struct intake *intake, struct groups *groups, const struct batch *batch,
                 struct error *error)
{
    const struct plan *plan = intake->ledger->plan;
    struct slice slice; /* too large to clear for a batch of one row */
    slice.intake = intake;
    slice.groups = groups;
    slice.batch = batch;
    slice.count = 0;
    if (plan->condition_count || plan_has_grid(plan))
        return slice_choose_rows(&slice, error);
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
    buffer_free(&intake->keys);
    buffer_free(&intake->scratch);
}
