/* Finished values as CSV, TSV, JSON or an aligned table. */
#include "output/printer.h"

#include <math.h>

#include "base/map.h"
#include "base/number.h"
#include "output/escape.h"
#include "table/cells.h"
#include "table/layout.h"

/* A column of an aligned table is padded to this at most; a longer value pushes its row along. */
enum { PADDED_MAX = 60, SERIES_COLUMNS = 2 };

struct column_style {
    size_t width;
    bool has_text; /* a column with text is aligned to the left */
};

/* Rows are held without their line ends. In an aligned table, tabs separate the held cells. */
struct printer {
    enum format format;
    bool for_terminal, header_done;
    char separator;
    struct layout layout;
    struct buffer held, scratch, prefix;
    size_t *row_ends, row_count, row_capacity;
    struct cells keys; /* of JSON: "name": for each column */
    struct column_style
        *styles; /* of an aligned table: for wave and leaves, then for each column */
};

struct printer *printer_new(enum format format, bool for_terminal)
{
    struct printer *printer = memory_new(1, sizeof *printer);
    printer->format = format;
    printer->for_terminal = for_terminal;
    printer->separator = format == FORMAT_CSV || format == FORMAT_JSON ? ',' : '\t';
    printer->keys.type = COLUMN_TEXT;
    return printer;
}

void printer_free(struct printer *printer)
{
    if (!printer)
        return;
    layout_free(&printer->layout);
    buffer_free(&printer->held);
    buffer_free(&printer->scratch);
    buffer_free(&printer->prefix);
    cells_free(&printer->keys);
    free(printer->row_ends);
    free(printer->styles);
    free(printer);
}

void printer_head(struct printer *printer, const struct table *table)
{
    layout_set_input(&printer->layout, table);
}

size_t printer_held(const struct printer *printer)
{
    return printer->held.length + printer->row_count;
}

static void text_put(struct printer *printer, struct span text, struct buffer *out)
{
    if (printer->format == FORMAT_JSON) {
        escape_json(out, text);
    } else if (printer->format == FORMAT_CSV && printer->for_terminal) {
        printer->scratch.length = 0;
        escape_terminal(&printer->scratch, text);
        escape_csv(out, buffer_span(&printer->scratch));
    } else if (printer->format == FORMAT_TABLE || printer->for_terminal) {
        escape_terminal(out, text);
    } else if (printer->format == FORMAT_CSV) {
        escape_csv(out, text);
    } else {
        escape_tsv(out, text);
    }
}

/* JSON has no number for nan or an infinity, so those are strings. */
static void json_number_put(const struct column *column, size_t row, struct buffer *out)
{
    bool quoted = column->type != COLUMN_INT && !isfinite(column_double(column, row));
    if (quoted)
        buffer_put_u8(out, '"');
    column_put_text(column, row, out);
    if (quoted)
        buffer_put_u8(out, '"');
}

static void json_array_put(const struct column *column, size_t row, struct buffer *out)
{
    struct column elements = {.type = column_type_element(column->type), .values = column->values};
    buffer_put_u8(out, '[');
    for (size_t i = column->offsets[row]; i < column->offsets[row + 1]; i++) {
        if (i > column->offsets[row])
            buffer_put_u8(out, ',');
        json_number_put(&elements, i, out);
    }
    buffer_put_u8(out, ']');
}

/* The last column of an aligned table keeps its line ends, and so reads as its author wrote it. */
static void lines_put(struct span text, struct buffer *out)
{
    for (const char *end; text.length && (end = memchr(text.data, '\n', text.length));) {
        size_t length = (size_t)(end - text.data);
        escape_terminal(out, (struct span){text.data, length});
        buffer_put_u8(out, '\n');
        text = (struct span){end + 1, text.length - length - 1};
    }
    escape_terminal(out, text);
}

/* Records may say anything of a text, and the output must still be JSON. */
static bool is_truth(const struct column *column, size_t row)
{
    return column_spelling(column, row) == SPELLING_BARE &&
           (span_equal(column_text(column, row), span_of("true")) ||
            span_equal(column_text(column, row), span_of("false")));
}

