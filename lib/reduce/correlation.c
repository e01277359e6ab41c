/* The sums of corr, and its value. Only the last few steps round. */
#include "reduce/correlation.h"

#include <math.h>

#include "base/bignum.h"

enum { SMALL_MAX = 1 << 20 };
static const int64_t SMALL_SUM_MAX = INT64_C(1) << 61;

static void small_sums_move(struct correlation *cell)
{
    for (size_t i = 0; i < MOMENT_COUNT; i++) {
        exact_sum_add_int(&cell->sums[i], cell->small_sums[i]);
        cell->small_sums[i] = 0;
    }
}

/* No other sum of integers can pass those of their squares. */
static inline void small_add(struct correlation *cell, int64_t x, int64_t y)
{
    int64_t *sums = cell->small_sums;
    cell->count++;
    sums[MOMENT_X] += x;
    sums[MOMENT_Y] += y;
    sums[MOMENT_XX] += x * x;
    sums[MOMENT_YY] += y * y;
    sums[MOMENT_XY] += x * y;
    if ((sums[MOMENT_XX] | sums[MOMENT_YY]) >= SMALL_SUM_MAX)
        small_sums_move(cell);
}

static inline bool is_small(int64_t value)
{
    return value > -SMALL_MAX && value < SMALL_MAX;
}

static inline void integers_add(struct correlation *cell, int64_t x, int64_t y)
{
    cell->count++;
    exact_sum_add_int(&cell->sums[MOMENT_X], x);
    exact_sum_add_int(&cell->sums[MOMENT_Y], y);
    sum_add_integer_product(&cell->sums[MOMENT_XX], x, x);
    sum_add_integer_product(&cell->sums[MOMENT_YY], y, y);
    sum_add_integer_product(&cell->sums[MOMENT_XY], x, y);
}

static void reals_add(struct correlation *cell, double x, double y)
{
    cell->count++;
    exact_sum_add(&cell->sums[MOMENT_X], x);
    exact_sum_add(&cell->sums[MOMENT_Y], y);
    exact_sum_add_product(&cell->sums[MOMENT_XX], x, x);
    exact_sum_add_product(&cell->sums[MOMENT_YY], y, y);
    exact_sum_add_product(&cell->sums[MOMENT_XY], x, y);
}

/* Each value counts as the nearest double, since a reader may have given an integer as one. */
static inline void pair_add(struct correlation *cell, double x, double y)
{
    if (fabs(x) < 0x1p62 && fabs(y) < 0x1p62 && (double)(int64_t)x == x && (double)(int64_t)y == y)
        integers_add(cell, (int64_t)x, (int64_t)y);
    else
        reals_add(cell, x, y);
}

static bool is_dense(const struct column *column)
{
    return column && column_type_is_number(column->type) && !column->missing;
}

static int correlation_add(const struct operand_rows *rows, struct error *error)
{
    const struct column *xs = rows->first.column, *ys = rows->second.column;
    bool are_dense = is_dense(xs) && is_dense(ys);
    bool are_integers = are_dense && xs->type == COLUMN_INT && ys->type == COLUMN_INT;
    const int64_t *x_integers = are_integers ? xs->values : NULL;
    const int64_t *y_integers = are_integers ? ys->values : NULL;
    for (size_t i = 0; i < rows->count; i++) {
        struct correlation *cell = (struct correlation *)(rows->groups[i] + rows->offset);
        size_t row = rows->rows[i];
        if (are_integers && is_small(x_integers[row]) && is_small(y_integers[row])) {
            small_add(cell, x_integers[row], y_integers[row]);
            continue;
        }
        if (are_dense) {
            pair_add(cell, column_double(xs, row), column_double(ys, row));
            continue;
        }
        struct number x, y;
        enum number_kind x_kind = operand_number(&rows->first, row, &x, error), y_kind;
        if (x_kind == NUMBER_INVALID ||
            (y_kind = operand_number(&rows->second, row, &y, error)) == NUMBER_INVALID)
            return -1;
        if (x_kind != NUMBER_MISSING && y_kind != NUMBER_MISSING)
            pair_add(cell, x.real, y.real);
    }
    return 0;
}

