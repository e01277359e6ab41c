/* The rows of the one table of an outline that is to be read. */
#include "text/rows.h"

#include "text/names.h"

static void part_make(struct headed_table *part, const struct outline *outline, size_t section,
                      const struct text_clues *clues, const struct headed_table *model)
{
    headed_table_make(part, outline->sample.dialect.delimiter, outline->sections[section].header,
                      section_rows(outline, &outline->sections[section]), clues,
                      model ? &model->alignment : NULL);
}

/* The section of that table with the most rows. */
static size_t longest_section(const struct outline *outline, size_t table)
{
    const struct section *sections = outline->sections;
    size_t longest = table;
    for (size_t s = table; s < outline->section_count; s++)
        if (sections[s].table == table &&
            sections[s].end - sections[s].first > sections[longest].end - sections[longest].first)
            longest = s;
    return longest;
}

static bool table_pick(const struct outline *outline, const struct text_clues *clues, size_t *table)
{
    size_t count = 0;
    for (size_t s = 0; s < outline->section_count; s++) {
        if (outline->sections[s].table != s)
            continue;
        struct headed_table part;
        part_make(&part, outline, longest_section(outline, s), clues, NULL);
        struct names_match match = names_match(clues->names, &part.names);
        if (match.found && !match.lacking) {
            *table = s;
            count++;
        }
        headed_table_free(&part);
    }
    return count == 1;
}

static void parts_make(struct chosen_rows *chosen, const struct outline *outline,
                       const struct text_clues *clues)
{
    size_t longest = longest_section(outline, chosen->table), before = 0;
    for (size_t s = 0; s < longest; s++)
        before += outline->sections[s].table == chosen->table;
    chosen->parts = memory_new(outline->section_count, sizeof *chosen->parts);
    part_make(&chosen->parts[before], outline, longest, clues, NULL);
    chosen->model = &chosen->parts[before];
    chosen->column_count = chosen->model->names.width;
    for (size_t s = 0; s < outline->section_count; s++) {
        if (outline->sections[s].table != chosen->table)
            continue;
        struct headed_table *part = &chosen->parts[chosen->part_count++];
        if (s != longest)
            part_make(part, outline, s, clues, chosen->model);
        for (size_t r = 0; r < part->rows.count; r++)
            sample_add(&chosen->rows, part->rows.rows[r]);
    }
}

bool chosen_rows_take(struct chosen_rows *chosen, const struct outline *outline,
                      const struct text_clues *clues)
{
    *chosen = (struct chosen_rows){.rows.dialect = outline->sample.dialect};
    if (outline->table_count > 1 && !table_pick(outline, clues, &chosen->table))
        return false;
    if (outline->sections->header) {
        parts_make(chosen, outline, clues);
        return true;
    }
    struct row_range rows = section_rows(outline, outline->sections);
    for (size_t r = 0; r < rows.count; r++)
        sample_add(&chosen->rows, rows.rows[r]);
    chosen->column_count = rows_measure(rows).widest;
    return true;
}

void chosen_rows_free(struct chosen_rows *chosen)
{
    for (size_t i = 0; i < chosen->part_count; i++)
        headed_table_free(&chosen->parts[i]);
    free(chosen->parts);
    free(chosen->rows.rows);
    *chosen = (struct chosen_rows){0};
}

/* A long first cell on a line of its own, as in df; or more of the last cell, as in lsblk. */
static bool row_continues(const struct sample_row *row, const struct sample_row *next, size_t width)
{
    if (row->line.data + row->line.length != next->line.data || !is_blank(*next->line.data))
        return false;
    if (next->filled == 1 && row_text(next, width - 1).length)
        return row_text(row, width - 1).length > 0;
    struct span line = row_trimmed(row);
    return line.data == row->line.data && !memchr(line.data, ' ', line.length) &&
           !row_text(next, 0).length && next->filled + 1 == width;
}

bool chosen_rows_unwrap(const struct chosen_rows *chosen, char *text)
{
    const struct sample_row *rows = chosen->rows.rows;
    if (!chosen->model || !chosen->model->alignment.grid.aligned || chosen->column_count < 3)
        return false;
    size_t count = chosen->rows.row_count;
    bool *continues = memory_new(count, sizeof *continues), any = false;
    for (size_t r = 1; r < count; r++)
        any |= continues[r] = row_continues(&rows[r - 1], &rows[r], chosen->column_count);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && continues[end];)
            end++;
        char *start = text + (rows[first].line.data - text);
        char *to = text + (rows[end - 1].line.data - text);
        for (char *from = to; from-- > start;)
            if (*from != '\n')
                *--to = *from;
        memset(start, '\n', end - 1 - first);
    }
    free(continues);
    return any;
}
