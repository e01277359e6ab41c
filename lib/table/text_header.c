/* Guessing which row of a sample, if any, names the columns. */
#include "table/text_header.h"

#include "base/number_digits.h"

/* The rows below the one that is being judged, column by column. */
struct below {
    const struct sample *sample;
    size_t top; /* the first row that is no title */
    size_t first;
    struct tally {
        size_t values, words;
    } * tallies;
};

static void below_count(struct below *below, const struct sample_row *row, size_t change)
{
    for (size_t i = 0; i < row->width; i++) {
        below->tallies[i].values += cell_is_value(&row->cells[i]) ? change : 0;
        below->tallies[i].words += row->cells[i].kind == CELL_WORD ? change : 0;
    }
}

static bool column_is_numeric(const struct below *below, size_t column)
{
    struct tally tally = below->tallies[column];
    return tally.values && tally.values >= tally.words;
}

static size_t numeric_count(const struct below *below)
{
    size_t count = 0;
    for (size_t i = 0; i < below->sample->widest; i++)
        count += column_is_numeric(below, i);
    return count;
}

/* Whether the table has more than one column, and not just a delimiter at the end of each row. */
static bool has_further_values(const struct below *below)
{
    for (size_t i = 1; i < below->sample->width; i++)
        if (below->tallies[i].values || below->tallies[i].words)
            return true;
    return false;
}

static bool is_number_after(const char *name, size_t prefix)
{
    return name[prefix] && !name[prefix + strspn(name + prefix, "0123456789")];
}

static bool name_is_default(const char *name)
{
    return (*name == 'c' || *name == 'C') && is_number_after(name, 1);
}

bool names_are_default(const char *const *names)
{
    for (; names && *names; names++)
        if (name_is_default(*names))
            return true;
    return false;
}

/* How many of the user's names the row has. One with numbers in it must have them all. */
static size_t names_found(const struct sample_row *row, const char *const *names)
{
    size_t found = 0, lacking = 0;
    for (; names && *names; names++) {
        if (is_number_after(*names, 0) || !**names)
            continue;
        size_t i = 0;
        while (i < row->width && !cell_is(&row->cells[i], *names))
            i++;
        found += i < row->width;
        lacking += i == row->width && **names != '_';
    }
    return lacking && row_value_count(row) ? 0 : found;
}

/* Equal but for their digits, as web1 and web12 are; unless `any_word`, they must have some. */
static bool texts_are_akin(struct span a, struct span b, bool any_word)
{
    for (size_t i = 0, j = 0;; i++, j++) {
        bool a_digit = i < a.length && is_digit(a.data[i]);
        if (a_digit != (j < b.length && is_digit(b.data[j])))
            return false;
        any_word |= a_digit;
        while (i < a.length && is_digit(a.data[i]))
            i++;
        while (j < b.length && is_digit(b.data[j]))
            j++;
        if (i == a.length || j == b.length || a.data[i] != b.data[j])
            return any_word && i == a.length && j == b.length;
    }
}

static bool rows_are_equal(const struct sample_row *a, const struct sample_row *b)
{
    for (size_t i = 0; i < MIN(a->width, b->width); i++)
        if (!span_equal(a->cells[i].field.text, b->cells[i].field.text))
            return false;
    return a->width == b->width;
}

/* Whether one of the row's words is like another below it. A repeat of the whole row is not. */
static bool row_has_kin(const struct sample_row *row, const struct below *below, bool any_word)
{
    for (size_t r = below->first; r < below->sample->row_count; r++) {
        const struct sample_row *other = &below->sample->rows[r];
        if (rows_are_equal(row, other))
            continue;
        for (size_t i = 0; i < MIN(row->width, other->width); i++)
            if (row->cells[i].kind == CELL_WORD && !column_is_numeric(below, i) &&
                texts_are_akin(row->cells[i].field.text, other->cells[i].field.text, any_word))
                return true;
    }
    return false;
}

/* Not a mistyped number, nor what some program writes for none. */
static bool cell_could_name(const struct sample_cell *cell)
{
    static const char *const nothings[] = {"n/a",     "#n/a",    "null",  "none",  "?",
                                           "#div/0!", "#value!", "#ref!", "#num!", "#name?"};
    struct span text = cell->field.text;
    if (cell->kind != CELL_WORD || is_digit(*text.data) || *text.data == '-' || *text.data == '.')
        return false;
    for (size_t i = 0; i < COUNT_OF(nothings); i++)
        if (cell_is(cell, nothings[i]))
            return false;
    return true;
}

static bool row_is_capitals(const struct sample_row *row)
{
    size_t capitals = 0;
    for (size_t at = 0; at < row->line.length; at++) {
        if (row->line.data[at] >= 'a' && row->line.data[at] <= 'z')
            return false;
        capitals += row->line.data[at] >= 'A' && row->line.data[at] <= 'Z';
    }
    return capitals > row->width && row->kinds[CELL_WORD] == row->width;
}

static bool row_is_data(const struct sample_row *row, const struct below *below)
{
    size_t fitting = 0, misfitting = 0;
    for (size_t i = 0; i < row->width; i++) {
        fitting += column_is_numeric(below, i) && cell_is_value(&row->cells[i]);
        misfitting += column_is_numeric(below, i) && row->cells[i].kind == CELL_WORD;
    }
    if (below->sample->delimiter == TEXT_BLANKS)
        return fitting > misfitting;
    return fitting > misfitting && row->width == below->sample->width &&
           row->filled * 2 > row->width;
}

