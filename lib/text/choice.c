/* Choosing the layout of a text: the steps in order, and the refusals. */
#include <inttypes.h>
#include <strings.h>

#include "text/claims.h"
#include "text/dialect.h"
#include "text/names.h"
#include "text/notes.h"
#include "text/quoted_commas.h"
#include "text/summaries.h"
#include "text/types.h"
#include "text/vocabulary.h"
#include "text/web_log.h"

/* So much of a line is quoted in a message. */
enum { SHOWN_MAX = 60 };

struct choice {
    struct text_layout *layout;
    const struct text_start *start;
    const struct text_options *options;
    const char *condition;
    struct text_clues clues;
    struct outline outline;
    struct chosen_rows chosen;
};

static uint64_t line_number(const struct choice *choice, const char *at)
{
    const struct text_start *start = choice->start;
    return start->first_line + lines_count((struct span){start->text, (size_t)(at - start->text)});
}

static int place_prefix(const struct choice *choice, const char *line, struct error *error)
{
    return error_prefix(error, "%s:%" PRIu64, choice->start->file, line_number(choice, line));
}

static bool is_called_table(const char *file)
{
    const char *ending =
        strcasestr(file, ".csv") ? strcasestr(file, ".csv") : strcasestr(file, ".tsv");
    return ending && (!ending[4] || strcasecmp(ending + 4, ".gz") == 0);
}

/* Excel's first line "sep=;" names the delimiter. Returns a rival delimiter, or 0. */
static char outline_choose(struct choice *choice)
{
    struct span text = {choice->start->text, choice->start->length};
    const char *start = text.data + mark_length(text.data), *end = text.data + text.length;
    const char *stop = line_end(start, end);
    char delimiter = choice->options->delimiter;
    if (strncmp(start, "sep=", 4) == 0 && stop - start == 5 + (stop[-1] == '\r') && start[4] &&
        start[4] != '"' && start[4] != '\r') {
        delimiter = (char)(delimiter ? delimiter : start[4]);
        text = (struct span){stop + 1, (size_t)(end - stop - 1)};
    }
    choice->clues.in_table_file = is_called_table(choice->start->file);
    choice->clues.expects_table =
        delimiter ? delimiter != TEXT_BLANKS : choice->clues.in_table_file;
    struct text_clues clues = choice->clues;
    return dialect_choose(&choice->outline, text, delimiter, choice->options, &clues);
}

static int header_refuse(const struct choice *choice, struct error *error)
{
    const struct sample_row *row = choice->outline.doubted;
    char shown[SHOWN_MAX + 1] = "";
    struct span line = row_trimmed(row);
    for (size_t i = 0; i < MIN(line.length, SHOWN_MAX); i++)
        shown[i] = (char)((unsigned char)line.data[i] < ' ' ? ' ' : line.data[i]);
    error_describe(error, false,
                   "nothing shows whether \"%s%s\" names the columns or is a row; "
                   "give --header or --no-header",
                   shown, line.length > SHOWN_MAX ? "..." : "");
    return place_prefix(choice, row->line.data, error);
}

static int tables_refuse(const struct choice *choice, struct error *error)
{
    const struct section *first = choice->outline.sections, *other = first;
    while (other->table == 0)
        other++;
    error_describe(error, false,
                   "another table begins here, whose header is not that of line %" PRIu64
                   "; name columns that only one of them has, or give --no-header to read all "
                   "lines as rows",
                   line_number(choice, first->header->line.data));
    return place_prefix(choice, other->header->line.data, error);
}

/* One line without a digit may yet prove to be a header or a title. */
static bool next_line_matters(const struct choice *choice)
{
    struct row_range rows = chosen_range(&choice->chosen);
    if (rows.count != 1 || choice->chosen.model)
        return rows.count == 0;
    return choice->options->header != HEADER_ABSENT && !names_are_default(choice->clues.names) &&
           strcspn(rows.rows->line.data, "0123456789") >= rows.rows->line.length;
}

/* A table for the eye may have a footer or another table after it, and is seldom long. */
static bool more_lines_matter(const struct choice *choice)
{
    const struct headed_table *model = choice->chosen.model;
    return model && model->between_blanks &&
           (!model->alignment.grid.plain || !model->has_numbers || choice->outline.table_count > 1);
}