static void value_put(struct printer *printer, const struct column *column, size_t row,
                      bool is_last)
{
    struct buffer *out = &printer->held;
    bool json = printer->format == FORMAT_JSON;
    if (column_is_missing(column, row))
        buffer_put_text(out, json ? "null" : printer->format == FORMAT_TABLE ? "-" : "");
    else if (column->type == COLUMN_TEXT && is_last && printer->format == FORMAT_TABLE)
        lines_put(column_text(column, row), out);
    else if (column->type == COLUMN_TEXT && json && is_truth(column, row))
        buffer_put(out, column_text(column, row).data, column_text(column, row).length);
    else if (column->type == COLUMN_TEXT)
        text_put(printer, column_text(column, row), out);
    else if (json && column_type_is_array(column->type))
        json_array_put(column, row, out);
    else if (json)
        json_number_put(column, row, out);
    else if (column->type == COLUMN_INT)
        number_put_int(out, ((const int64_t *)column->values)[row]);
    else if (column->type == COLUMN_FLOAT)
        number_put_fixed(out, ((const double *)column->values)[row], column_spelling(column, row));
    else
        column_put_text(column, row, out);
}

/* A name that comes again gets _2, _3 and so on, passing over those that other columns have. */
static void json_keys_make(struct printer *printer, const struct table *table)
{
    struct map copies = {.value_size = sizeof(size_t)};
    struct buffer *key = &printer->scratch;
    uint32_t *names = memory_new(table->field_count, sizeof *names);
    for (size_t i = 0; i < table->field_count; i++) {
        key->length = 0;
        escape_json(key, span_of(table->fields[i].name));
        names[i] = map_add(&copies, (struct span){key->data, key->length - 1});
    }
    for (size_t i = 0; i < table->field_count; i++) {
        size_t *copy = map_value(&copies, names[i]);
        do {
            key->length = 0;
            buffer_put_text(key, map_key(&copies, names[i]).data);
            if (++*copy > 1)
                buffer_printf(key, "_%zu", *copy);
        } while (*copy > 1 && map_find(&copies, buffer_span(key)) != MAP_ABSENT);
        buffer_put_text(key, "\":");
        cells_put(&printer->keys, key->data, key->length);
    }
    free(names);
    map_free(&copies);
}

/* Makes what depends on the names of the columns, once they are settled. */
static void columns_prepare(struct printer *printer)
{
    const struct table *table = layout_table(&printer->layout);
    if (printer->styles)
        return;
    printer->styles = memory_new(SERIES_COLUMNS + table->field_count, sizeof *printer->styles);
    if (printer->format == FORMAT_JSON)
        json_keys_make(printer, table);
}

int printer_rows(struct printer *printer, const struct batch *batch, size_t first, size_t count,
                 struct error *error)
{
    if (layout_fit(&printer->layout, batch, error) < 0)
        return -1;
    columns_prepare(printer);
    size_t field_count = layout_table(&printer->layout)->field_count;
    const size_t *order = printer->layout.order;
    struct column keys = cells_column(&printer->keys);
    for (size_t i = 0; i < field_count; i++)
        if (!column_type_is_number(batch->columns[order[i]].type))
            printer->styles[SERIES_COLUMNS + i].has_text = true;
    printer->row_ends = memory_grow(printer->row_ends, &printer->row_capacity,
                                    printer->row_count + count, sizeof *printer->row_ends);
    for (size_t row = first; row < first + count && field_count; row++) {
        for (size_t i = 0; i < field_count; i++) {
            if (i)
                buffer_put_u8(&printer->held, (uint8_t)printer->separator);
            if (printer->format == FORMAT_JSON)
                column_put_text(&keys, i, &printer->held);
            value_put(printer, &batch->columns[order[i]], row, i + 1 == field_count);
        }
        printer->row_ends[printer->row_count++] = printer->held.length;
    }
    return 0;
}

static struct span held_row(const struct printer *printer, size_t row)
{
    size_t start = row ? printer->row_ends[row - 1] : 0, end = printer->row_ends[row];
    return end > start ? (struct span){printer->held.data + start, end - start} : span_of("");
}

/* The cell of an aligned table's line at `*at`, which moves past it and its tab. */
static struct span cell_take(struct span line, size_t *at)
{
    const char *start = line.data + *at, *tab = memchr(start, '\t', line.length - *at);
    struct span cell = {start, tab ? (size_t)(tab - start) : line.length - *at};
    *at += cell.length + 1;
    return cell;
}

static void cells_measure(struct column_style *style, struct span line)
{
    for (size_t at = 0; at <= line.length; style++) {
        size_t width = terminal_width(cell_take(line, &at));
        style->width = MAX(style->width, MIN(width, PADDED_MAX));
    }
}

