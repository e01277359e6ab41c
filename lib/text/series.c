/* Headers whose names are a series of numbers or dates, as in threads,1,2,4. */
#include "text/series.h"

#include <math.h>

#include "base/number.h"
#include "base/number_digits.h"
#include "text/names.h"
#include "text/traits.h"
#include "text/vocabulary.h"

/* So many numbers, or rows, seldom make a pattern by chance. */
enum { TELLING = 3 };

/* The cells from `first` to `end` begin with digits, and no others do. */
struct run {
    size_t first, end;
};

static bool begins_with_digit(const struct sample_row *row, size_t column)
{
    return row_text(row, column).length && is_digit(*row_text(row, column).data);
}

/* The run is empty if there are several. */
static struct run run_find(const struct sample_row *row)
{
    struct run run = {0};
    while (run.first < row->width && !begins_with_digit(row, run.first))
        run.first++;
    for (run.end = run.first; begins_with_digit(row, run.end);)
        run.end++;
    for (size_t i = run.end; i < row->width; i++)
        if (begins_with_digit(row, i))
            return (struct run){0};
    return run;
}

/* It is NAN for anything but a plain number. */
static double cell_number(const struct sample_row *row, size_t column)
{
    struct number number;
    enum number_kind kind = number_parse(row_text(row, column), &number);
    return kind == NUMBER_INT ? (double)number.integer : kind == NUMBER_FLOAT ? number.real : NAN;
}

bool row_is_series(const struct sample_row *row)
{
    struct run run = run_find(row);
    for (size_t i = run.first + 1; i < run.end; i++) {
        struct span last = row_text(row, i - 1), text = row_text(row, i);
        enum cell_kind kind = row_kind(row, i);
        if (kind != row_kind(row, i - 1) || span_equal(last, text) ||
            (kind == CELL_NUMERAL ? !(cell_number(row, i - 1) < cell_number(row, i))
                                  : kind != CELL_WORD && !texts_are_akin(last, text)))
            return false;
    }
    if (run.end == run.first + 1)
        return run.first && text_is_year(row_text(row, run.first));
    return run.end - run.first >= (run.first ? 2 : TELLING + 1);
}

static bool are_close(double a, double b)
{
    return fabs(a - b) <= 1e-9 * fabs(a);
}

/* Whether the numbers rise by equal steps or by equal factors. */
static bool is_progression(const struct sample_row *row, struct run run)
{
    bool steps = true, factors = true;
    for (size_t i = run.first + 2; i < run.end; i++) {
        double a = cell_number(row, i - 2), b = cell_number(row, i - 1), c = cell_number(row, i);
        steps &= a < b && are_close(b - a, c - b);
        factors &= a < b && are_close(b * b, a * c);
    }
    return run.end >= run.first + TELLING && (steps || factors);
}

/* What the rows below have in common with the series. The row again does not count. */
struct likeness {
    bool label;       /* some label is akin to its label */
    bool named_label; /* some label is usual as a name */
    bool form;        /* some number is written like the one above it */
    bool progression, years;
};

static struct likeness likeness_of(const struct header_trial *trial, struct run run)
{
    struct likeness like = {0};
    for (size_t r = 0; r < trial->below.count; r++) {
        const struct sample_row *row = &trial->below.rows[r];
        if (span_equal(row_trimmed(trial->row), row_trimmed(row)))
            continue;
        like.label |= run.first && texts_are_akin(row_text(trial->row, 0), row_text(row, 0));
        like.named_label |= word_classify(row_text(row, 0)) == WORD_NAME;
        like.progression |= is_progression(row, run);
        for (size_t i = run.first; i < run.end; i++) {
            struct span text = row_text(row, i);
            size_t sign = text.length && *text.data == '-';
            like.years |= text_is_year(text);
            like.form |= texts_are_akin(row_text(trial->row, i),
                                        (struct span){text.data + sign, text.length - sign});
        }
    }
    return like;
}

/* Whether a word that could be no failed value stands over numbers only. */
static bool has_name_over_numbers(const struct header_trial *trial, struct run run)
{
    for (size_t i = 0; i < trial->row->width; i++) {
        enum word_class class = word_classify(row_text(trial->row, i));
        bool found =
            (i < run.first || i >= run.end) && (class == WORD_NAME || class == WORD_NAME_MAYBE);
        for (size_t r = 0; found && r < trial->below.count; r++)
            found = row_kind(&trial->below.rows[r], i) == CELL_NUMERAL;
        if (found)
            return true;
    }
    return false;
}

enum header_verdict series_verdict(const struct header_trial *trial)
{
    const struct sample_row *row = trial->row;
    if (!trial->below.count || !row_is_series(row) || names_are_default(trial->names))
        return VERDICT_DATA;
    struct run run = run_find(row);
    struct likeness like = likeness_of(trial, run);
    for (size_t i = run.first; i < run.end; i++)
        if (like.label || !rows_column_is_numeric(trial->below, i))
            return VERDICT_DATA;
    enum word_class class = like.named_label ? WORD_OTHER : word_classify(row_text(row, 0));
    bool is_named = !row_text(row, 0).length || class == WORD_NAME || class == WORD_NAME_MAYBE;
    bool progresses = is_progression(row, run) && !like.progression;
    size_t count = run.end - run.first;
    enum cell_kind kind = row_kind(row, run.first);
    if (count == 1)
        return class == WORD_NAME && !like.years ? VERDICT_UNDECIDED : VERDICT_DATA;
    if (has_name_over_numbers(trial, run))
        return is_named && count >= TELLING ? VERDICT_LIKELY_HEADER : VERDICT_UNDECIDED;
    if (!like.form && is_named && (progresses || kind == CELL_WORD || kind == CELL_TIME))
        return VERDICT_LIKELY_HEADER;
    bool stands_out = like.form
                          ? (class == WORD_NAME && count >= TELLING) ||
                                (progresses && (is_named || (run.first && count > TELLING)))
                          : is_named || progresses ||
                                (run.first && count * trial->below.count >= 2 * (size_t)TELLING);
    return stands_out ? VERDICT_UNDECIDED : VERDICT_DATA;
}
