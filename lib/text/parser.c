/* Turning a chunk of text into batches. */
#include "text/parser.h"

#include <inttypes.h>

#include "table/value.h"

void text_parser_free(struct text_parser *parser)
{
    buffer_free(&parser->chunk.text);
    text_cells_free(&parser->cells);
    for (size_t i = 0; i < parser->column_count; i++)
        column_buffers_free(&parser->buffers[i]);
    free(parser->buffers);
    free(parser->columns);
}

void text_parser_rewind(struct text_parser *parser)
{
    text_cells_rewind(&parser->cells);
    parser->row = parser->row_limit = 0;
}

static int value_refuse(const struct text_parser *parser, const struct text_plan *plan,
                        size_t column, struct span value, struct error *error)
{
    enum { SHOWN_MAX = 60 };
    const struct text_layout *layout = plan->layout;
    uint64_t line = place_of_row(&parser->place, 0);
    char shown[SHOWN_MAX + 1] = "";
    for (size_t i = 0; i < MIN(value.length, SHOWN_MAX); i++)
        shown[i] = (char)((unsigned char)value.data[i] < ' ' ? '?' : value.data[i]);
    return error_set(error, "%s:%" PRIu64 ": column %s: \"%s%s\" %s%s", plan->origin->file, line,
                     layout->fields[column].name, shown, value.length > SHOWN_MAX ? "..." : "",
                     text_number_fault(value, layout->marks),
                     line == 1 ? " (if this line names the columns, give --header)" : "");
}

static struct place place_of_next(const struct text_parser *parser, const struct text_plan *plan)
{
    struct place place = {true, parser->chunk.first_line, NULL, plan->layout->marks};
    if (parser->cells.in_place)
        place.first += parser->row;
    else
        place.offsets = parser->cells.lines + parser->row;
    return place;
}

/* Lowers the count to the rows that every column can give. */
static int columns_read(struct text_parser *parser, const struct text_plan *plan, size_t *count,
                        struct error *error)
{
    const struct text_cells *cells = &parser->cells;
    const uint32_t *bounds = cells->bounds + parser->row * cells->width;
    for (size_t column = 0, wanted = 0; column < plan->wanted_end; column++) {
        if (plan->projections[column] == PROJECT_NONE)
            continue;
        struct cell_slice slice = {cells->text, bounds + (cells->in_place ? column : wanted++),
                                   cells->width, *count, cells->untrimmed};
        *count = text_column_read(&parser->columns[column], &parser->buffers[column], &slice,
                                  plan->projections[column], plan->layout->any_types[column],
                                  plan->layout->marks);
        if (*count == 0)
            return value_refuse(parser, plan, column, slice_cell(&slice, 0), error);
    }
    for (size_t column = 0; column < plan->wanted_end; column++) {
        struct column *read = &parser->columns[column];
        if (read->missing && !memchr(read->missing, 1, *count))
            read->missing = NULL;
    }
    return 0;
}

int text_parser_next(struct text_parser *parser, const struct text_plan *plan, size_t limit,
                     struct error *error)
{
    size_t column_count = plan->layout->column_count;
    if (parser->row == parser->cells.row_count) {
        parser->row = 0;
        if (text_cells_split(&parser->cells, &parser->chunk, plan, error) < 0)
            return -1;
        if (parser->cells.row_count == 0)
            return 0;
    }
    if (!parser->columns) {
        parser->column_count = column_count + 1;
        parser->buffers = memory_new(parser->column_count, sizeof *parser->buffers);
        parser->columns = memory_new(parser->column_count, sizeof *parser->columns);
    }
    size_t tried = MIN(limit, parser->cells.row_count - parser->row);
    if (parser->row_limit)
        tried = MIN(tried, parser->row_limit);
    size_t count = tried;
    parser->place = place_of_next(parser, plan);
    if (columns_read(parser, plan, &count, error) < 0)
        return -1;
    if (plan->want_lines)
        text_column_of_rows(&parser->columns[column_count], &parser->buffers[column_count],
                            &parser->cells, parser->row, count);
    /* Rows past a change of type are parsed again. The limit keeps that waste in proportion. */
    if (count < tried || parser->row_limit)
        parser->row_limit = 4 * count;
    parser->row += count;
    parser->batch = (struct batch){0, count, parser->columns, plan->origin, &parser->place};
    return 1;
}
