/* The lines at the edges of a table that say something about its rows. */
#include "text/notes.h"

#include "text/vocabulary.h"

/* A title or a footer has at most so many lines. */
enum { NOTE_LINES_MAX = 4 };

/* Units over numbers, or dashes. Where there are no labels, one known unit speaks for the rest. */
static bool is_row_of_units(const struct headed_table *table, const struct sample_row *row)
{
    size_t units = 0, others = 0;
    for (size_t i = 0; i < MIN(row->width, table->names.width); i++) {
        struct span text = row_text(row, i);
        bool is_unit = word_is_unit(text) || span_equal(text, span_of("-")) ||
                       span_equal(text, span_of("---"));
        if (text.length && !is_unit && !(table->numeric[i] && row_kind(row, i) == CELL_WORD))
            return false;
        others += text.length && !is_unit;
        units += is_unit && (table->numeric[i] ? row_kind(row, i) == CELL_WORD
                                               : *text.data == '-' && text.length > 1);
    }
    return units && table->names.width > 1 &&
           (!others || !row_text(row, 0).length ||
            (table->numeric[0] && word_is_unit(row_text(row, 0))));
}

/* Types are data too, unless they are in angle brackets, over numbers, or ruled off with the names.
 */
static bool is_row_of_types(const struct headed_table *table, const struct sample_row *row)
{
    bool stands_out = row->before_rule && !row->after_rule;
    for (size_t i = 0; i < MIN(row->width, table->names.width); i++)
        stands_out |=
            word_is_type(row_text(row, i)) && (table->numeric[i] || *row_text(row, i).data == '<');
    return stands_out && row_is_types(row);
}

/* Whether a row at the top goes on with the header: units, types, or the name of the labels. */
static bool continues_header(const struct headed_table *table, const struct sample_row *row)
{
    enum word_class class = word_classify(row_text(row, 0));
    bool has_labels = table->between_blanks
                          ? table->alignment.has_labels
                          : !row_text(&table->names, 0).length && table->names.width > 2 &&
                                (class == WORD_NAME || class == WORD_NAME_MAYBE);
    bool names_labels = has_labels && row->filled == 1 && row_kind(row, 0) == CELL_WORD &&
                        row[1].filled == table->names.width &&
                        !span_ends_with(row_text(row, 0), ':');
    return names_labels || is_row_of_types(table, row) || is_row_of_units(table, row);
}

/* As "Source: the census," is, or a comment that lacks the fields of a row. */
static bool is_footnote(const struct headed_table *table, const struct sample_row *row)
{
    if (table->between_blanks || table->names.width == 1)
        return false;
    return (row->filled == 1 && text_is_footnote(row_text(row, 0))) ||
           (*row->line.data == '#' && row->width < table->names.width);
}

/* The line "total 12" that ls -l prints above the files of a folder. */
static bool is_listing_total(const struct sample_row *row, const struct sample_row *next)
{
    enum { LISTING_WIDTH_MIN = 7 };
    if (row->width != 2 || !span_equal(row_text(row, 0), span_of("total")) ||
        !kind_is_value(row_kind(row, 1)))
        return false;
    return next && !next->after_gap ? next->width >= LISTING_WIDTH_MIN
                                    : span_equal(row_text(row, 1), span_of("0"));
}

static bool is_note(const struct sample *rows, size_t r, bool is_all)
{
    const struct sample_row *row = &rows->rows[r], *end = rows->rows + rows->row_count;
    const struct sample_row *next = row + 1 < end ? row + 1 : NULL;
    if (rows->dialect.delimiter != TEXT_BLANKS)
        return false;
    if (is_listing_total(row, next))
        return next || r == 0 || row[-1].width == 1;
    if (next)
        return row->width == 1 && span_ends_with(row_text(row, 0), ':') &&
               is_listing_total(next, next + 1 < end ? next + 1 : NULL);
    return is_all && (r == 0 || row->after_gap) &&
           (line_is_row_count(row_trimmed(row)) ||
            (row->width > 2 && span_equal(row_text(row, 1), span_of("begins"))));
}

/* What all the rows of a table without a header have in common. */
struct shape {
    size_t narrowest, widest;
    uint64_t values; /* a bit for each of the first columns that has a value in every row */
    bool padded, has_gap;
};

static uint64_t value_bits(const struct sample_row *row)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < MIN(row->width, 64); i++)
        bits |= (uint64_t)kind_is_value(row_kind(row, i)) << i;
    return bits;
}

static struct shape shape_of(struct row_range rows)
{
    struct shape shape = {.narrowest = SIZE_MAX, .values = UINT64_MAX};
    size_t padded = 0;
    for (const struct sample_row *row = rows.rows; row < rows.rows + rows.count; row++) {
        struct span line = row->line;
        shape.narrowest = MIN(shape.narrowest, row->width);
        shape.widest = MAX(shape.widest, row->width);
        shape.values &= value_bits(row);
        shape.has_gap |= row > rows.rows && row->after_gap;
        padded += memmem(line.data, line.length, "  ", 2) || memchr(line.data, '\t', line.length);
    }
    shape.padded = padded * 2 >= rows.count;
    return shape;
}

