/* Finding where each field of a chunk lies: 64 bytes at a time if it is plain, else row by row. */
#include "text/cells.h"

#include "text/bytes.h"
#include "text/foreign.h"

void text_cells_free(struct text_cells *cells)
{
    free(cells->bounds);
    free(cells->lines);
    free(cells->rows);
    buffer_free(&cells->copy);
    grid_cutter_free(&cells->cutter);
}

void text_cells_rewind(struct text_cells *cells)
{
    cells->offset = cells->row_count = cells->line = 0;
}

void text_cells_reserve(struct text_cells *cells, size_t count)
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

/* Appends a bound for each bit. Writing four at a time, even too many, avoids a costly branch. */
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
 * Returns whether there are exactly `count` cells.
 */
static bool bounds_find(struct text_cells *cells, struct span text, char delimiter, size_t count)
{
    text_cells_reserve(cells, count + 1 + 64 + 4);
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

/* Whether the cells need no more than trimming. Between blanks, tabs and returns also separate. */
static bool cells_are_plain(struct text_cells *cells, const struct text_chunk *chunk,
                            char delimiter, size_t count)
{
    struct span text = buffer_span(&chunk->text);
    if (delimiter == TEXT_BLANKS)
        return bytes_count(text, ' ', true) ==
               (cells->untrimmed ? bytes_count(text, ' ', false) + chunk->line_count : count);
    size_t blanks = bytes_count_unprintable(text);
    cells->untrimmed =
        chunk->has_quotes || blanks != ((unsigned char)delimiter < ' ' ? count : chunk->line_count);
    return !chunk->has_quotes || quotes_are_plain(cells, text, count);
}

/* Whether each delimiter or run of blanks parts two cells, if the count of them comes out right. */
static bool may_split_in_place(const struct text_chunk *chunk, const struct text_layout *layout)
{
    struct text_dialect dialect = layout->dialect;
    if (dialect.delimiter == TEXT_VERBATIM || dialect.bordered ||
        (chunk->has_quotes && (dialect.delimiter == TEXT_BLANKS || dialect.plain_quotes)))
        return false;
    for (size_t i = 0; i < layout->part_count; i++)
        if (!layout->parts[i].grid.plain)
            return false;
    return true;
}

static bool is_row(const struct text_layout *layout, const char *row, const char *end)
{
    return !mark_length(row) && !text_foreign_begins(row) &&
           line_filter_judge(&layout->filter, row, end) == LINE_ROW;
}

static bool has_row_ending_in_total(const struct text_cells *cells, const struct text_chunk *chunk,
                                    size_t width)
{
    const char *text = chunk->text.data;
    for (size_t cell = 0; cell < width * chunk->line_count; cell += width)
        if (line_ends_with_total(text + cells->bounds[cell],
                                 text + cells->bounds[cell + width] - 1))
            return true;
    return false;
}

static bool split_in_place(struct text_cells *cells, const struct text_chunk *chunk,
                           const struct text_layout *layout)
{
    struct span text = buffer_span(&chunk->text);
    size_t width = layout->column_count, count = width * chunk->line_count;
    if (!may_split_in_place(chunk, layout) || count > text.length || text.length > TEXT_LINE_MAX ||
        !bounds_find(cells, text, layout->dialect.delimiter, count) ||
        !cells_are_plain(cells, chunk, layout->dialect.delimiter, count))
        return false;
    const char *end = text.data + text.length, *row = text.data;
    for (const uint32_t *bound = cells->bounds + width; row < end; bound += width) {
        if (line_filter_suspects(&layout->filter, row) && !is_row(layout, row, end))
            return false;
        row = text.data + *bound;
        if (row[-1] != '\n')
            return false;
    }
    if (layout->dialect.delimiter == TEXT_BLANKS && has_row_ending_in_total(cells, chunk, width))
        return false;
    cells->text = text.data;
    cells->width = width;
    cells->row_count = chunk->line_count;
    cells->offset = text.length;
    return true;
}

int text_cells_split(struct text_cells *cells, const struct text_chunk *chunk,
                     const struct text_plan *plan, struct error *error)
{
    cells->row_count = 0;
    if (cells->offset == chunk->text.length)
        return 0;
    cells->in_place = cells->offset == 0 && split_in_place(cells, chunk, plan->layout);
    return cells->in_place ? 0 : text_cells_copy(cells, chunk, plan, error);
}

struct span text_cells_row(const struct text_cells *cells, size_t row)
{
    if (!cells->in_place)
        return cells->rows[row];
    const uint32_t *bounds = cells->bounds + row * cells->width;
    return (struct span){cells->text + bounds[0], bounds[cells->width] - bounds[0]};
}
