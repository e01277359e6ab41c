/* Finding where each field of a chunk lies: 64 bytes at a time if it is plain, else row by row. */
#include "table/text_cells.h"

#include <inttypes.h>

#include "table/frame.h"
#include "table/text_bytes.h"
#include "table/text_foreign.h"

/* Short rows under a wide header have many more cells than bytes. */
enum { COPIED_CELLS_MOST = 1 << 16 };

void text_cells_free(struct text_cells *cells)
{
    free(cells->bounds);
    free(cells->lines);
    free(cells->rows);
    buffer_free(&cells->copy);
}

void text_cells_rewind(struct text_cells *cells)
{
    cells->offset = cells->row_count = cells->line = 0;
}

static void bounds_reserve(struct text_cells *cells, size_t count)
{
    if (count > cells->bounds_capacity)
        cells->bounds =
            memory_grow(cells->bounds, &cells->bounds_capacity, count, sizeof *cells->bounds);
}

static size_t bits_count(uint64_t bits)
{
    bits -= bits >> 1 & EACH_BYTE(0x55);
    bits = (bits & EACH_BYTE(0x33)) + (bits >> 2 & EACH_BYTE(0x33));
    return ((bits + (bits >> 4)) & EACH_BYTE(0x0f)) * EACH_BYTE(1) >> 56;
}

/* Writes them in fours, and so up to three too many, which spares a badly predicted branch. */
static uint32_t *bounds_add(uint32_t *bounds, uint64_t bits, uint32_t base)
{
    uint32_t *end = bounds + bits_count(bits);
    for (; bounds < end; bounds += 4) {
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++, bits &= bits - 1)
            bounds[i] = base + (uint32_t)__builtin_ctzll(bits | UINT64_C(1) << 63);
    }
    return end;
}

/*
 * Takes every delimiter and newline as the end of a cell; of a run of blanks, only the first.
 * True if there are just so many.
 */
static bool bounds_find(struct text_cells *cells, struct span text, char delimiter, size_t count)
{
    bounds_reserve(cells, count + 1 + 64 + 4);
    uint32_t *next = cells->bounds, *last = next + count + 1;
    uint64_t carried = 1, runs = 0;
    *next++ = 0;
    for (size_t at = 0; at < text.length && next <= last; at += 64) {
        uint64_t bits = block_find(text.data + at, delimiter, '\n');
        uint64_t repeats = delimiter == TEXT_BLANKS ? bits & (bits << 1 | carried) : 0;
        carried = bits >> 63;
        runs |= repeats;
        next = bounds_add(next, bits & ~repeats, (uint32_t)at + 1);
    }
    cells->untrimmed = runs != 0;
    return next == last;
}

/* Whether each quote is one of a pair around a whole cell. */
static bool quotes_are_plain(const struct text_cells *cells, struct span text, size_t count)
{
    size_t quoted = 0;
    for (const uint32_t *bound = cells->bounds; bound < cells->bounds + count; bound++) {
        const char *start = text.data + bound[0], *end = text.data + bound[1] - 1;
        if (*start != '"')
            continue;
        end -= end[-1] == '\r';
        if (end - start < 2 || end[-1] != '"')
            return false;
        quoted++;
    }
    return 2 * quoted == bytes_count(text, '"', false);
}

/* Whether the cells need no more than trimming. Between blanks, tabs and returns part them too. */
static bool cells_are_plain(struct text_cells *cells, const struct text_chunk *chunk,
                            char delimiter, size_t count)
{
    struct span text = buffer_span(&chunk->text);
    size_t blanks = bytes_count(text, ' ', true);
    if (delimiter == TEXT_BLANKS)
        return blanks ==
               (cells->untrimmed ? bytes_count(text, ' ', false) + chunk->line_count : count);
    cells->untrimmed =
        chunk->has_quotes || blanks != ((unsigned char)delimiter < ' ' ? count : chunk->line_count);
    return !chunk->has_quotes || quotes_are_plain(cells, text, count);
}

/* The magic's last byte may be in the next chunk. */
static bool begins_records(const char *row)
{
    return memcmp(row, FRAME_MAGIC, strlen(FRAME_MAGIC)) == 0;
}

static bool split_in_place(struct text_cells *cells, const struct text_chunk *chunk,
                           const struct text_layout *layout)
{
    struct span text = buffer_span(&chunk->text);
    size_t width = layout->column_count, count = width * chunk->line_count;
    if ((chunk->has_quotes && layout->delimiter == TEXT_BLANKS) ||
        layout->delimiter == TEXT_VERBATIM || count > text.length || text.length > TEXT_LINE_MOST ||
        !bounds_find(cells, text, layout->delimiter, count) ||
        !cells_are_plain(cells, chunk, layout->delimiter, count))
        return false;
    const char *end = text.data + text.length, *row = text.data;
    for (const uint32_t *bound = cells->bounds + width; row < end; bound += width) {
        if (text_noise_suspect(&layout->noise, row) &&
            (mark_length(row) || begins_records(row) ||
             text_noise_confirm(&layout->noise, row, end)))
            return false;
        row = text.data + *bound;
        if (row[-1] != '\n')
            return false;
    }
    cells->text = text.data;
    cells->width = width;
    cells->row_count = chunk->line_count;
    cells->offset = text.length;
    return true;
}