/* Whether `rows` are a table for the eye, and none of the few `notes` has its shape. */
static bool are_notes_of(struct row_range notes, struct row_range rows)
{
    if (!notes.count || notes.count > NOTE_LINES_MAX || rows.count < 2)
        return false;
    struct shape shape = shape_of(rows);
    if (!shape.padded || shape.has_gap || (!shape.values && shape.narrowest != shape.widest))
        return false;
    for (const struct sample_row *row = notes.rows; row < notes.rows + notes.count; row++)
        if (shape.values ? (value_bits(row) & shape.values) == shape.values ||
                               (value_bits(row) & shape.values & 1)
                         : row->width == shape.widest)
            return false;
    return true;
}

/* The lines at the top that begin with another language's mark for comments, above numbers. */
static size_t marked_count(const struct sample *rows)
{
    size_t count = 0;
    while (count < rows->row_count && *rows->rows[count].line.data &&
           strchr("%@;!", *rows->rows[count].line.data) && rows->rows[count].filled > 0 &&
           row_text(&rows->rows[count], 0).length)
        count++;
    return count && count < rows->row_count && row_kind(&rows->rows[count], 0) == CELL_NUMERAL
               ? count
               : 0;
}

static bool has_banner(const struct sample *rows)
{
    for (size_t r = 0; r < rows->row_count; r++)
        if (rows->rows[r].after_banner)
            return true;
    return false;
}

/* Narrows the rows from `first` to `end` to those between any titles and footers. */
static void edges_trim(const struct sample *rows, size_t *first, size_t *end, bool is_all)
{
    const struct sample_row *row = rows->rows;
    *first = marked_count(rows);
    if (rows->dialect.delimiter != TEXT_BLANKS || *end - *first < 2 || has_banner(rows))
        return;
    if (is_all && line_ends_series(row_trimmed(&row[*end - 1]))) {
        --*end;
        *first += row[*first].width == 1 && row[*first + 1].width > 1;
        return;
    }
    size_t top = *first + 1, bottom = *end - 1;
    while (top < *end && !row[top].after_gap)
        top++;
    while (bottom > *first && !row[bottom].after_gap)
        bottom--;
    size_t stop = bottom > top ? bottom : *end;
    struct span line = row_trimmed(&row[*first]);
    if (line_announces_rows(line) ||
        (span_ends_with(line, ':') && are_notes_of(sample_range(rows, *first, *first + 1),
                                                   sample_range(rows, *first + 1, *end))))
        ++*first;
    else if (are_notes_of(sample_range(rows, *first, top), sample_range(rows, top, stop)))
        *first = top;
    if (is_all &&
        are_notes_of(sample_range(rows, bottom, *end), sample_range(rows, *first, bottom)))
        *end = bottom;
}

void chosen_rows_drop_notes(struct chosen_rows *chosen, bool is_all)
{
    struct sample *rows = &chosen->rows;
    size_t first = 0, end = rows->row_count, kept = 0;
    if (!chosen->model)
        edges_trim(rows, &first, &end, is_all);
    while (chosen->model && first < 2 && first + 1 < end &&
           continues_header(chosen->model, &rows->rows[first]))
        first++;
    while (chosen->model && is_all && end > first + 1 &&
           is_footnote(chosen->model, &rows->rows[end - 1]))
        end--;
    bool *dropped = memory_new(rows->row_count, sizeof *dropped);
    for (size_t r = first; r < end && !chosen->model; r++)
        dropped[r] = is_note(rows, r, is_all);
    for (size_t r = first; r < end; r++)
        if (!dropped[r])
            rows->rows[kept++] = rows->rows[r];
    rows->row_count = kept;
    free(dropped);
}

static bool is_all_ellipses(const struct sample_row *row)
{
    for (size_t i = 0; i < row->width; i++)
        if (row_text(row, i).length && !word_is_ellipsis(row_text(row, i)))
            return false;
    return row->filled > 1;
}

const char *chosen_rows_find_elision(const struct chosen_rows *chosen, struct span text)
{
    const struct sample *rows = &chosen->rows;
    if (!chosen->model || !rows->row_count)
        return NULL;
    for (size_t r = 0; r < rows->row_count; r++)
        if (is_all_ellipses(&rows->rows[r]))
            return rows->rows[r].line.data;
    const struct sample_row *last = &rows->rows[rows->row_count - 1];
    const char *at = last->line.data + (row_value_count(last) ? last->line.length : 0);
    for (const char *end = text.data + text.length, *stop; at < end; at = stop + 1)
        if (line_tells_of_elision(span_trimmed(at, stop = line_end(at, end))))
            return at;
    return NULL;
}

const char *chosen_rows_find_second_line(const struct chosen_rows *chosen)
{
    const struct sample *rows = &chosen->rows;
    const char *found = NULL;
    bool has_inner_rule = false;
    for (size_t r = 1; r < rows->row_count && chosen->model && rows->dialect.bordered; r++) {
        const struct sample_row *row = &rows->rows[r];
        bool has_label = row_text(row, 0).length;
        if (!row->after_rule && has_label)
            return NULL;
        has_inner_rule |= row->after_rule && has_label;
        found = found || row->after_rule ? found : row->line.data;
    }
    return has_inner_rule ? found : NULL;
}
