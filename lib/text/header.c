/*
 * Weighing the evidence that a row names the columns of the rows under it. Each cell earns points
 * for being unlike its column and like a name, and loses them for being like its column.
 */
#include "text/header.h"

#include <ctype.h>

#include "base/number.h"
#include "base/number_digits.h"
#include "text/lone.h"
#include "text/names.h"
#include "text/series.h"
#include "text/traits.h"
#include "text/vocabulary.h"

enum { POINTS_LIKELY = 2, POINTS_SURE = 3 };

/* Whether the row's numbers are two or more years, in steps of one size. */
static bool row_has_years(const struct sample_row *row)
{
    int64_t last = 0, step = 0;
    for (size_t i = 0; i < row->width; i++) {
        struct number year;
        if (row_kind(row, i) != CELL_NUMERAL)
            continue;
        if (!text_is_year(row_text(row, i)) ||
            number_parse(row_text(row, i), &year) != NUMBER_INT ||
            (step && year.integer - last != step) || year.integer == last)
            return false;
        step = last ? year.integer - last : 0;
        last = year.integer;
    }
    return step && llabs(step) <= 10;
}

/* Whether the row is 0, 1, 2, ..., as pandas names columns, perhaps after an empty name. */
static bool row_counts_columns(const struct sample_row *row)
{
    size_t first = row_text(row, 0).length == 0;
    for (size_t i = first; i < row->width; i++)
        if (!text_is_count(row_text(row, i), i - first))
            return false;
    return row->width > 1;
}

/* Whether the row is a, b, c or x, y, z. */
static bool row_is_alphabet(const struct sample_row *row)
{
    for (size_t i = 0; i < row->width; i++)
        if (row_text(row, i).length != 1 || !isalpha((unsigned char)*row_text(row, i).data) ||
            *row_text(row, i).data != (char)(*row_text(row, 0).data + i))
            return false;
    return row->width > 1;
}

/*
 * Whether the row's numbers are the labels of the rows under it, as in a matrix of distances. A
 * leaf may have only some of those rows, which must then have a colon after their labels.
 */
static bool row_names_rows_below(const struct sample_row *row, struct row_range below)
{
    if (!below.count || row->width < 3 || row_kind(row, 0) == CELL_NUMERAL ||
        row->kinds[CELL_NUMERAL] + 1 != row->width || span_ends_with(row_text(row, 0), ':'))
        return false;
    for (size_t r = 0, column = 1; r < below.count; r++, column++) {
        struct span label = row_text(&below.rows[r], 0);
        bool has_colon = span_ends_with(label, ':');
        label.length -= has_colon;
        while (column < row->width && !span_equal(label, row_text(row, column)))
            column++;
        if (column >= row->width || (!has_colon && below.count + 1 != row->width))
            return false;
    }
    return true;
}

/* How many of the user's names the row has. One with numbers in it must have them all. */
static size_t names_found(const struct sample_row *row, const char *const *names)
{
    struct names_match match = names_match(names, row);
    return match.lacking && row->kinds[CELL_NUMERAL] ? 0 : match.found;
}

static bool is_sentence(const struct sample_row *row)
{
    size_t prose = 0;
    for (size_t i = 0; span_ends_with(row_trimmed(row), '.') && i < row->width; i++)
        prose += word_classify(row_text(row, i)) == WORD_PROSE;
    return prose > 0;
}

bool row_may_be_header(const struct sample_row *row, const char *const *names)
{
    if (is_sentence(row) ||
        (row->width == 2 && row_value_count(row) && word_is_total(row_text(row, 0))) ||
        line_describes_track(row->line))
        return false;
    return !row->kinds[CELL_NUMERAL] || row_has_years(row) || row_counts_columns(row) ||
           row_is_series(row) || names_found(row, names);
}

/* What a column holds under the cell that is being weighed. */
struct column_view {
    size_t count, kinds[CELL_KINDS], years, fractions;
    unsigned all, any; /* the traits of every cell, and of some */
    bool recurs, has_kin;
};

static bool rows_are_equal(const struct sample_row *a, const struct sample_row *b)
{
    for (size_t i = 0; i < MAX(a->width, b->width); i++)
        if (!span_equal(row_text(a, i), row_text(b, i)))
            return false;
    return true;
}

