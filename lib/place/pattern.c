/* Finds the highest-priced patterns, by dynamic programming over the capacity. */
#include "place/pattern.h"

#include <string.h>

#include "base/memory.h"

enum { TABLE_CELLS_MAX = 1 << 22, CELLS_FOR_STEP = 16, LANES = 4 };

/* Some tasks of one size, taken together. Pieces of 1, 2, 4, ... tasks make up any count. */
struct piece {
    struct pattern_part part;
    uint32_t width;
    double price;
    double best_price; /* the highest price of a pattern that ends with this piece */
};

struct pattern_table {
    const struct item_set *items;
    struct piece *pieces;
    size_t piece_count, piece_capacity;
    double *cells; /* for the first p pieces and each room, the highest price */
};

static void pieces_cut(struct pattern_table *table, const double *prices)
{
    const struct item_set *items = table->items;
    table->piece_count = 0;
    for (size_t size = 0; size < items->size_count; size++) {
        uint32_t left = MIN(items->counts[size], items->capacity / items->sizes[size]);
        for (uint32_t count = 1; left > 0 && prices[size] > 0; left -= count, count *= 2) {
            count = MIN(count, left);
            table->pieces = memory_grow(table->pieces, &table->piece_capacity,
                                        table->piece_count + 1, sizeof *table->pieces);
            table->pieces[table->piece_count++] = (struct piece){{(uint16_t)size, (uint16_t)count},
                                                                 count * items->sizes[size],
                                                                 count * prices[size],
                                                                 0};
        }
    }
}

struct pattern_table *pattern_table_new(const struct item_set *items)
{
    struct pattern_table *table = memory_new(1, sizeof *table);
    table->items = items;
    double prices[SIZES_MAX];
    for (size_t size = 0; size < SIZES_MAX; size++)
        prices[size] = 1;
    pieces_cut(table, prices);
    size_t cells = (table->piece_count + 1) * ((size_t)items->capacity + 1);
    if (items->capacity > UINT16_MAX || cells > TABLE_CELLS_MAX) {
        pattern_table_free(table);
        return NULL;
    }
    table->cells = memory_new(cells, sizeof *table->cells);
    return table;
}

void pattern_table_free(struct pattern_table *table)
{
    free(table->pieces);
    free(table->cells);
    free(table);
}

static double *table_row(const struct pattern_table *table, size_t pieces)
{
    return table->cells + pieces * (table->items->capacity + 1);
}

static void cells_fill(double *restrict cells, const double *restrict without,
                       const double *restrict before, double price, size_t count)
{
    size_t at = 0;
    for (; at + LANES <= count; at += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            cells[at + lane] = MAX(before[at + lane] + price, without[at + lane]);
    for (; at < count; at++)
        cells[at] = MAX(before[at] + price, without[at]);
}

double pattern_table_fill(struct pattern_table *table, const double *prices, struct budget *budget)
{
    size_t capacity = table->items->capacity;
    pieces_cut(table, prices);
    for (size_t i = 0; i < table->piece_count; i++) {
        struct piece *piece = &table->pieces[i];
        const double *above = table_row(table, i);
        double *row = table_row(table, i + 1);
        memcpy(row, above, piece->width * sizeof *row);
        cells_fill(row + piece->width, above + piece->width, above, piece->price,
                   capacity + 1 - piece->width);
        piece->best_price = piece->price + above[capacity - piece->width];
    }
    budget->spent += table->piece_count * (capacity / CELLS_FOR_STEP + 8);
    return table_row(table, table->piece_count)[capacity];
}

/* Reads a pattern back from the table. Returns false if it has too many parts. */
static bool pattern_trace(const struct pattern_table *table, size_t last, struct pattern *pattern)
{
    *pattern = (struct pattern){1, {table->pieces[last].part}};
    size_t room = table->items->capacity - table->pieces[last].width;
    for (size_t i = last; i-- > 0;) {
        if (table_row(table, i + 1)[room] <= table_row(table, i)[room])
            continue;
        struct pattern_part part = table->pieces[i].part;
        room -= table->pieces[i].width;
        if (pattern->parts[pattern->part_count - 1].size == part.size)
            pattern->parts[pattern->part_count - 1].count += part.count;
        else if (pattern->part_count < PATTERN_PARTS_MAX)
            pattern->parts[pattern->part_count++] = part;
        else
            return false;
    }
    return true;
}

bool pattern_table_next(struct pattern_table *table, double least, struct pattern *pattern)
{
    for (;;) {
        size_t last = 0;
        for (size_t i = 1; i < table->piece_count; i++)
            if (table->pieces[i].best_price > table->pieces[last].best_price)
                last = i;
        if (!table->piece_count || table->pieces[last].best_price <= least)
            return false;
        table->pieces[last].best_price = 0;
        if (pattern_trace(table, last, pattern))
            return true;
    }
}
