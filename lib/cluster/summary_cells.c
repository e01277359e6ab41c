/*
 * The grid summary. A coordinate is first rounded to a whole number of offset units, and all that
 * follows is exact, so fine cells that are joined equal coarse cells that were filled directly.
 * The number of occupied cells only grows with the points: no order of arrival can change how
 * often the cells are halved in the end.
 */
#include "base/memory.h"
#include "cluster/grid.h"
#include "cluster/summary_entry.h"

struct ruler {
    double unit, per_unit;
    double cell, per_cell; /* a cell's width in units */
    double middle;         /* of the offsets that a cell has */
    double far;            /* from here out, doubles are sparse and each has a cell to itself */
};

static struct ruler ruler_of(const struct summary *summary)
{
    double unit =
        double_of_word(word_of_double(summary->cell_width) >> 52 << 52) / (1 << OFFSET_BITS);
    double cell = summary->cell_width / unit / (1 << summary->halvings);
    return (struct ruler){unit,     1 / unit,       cell,
                          1 / cell, (cell - 1) / 2, 0x1p42 * summary->cell_width};
}

/* Adding this rounds a number under 2^51 to a whole one, which is then in the sum's low bits. */
#define ROUNDER 0x1.8p52

static uint64_t ruler_place_far(const struct ruler *ruler, double coordinate, uint64_t *corner)
{
    if (coordinate < -ruler->far || coordinate >= ruler->far) {
        *corner = word_of_double(coordinate);
        return 0;
    }
    double units = rint(coordinate * ruler->per_unit);
    double edge = (double)((int64_t)(units * ruler->per_cell) - (units < 0)) * ruler->cell;
    /* The product above was rounded, and may be a cell out. */
    if (edge > units)
        edge -= ruler->cell;
    else if (edge + ruler->cell <= units)
        edge += ruler->cell;
    *corner = word_of_double(edge * ruler->unit);
    return (uint64_t)(int64_t)(units - edge);
}

/* Gives the corner of a coordinate's cell, and returns the offset from it. */
SPECIALISED uint64_t ruler_place(const struct ruler *ruler, double coordinate, uint64_t *corner)
{
    double units = coordinate * ruler->per_unit;
    if (__builtin_expect(fabs(units) > 0x1p48, 0))
        return ruler_place_far(ruler, coordinate, corner);
    /* Half a unit keeps the quotient further from a tie than its rounding can move it. */
    units = units + ROUNDER - ROUNDER;
    double edge = ((units - ruler->middle) * ruler->per_cell + ROUNDER - ROUNDER) * ruler->cell;
    *corner = word_of_double(edge * ruler->unit);
    return (uint64_t)(int64_t)(units - edge);
}

SPECIALISED wide cell_join_in(struct summary *summary, const struct ruler *ruler,
                              const uint64_t *entry, size_t dimensions)
{
    uint64_t key[GRID_DIMENSIONS_MOST + 1], offsets[GRID_DIMENSIONS_MOST];
    for (size_t j = 0; j < dimensions; j++)
        offsets[j] = ruler_place(ruler, double_of_word(entry[j]), &key[j]);
    key[dimensions] = entry[dimensions];
    const uint64_t *more = entry + dimensions + 1;
    uint64_t *sums = key_table_get(&summary->entries, key, dimensions + 1) + dimensions + 1;
    sum_add(sums, 0, sum_get(more, 0));
    for (size_t j = 0; j < dimensions; j++)
        sum_add(sums, 1 + j, sum_get(more, 1 + j) + sum_get(more, 0) * offsets[j]);
    return sum_get(sums, 0);
}

static wide cell_join(struct summary *summary, const struct ruler *ruler, const uint64_t *entry)
{
    if (summary->dimensions == 1)
        return cell_join_in(summary, ruler, entry, 1);
    if (summary->dimensions == 2)
        return cell_join_in(summary, ruler, entry, 2);
    return cell_join_in(summary, ruler, entry, 3);
}

