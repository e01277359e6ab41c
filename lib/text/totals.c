/* Telling a row of totals from data: it is labelled so, and its numbers are the sums. */
#include "text/totals.h"

#include <math.h>

#include "table/value.h"
#include "text/vocabulary.h"

void column_sums_start(struct column_sums *sums, size_t count, struct decimal_marks marks)
{
    *sums = (struct column_sums){memory_new(count, sizeof *sums->columns), count, .marks = marks};
}

void column_sums_free(struct column_sums *sums)
{
    free(sums->columns);
    *sums = (struct column_sums){0};
}

/* Times do not add up. */
static bool cell_amount(const struct column_sums *sums, const struct sample_row *row, size_t column,
                        double *amount)
{
    struct number number;
    enum cell_kind kind = row_kind(row, column);
    if ((kind != CELL_NUMERAL && kind != CELL_QUANTITY) ||
        text_number(row_text(row, column), sums->marks, PROJECT_FLOAT, &number) < NUMBER_INT)
        return false;
    *amount = number.real;
    return isfinite(number.real);
}

void column_sums_add(struct column_sums *sums, const struct sample_row *row)
{
    for (size_t i = 0; i < MIN(sums->count, row->width); i++) {
        struct column_sum *column = &sums->columns[i];
        double amount;
        if (!cell_amount(sums, row, i, &amount))
            continue;
        column->sum += amount;
        column->largest = MAX(column->largest, amount);
        column->smallest = column->count ? MIN(column->smallest, amount) : amount;
        column->is_irregular |= amount != (double)++column->count;
        column->rounded |= row_kind(row, i) == CELL_QUANTITY;
        column->has_negative |= amount < 0;
    }
}

enum summary_label summary_label_of(const struct sample_row *row, size_t margin, struct span *text)
{
    size_t first = row_first_filled(row);
    if (!row_value_count(row))
        return LABEL_NONE;
    *text = row_text(row, first);
    if (row_kind(row, first) != CELL_WORD && row_kind(row, row->width - 1) == CELL_WORD)
        *text = row_text(row, row->width - 1);
    if (word_is_total(*text))
        return LABEL_TOTAL;
    if (word_is_average(*text))
        return LABEL_AVERAGE;
    if (text_hints_at_total(*text))
        return LABEL_HINT;
    return first > margin && !row->kinds[CELL_WORD] ? LABEL_EMPTY : LABEL_NONE;
}

/* That the third row's number is the sum of 1 and 2 says nothing, if it has other numbers. */
static bool numbers_rows(const struct column_sums *sums, const struct sample_row *row, size_t i,
                         double amount)
{
    return i == sums->margin && !sums->columns[i].is_irregular &&
           amount == (double)sums->columns[i].count + 1 && row_value_count(row) > 1;
}

enum total_verdict total_judge(const struct column_sums *sums, const struct sample_row *row,
                               enum summary_label label)
{
    size_t numbers = 0, equal = 0, zeros = 0, beyond = 0, below = 0, rows = 0;
    bool is_exact = label == LABEL_EMPTY || label == LABEL_HINT;
    for (size_t i = 0; i < sums->count; i++) {
        const struct column_sum *column = &sums->columns[i];
        double amount, expected = column->sum;
        if (!column->count || !cell_amount(sums, row, i, &amount) ||
            numbers_rows(sums, row, i, amount))
            continue;
        expected /= label == LABEL_AVERAGE ? (double)column->count : 1;
        double slack = column->rounded ? 0.1 : is_exact ? 1e-9 : 0.002;
        bool is_equal = fabs(amount - expected) <= slack * fabs(expected);
        numbers++;
        equal += is_equal;
        zeros += is_equal && expected == 0;
        beyond += amount >= column->largest || span_ends_with(row_text(row, i), '%');
        below += amount > 0 && amount < column->smallest;
        rows = MAX(rows, column->count);
    }
    /* The sum of two numbers may be a third by chance, and that of one is only a repeat. */
    bool all_equal = equal == numbers && equal > zeros;
    bool may_be_chance = rows == 2 && equal == zeros + 1 && !sums->has_subtotals;
    if (label == LABEL_HINT)
        return equal > zeros && equal * 2 >= numbers && (rows > 1 || sums->has_subtotals)
                   ? (may_be_chance && !all_equal ? TOTAL_CONFLICTS : TOTAL_IS_SUMMARY)
                   : TOTAL_IS_DATA;
    if (label == LABEL_EMPTY && all_equal && rows == 2)
        return equal - zeros > 1 ? TOTAL_IS_SUMMARY : TOTAL_IN_DOUBT;
    if (label != LABEL_TOTAL)
        return all_equal && rows > 2 ? TOTAL_IS_SUMMARY : TOTAL_IS_DATA;
    if (rows == 1 && equal * 2 <= numbers)
        return TOTAL_IS_DATA;
    if (numbers && (equal > zeros || equal == numbers))
        return may_be_chance && below ? TOTAL_CONFLICTS : TOTAL_IS_SUMMARY;
    return numbers && beyond == numbers && rows > 1 ? TOTAL_IN_DOUBT : TOTAL_IS_DATA;
}