/* Finds the rows, or says why not. */
static enum layout_result rows_find(struct choice *choice, struct error *error)
{
    bool may_wait = choice->start->extent == START_MAY_WAIT;
    char rival = outline_choose(choice);
    if (rival || choice->outline.evidence.verdict == VERDICT_UNDECIDED) {
        if (may_wait)
            return LAYOUT_NEEDS_MORE;
        if (!rival)
            return header_refuse(choice, error);
        return error_set(error,
                         "%s: both '%c' and '%c' make a table of it; give the delimiter with -d",
                         choice->start->file, choice->outline.sample.dialect.delimiter, rival);
    }
    if (!chosen_rows_take(&choice->chosen, &choice->outline, &choice->clues))
        return tables_refuse(choice, error);
    if (may_wait ? next_line_matters(choice)
                 : choice->start->extent == START_MAY_GROW && more_lines_matter(choice))
        return LAYOUT_NEEDS_MORE;
    return LAYOUT_CHOSEN;
}

static size_t unnamed_column_count(const struct choice *choice)
{
    struct row_range rows = chosen_range(&choice->chosen);
    struct row_widths widths = rows_measure(rows);
    if (choice->layout->dialect.delimiter != TEXT_BLANKS)
        return widths.usual - (widths.usual > 1 && choice->layout->dialect.bordered);
    bool ragged = widths.regular < rows.count;
    return MAX(widths.widest, ragged ? names_highest_position(choice->clues.names) : 0);
}

/* A column without a name is c1, c2, ... */
static void columns_name(struct choice *choice)
{
    struct text_layout *layout = choice->layout;
    const struct headed_table *model = choice->chosen.model;
    layout->column_count = model ? model->names.width : unnamed_column_count(choice);
    layout->fields = memory_new(layout->column_count, sizeof *layout->fields);
    for (size_t i = 0; i < layout->column_count; i++) {
        struct buffer name = {0};
        if (model) {
            struct text_field field = model->names.cells[i].field;
            field.text = span_trimmed(field.text.data, field.text.data + field.text.length);
            text_field_put(&name, &field);
        }
        if (!*buffer_string(&name)) {
            name.length = 0;
            buffer_printf(&name, "c%zu", i + 1);
        }
        layout->fields[i] = (struct field){buffer_string(&name), COLUMN_TEXT};
    }
}

/* A part without rows has shown nothing of its own, and borrows what the model's rows showed. */
static void parts_take(struct choice *choice)
{
    struct text_layout *layout = choice->layout;
    const struct chosen_rows *chosen = &choice->chosen;
    const char *counted = choice->start->text;
    uint64_t line = choice->start->first_line;
    layout->parts = memory_new(chosen->part_count, sizeof *layout->parts);
    for (size_t i = 0; i < chosen->part_count; i++) {
        const struct headed_table *part = &chosen->parts[i];
        struct grid grid = part->alignment.grid;
        if (grid.count != layout->column_count || !part->rows.count)
            grid = chosen->model->alignment.grid;
        line += lines_count((struct span){counted, (size_t)(part->names.line.data - counted)});
        counted = part->names.line.data;
        grid.columns = memory_copy(grid.columns, grid.count * sizeof *grid.columns);
        layout->parts[layout->part_count++] = (struct text_part){line, grid};
    }
}

static void others_learn(struct choice *choice)
{
    const struct outline *outline = &choice->outline;
    struct other_tables *others = &choice->layout->others;
    bool gap_before_other = false, gap_before_row = false;
    for (size_t s = 0; s < outline->section_count; s++) {
        const struct section *section = &outline->sections[s];
        others->within = section->table != choice->chosen.table;
        if (others->within && section->table == s)
            buffer_put(&others->headers, section->header->line.data, section->header->line.length);
        for (size_t r = section->first; r < section->end; r++)
            gap_before_row |= outline->sample.rows[r].after_gap;
        gap_before_other |= s && outline->sample.rows[section[-1].end].after_gap;
    }
    others->gaps_end_tables = gap_before_other && !gap_before_row;
    const char *end = choice->start->text + choice->start->length;
    struct span last = outline->sample.rows[outline->sample.row_count - 1].line;
    others->within |= others->gaps_end_tables && last.data + last.length < end;
}

