/* Splitting a chunk row by row, and copying the cells that are wanted. */
#include <inttypes.h>

#include "text/bytes.h"
#include "text/cells.h"
#include "text/foreign.h"
#include "text/vocabulary.h"
#include "text/web_log.h"

/* Short rows under a wide header have many more cells than bytes. */
enum { COPIED_CELLS_MAX = 1 << 16 };

enum row_outcome { ROW_FAILED = -1, ROW_DROPPED, ROW_COPIED };

/* A row that is being copied. */
struct copying {
    struct text_cells *cells;
    const struct text_plan *plan;
    struct text_split split;
    const char *start;
    uint64_t line;
    size_t cell; /* the next to fill */
};

static const struct text_field no_field = {{"", 0}, "", false};

static inline void cell_copy(struct copying *row, size_t column, const struct text_field *field)
{
    struct text_cells *cells = row->cells;
    if (column >= row->plan->wanted_end || row->plan->projections[column] == PROJECT_NONE)
        return;
    text_field_put(&cells->copy, field);
    buffer_put_u8(&cells->copy, '\n');
    cells->bounds[++row->cell] = (uint32_t)cells->copy.length;
}

/* Copies a row between blanks that has no header. Fields that it lacks are empty. */
static void words_copy(struct copying *row)
{
    const struct text_plan *plan = row->plan;
    const struct text_layout *layout = plan->layout;
    struct text_split *split = &row->split;
    bool before_user = layout->is_web_log, after_dash = false;
    for (size_t column = 0; column < plan->wanted_end; column++) {
        struct text_field field = no_field;
        bool found = text_split_next(split, &field);
        if (found && before_user) {
            web_log_stretch(split, &field, after_dash);
            before_user = !after_dash && *field.start != '[';
            after_dash = field.text.length == 1 && *field.start == '-';
        }
        if (found && column + 1 == layout->column_count &&
            (layout->keeps_rest || plan->want_rest || plan->projections[column] == PROJECT_ANY))
            text_split_rest(split, &field);
        cell_copy(row, column, &field);
    }
    if (!split->done)
        split->at = line_end(split->at, split->end) + 1;
}

static enum row_fit row_cut(struct copying *row)
{
    row->split.at = line_end(row->start, row->split.end) + 1;
    return grid_cut(text_layout_grid(row->plan->layout, row->line), &row->cells->cutter,
                    (struct span){row->start, (size_t)(row->split.at - row->start)});
}

static bool is_row_count(const struct copying *row)
{
    return row->plan->layout->has_header && row->line >= row->plan->layout->next_line &&
           line_is_row_count(span_trimmed(row->start, line_end(row->start, row->split.end)));
}

/* Copies a row between blanks that has a header. */
static enum row_outcome columns_copy(struct copying *row, struct error *error)
{
    enum row_fit fit = row_cut(row);
    if (fit != FIT_TIGHT && is_row_count(row))
        return ROW_DROPPED;
    if (fit == FIT_NONE)
        return error_set(error, "this line does not fit the columns of the header; remove it, or "
                                "give --no-header to number the words of every line");
    for (size_t column = 0; column < row->plan->wanted_end; column++)
        cell_copy(row, column, &row->cells->cutter.cells[column]);
    return ROW_COPIED;
}

static int width_refuse(const struct text_layout *layout, size_t count, struct error *error)
{
    bool may_be_decimal = layout->dialect.delimiter == ',' && count + layout->column_count == 3 &&
                          layout->has_header == (count == 2);
    return error_set(error, "%zu field%s, where %s %zu%s", count, count == 1 ? "" : "s",
                     layout->has_header ? "the header has" : "other rows have",
                     layout->column_count,
                     may_be_decimal ? " (if the commas are decimal marks, give -d ';')" : "");
}

/* Between tabs, whether every line that a quoted field has spanned is a whole row by itself. */
static bool quotes_swallow_rows(const struct copying *row)
{
    size_t tabs = 0, wanted = row->plan->layout->column_count - 1;
    if (row->split.delimiter != '\t' || !row->split.breaks || !wanted ||
        row->plan->layout->has_quoted)
        return false;
    for (const char *at = row->start; at < row->split.at; at++) {
        if (*at == '\n' && tabs != wanted)
            return false;
        tabs = *at == '\n' ? 0 : tabs + (*at == '\t');
    }
    return true;
}

/* Copies a row that has delimiters. Empty fields past the last column do not count. */
static enum row_outcome fields_copy(struct copying *row, struct error *error)
{
    const struct text_layout *layout = row->plan->layout;
    size_t count = 0, copied = row->cells->copy.length;
    struct text_field field;
    for (size_t column = 0; text_split_next(&row->split, &field); column++) {
        cell_copy(row, column, &field);
        if (column < layout->column_count || field.text.length)
            count = column + 1;
    }
    if (row->split.bad_quote)
        return error_set(error, "a quote is not closed");
    if (quotes_swallow_rows(row))
        return error_set(error, "a quote here would join lines that are each a whole row; "
                                "remove it, or save the table as CSV");
    while (layout->short_rows && count > 1 && count < layout->column_count)
        cell_copy(row, count++, &no_field);
    if (count == layout->column_count)
        return ROW_COPIED;
    row->cells->copy.length = copied;
    return is_row_count(row) ? ROW_DROPPED : width_refuse(layout, count, error);
}