static void cell_copy(struct text_cells *cells, size_t *cell, const struct text_field *field)
{
    text_field_put(&cells->copy, field);
    buffer_put_u8(&cells->copy, '\n');
    cells->bounds[++*cell] = (uint32_t)cells->copy.length;
}

/* Fields that a row lacks are empty. */
static void words_copy(struct text_cells *cells, struct text_split *split,
                       const struct text_plan *plan)
{
    const struct text_layout *layout = plan->layout;
    size_t cell = cells->row_count * cells->width;
    for (size_t column = 0; column < plan->reach; column++) {
        struct text_field field = {.text = {"", 0}};
        if (text_split_next(split, &field) && column + 1 == layout->column_count &&
            (layout->keeps_rest || plan->want_rest || plan->wants[column] == WANT_ANY))
            text_split_rest(split, &field);
        if (plan->wants[column] != WANT_NOTHING)
            cell_copy(cells, &cell, &field);
    }
    if (!split->done)
        split->at = line_end(split->at, split->end) + 1;
}

/* Returns the number of fields, without empty ones past the last column. */
static size_t fields_copy(struct text_cells *cells, struct text_split *split,
                          const struct text_plan *plan)
{
    size_t cell = cells->row_count * cells->width, count = 0;
    struct text_field field;
    for (size_t column = 0; text_split_next(split, &field); column++) {
        if (column < plan->reach && plan->wants[column] != WANT_NOTHING)
            cell_copy(cells, &cell, &field);
        if (column < plan->layout->column_count || field.text.length)
            count = column + 1;
    }
    return count;
}

static int width_refuse(const struct text_layout *layout, size_t count, struct error *error)
{
    bool may_be_decimal = layout->delimiter == ',' && count + layout->column_count == 3 &&
                          layout->has_header == (count == 2);
    return error_set(error, "%zu field%s, where %s %zu%s", count, count == 1 ? "" : "s",
                     layout->has_header ? "the header has" : "other rows have",
                     layout->column_count,
                     may_be_decimal ? " (if the commas are decimal marks, give -d ';')" : "");
}

static int row_skip(struct text_split *split, struct error *error)
{
    struct text_field field;
    while (text_split_next(split, &field))
        continue;
    return split->bad_quote ? error_set(error, "a quote is not closed") : 0;
}

static int row_copy(struct text_cells *cells, struct text_split *split,
                    const struct text_plan *plan, struct error *error)
{
    const char *start = split->at;
    size_t count = plan->layout->column_count;
    if (begins_records(start) && split->delimiter != TEXT_VERBATIM)
        return text_records_refuse(error);
    bounds_reserve(cells, (cells->row_count + 1) * cells->width + 1);
    if (split->delimiter == TEXT_BLANKS)
        words_copy(cells, split, plan);
    else
        count = fields_copy(cells, split, plan);
    if (split->bad_quote)
        return error_set(error, "a quote is not closed");
    if (split->at - start > TEXT_LINE_MOST)
        return error_set(error, "the line is longer than the limit of %d MiB",
                         TEXT_LINE_MOST >> 20);
    return count == plan->layout->column_count ? 0 : width_refuse(plan->layout, count, error);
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

static int split_by_copying(struct text_cells *cells, const struct text_chunk *chunk,
                            const struct text_plan *plan, struct error *error)
{
    const struct text_layout *layout = plan->layout;
    const char *text = chunk->text.data, *end = text + chunk->text.length;
    cells->width = cells->copy.length = 0;
    cells->untrimmed = false;
    for (size_t column = 0; column < plan->reach; column++)
        cells->width += plan->wants[column] != WANT_NOTHING;
    bounds_reserve(cells, 1);
    cells->bounds[0] = 0;
    while (text + cells->offset < end && cells->row_count * cells->width < COPIED_CELLS_MOST) {
        struct text_split split = text_split_start(text + cells->offset, end, layout->delimiter);
        const char *start = split.at;
        bool is_noise = text_noise_is(&layout->noise, start, end);
        if ((is_noise ? row_skip(&split, error) : row_copy(cells, &split, plan, error)) < 0) {
            if (cells->row_count)
                break;
            return error_prefix(error, "%s:%" PRIu64, plan->origin->file,
                                chunk->first_line + cells->line);
        }
        bool cut = split.at == end && chunk->newline_added && split.delimiter == TEXT_VERBATIM;
        if (!is_noise)
            row_keep(cells, (struct span){start, (size_t)(split.at - start) - cut},
                     plan->want_lines);
        cells->offset = (size_t)(split.at - text);
        cells->line += split.breaks + 1;
    }
    text_pad(&cells->copy);
    cells->text = cells->copy.data;
    return 0;
}

int text_cells_split(struct text_cells *cells, const struct text_chunk *chunk,
                     const struct text_plan *plan, struct error *error)
{
    cells->row_count = 0;
    if (cells->offset == chunk->text.length)
        return 0;
    cells->in_place = cells->offset == 0 && split_in_place(cells, chunk, plan->layout);
    return cells->in_place ? 0 : split_by_copying(cells, chunk, plan, error);
}

struct span text_cells_row(const struct text_cells *cells, size_t row)
{
    if (!cells->in_place)
        return cells->rows[row];
    const uint32_t *bounds = cells->bounds + row * cells->width;
    return (struct span){cells->text + bounds[0], bounds[cells->width] - bounds[0]};
}
