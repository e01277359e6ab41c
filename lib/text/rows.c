/* The rows of the one table of an outline that is to be read. */
#include "text/rows.h"

#include <ctype.h>

#include "text/names.h"
#include "text/vocabulary.h"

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

/* Units over numbers, or a dash for each, and nothing else. */
static bool is_row_of_units(const struct headed_table *table, const struct sample_row *row)
{
    size_t units = 0;
    for (size_t i = 0; i < MIN(row->width, table->names.width); i++) {
        struct span text = row_text(row, i);
        bool is_unit = word_is_unit(text) || span_equal(text, span_of("-"));
        if (text.length && !is_unit)
            return false;
        units += is_unit && (table->numeric[i] || text.length > 2);
    }
    return units && table->names.width > 1;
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

void chosen_rows_drop_notes(struct chosen_rows *chosen, bool is_all)
{
    struct sample *rows = &chosen->rows;
    bool *dropped = memory_new(rows->row_count, sizeof *dropped);
    size_t kept = 0;
    for (size_t r = 0; r < rows->row_count; r++)
        dropped[r] = chosen->model ? r == 0 && rows->row_count > 1 &&
                                         is_row_of_units(chosen->model, rows->rows)
                                   : is_note(rows, r, is_all);
    for (size_t r = 0; r < rows->row_count; r++)
        if (!dropped[r])
            rows->rows[kept++] = rows->rows[r];
    rows->row_count = kept;
    free(dropped);
}

/* Whether the condition has the label as a word, and not as the name of a column. */
static bool mentions(const struct chosen_rows *chosen, const char *condition, struct span label)
{
    label.length -= span_ends_with(label, ':');
    char *word = memory_copy(label.data, label.length);
    bool is_column =
        chosen->model && names_match((const char *[]){word, NULL}, &chosen->model->names).found;
    bool found = false;
    for (const char *at = condition; at && (at = strcasestr(at, word)); at++) {
        char before = (char)(at > condition ? at[-1] : ' '), after = at[label.length];
        found |= !isalnum((uint8_t)before) && before != '_' && !isalnum((uint8_t)after) &&
                 after != '_' && (!is_column || before == '\'');
    }
    free(word);
    return found;
}

/* Whether a row without a label stands out, because every other row has one. */
static bool others_have_labels(const struct sample *rows)
{
    for (size_t r = 0; r + 1 < rows->row_count; r++)
        if (!row_text(&rows->rows[r], 0).length)
            return false;
    return true;
}

/* A last row under a rule, with fewer cells than the one above, needs no label to be a total. */
static bool is_ruled_off(const struct sample *rows, size_t r)
{
    const struct sample_row *row = &rows->rows[r];
    return r > 0 && r + 1 == rows->row_count && row->after_rule && row->filled < row[-1].filled;
}

static enum total_verdict row_judge(const struct chosen_rows *chosen, size_t r,
                                    const struct column_sums sums[2], const char *condition)
{
    const struct sample_row *row = &chosen->rows.rows[r];
    bool is_last = r + 1 == chosen->rows.row_count;
    struct span text;
    enum summary_label label = summary_label_of(row, &text);
    if (label == LABEL_NONE && is_ruled_off(&chosen->rows, r) &&
        total_judge(sums, row, LABEL_TOTAL) == TOTAL_IS_SUMMARY)
        return TOTAL_IS_SUMMARY;
    if (label == LABEL_NONE || (label != LABEL_EMPTY && mentions(chosen, condition, text)))
        return TOTAL_IS_DATA;
    if (label == LABEL_AVERAGE && chosen->model && chosen->model->alignment.grid.clocked)
        return TOTAL_IS_SUMMARY;
    if (label == LABEL_TOTAL && is_last && r > 0 && row->after_gap && !row[-1].after_gap)
        return TOTAL_IS_SUMMARY;
    if (label == LABEL_EMPTY && !(is_last && others_have_labels(&chosen->rows)))
        return TOTAL_IS_DATA;
    enum total_verdict verdict =
        MAX(total_judge(&sums[0], row, label), total_judge(&sums[1], row, label));
    return verdict == TOTAL_IN_DOUBT && !is_last ? TOTAL_IS_DATA : verdict;
}

const struct sample_row *chosen_rows_drop_totals(struct chosen_rows *chosen,
                                                 struct column_sums *sums, const char *condition)
{
    struct sample *rows = &chosen->rows;
    struct column_sums both[2] = {*sums}; /* of all the rows, and of those since a total */
    column_sums_start(&both[1], sums->count, sums->marks);
    bool label_is_data = mentions(chosen, condition, span_of("total")), in_doubt = false,
         any = false;
    size_t kept = 0;
    struct span text;
    for (size_t r = 0; r < rows->row_count; r++)
        any |= summary_label_of(&rows->rows[r], &text) != LABEL_NONE || is_ruled_off(rows, r);
    for (size_t r = 0; r < rows->row_count; r++) {
        enum total_verdict verdict = any ? row_judge(chosen, r, both, condition) : TOTAL_IS_DATA;
        in_doubt = verdict == TOTAL_IN_DOUBT && !label_is_data;
        if (verdict == TOTAL_IS_SUMMARY) {
            memset(both[1].columns, 0, sums->count * sizeof *sums->columns);
            continue;
        }
        label_is_data |= any && summary_label_of(&rows->rows[r], &text) == LABEL_TOTAL;
        column_sums_add(&both[0], &rows->rows[r]);
        if (any)
            column_sums_add(&both[1], &rows->rows[r]);
        rows->rows[kept++] = rows->rows[r];
    }
    rows->row_count = kept;
    column_sums_free(&both[1]);
    if (label_is_data)
        column_sums_free(sums);
    return in_doubt ? &rows->rows[kept - 1] : NULL;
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
