/* The first rows of a text, split in one dialect. */
#include "text/sample.h"

#include "table/value.h"
#include "text/line_filter.h"
#include "text/vocabulary.h"

enum cell_kind cell_kind_of(struct span text)
{
    struct number number;
    enum number_kind kind = number_parse(text, &number);
    if (kind != NUMBER_INVALID)
        return kind == NUMBER_MISSING ? CELL_MISSING : CELL_NUMERAL;
    size_t digit = 0;
    while (digit < text.length && !is_digit(text.data[digit]))
        digit++;
    if (digit == text.length)
        return CELL_WORD;
    if (text_is_numeral(text))
        return CELL_NUMERAL;
    if (number_parse_time(text, &number) != NUMBER_INVALID || number.ambiguous)
        return CELL_TIME;
    struct number_style style = {.point = memchr(text.data, ',', text.length) ? ',' : '.'};
    return number_parse_quantity(text, style, &number) != NUMBER_INVALID || number.ambiguous
               ? CELL_QUANTITY
               : CELL_WORD;
}

static void cell_add(struct sample_row *row, struct text_field field)
{
    row->cells[row->width] = (struct sample_cell){field, cell_kind_of(field.text)};
    row->kinds[row->cells[row->width++].kind]++;
    row->filled += field.text.length > 0;
}

void sample_row_fill(struct sample_row *row, const struct text_field *fields, size_t count)
{
    row->cells = memory_new(count, sizeof *row->cells);
    row->width = row->filled = 0;
    memset(row->kinds, 0, sizeof row->kinds);
    for (size_t i = 0; i < count; i++)
        cell_add(row, fields[i]);
}

/* Returns false if the row is empty. */
static bool row_split(struct sample_row *row, struct text_split *split)
{
    size_t capacity = 0;
    bool has_quoted = false;
    for (struct text_field field; text_split_next(split, &field);) {
        if (row->width > TEXT_COLUMNS_MAX)
            continue;
        if (row->width == capacity)
            row->cells = memory_grow(row->cells, &capacity, row->width + 1, sizeof *row->cells);
        cell_add(row, field);
        has_quoted |= field.quoted;
    }
    row->bad_quote = split->bad_quote;
    return row->filled || has_quoted || split->bad_quote;
}

void sample_add(struct sample *sample, struct sample_row row)
{
    size_t count = sample->row_count++;
    if ((count & (count - 1)) == 0)
        sample->rows = memory_resize(sample->rows, MAX(2 * count, 1), sizeof row);
    sample->rows[count] = row;
}

void sample_split(struct sample *sample, struct span text, struct text_dialect dialect)
{
    *sample = (struct sample){.dialect = dialect};
    struct sample_row row = {0};
    for (const char *at = text.data, *end = at + text.length; at < end;) {
        const char *start = at + mark_length(at);
        at = line_end(at, end) + 1;
        if (text_is_comment(start + strspn(start, " "))) {
            row.earlier_comment = row.comment;
            row.comment = (struct span){start, (size_t)(at - start)};
            continue;
        }
        if (text_is_rule(start)) {
            if (sample->row_count && !row.after_gap)
                sample->rows[sample->row_count - 1].before_rule = true;
            row.after_rule = sample->has_rules = true;
            continue;
        }
        if (text_is_banner(start)) {
            row.after_gap = sample->row_count > 0;
            row.after_banner = sample->has_rules = true;
            continue;
        }
        struct text_split split = text_split_in(dialect, start, end);
        bool is_row = row_split(&row, &split);
        at = split.at;
        row.line = (struct span){start, (size_t)(at - start)};
        if (is_row)
            sample_add(sample, row);
        else
            free(row.cells);
        row = is_row ? (struct sample_row){0}
                     : (struct sample_row){.comment = row.comment,
                                           .after_gap = sample->row_count > 0,
                                           .after_banner = row.after_banner,
                                           .after_rule = row.after_rule};
    }
}

void sample_free(struct sample *sample)
{
    for (size_t i = 0; i < sample->row_count; i++)
        free(sample->rows[i].cells);
    free(sample->rows);
    *sample = (struct sample){0};
}

struct row_widths rows_measure(struct row_range range)
{
    struct row_widths widths = {0};
    for (size_t r = 0; r < range.count; r++)
        widths.widest = MAX(widths.widest, range.rows[r].width);
    size_t *counts = memory_new(widths.widest + 1, sizeof *counts);
    for (size_t r = 0; r < range.count; r++)
        counts[range.rows[r].width]++;
    for (size_t r = 0; r < range.count; r++) {
        if (counts[range.rows[r].width] > widths.regular) {
            widths.usual = range.rows[r].width;
            widths.regular = counts[widths.usual];
        }
    }
    free(counts);
    return widths;
}

bool row_is_types(const struct sample_row *row)
{
    size_t types = 0;
    for (size_t i = 0; i < row->width && !row_value_count(row); i++)
        types += word_is_type(row_text(row, i));
    return types && types * 2 >= row->filled;
}

bool rows_column_is_numeric(struct row_range range, size_t column)
{
    size_t values = 0, words = 0;
    for (size_t r = 0; r < range.count; r++) {
        values += kind_is_value(row_kind(&range.rows[r], column));
        words += row_kind(&range.rows[r], column) == CELL_WORD;
    }
    return values && values >= words;
}