/* Judges a row that may be a total. Those of the sample have been judged already. */
static enum total_verdict total_verdict_of(struct copying row)
{
    const struct text_layout *layout = row.plan->layout;
    if (!layout->sums.count || row.line < layout->next_line)
        return TOTAL_IS_DATA;
    struct text_field *fields = memory_new(layout->column_count, sizeof *fields);
    size_t count = 0;
    if (layout->part_count && row_cut(&row) != FIT_NONE)
        memcpy(fields, row.cells->cutter.cells, (count = layout->column_count) * sizeof *fields);
    while (!layout->part_count && count < layout->column_count &&
           text_split_next(&row.split, &fields[count]))
        count++;
    struct sample_row total;
    struct span label;
    sample_row_fill(&total, fields, count);
    enum total_verdict verdict = late_total_judge(
        &layout->sums, &total, summary_label_of(&total, layout->sums.margin, &label));
    free(total.cells);
    free(fields);
    return verdict;
}

static enum row_outcome row_skip(struct copying *row, struct error *error)
{
    struct text_field field;
    while (text_split_next(&row->split, &field))
        continue;
    return row->split.bad_quote ? error_set(error, "a quote is not closed") : ROW_DROPPED;
}

static enum line_role role_of(const struct copying *row)
{
    const struct line_filter *filter = &row->plan->layout->filter;
    const char *end = row->split.end;
    enum line_role role = line_filter_suspects(filter, row->start)
                              ? line_filter_judge(filter, row->start, end)
                              : LINE_ROW;
    if (role == LINE_ROW && row->split.delimiter == TEXT_BLANKS &&
        line_ends_with_total(row->start, line_end(row->start, end)))
        return LINE_MAYBE_TOTAL;
    if (role == LINE_ALL_MISSING)
        return row->plan->want_empty_rows ? LINE_ROW : LINE_DROPPED;
    return role;
}

static enum row_outcome row_copy(struct copying *row, struct error *error)
{
    enum line_role role = role_of(row);
    enum total_verdict total = role == LINE_MAYBE_TOTAL ? total_verdict_of(*row) : TOTAL_IS_DATA;
    if (role == LINE_DROPPED || total == TOTAL_IS_SUMMARY)
        return row_skip(row, error);
    if (total == TOTAL_IN_DOUBT)
        return total_refuse(error);
    if (role == LINE_OTHER_HEADER)
        return error_set(error, "the header changes here; read the parts as separate files");
    if (text_foreign_begins(row->start) &&
        (row->split.delimiter != TEXT_VERBATIM || *row->start == *GZIP_MAGIC))
        return text_foreign_row_refuse(row->start, error);
    text_cells_reserve(row->cells, row->cell + row->cells->width + 1);
    if (row->split.delimiter != TEXT_BLANKS)
        return fields_copy(row, error);
    if (row->plan->layout->part_count)
        return columns_copy(row, error);
    words_copy(row);
    return ROW_COPIED;
}

static void row_keep(struct text_cells *cells, struct span written, bool want_lines)
{
    size_t row = cells->row_count++;
    if (row >= cells->lines_capacity)
        cells->lines =
            memory_grow(cells->lines, &cells->lines_capacity, row + 1, sizeof *cells->lines);
    cells->lines[row] = cells->line;
    if (want_lines) {
        cells->rows = memory_grow(cells->rows, &cells->rows_capacity, row + 1, sizeof *cells->rows);
        cells->rows[row] = written;
    }
}

int text_cells_copy(struct text_cells *cells, const struct text_chunk *chunk,
                    const struct text_plan *plan, struct error *error)
{
    const struct text_layout *layout = plan->layout;
    const char *text = chunk->text.data, *end = text + chunk->text.length;
    cells->width = cells->copy.length = 0;
    cells->untrimmed = false;
    for (size_t column = 0; column < plan->wanted_end; column++)
        cells->width += plan->projections[column] != PROJECT_NONE;
    text_cells_reserve(cells, 1);
    cells->bounds[0] = 0;
    while (text + cells->offset < end && cells->row_count * cells->width < COPIED_CELLS_MAX) {
        const char *start = text + cells->offset;
        struct copying row = {cells,
                              plan,
                              text_split_in(layout->dialect, start, end),
                              start,
                              chunk->first_line + cells->line,
                              cells->row_count * cells->width};
        bool verbatim = layout->dialect.delimiter == TEXT_VERBATIM;
        row.start += verbatim ? 0 : mark_length(start);
        enum row_outcome outcome = row_copy(&row, error);
        size_t length = (size_t)(row.split.at - row.start);
        if (outcome == ROW_COPIED && length > TEXT_LINE_MAX)
            outcome = error_set(error, "the line is longer than the limit of %d MiB",
                                TEXT_LINE_MAX >> 20);
        if (outcome == ROW_FAILED && cells->row_count)
            break;
        if (outcome == ROW_FAILED)
            return error_prefix(error, "%s:%" PRIu64, plan->origin->file, row.line);
        length -= row.split.at == end && chunk->newline_added && verbatim;
        if (outcome == ROW_COPIED)
            row_keep(cells, (struct span){row.start, length}, plan->want_lines);
        cells->offset = (size_t)(row.split.at - text);
        cells->line += row.split.breaks + 1;
    }
    text_pad(&cells->copy);
    cells->text = cells->copy.data;
    return 0;
}
