/*
 * The grid summary. A coordinate is first rounded to a whole number of offset units, and all that
 * follows is exact, so fine cells that are joined equal coarse cells that were filled directly.
 * The number of occupied cells only grows with the points: no order of arrival can change how
 * often the cells are halved in the end.
 */
#include "cluster/grid.h"
#include "cluster/summary_entry.h"

struct ruler {
    double unit, per_unit;
    double cell, per_cell; /* a cell's width in units */
    double far;            /* from here out, doubles are sparse and each has a cell to itself */
};

static struct ruler ruler_of(const struct summary *summary)
{
    double unit =
        double_of_word(word_of_double(summary->cell_width) >> 52 << 52) / (1 << OFFSET_BITS);
    double cell = summary->cell_width / unit / (1 << summary->halvings);
    return (struct ruler){unit, 1 / unit, cell, 1 / cell, 0x1p42 * summary->cell_width};
}

/* Gives the corner of a coordinate's cell, and returns the offset from it. */
SPECIALISED uint64_t ruler_place(const struct ruler *ruler, double coordinate, uint64_t *corner)
{
    if (coordinate < -ruler->far || coordinate >= ruler->far) {
        *corner = word_of_double(coordinate);
        return 0;
    }
    double units = rint(coordinate * ruler->per_unit);
    double edge = (double)((int64_t)(units * ruler->per_cell) - (units < 0)) * ruler->cell;
    /* The product above was rounded, and may be a cell out. */
    if (__builtin_expect(edge > units, 0))
        edge -= ruler->cell;
    else if (__builtin_expect(edge + ruler->cell <= units, 0))
        edge += ruler->cell;
    *corner = word_of_double(edge * ruler->unit);
    return (uint64_t)(int64_t)(units - edge);
}

static wide cell_join(struct summary *summary, const uint64_t *entry)
{
    struct ruler ruler = ruler_of(summary);
    size_t dimensions = summary->dimensions;
    uint64_t key[GRID_DIMENSIONS_MOST + 1], offsets[GRID_DIMENSIONS_MOST];
    for (size_t j = 0; j < dimensions; j++)
        offsets[j] = ruler_place(&ruler, double_of_word(entry[j]), &key[j]);
    key[dimensions] = entry[dimensions];
    const uint64_t *more = entry + dimensions + 1;
    uint64_t *sums = key_table_get(&summary->entries, key, dimensions + 1) + dimensions + 1;
    sum_add(sums, 0, sum_get(more, 0));
    for (size_t j = 0; j < dimensions; j++)
        sum_add(sums, 1 + j, sum_get(more, 1 + j) + sum_get(more, 0) * offsets[j]);
    return sum_get(sums, 0);
}

static void cells_widen(struct summary *summary, unsigned halvings)
{
    struct key_table fine = summary->entries;
    summary->entries =
        (struct key_table){.key_words = fine.key_words, .entry_words = fine.entry_words};
    summary->halvings = halvings;
    for (size_t i = 0; i < fine.count; i++)
        cell_join(summary, key_table_at(&fine, i));
    key_table_free(&fine);
}

static bool cells_are_too_fine(const struct summary *summary)
{
    return summary->halvings && summary->entries.count > FINE_CELLS_MOST;
}

static void cells_fit(struct summary *summary)
{
    while (cells_are_too_fine(summary))
        cells_widen(summary, summary->halvings - 1);
}

wide cells_add_entry(struct summary *summary, const uint64_t *entry, unsigned halvings)
{
    if (halvings < summary->halvings)
        cells_widen(summary, halvings);
    wide weight = cell_join(summary, entry);
    cells_fit(summary);
    return weight;
}

/* Adds points from `next` on until the cells are too fine, and returns where it got to. */
SPECIALISED size_t points_add(struct summary *summary, const struct cloud *points, size_t next,
                              size_t dimensions)
{
    struct ruler ruler = ruler_of(summary);
    double last_weight = 0;
    struct fixed_weight weight = {0};
    for (; next < points->count && !cells_are_too_fine(summary); next++) {
        if (points->weights[next] != last_weight) {
            last_weight = points->weights[next];
            weight = weight_fix(last_weight, GRID_CLASS_SPAN);
        }
        const double *point = points->coordinates + next * dimensions;
        uint64_t key[GRID_DIMENSIONS_MOST + 1], offsets[GRID_DIMENSIONS_MOST];
#pragma GCC unroll 3
        for (size_t j = 0; j < dimensions; j++)
            offsets[j] = ruler_place(&ruler, point[j], &key[j]);
        key[dimensions] = weight.class;
        uint64_t *sums = key_table_get(&summary->entries, key, dimensions + 1) + dimensions + 1;
        sum_add(sums, 0, weight.units);
#pragma GCC unroll 3
        for (size_t j = 0; j < dimensions; j++)
            sum_add(sums, 1 + j, (wide)weight.units * offsets[j]);
    }
    return next;
}

void cells_add(struct summary *summary, const struct cloud *points)
{
    for (size_t next = 0; next < points->count; cells_fit(summary))
        if (summary->dimensions == 1)
            next = points_add(summary, points, next, 1);
        else if (summary->dimensions == 2)
            next = points_add(summary, points, next, 2);
        else
            next = points_add(summary, points, next, 3);
}

void cells_cloud(const struct summary *summary, struct cloud *cloud)
{
    const struct key_table *cells = &summary->entries;
    double unit = ruler_of(summary).unit, centre[GRID_DIMENSIONS_MOST];
    for (size_t i = 0; i < cells->count; i++) {
        const uint64_t *cell = key_table_at(cells, i), *sums = cell + cells->key_words;
        for (size_t j = 0; j < summary->dimensions; j++)
            centre[j] = double_of_word(cell[j]) +
                        (double)sum_get(sums, 1 + j) / (double)sum_get(sums, 0) * unit;
        cloud_add(cloud, centre, entry_weight(cells, cell));
    }
}