static struct column_view column_survey(struct row_range below, const bool *repeats,
                                        struct span name, size_t column)
{
    struct column_view view = {.all = ~0U};
    bool is_value = below.count && below.rows->width == 1 && word_classify(name) == WORD_VALUE;
    for (size_t r = 0; r < below.count; r++) {
        struct span text = row_text(&below.rows[r], column);
        enum cell_kind kind = row_kind(&below.rows[r], column);
        if ((repeats[r] && !is_value) || kind == CELL_MISSING)
            continue;
        unsigned traits = traits_of(text);
        view.count++;
        view.kinds[kind]++;
        view.years += text_is_year(text);
        view.fractions += kind == CELL_NUMERAL && (traits & TRAIT_PUNCTUATION);
        view.all &= traits;
        view.any |= traits;
        view.recurs |= span_equal(text, name);
        view.has_kin |= texts_are_akin(text, name);
    }
    view.all &= view.any;
    return view;
}

static int name_points(enum word_class class)
{
    return class == WORD_NAME ? 2 : class == WORD_NAME_MAYBE;
}

/* A word over numbers may be a value that failed, and a number over them is one of them. */
static int points_over_numbers(const struct sample_cell *cell, const struct column_view *view)
{
    struct span text = cell->field.text;
    if (cell->kind != CELL_WORD)
        return view->kinds[cell->kind] || cell->kind == CELL_NUMERAL ? -4 : cell->kind == CELL_TIME;
    enum word_class class = word_classify(text);
    bool mistyped = (is_digit(*text.data) && !isalpha((unsigned char)text.data[text.length - 1])) ||
                    *text.data == '-' || *text.data == '.';
    if (view->recurs || class == WORD_NOTHING || mistyped)
        return view->recurs ? -3 : -1;
    bool among_words = view->kinds[CELL_WORD] * 10 > view->count;
    return (class == WORD_VALUE || among_words ? 1 : 2) + name_points(class);
}

static int points_over_text(const struct sample_cell *cell, const struct column_view *view,
                            size_t column)
{
    struct span text = cell->field.text;
    if (view->has_kin)
        return -3;
    if (cell->kind != CELL_WORD || !looks_like_name(text, column))
        return -2;
    enum word_class class = word_classify(text);
    unsigned traits = traits_of(text), lacks = view->all & ~traits;
    unsigned alone = traits & (view->count ? ~view->any : TRAIT_UNDERSCORE);
    int shape = !!(lacks & TRAIT_DIGIT) + !!(lacks & TRAIT_PUNCTUATION);
    if (class == WORD_VALUE || class == WORD_NOTHING)
        return shape ? 0 : -2;
    if (!shape && (traits & view->all & (TRAIT_DIGIT | TRAIT_PUNCTUATION)))
        return name_points(class) - 1;
    bool other_style = (alone & (TRAIT_CAPITAL | TRAIT_ALL_CAPITALS | TRAIT_UNDERSCORE)) ||
                       (lacks & (TRAIT_CAPITAL | TRAIT_LONG));
    return MAX(shape, other_style) + name_points(class);
}

/* Between single blanks, the first line of a log is a sentence far more often than a header. */
static int sentence_points(const struct sample_row *row)
{
    size_t capitalised = 0;
    int points = 0;
    for (size_t i = 0; i < row->width; i++) {
        struct span text = row_text(row, i);
        capitalised += (traits_of(text) & TRAIT_CAPITAL) != 0;
        points -= word_classify(text) == WORD_PROSE ? 3 : 0;
    }
    points -= word_classify(row_text(row, 0)) == WORD_VALUE ? 3 : 0; /* ERROR, ok */
    bool only_first = capitalised == 1 && (traits_of(row_text(row, 0)) & TRAIT_CAPITAL);
    return points - (row->width > 2 && only_first ? 2 : 0);
}

/* Whether the row has no small letter, and the next one has. */
static bool stands_out_in_capitals(const struct header_trial *trial)
{
    const struct sample_row *row = trial->row;
    return row->kinds[CELL_WORD] == row->filled && (traits_of(row->line) & TRAIT_ALL_CAPITALS) &&
           !(trial->below.count && (traits_of(trial->below.rows->line) & TRAIT_ALL_CAPITALS) &&
             !row_value_count(trial->below.rows));
}

/* As a row of data has where its number is missing. Between blanks, it is written as - or NA. */
static bool has_hole(const struct header_trial *trial)
{
    for (size_t i = 0; i < trial->row->width; i++)
        if (row_kind(trial->row, i) == CELL_MISSING &&
            (trial->delimited || row_text(trial->row, i).length))
            return true;
    return false;
}