/* Words over numbers. A single one may be a bad value, if the rest of its row is like others. */
static bool names_numbers(const struct sample_row *row, const struct below *below,
                          const char *const *names)
{
    size_t named = 0;
    for (size_t i = 0; i < row->width; i++)
        named += column_is_numeric(below, i) && cell_could_name(&row->cells[i]);
    if (!named || row_value_count(row) || (row_is_labelled(row) && row_is_labelled(row + 1)))
        return false;
    return named > 1 || !row_has_kin(row, below, names_are_default(names));
}

/* Where all is text, a table with a delimiter has a header unless it looks like a row. */
static bool names_text(const struct sample_row *row, const struct below *below)
{
    const struct sample *sample = below->sample;
    if (row->width < 2 || row->filled + 1 < row->width || !row_looks_like_names(row) ||
        row_has_kin(row, below, true))
        return false;
    if (sample->delimiter != TEXT_BLANKS)
        return true;
    return row_is_capitals(row) &&
           (below->first == sample->row_count || !row_is_capitals(&sample->rows[below->first]));
}

static bool row_fits(const struct sample_row *row, const struct sample *sample)
{
    if (sample->delimiter != TEXT_BLANKS)
        return row->width == sample->width;
    size_t names = row->width;
    for (size_t i = 0; i < row->width; i++)
        names += word_bar(row->cells[i].field.text) > 0;
    return row_is_capitals(row) ||
           (names == sample->width && sample->regular * 2 >= sample->row_count - 1);
}

/* 0 if the row is no header. The greater reasons come first. */
static size_t header_score(const struct sample_row *row, const struct below *below,
                           const char *const *names)
{
    const struct sample *sample = below->sample;
    bool is_first = below->first == below->top + 1, fits = row_fits(row, sample);
    bool lone = sample->delimiter != TEXT_BLANKS && has_further_values(below) && row->filled == 1 &&
                row->cells[0].field.text.length;
    size_t found = is_first || !row_value_count(row) ? names_found(row, names) : 0;
    if (!found) {
        bool has_numbers = numeric_count(below) > 0;
        bool may_follow = has_numbers ? fits || row->after_gap
                                      : fits && (row->after_gap || row[-!is_first].filled == 1);
        if (lone || !(is_first || may_follow) ||
            !(has_numbers ? names_numbers(row, below, names)
                          : !names_are_default(names) && names_text(row, below)))
            return 0;
    }
    bool full = row->filled + !row->cells[0].field.text.length >= row->width;
    size_t score = (size_t)(fits && !lone) * 64 + MIN(found, 63);
    score = score * 2 + full;
    score = score * 2 + row->after_gap;
    return score * 2 + (*row->line.data != '#') + 1;
}

/* Above rows without a header: words set off by an empty row, or a comment such as #note. */
static bool row_is_title(const struct sample_row *row, const struct below *below)
{
    const struct sample *sample = below->sample;
    bool misfit = row->width != sample->width || (row->filled == 1 && row->width > 1);
    if (below->first == sample->row_count || !misfit)
        return false;
    if (*row->line.data == '#')
        return *sample->rows[sample->row_count - 1].line.data != '#';
    if (sample->delimiter == TEXT_BLANKS && numeric_count(below) < sample->width)
        return false;
    return row[1].after_gap && row->cells[0].kind == CELL_WORD &&
           (sample->delimiter == TEXT_BLANKS || row->filled == 1);
}

struct heading heading_guess(const struct sample *sample, const char *const *names)
{
    struct below below = {sample, 0, 0, memory_new(sample->widest, sizeof *below.tallies)};
    for (size_t r = 0; r < sample->row_count; r++)
        below_count(&below, &sample->rows[r], 1);
    struct heading heading = {0};
    size_t best = 0;
    while (below.first < MIN(sample->row_count, SAMPLE_HEADING_MOST)) {
        const struct sample_row *row = &sample->rows[below.first++];
        below_count(&below, row, (size_t)-1);
        if (!best && heading.first + 1 == below.first && !names_found(row, names) &&
            row_is_title(row, &below)) {
            below.top = ++heading.first;
            continue;
        }
        const struct sample_row *header = best ? &sample->rows[heading.first - 1] : NULL;
        if (header && rows_are_equal(row, header))
            break;
        size_t score = header_score(row, &below, names);
        if (score > best) {
            best = score;
            heading = (struct heading){true, below.first};
            header = row;
        }
        /* Where all is text, nothing else would show that the rows have begun. */
        if (row_is_data(row, &below) ||
            (header && row_fits(header, sample) && header->filled > 1 && !numeric_count(&below)))
            break;
    }
    free(below.tallies);
    return heading;
}

bool comment_is_header(const struct sample_row *comment, const struct sample *sample,
                       const char *const *names)
{
    if (comment->width != sample->width || row_value_count(comment))
        return false;
    return names_found(comment, names) ||
           (comment->width > 1 && !names_are_default(names) && row_looks_like_names(comment) &&
            row_value_count(&sample->rows[sample->row_count - 1]));
}