bool total_is_too_small(const struct column_sums *sums, const struct sample_row *row)
{
    size_t numbers = 0, smaller = 0;
    for (size_t i = 0; i < sums->count; i++) {
        const struct column_sum *column = &sums->columns[i];
        double amount;
        if (!column->count || !cell_amount(sums, row, i, &amount))
            continue;
        numbers++;
        smaller += !column->has_negative && amount < column->largest;
    }
    return numbers && smaller == numbers;
}

size_t total_count_matches(const struct column_sums *sums, const struct sample_row *row)
{
    size_t matches = 0;
    for (size_t i = 0; i < sums->count; i++) {
        const struct column_sum *column = &sums->columns[i];
        double amount;
        if (!column->count || column->smallest == column->largest ||
            !cell_amount(sums, row, i, &amount))
            continue;
        double rounding = memchr(row_text(row, i).data, '.', row_text(row, i).length) ? 0.01 : 1;
        matches += fabs(amount - column->sum) < rounding ||
                   fabs(amount - column->sum / (double)column->count) < rounding;
    }
    return matches;
}

/* Whether half the numbers are more than their columns so far, or with signs than any one cell. */
static bool exceeds_sums(const struct column_sums *sums, const struct sample_row *row)
{
    size_t numbers = 0, beyond = 0;
    for (size_t i = 0; i < sums->count; i++) {
        const struct column_sum *column = &sums->columns[i];
        double amount;
        if (column->count < 2 || !cell_amount(sums, row, i, &amount))
            continue;
        numbers++;
        beyond += column->has_negative ? fabs(amount) > fmax(column->largest, fabs(column->sum))
                                       : column->sum > column->largest && amount >= column->sum;
    }
    return beyond && beyond * 2 >= numbers;
}

enum total_verdict late_total_judge(const struct column_sums *sums, const struct sample_row *row,
                                    enum summary_label label)
{
    if (label == LABEL_HINT && sums->has_subtotals)
        return TOTAL_IS_SUMMARY;
    if (label != LABEL_TOTAL)
        return (label == LABEL_HINT || (label == LABEL_EMPTY && sums->has_labels)) &&
                       exceeds_sums(sums, row)
                   ? TOTAL_IN_DOUBT
                   : TOTAL_IS_DATA;
    enum total_verdict verdict = TOTAL_IS_DATA;
    for (size_t i = 0; i < sums->count; i++) {
        const struct column_sum *column = &sums->columns[i];
        double amount;
        if (!column->count || !cell_amount(sums, row, i, &amount))
            continue;
        if (!column->has_negative && column->sum > column->largest && amount >= column->sum)
            return TOTAL_IS_SUMMARY;
        if (column->has_negative || amount >= column->largest)
            verdict = TOTAL_IN_DOUBT;
    }
    return verdict;
}

int total_refuse(struct error *error)
{
    return error_set(error, "this row looks like a total, but is not plainly the sum of the other "
                            "rows; remove it, or give --keep-totals to read it as data");
}