/* Whatever stands above the first header may come again, if files were joined with cat. */
static void filter_make(struct choice *choice)
{
    struct text_layout *layout = choice->layout;
    const struct outline *outline = &choice->outline;
    const struct chosen_rows *chosen = &choice->chosen;
    const struct grid *grid =
        layout->part_count ? &layout->parts[layout->part_count - 1].grid : NULL;
    layout->filter = (struct line_filter){.dialect = layout->dialect,
                                          .column_count = layout->column_count,
                                          .clocked = grid && grid->clocked,
                                          .spacing_fixed = grid && grid->aligned &&
                                                           grid->irregular && !grid->clocked};
    layout->filter.has_rules = chosen->model && outline->sample.has_rules;
    layout->filter.has_subtotals = layout->sums.has_subtotals;
    layout->filter.has_labels = layout->sums.has_labels && !layout->sums.margin;
    for (size_t r = 0; r < chosen->rows.row_count; r++)
        layout->filter.has_labels &= !is_blank(*chosen->rows.rows[r].line.data);
    line_filter_start(&layout->filter);
    if (chosen->model)
        line_filter_set_header(&layout->filter, chosen->parts[chosen->part_count - 1].names.line);
    const struct section *first = outline->sections;
    const char *top =
        (first->header ? first->header : &outline->sample.rows[first->first])->line.data;
    const struct sample_row *row = outline->sample.rows;
    if (!first->header && (row->after_rule || (row->after_banner && !first->first &&
                                               row_value_count(row) < row->width)))
        top = choice->start->text;
    for (const char *at = choice->start->text, *stop; (stop = line_end(at, top)); at = stop + 1)
        line_filter_add_title(&layout->filter, (struct span){at, (size_t)(stop + 1 - at)});
    layout->body =
        (size_t)(top - choice->start->text) + (first->header ? first->header->line.length : 0);
}

/* Blanks the rows of the sample that were not chosen. */
static void others_blank(const struct choice *choice)
{
    const struct sample *sample = &choice->outline.sample;
    struct row_range chosen = chosen_range(&choice->chosen);
    char *text = choice->start->text;
    for (size_t r = 0, next = 0; r < sample->row_count; r++) {
        struct span line = sample->rows[r].line;
        if (next < chosen.count && chosen.rows[next].line.data == line.data) {
            next++;
            continue;
        }
        for (char *at = text + (line.data - text); at < line.data + line.length; at++)
            *at = *at == '\n' ? '\n' : ' ';
    }
}

static int totals_drop(struct choice *choice, struct error *error)
{
    struct text_layout *layout = choice->layout;
    if (choice->options->keeps_totals)
        return 0;
    column_sums_start(&layout->sums, choice->chosen.column_count, layout->marks);
    const char *doubted = chosen_rows_drop_totals(&choice->chosen, &layout->sums, choice->condition,
                                                  choice->start->extent == START_IS_ALL);
    if (!doubted)
        return 0;
    total_refuse(error);
    return place_prefix(choice, doubted, error);
}

/* A database's "(2 rows)" must be the number of rows that were found. */
static int footer_check(const struct choice *choice, struct error *error)
{
    const struct outline *outline = &choice->outline;
    if (outline->section_count > 1 || !outline->sections->header ||
        outline->sections->end == outline->sample.row_count)
        return 0;
    const struct sample_row *footer = &outline->sample.rows[outline->sections->end];
    struct span line = row_trimmed(footer);
    size_t found = outline->sections->end - outline->sections->first;
    if (!line_is_row_count(line) || !memmem(line.data, line.length, " row", 4) ||
        strtoull(line.data + (*line.data == '('), NULL, 10) == found)
        return 0;
    error_describe(error, false,
                   "this is not the number of rows above, %zu: a cell may have several lines, or a "
                   "row be empty; have the table written as CSV",
                   found);
    return place_prefix(choice, footer->line.data, error);
}

/* Refuses a table that was printed for the eye in a way that loses rows or adds some. */
static int print_check(const struct choice *choice, struct error *error)
{
    struct span text = {choice->start->text, choice->start->length};
    const char *elision = chosen_rows_find_elision(&choice->chosen, text);
    const char *line = elision ? elision : chosen_rows_find_second_line(&choice->chosen);
    if (choice->options->header != HEADER_ABSENT && line_heads_mail_queue(text))
        return error_set(error,
                         "%s: each entry has several lines; read the output of postqueue -j, or "
                         "give --no-header to read all lines as rows",
                         choice->start->file);
    if (!line)
        return footer_check(choice, error);
    error_describe(error, false, "%s; have the table written as CSV",
                   elision ? "rows have been left out here" : "a cell here has several lines");
    return place_prefix(choice, line, error);
}