static void cells_widen(struct summary *summary, unsigned halvings)
{
    struct key_table fine = summary->entries;
    summary->entries =
        (struct key_table){.key_words = fine.key_words, .entry_words = fine.entry_words};
    key_table_reserve(&summary->entries, fine.count);
    summary->halvings = halvings;
    struct ruler ruler = ruler_of(summary);
    for (size_t i = 0; i < fine.count; i++)
        cell_join(summary, &ruler, key_table_at(&fine, i));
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
    struct ruler ruler = ruler_of(summary);
    wide weight = cell_join(summary, &ruler, entry);
    cells_fit(summary);
    return weight;
}

/* In three passes, so that the waits for one point's slot and entry overlap with the others'. */
SPECIALISED void block_add(struct summary *summary, const double *coordinates,
                           const double *weights, size_t count, size_t dimensions)
{
    struct key_table *cells = &summary->entries;
    const struct ruler ruler = ruler_of(summary);
    struct {
        uint64_t key[GRID_DIMENSIONS_MOST + 1], offsets[GRID_DIMENSIONS_MOST], units;
    } block[BLOCK_POINTS];
    uint32_t hashes[BLOCK_POINTS];
    struct fixed_weight weight = {0};
    for (size_t i = 0; i < count; i++) {
        if (!i || word_of_double(weights[i]) != word_of_double(weights[i - 1]))
            weight = weight_fix(weights[i], GRID_CLASS_SPAN);
#pragma GCC unroll 3
        for (size_t j = 0; j < dimensions; j++)
            block[i].offsets[j] =
                ruler_place(&ruler, coordinates[i * dimensions + j], &block[i].key[j]);
        block[i].key[dimensions] = weight.class;
        block[i].units = weight.units;
        hashes[i] = key_hash(block[i].key, dimensions + 1);
        key_table_prefetch_slot(cells, hashes[i]);
    }
    for (size_t i = 0; i < count; i++)
        key_table_prefetch_entry(cells, hashes[i]);
    for (size_t i = 0; i < count; i++) {
        uint64_t *cell = key_table_probe(cells, block[i].key, dimensions + 1, hashes[i]);
        uint64_t *sums = (cell ? cell : key_table_add(cells, block[i].key)) + dimensions + 1;
        sum_add(sums, 0, block[i].units);
#pragma GCC unroll 3
        for (size_t j = 0; j < dimensions; j++)
            sum_add(sums, 1 + j, (wide)block[i].units * block[i].offsets[j]);
    }
}

void cells_add_block(struct summary *summary, const struct cloud *points, size_t first)
{
    size_t count = MIN(points->count - first, BLOCK_POINTS);
    const double *coordinates = cloud_point(points, first), *weights = points->weights + first;
    if (summary->dimensions == 1)
        block_add(summary, coordinates, weights, count, 1);
    else if (summary->dimensions == 2)
        block_add(summary, coordinates, weights, count, 2);
    else
        block_add(summary, coordinates, weights, count, 3);
    cells_fit(summary);
}

/*
 * Points that lie evenly in their cells are width^2 / 12 from the middle in the mean square. What
 * the centres of weight do not show of that was inside the cells.
 */
double summary_blur(const struct summary *summary)
{
    if (summary->sample_size || summary->halvings == HALVINGS_MOST)
        return 0;
    const struct key_table *cells = &summary->entries;
    struct ruler ruler = ruler_of(summary);
    double shown = 0, total = 0, width = ruler.cell * ruler.unit;
    for (size_t i = 0; i < cells->count; i++) {
        const uint64_t *cell = key_table_at(cells, i), *sums = cell + cells->key_words;
        double weight = entry_weight(cells, cell);
        for (size_t j = 0; j < summary->dimensions; j++) {
            double share = (double)sum_get(sums, 1 + j) / (double)sum_get(sums, 0) / ruler.cell;
            shown += weight * (share - 0.5) * (share - 0.5);
            total += weight;
        }
    }
    return shown < total / 12 ? (1.0 / 12 - shown / total) * width * width : 0;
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