/* Indents a cell's further lines, so that none can be mistaken for a row. */
static void cell_put(struct span cell, size_t indent, struct buffer *out)
{
    for (size_t i = 0; i < cell.length; i++) {
        buffer_put_u8(out, (uint8_t)cell.data[i]);
        if (cell.data[i] == '\n')
            buffer_printf(out, "%*s", (int)indent, "");
    }
}

/* Blanks are counted in `owed` and written before the next cell, so that no line ends in one. */
static void cells_align(const struct column_style *style, struct span line, size_t *owed,
                        size_t *indent, struct buffer *out)
{
    for (size_t at = 0; at <= line.length; style++) {
        struct span cell = cell_take(line, &at);
        size_t padding = style->width - MIN(terminal_width(cell), style->width);
        *owed += style->has_text ? 0 : padding;
        for (; cell.length && *owed; --*owed)
            buffer_put_u8(out, ' ');
        cell_put(cell, MAX(*indent, 2), out);
        *indent += style->width + 2;
        *owed += (style->has_text ? padding : 0) + 2;
    }
}

/* Whether the line has only separators, so that a reader would not count it as a row. */
static bool line_is_blank(const struct printer *printer, struct span line)
{
    size_t at = 0;
    while (at < line.length && line.data[at] == printer->separator)
        at++;
    return at == line.length;
}

/* `prefix` is the cells for wave and leaves, or empty. */
static void line_put(const struct printer *printer, struct span prefix, struct span line,
                     struct buffer *out)
{
    if (printer->format == FORMAT_TABLE) {
        size_t owed = 0, indent = 0;
        if (prefix.length)
            cells_align(printer->styles, prefix, &owed, &indent, out);
        cells_align(printer->styles + SERIES_COLUMNS, line, &owed, &indent, out);
    } else {
        if (printer->format == FORMAT_JSON)
            buffer_put_u8(out, '{');
        buffer_put(out, prefix.data, prefix.length);
        if (prefix.length)
            buffer_put_u8(out, (uint8_t)printer->separator);
        else if (line_is_blank(printer, line))
            buffer_put_text(out, "\"\"");
        buffer_put(out, line.data, line.length);
        if (printer->format == FORMAT_JSON)
            buffer_put_u8(out, '}');
    }
    buffer_put_u8(out, '\n');
}

static void header_put(struct printer *printer, bool series, struct buffer *out)
{
    const struct table *table = layout_table(&printer->layout);
    struct buffer names = {0};
    for (size_t i = 0; i < table->field_count; i++) {
        if (i)
            buffer_put_u8(&names, (uint8_t)printer->separator);
        text_put(printer, span_of(table->fields[i].name), &names);
    }
    buffer_string(&names);
    const char *prefix = !series ? "" : printer->separator == ',' ? "wave,leaves" : "wave\tleaves";
    if (printer->format == FORMAT_TABLE) {
        cells_measure(printer->styles, span_of(prefix));
        cells_measure(printer->styles + SERIES_COLUMNS, buffer_span(&names));
    }
    line_put(printer, span_of(prefix), buffer_span(&names), out);
    buffer_free(&names);
}

static struct span prefix_make(struct printer *printer, const struct wave_mark *mark)
{
    struct buffer *prefix = &printer->prefix;
    bool json = printer->format == FORMAT_JSON;
    if (!mark)
        return span_of("");
    prefix->length = 0;
    buffer_put_text(prefix, json ? "\"wave\":" : "");
    number_put_int(prefix, (int64_t)mark->number);
    buffer_put_u8(prefix, (uint8_t)printer->separator);
    buffer_put_text(prefix, json ? "\"leaves\":" : "");
    number_put_int(prefix, (int64_t)mark->leaf_count);
    return buffer_span(prefix);
}

void printer_release(struct printer *printer, const struct wave_mark *mark, bool last,
                     struct buffer *out)
{
    const struct table *table = layout_table(&printer->layout);
    if (!table || table->field_count == 0 || (printer->row_count == 0 && !last))
        return;
    columns_prepare(printer);
    struct span prefix = prefix_make(printer, mark);
    if (printer->format == FORMAT_TABLE) {
        cells_measure(printer->styles, prefix);
        for (size_t row = 0; row < printer->row_count; row++)
            cells_measure(printer->styles + SERIES_COLUMNS, held_row(printer, row));
    }
    if (!printer->header_done && printer->format != FORMAT_JSON)
        header_put(printer, mark != NULL, out);
    printer->header_done = true;
    for (size_t row = 0; row < printer->row_count; row++)
        line_put(printer, prefix, held_row(printer, row), out);
    printer->held.length = printer->row_count = 0;
}
