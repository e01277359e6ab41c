/* A row of a sample taken as a header, with the rows under it cut into its columns. */
#include "text/headed.h"

#include "text/names.h"

static void rows_cut(struct headed_table *table, const struct sample_row *header,
                     struct row_range rows, const char *const *names, const struct alignment *model)
{
    const struct grid *grid = &table->alignment.grid;
    alignment_find(&table->alignment, header, rows, names, model);
    sample_row_fill(&table->names, table->alignment.names, grid->count);
    for (size_t r = 0; r < rows.count; r++) {
        struct sample_row row = rows.rows[r];
        bool fits = grid_cut(grid, &table->cutter, row.line) != FIT_NONE;
        sample_row_fill(&row, table->cutter.cells,
                        fits ? MIN(grid->count, grid->aligned ? SIZE_MAX : row.width) : 0);
        sample_add(&table->cut, row);
    }
    table->rows = sample_range(&table->cut, 0, rows.count);
}

/* The fields of a row, without the empty ones that delimiters at its end leave past `least`. */
static size_t used_width(const struct sample_row *row, size_t least)
{
    size_t width = row->width;
    while (width > least && !row_text(row, width - 1).length)
        width--;
    return width;
}

/* Whether every row begins with a label that has no name over it, as R writes them. */
static bool has_row_labels(const struct sample_row *header, struct row_range rows)
{
    bool quoted = header->cells[0].field.quoted, counted = rows.count > 1, words = true;
    for (size_t r = 0; r < rows.count; r++) {
        const struct sample_row *row = &rows.rows[r];
        if (row->width != header->width + 1)
            return false;
        quoted &= row->cells[0].field.quoted;
        counted &= text_is_count(row_text(row, 0), r + 1);
        words &= row_kind(row, 0) == CELL_WORD && row_kind(row, 1) == CELL_NUMERAL;
    }
    return rows.count && used_width(rows.rows, 0) > header->width &&
           (quoted || (header->width > 1 && (counted || (words && rows.count > 2))));
}

/* Columns at the end with neither a name nor a value are left out. The # of #x,y is dropped. A last
 * bar is a border, whatever the rows have under it. */
static void names_take(struct headed_table *table, const struct sample_row *header, char delimiter)
{
    size_t width = used_width(header, 1), labels = has_row_labels(header, table->rows), shorter = 0;
    for (size_t r = 0; r < table->rows.count && delimiter != '|' && delimiter != TEXT_BOX; r++)
        width = MAX(width, MIN(header->width, used_width(&table->rows.rows[r], width)));
    for (size_t r = 0; r < table->rows.count; r++)
        shorter += table->rows.rows[r].width > 1 && table->rows.rows[r].width < width;
    struct text_field *fields = memory_new(width + 1, sizeof *fields), *first = fields + labels;
    fields[0] = (struct text_field){{"", 0}, "", false};
    for (size_t i = 0; i < width; i++)
        first[i] = header->cells[i].field;
    if (!first->quoted && first->text.length > 1 && *first->text.data == '#')
        first->text = (struct span){first->text.data + 1, first->text.length - 1};
    sample_row_fill(&table->names, fields, width + labels);
    table->short_rows = shorter * 2 > table->rows.count ||
                        (delimiter == '\t' && shorter > 1 && shorter * 3 > table->rows.count);
    free(fields);
}

/* Under one name, rows whose words are not lined up are one cell each, unless a second is wanted.
 */
static bool is_column_of_phrases(const struct headed_table *table, const struct text_clues *clues)
{
    if (!table->between_blanks || table->names.width > 1 || !table->rows.count ||
        table->rows.rows->after_gap || names_highest_position(clues->names) > 1)
        return false;
    for (size_t r = 0; r < table->rows.count; r++) {
        struct span line = table->rows.rows[r].line;
        if (is_blank(*line.data) ||
            memmem(line.data, row_trimmed(&table->rows.rows[r]).length, "  ", 2) ||
            memchr(line.data, '\t', line.length))
            return false;
    }
    return true;
}

void headed_table_make(struct headed_table *table, char delimiter, const struct sample_row *header,
                       struct row_range rows, const struct text_clues *clues,
                       const struct alignment *model)
{
    *table = (struct headed_table){
        .names = *header, .rows = rows, .between_blanks = delimiter == TEXT_BLANKS};
    if (table->between_blanks)
        rows_cut(table, header, rows, clues->names, model);
    else
        names_take(table, header, delimiter);
    table->numeric = memory_new(table->names.width, sizeof *table->numeric);
    for (size_t i = 0; i < table->names.width; i++)
        table->has_numbers |= table->numeric[i] = rows_column_is_numeric(table->rows, i);
    /* The next line of a title is no row; a row of units, or a wrapped one, may come first. */
    enum { LOOKED_AT = 8 };
    size_t count = MIN(rows.count, LOOKED_AT), fitting = 0;
    for (size_t r = 0; r < count; r++)
        fitting += row_match_is_data(headed_table_match(table, &rows.rows[r]));
    table->fits = (count && fitting * 2 >= count) || is_column_of_phrases(table, clues);
}

void headed_table_free(struct headed_table *table)
{
    free(table->names.cells);
    free(table->numeric);
    alignment_free(&table->alignment);
    sample_free(&table->cut);
    grid_cutter_free(&table->cutter);
    *table = (struct headed_table){0};
}

struct header_evidence headed_table_weigh(const struct headed_table *table,
                                          const struct text_clues *clues)
{
    struct sample_row names = table->names;
    names.before_rule &= table->fits || !table->rows.count;
    bool delimited = names.width > 1 ? !table->between_blanks : clues->expects_table;
    return header_weigh(&(struct header_trial){&names, table->rows, clues->names, delimited,
                                               table->alignment.padded, clues->expects_table,
                                               clues->wants_numbers, clues->in_table_file});
}

static enum row_fit delimited_fit(const struct headed_table *table, const struct sample_row *row)
{
    size_t width = used_width(row, table->names.width);
    if (width == table->names.width)
        return FIT_TIGHT;
    return table->short_rows && width > 1 && width < table->names.width ? FIT_LOOSE : FIT_NONE;
}

struct row_match headed_table_match(struct headed_table *table, const struct sample_row *row)
{
    const struct grid *grid = &table->alignment.grid;
    struct row_match match = {.fit = table->between_blanks
                                         ? grid_cut(grid, &table->cutter, row->line)
                                         : delimited_fit(table, row)};
    for (size_t i = 0; match.fit != FIT_NONE && i < table->names.width; i++) {
        if (!table->numeric[i])
            continue;
        enum cell_kind kind =
            table->between_blanks ? cell_kind_of(table->cutter.cells[i].text) : row_kind(row, i);
        match.values += kind_is_value(kind);
        match.words += kind == CELL_WORD;
    }
    /* A sentence may have as many words as there are columns. */
    if (grid->aligned && match.fit == FIT_TIGHT && !match.values &&
        grid_cut_by_position(grid, &table->cutter) != FIT_TIGHT)
        match.fit = FIT_LOOSE;
    return match;
}
