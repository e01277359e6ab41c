/* The first rows of a text, split by one delimiter. */
#include "table/text_sample.h"

#include "table/text_noise.h"
#include "table/text_value.h"

static enum cell_kind kind_of(struct span text)
{
    struct number number;
    enum number_kind kind = number_parse(text, &number);
    if (kind == NUMBER_MISSING)
        return CELL_MISSING;
    if (kind != NUMBER_INVALID || text_is_numeral(text))
        return CELL_NUMERAL;
    return number_parse_time(text, &number) == NUMBER_INVALID ? CELL_WORD : CELL_TIME;
}

/* Returns the start of the next row. */
static const char *row_split(struct sample_row *row, struct text_split split)
{
    const char *start = split.at;
    size_t capacity = 0;
    bool has_quoted = false;
    for (struct text_field field; text_split_next(&split, &field);) {
        if (row->width > TEXT_COLUMNS_MOST)
            continue;
        row->cells = memory_grow(row->cells, &capacity, row->width + 1, sizeof *row->cells);
        row->cells[row->width] = (struct sample_cell){field, kind_of(field.text)};
        row->kinds[row->cells[row->width++].kind]++;
        row->filled += field.text.length > 0;
        has_quoted |= field.quoted;
    }
    row->bad_quote = split.bad_quote;
    row->is_empty = !row->filled && !has_quoted && !split.bad_quote;
    row->line = (struct span){start, (size_t)(split.at - start)};
    return split.at;
}

/* Of equally common widths, that of the earliest row wins; between blanks, of one with values. */
void sample_measure(struct sample *sample)
{
    for (size_t i = 0; i < sample->row_count; i++)
        sample->widest = MAX(sample->widest, sample->rows[i].width);
    size_t *counts = memory_new(sample->widest + 1, sizeof *counts);
    for (size_t i = 0; i < sample->row_count; i++)
        counts[sample->rows[i].width]++;
    if (sample->delimiter != TEXT_BLANKS && sample->widest > 1)
        counts[1] = 0;
    for (size_t i = 0, best = 0; i < sample->row_count; i++) {
        const struct sample_row *row = &sample->rows[i];
        size_t score =
            2 * counts[row->width] + (sample->delimiter == TEXT_BLANKS && row_value_count(row));
        if (score > best) {
            best = score;
            sample->width = row->width;
            sample->regular = counts[row->width];
        }
    }
    free(counts);
}

void sample_split(struct sample *sample, struct span text, char delimiter)
{
    *sample = (struct sample){.delimiter = delimiter};
    size_t capacity = 0;
    struct sample_row row = {0};
    for (const char *at = text.data, *end = at + text.length; at < end;) {
        struct text_split split = text_split_start(at, end, delimiter);
        if (text_is_comment(split.at + strspn(split.at, " "))) {
            at = line_end(at, end) + 1;
            row.comment = (struct span){split.at, (size_t)(at - split.at)};
            continue;
        }
        at = row_split(&row, split);
        if (row.is_empty) {
            free(row.cells);
            row = (struct sample_row){.comment = row.comment, .after_gap = sample->row_count > 0};
            continue;
        }
        sample->rows = memory_grow(sample->rows, &capacity, sample->row_count + 1, sizeof row);
        sample->rows[sample->row_count++] = row;
        row = (struct sample_row){0};
    }
    sample_measure(sample);
}

void sample_free(struct sample *sample)
{
    for (size_t i = 0; i < sample->row_count; i++)
        free(sample->rows[i].cells);
    free(sample->rows);
    *sample = (struct sample){0};
}

/* A few words, the last no number, and no label, path or address. */
static bool looks_like_name(struct span text)
{
    enum { BLANKS_MOST = 4 };
    size_t blanks = 0, last_word = 0;
    for (size_t at = 0; at < text.length; at++) {
        if (text.data[at] == ' ') {
            blanks++;
            last_word = at + 1;
        }
    }
    struct span word = {text.data + last_word, text.length - last_word};
    return blanks <= BLANKS_MOST && kind_of(word) != CELL_NUMERAL && !is_digit(text.data[0]) &&
           text.data[0] != '/' && text.data[text.length - 1] != ':' &&
           !memchr(text.data, '=', text.length) && !memchr(text.data, '@', text.length);
}

bool row_looks_like_names(const struct sample_row *row)
{
    for (size_t i = 0; i < row->width; i++) {
        const struct sample_cell *cell = &row->cells[i];
        if (cell->field.text.length &&
            (cell->kind != CELL_WORD || !looks_like_name(cell->field.text)))
            return false;
    }
    return row->filled > 0;
}

static bool row_is_totals(const struct sample_row *row)
{
    static const char *const labels[] = {"total", "totals", "total:", "grand total", "sum"};
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        if (cell_is(&row->cells[0], labels[i]))
            return row->kinds[CELL_NUMERAL] > 0;
    return false;
}

bool sample_ends_with_totals(const struct sample *sample)
{
    size_t first = 0;
    while (first < sample->row_count && !row_is_totals(&sample->rows[first]))
        first++;
    return first >= 2 && first + 1 == sample->row_count;
}
