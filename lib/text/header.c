/*
 * Weighing the evidence that a row names the columns of the rows under it. Each cell earns points
 * for being unlike its column and like a name, and loses them for being like its column.
 */
#include "text/header.h"

#include <ctype.h>
#include <strings.h>

#include "base/number.h"
#include "base/number_digits.h"
#include "text/names.h"
#include "text/vocabulary.h"

enum { POINTS_LIKELY = 2, POINTS_SURE = 3 };

/* What a text is like, as a set of bits. */
enum trait {
    TRAIT_DIGIT = 1,
    TRAIT_PUNCTUATION = 2, /* as paths and addresses have */
    TRAIT_CAPITAL = 4,     /* at its start */
    TRAIT_ALL_CAPITALS = 8,
    TRAIT_UNDERSCORE = 16,
    TRAIT_LONG = 32, /* more than one character */
};

static unsigned traits_of(struct span text)
{
    unsigned traits = text.length > 1 ? TRAIT_LONG : 0;
    size_t capitals = 0, small = 0;
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.data[i];
        capitals += byte >= 'A' && byte <= 'Z';
        small += byte >= 'a' && byte <= 'z';
        traits |= is_digit(byte) ? TRAIT_DIGIT : byte == '_' ? TRAIT_UNDERSCORE : 0;
        traits |= byte == '/' || byte == '.' || byte == '@' || byte == ':' ? TRAIT_PUNCTUATION : 0;
    }
    traits |= text.length && isupper((unsigned char)*text.data) ? TRAIT_CAPITAL : 0;
    return traits | (capitals > 1 && !small ? TRAIT_ALL_CAPITALS : 0);
}

/* Equal but for their digits, as web1 and web12 are. */
static bool texts_are_akin(struct span a, struct span b)
{
    for (size_t i = 0, j = 0;; i++, j++) {
        if ((i < a.length && is_digit(a.data[i])) != (j < b.length && is_digit(b.data[j])))
            return false;
        while (i < a.length && is_digit(a.data[i]))
            i++;
        while (j < b.length && is_digit(b.data[j]))
            j++;
        if (i == a.length || j == b.length || a.data[i] != b.data[j])
            return i == a.length && j == b.length;
    }
}

/* A few words, and no path, address, setting, label or end of a sentence. */
static bool looks_like_name(struct span text, size_t column)
{
    enum { BLANKS_MAX = 4 };
    size_t blanks = 0;
    for (size_t at = 0; at < text.length; at++) {
        blanks += text.data[at] == ' ';
        if (at && at + 1 < text.length && text.data[at - 1] == ' ' && text.data[at] == '/' &&
            text.data[at + 1] != ' ')
            return false;
    }
    if (blanks > 1 && is_digit(text.data[text.length - 1]))
        return false;
    char last = text.data[text.length - 1];
    return blanks <= BLANKS_MAX && *text.data != '/' && last != ',' && (last != ':' || !column) &&
           (last != '.' || text.length <= 4) && !memchr(text.data, '=', text.length) &&
           !memchr(text.data, '@', text.length - 1) && !memmem(text.data, text.length, "--", 2);
}

static bool is_year(struct span text)
{
    return text.length == 4 && cell_kind_of(text) == CELL_NUMERAL && is_digit(text.data[2]) &&
           is_digit(text.data[3]) && (!memcmp(text.data, "19", 2) || !memcmp(text.data, "20", 2));
}

/* Whether the row's numbers are two or more years, in steps of one size. */
static bool row_has_years(const struct sample_row *row)
{
    int64_t last = 0, step = 0;
    for (size_t i = 0; i < row->width; i++) {
        struct number year;
        if (row_kind(row, i) != CELL_NUMERAL)
            continue;
        if (!is_year(row_text(row, i)) || number_parse(row_text(row, i), &year) != NUMBER_INT ||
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
        (row->width == 2 && row_value_count(row) && word_is_total(row_text(row, 0))))
        return false;
    return !row->kinds[CELL_NUMERAL] || row_has_years(row) || row_counts_columns(row) ||
           names_found(row, names);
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
        view.years += is_year(text);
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

/*
 * A lone word that is usual as a name, over a list of others. It is one of them if it has its place
 * in their order, as under ls, or if they too are words of that kind, as those of a text are.
 */
static enum header_verdict lone_word_verdict(const struct header_trial *trial)
{
    struct span word = row_text(trial->row, 0), last = word;
    if (span_equal(word, span_of("c1")) && !texts_are_akin(word, row_text(trial->below.rows, 0)))
        return VERDICT_LIKELY_HEADER;
    bool in_order = true;
    for (size_t r = 0; r < trial->below.count; r++) {
        struct span text = row_text(&trial->below.rows[r], 0);
        enum word_class class = word_classify(text);
        if (class == WORD_NAME || class == WORD_PROSE || span_equal(text, word))
            return VERDICT_LIKELY_DATA;
        in_order &= strncasecmp(last.data, text.data, MIN(last.length, text.length)) <= 0 ||
                    span_compare(last, text) <= 0;
        last = text;
    }
    enum word_class class = word_classify(word);
    if (in_order || names_are_default(trial->names) || names_highest_position(trial->names) > 1)
        return VERDICT_LIKELY_DATA;
    return class == WORD_NAME         ? VERDICT_LIKELY_HEADER
           : class == WORD_NAME_MAYBE ? VERDICT_UNDECIDED
                                      : VERDICT_LIKELY_DATA;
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
    if (row_is_alphabet(row))
        evidence.points += POINTS_LIKELY;
    if (row->width > 1 && stands_out_in_capitals(trial))
        evidence.points += trial->delimited ? 1 : (int)row->width;
    evidence.points += trial->expected && evidence.points > 0;
    if (!trial->delimited && !trial->padded)
        evidence.points += sentence_points(row);
    evidence.verdict = verdict_of(trial, &evidence);
    if (evidence.verdict <= VERDICT_LIKELY_DATA && evidence.points >= -1 && row->width == 1 &&
        trial->below.count)
        evidence.verdict = lone_word_verdict(trial);
    if (evidence.verdict == VERDICT_UNDECIDED && trial->wants_numbers && !row_value_count(row))
        evidence.verdict = VERDICT_LIKELY_HEADER;
    return evidence;
}