static bool rows_have_quoted(struct row_range rows)
{
    for (size_t r = 0; r < rows.count; r++)
        for (size_t i = 0; i < rows.rows[r].width; i++)
            if (rows.rows[r].cells[i].field.quoted)
                return true;
    return false;
}

static int layout_fill(struct choice *choice, struct error *error)
{
    struct text_layout *layout = choice->layout;
    struct chosen_rows *chosen = &choice->chosen;
    const struct headed_table *model = chosen->model;
    bool between_blanks = choice->outline.sample.dialect.delimiter == TEXT_BLANKS;
    layout->dialect = choice->outline.sample.dialect;
    layout->has_header = model != NULL;
    layout->short_rows = model && model->short_rows;
    layout->has_quoted = rows_have_quoted(chosen_range(chosen));
    layout->is_web_log = !model && between_blanks && rows_are_web_log(chosen_range(chosen));
    if (choice->options->header != HEADER_ABSENT)
        chosen_rows_drop_notes(chosen, choice->start->extent == START_IS_ALL);
    layout->marks = marks_guess(chosen_range(chosen), layout->dialect.delimiter);
    if (layout->has_quoted && layout->dialect.delimiter == ',' &&
        quoted_commas_group(chosen_range(chosen)))
        layout->marks.thousands = ',';
    if (print_check(choice, error) < 0 || totals_drop(choice, error) < 0)
        return -1;
    columns_name(choice);
    if (layout->column_count > TEXT_COLUMNS_MAX)
        return error_set(error, "%s: more columns than the limit of %d", choice->start->file,
                         TEXT_COLUMNS_MAX);
    if (model && model->names.bad_quote) {
        error_describe(error, false, "a quote is not closed");
        return place_prefix(choice, model->names.line.data, error);
    }
    types_guess(layout, chosen_range(chosen));
    if (model && between_blanks)
        parts_take(choice);
    if (choice->outline.table_count > 1)
        others_learn(choice);
    filter_make(choice);
    if (layout->column_count)
        claims_make(layout, &choice->outline, choice->clues.names,
                    choice->options->header != HEADER_GUESS);
    others_blank(choice);
    return 0;
}

static void verbatim_layout(struct text_layout *layout)
{
    layout->dialect.delimiter = layout->filter.dialect.delimiter = TEXT_VERBATIM;
    layout->column_count = 1;
    layout->fields = memory_new(1, sizeof *layout->fields);
    layout->fields[0] = (struct field){memory_string("c1"), COLUMN_TEXT};
    layout->any_types = memory_new(1, sizeof *layout->any_types);
    layout->any_types[0] = COLUMN_TEXT;
    line_filter_start(&layout->filter);
}

enum layout_result text_layout_choose(struct text_layout *layout, const struct text_start *start,
                                      const struct text_options *options,
                                      const struct consumer *consumer, struct error *error)
{
    *layout = (struct text_layout){0};
    if (start->length && options->delimiter == TEXT_VERBATIM)
        verbatim_layout(layout);
    if (!start->length || options->delimiter == TEXT_VERBATIM)
        return LAYOUT_CHOSEN;
    struct choice choice = {
        layout, start, options, consumer->condition,
        .clues = {.names = consumer->names, .wants_numbers = consumer->wants_numbers}};
    enum layout_result result = rows_find(&choice, error);
    if (result == LAYOUT_CHOSEN && chosen_rows_unwrap(&choice.chosen, start->text)) {
        chosen_rows_free(&choice.chosen);
        outline_free(&choice.outline);
        result = rows_find(&choice, error);
    }
    layout->body = start->length;
    layout->next_line = line_number(&choice, start->text + start->length);
    if (result == LAYOUT_CHOSEN && choice.outline.sample.row_count &&
        layout_fill(&choice, error) < 0)
        result = LAYOUT_FAILED;
    chosen_rows_free(&choice.chosen);
    outline_free(&choice.outline);
    return result;
}