static void cells_weigh(const struct header_trial *trial, struct header_evidence *evidence)
{
    const struct sample_row *row = trial->row;
    bool *repeats = memory_new(trial->below.count, sizeof *repeats);
    for (size_t r = 0; r < trial->below.count; r++)
        repeats[r] = rows_are_equal(row, &trial->below.rows[r]);
    bool holed = has_hole(trial) && !row_counts_columns(row);
    bool years = row_has_years(row), counts = trial->delimited && row_counts_columns(row);
    for (size_t i = 0; i < row->width; i++) {
        const struct sample_cell *cell = &row->cells[i];
        if (cell->kind == CELL_MISSING)
            continue;
        struct column_view view = column_survey(trial->below, repeats, cell->field.text, i);
        bool numeric = view.count && view.kinds[CELL_WORD] * 2 <= view.count;
        int points = numeric ? points_over_numbers(cell, &view) : points_over_text(cell, &view, i);
        if (cell->kind == CELL_NUMERAL && years && numeric && view.years * 2 <= view.count)
            points = 2;
        if (cell->kind == CELL_NUMERAL && years && !trial->below.count && trial->delimited)
            points = 0;
        if (counts && (row->filled < row->width || (numeric && view.fractions == view.count)))
            points = i == 0 ? 0 : row->filled < row->width ? 2 : 1;
        if (!trial->delimited && points > 0 && !looks_like_name(cell->field.text, i))
            points = -1;
        evidence->points += points;
        evidence->over_numbers += numeric && points > 0 && (points > 1 || !holed);
    }
    free(repeats);
}

static bool is_in_title_case(const struct sample_row *row)
{
    for (size_t i = 0; i < row->width; i++)
        if (!isupper((unsigned char)*row_text(row, i).data) ||
            word_classify(row_text(row, i)) == WORD_VALUE)
            return false;
    return row->width > 1;
}

/* Whether the row's words begin with capitals, and no row's below it do. */
static bool stands_out_as_title(const struct header_trial *trial)
{
    for (size_t r = 0; r < trial->below.count; r++)
        if (is_in_title_case(&trial->below.rows[r]))
            return false;
    return trial->below.count && is_in_title_case(trial->row);
}

/* Text between blanks is seldom under a header, so more must speak for one there. */
static enum header_verdict verdict_of(const struct header_trial *trial,
                                      const struct header_evidence *evidence)
{
    int points = evidence->points, width = (int)trial->row->filled;
    bool expected =
        evidence->over_numbers || (trial->delimited && !names_are_default(trial->names));
    if (evidence->named)
        return VERDICT_HEADER;
    int needed = trial->padded && !trial->below.count && width > 3 ? 0 : width + !trial->padded;
    if (points >= (expected ? POINTS_LIKELY : MAX(POINTS_SURE, needed)) &&
        (expected || trial->row->before_rule || !names_are_default(trial->names))) {
        if (!evidence->over_numbers && !trial->row->before_rule && has_hole(trial))
            return VERDICT_UNDECIDED;
        return points >= POINTS_SURE ? VERDICT_HEADER : VERDICT_LIKELY_HEADER;
    }
    if (points >= 0 && !names_are_default(trial->names) && stands_out_as_title(trial))
        return VERDICT_UNDECIDED;
    if (expected && points >= (trial->delimited && trial->row->width > 1 ? 0 : 1))
        return VERDICT_UNDECIDED;
    return points > -POINTS_SURE && !row_value_count(trial->row) ? VERDICT_LIKELY_DATA
                                                                 : VERDICT_DATA;
}

struct header_evidence header_weigh(const struct header_trial *trial)
{
    const struct sample_row *row = trial->row;
    struct header_evidence evidence = {.named = names_found(row, trial->names)};
    cells_weigh(trial, &evidence);
    if (row->before_rule && !row->kinds[CELL_NUMERAL])
        evidence.points += POINTS_SURE + (int)row->width;
    if (row_names_rows_below(row, trial->below))
        evidence.points = MAX(evidence.points, 0) + POINTS_SURE + (int)row->width;
    if (row_is_alphabet(row))
        evidence.points += POINTS_LIKELY;
    if (row->width > 1 && stands_out_in_capitals(trial))
        evidence.points += trial->delimited ? 1 : (int)row->width;
    evidence.points += trial->expected && evidence.points > 0;
    if (!trial->delimited && !trial->padded)
        evidence.points += sentence_points(row);
    evidence.verdict = verdict_of(trial, &evidence);
    if (evidence.verdict <= VERDICT_UNDECIDED && evidence.points >= -1 && row->width == 1 &&
        row->kinds[CELL_WORD] && trial->below.count) {
        enum header_verdict lone = lone_column_verdict(trial);
        evidence.verdict = MAX(evidence.verdict, lone);
    }
    if (evidence.verdict <= VERDICT_UNDECIDED) {
        enum header_verdict series = series_verdict(trial);
        evidence.verdict = MAX(evidence.verdict, series);
    }
    if (evidence.verdict == VERDICT_UNDECIDED && trial->wants_numbers && !row_value_count(row))
        evidence.verdict = VERDICT_LIKELY_HEADER;
    return evidence;
}