static void correlation_encode(void *cell, struct buffer *out)
{
    struct correlation *correlation = cell;
    small_sums_move(correlation);
    buffer_put_varint(out, correlation->count);
    for (size_t i = 0; i < MOMENT_COUNT; i++)
        exact_sum_encode(&correlation->sums[i], out);
}

static int correlation_merge(void *cell, struct cursor *cursor, struct error *error)
{
    (void)error;
    struct correlation *correlation = cell;
    correlation->count += cursor_bounded(cursor, INT64_MAX - correlation->count);
    for (size_t i = 0; i < MOMENT_COUNT; i++)
        exact_sum_add_encoded(&correlation->sums[i], cursor);
    return 0;
}

static void correlation_release(void *cell)
{
    for (size_t i = 0; i < MOMENT_COUNT; i++)
        exact_sum_free(&((struct correlation *)cell)->sums[i]);
}

/* A number of any size, as fraction * 2^exponent. */
struct scaled {
    double fraction;
    int exponent;
};

static struct scaled scaled_of(struct bignum *number, bool is_negative)
{
    int digits = number->low + number->count;
    number->low -= digits;
    number->negative = is_negative;
    return (struct scaled){number->count ? bignum_quotient(number, 1, 1) : 0, 32 * digits};
}

/* count * products - a * b, in which the terms may nearly cancel. */
static struct scaled comoment(const struct correlation *cell, enum moment products, enum moment a,
                              enum moment b)
{
    struct bignum one, other, left, right;
    exact_sum_to_bignum(&cell->sums[products], &one);
    bignum_set(&other, cell->count);
    bignum_multiply(&left, &one, &other);
    bool left_is_negative = one.negative;
    exact_sum_to_bignum(&cell->sums[a], &one);
    exact_sum_to_bignum(&cell->sums[b], &other);
    bignum_multiply(&right, &one, &other);
    if (left_is_negative == (one.negative != other.negative)) {
        bignum_excess(&one, &left, &right);
        bignum_excess(&other, &right, &left);
        return one.count ? scaled_of(&one, left_is_negative) : scaled_of(&other, !left_is_negative);
    }
    struct scaled p = scaled_of(&left, left_is_negative), q = scaled_of(&right, left_is_negative);
    if (p.fraction == 0 || q.fraction == 0)
        return p.fraction == 0 ? q : p;
    int top = MAX(p.exponent, q.exponent);
    return (struct scaled){
        ldexp(p.fraction, p.exponent - top) + ldexp(q.fraction, q.exponent - top), top};
}

double correlation_value(struct correlation *correlation)
{
    small_sums_move(correlation);
    for (size_t i = 0; i < MOMENT_COUNT; i++)
        if (correlation->sums[i].infinities)
            return NAN;
    struct scaled xy = comoment(correlation, MOMENT_XY, MOMENT_X, MOMENT_Y),
                  xx = comoment(correlation, MOMENT_XX, MOMENT_X, MOMENT_X),
                  yy = comoment(correlation, MOMENT_YY, MOMENT_Y, MOMENT_Y);
    if (xx.fraction <= 0 || yy.fraction <= 0)
        return NAN;
    double value = ldexp(xy.fraction / sqrt(xx.fraction * yy.fraction),
                         xy.exponent - (xx.exponent + yy.exponent) / 2);
    return fmin(fmax(value, -1), 1);
}

const struct aggregate correlation_aggregate = {.size = sizeof(struct correlation),
                                                .add_rows = correlation_add,
                                                .encode = correlation_encode,
                                                .merge = correlation_merge,
                                                .release = correlation_release};
