/*
 * The grid summary. A coordinate is first rounded to a whole number of offset units, and all that
 * follows is exact, so fine cells that are joined equal coarse cells that were filled directly.
 * The number of occupied cells only grows with the points: no order of arrival can change how
 * often the cells are halved in the end.
 */
#include "base/memory.h"
#include "points/grid.h"
#include "points/simd.h"
#include "points/tally.h"

/* Fewer points would not repay the memory of a tally. */
enum { TALLY_AFTER_POINTS = 16384 };
enum { CELL_WORDS_MAX = 3 * (GRID_DIMENSIONS_MAX + 1) };

static struct quantiser quantiser_of(const struct summary *summary)
{
    double unit =
        double_of_word(word_of_double(summary->cell_width) >> 52 << 52) / (1 << OFFSET_BITS);
    double cell = summary->cell_width / unit / (1 << summary->halvings);
    return (struct quantiser){unit,     1 / unit,       cell,
                              1 / cell, (cell - 1) / 2, 0x1p42 * summary->cell_width};
}

static uint64_t quantiser_place_far(const struct quantiser *quantiser, double coordinate,
                                    uint64_t *corner)
{
    if (coordinate < -quantiser->far || coordinate >= quantiser->far) {
        *corner = word_of_double(coordinate);
        return 0;
    }
    double units = rint(coordinate * quantiser->per_unit);
    double edge = (double)((int64_t)(units * quantiser->per_cell) - (units < 0)) * quantiser->cell;
    /* The product above was rounded, so the edge may be off by one cell. */
    if (edge > units)
        edge -= quantiser->cell;
    else if (edge + quantiser->cell <= units)
        edge += quantiser->cell;
    *corner = word_of_double(edge * quantiser->unit);
    return (uint64_t)(int64_t)(units - edge);
}

/* Gives the corner of a coordinate's cell, and returns the offset from it. */
SPECIALISED uint64_t quantiser_place(const struct quantiser *quantiser, double coordinate,
                                     uint64_t *corner)
{
    double units = coordinate * quantiser->per_unit;
    if (__builtin_expect(fabs(units) > 0x1p48, 0))
        return quantiser_place_far(quantiser, coordinate, corner);
    /* The half unit keeps the quotient so far from a tie that rounding cannot change its cell. */
    units = units + ROUNDER - ROUNDER;
    double edge =
        ((units - quantiser->middle) * quantiser->per_cell + ROUNDER - ROUNDER) * quantiser->cell;
    *corner = word_of_double(edge * quantiser->unit);
    return (uint64_t)(int64_t)(units - edge);
}

/* In two passes, so that the waits for the slots overlap. Returns the last cell's weight. */
SPECIALISED uint128 block_join(struct summary *summary, const uint64_t *entries, size_t count,
                               size_t dimensions)
{
    struct key_table *cells = &summary->entries;
    const struct quantiser quantiser = quantiser_of(summary);
    size_t key_words = dimensions + 1;
    uint64_t block[BLOCK_POINTS][CELL_WORDS_MAX];
    uint32_t hashes[BLOCK_POINTS];
    for (size_t i = 0; i < count; i++, entries += 3 * key_words) {
        const uint64_t *sums = entries + key_words;
        block[i][dimensions] = entries[dimensions];
        sum_set(block[i] + key_words, 0, sum_get(sums, 0));
#pragma GCC unroll 3
        for (size_t j = 0; j < dimensions; j++) {
            uint64_t offset = quantiser_place(&quantiser, double_of_word(entries[j]), &block[i][j]);
            sum_set(block[i] + key_words, 1 + j, sum_get(sums, 1 + j) + sum_get(sums, 0) * offset);
        }
        hashes[i] = key_hash(block[i], key_words);
        key_table_prefetch_slot(cells, hashes[i]);
    }
    uint128 weight = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t *sums = key_table_get_hashed(cells, block[i], key_words, hashes[i]) + key_words;
#pragma GCC unroll 4
        for (size_t s = 0; s < key_words; s++)
            sum_add(sums, s, sum_get(block[i] + key_words, s));
        weight = sum_get(sums, 0);
    }
    return weight;
}

/* Adds entries whose cells are no coarser. They may be those of a table that was just restarted. */
static uint128 cells_join(struct summary *summary, const uint64_t *entries, size_t count)
{
    uint128 weight = 0;
    for (size_t first = 0; first < count; first += BLOCK_POINTS) {
        const uint64_t *block = entries + first * summary->entries.entry_words;
        size_t part = MIN(BLOCK_POINTS, count - first);
        weight = summary->dimensions == 1   ? block_join(summary, block, part, 1)
                 : summary->dimensions == 2 ? block_join(summary, block, part, 2)
                                            : block_join(summary, block, part, 3);
    }
    return weight;
}

static void cells_widen(struct summary *summary, unsigned halvings)
{
    summary->halvings = halvings;
    cells_join(summary, summary->entries.entries, key_table_restart(&summary->entries));
}

static bool cells_are_too_fine(const struct summary *summary)
{
    return summary->halvings && summary->entries.count > FINE_CELLS_MAX;
}

static void cells_fit(struct summary *summary)
{
    while (cells_are_too_fine(summary))
        cells_widen(summary, summary->halvings - 1);
}

uint128 cells_add_entry(struct summary *summary, const uint64_t *entry, unsigned halvings)
{
    if (halvings < summary->halvings)
        cells_widen(summary, halvings);
    uint128 weight = cells_join(summary, entry, 1);
    cells_fit(summary);
    return weight;
}

/* In three passes, so that the waits for one point's slot and entry overlap with the others'. */
SPECIALISED void block_add(struct summary *summary, const double *coordinates,
                           const double *weights, size_t count, size_t dimensions)
{
    struct key_table *cells = &summary->entries;
    const struct quantiser quantiser = quantiser_of(summary);
    struct {
        uint64_t key[GRID_DIMENSIONS_MAX + 1], offsets[GRID_DIMENSIONS_MAX], units;
    } block[BLOCK_POINTS];
    uint32_t hashes[BLOCK_POINTS];
    struct fixed_weight weight = {0};
    for (size_t i = 0; i < count; i++) {
        if (!i || word_of_double(weights[i]) != word_of_double(weights[i - 1]))
            weight = weight_fix(weights[i], GRID_CLASS_SPAN);
#pragma GCC unroll 3
        for (size_t j = 0; j < dimensions; j++)
            block[i].offsets[j] =
                quantiser_place(&quantiser, coordinates[i * dimensions + j], &block[i].key[j]);
        block[i].key[dimensions] = weight.class;
        block[i].units = weight.units;
        hashes[i] = key_hash(block[i].key, dimensions + 1);
        key_table_prefetch_slot(cells, hashes[i]);
    }
    for (size_t i = 0; i < count; i++)
        key_table_prefetch_entry(cells, hashes[i]);
    for (size_t i = 0; i < count; i++) {
        uint64_t *sums =
            key_table_get_hashed(cells, block[i].key, dimensions + 1, hashes[i]) + dimensions + 1;
        sum_add(sums, 0, block[i].units);
#pragma GCC unroll 3
        for (size_t j = 0; j < dimensions; j++)
            sum_add(sums, 1 + j, (uint128)block[i].units * block[i].offsets[j]);
    }
}

/* Moves a tally into the entries of a summary whose cells are no finer. */
static void cells_take_tally(struct summary *summary, struct tally *tally)
{
    if (!tally)
        return;
    summary_open(summary);
    uint64_t entries[BLOCK_POINTS * CELL_WORDS_MAX];
    for (size_t at = 0; tally->occupied;)
        cells_join(summary, entries, tally_take(tally, &at, entries));
    cells_fit(summary);
}

/* Makes sure of a tally that has the summary's cells, and room. */
static void cells_prepare_tally(struct summary *summary)
{
    struct tally *tally = summary->tally;
    if (!tally)
        tally = summary->tally = tally_new(summary->dimensions);
    else if (tally->halvings == summary->halvings && !tally->has_full &&
             (!tally->halvings || tally->occupied <= FINE_CELLS_MAX))
        return;
    cells_take_tally(summary, tally);
    tally->quantiser = quantiser_of(summary);
    tally->halvings = summary->halvings;
}

/* Whether the points are sure to make too many cells, by the bits that their cells' hashes set. */
static bool points_overfill(const struct summary *summary, const struct point_set *points)
{
    enum { HASH_BITS = 18, INDEX_MAX = 1 << 22 };
    uint64_t seen[(1 << HASH_BITS) / 64] = {0};
    uint64_t indexes[BLOCK_POINTS * GRID_DIMENSIONS_MAX], offsets[COUNT_OF(indexes)];
    struct quantiser quantiser = quantiser_of(summary);
    size_t dimensions = summary->dimensions, count = 0,
           end = MIN(points->count, SUMMARY_FIRST_VALUES / dimensions);
    for (size_t first = 0; first + BLOCK_POINTS <= end && count <= FINE_CELLS_MAX;
         first += BLOCK_POINTS) {
        simd_current()->quantise(&quantiser, point_set_point(points, first),
                                 BLOCK_POINTS * dimensions, indexes, offsets);
        for (const uint64_t *index = indexes; index < indexes + BLOCK_POINTS * dimensions;) {
            uint64_t hash = 0, beyond = 0;
            for (size_t j = 0; j < dimensions; j++, index++) {
                hash = (hash + *index) * HASH_GOLDEN;
                beyond |= *index + INDEX_MAX;
            }
            hash = beyond < 2 * INDEX_MAX ? hash >> (64 - HASH_BITS) : 0;
            count += hash && !(seen[hash / 64] >> hash % 64 & 1);
            seen[hash / 64] |= (uint64_t)1 << hash % 64;
        }
    }
    return count > FINE_CELLS_MAX;
}

void cells_foresee(struct summary *summary, const struct point_set *points)
{
    while (summary->halvings && points->count > FINE_CELLS_MAX && points_overfill(summary, points))
        summary->halvings--;
    if (points->count >= TALLY_AFTER_POINTS)
        summary->untallied = TALLY_AFTER_POINTS;
}

void cells_add_block(struct summary *summary, const struct point_set *points, size_t first)
{
    size_t count = MIN(points->count - first, BLOCK_POINTS);
    const double *coordinates = point_set_point(points, first), *weights = points->weights + first;
    struct tally_rest rest;
    if (summary->untallied < TALLY_AFTER_POINTS) {
        summary->untallied += count;
    } else if (count == BLOCK_POINTS && weights[0] == 1) {
        cells_prepare_tally(summary);
        count = tally_add(summary->tally, coordinates, weights, &rest);
        coordinates = rest.coordinates;
        weights = rest.weights;
    }
    if (!count)
        return;
    if (summary->dimensions == 1)
        block_add(summary, coordinates, weights, count, 1);
    else if (summary->dimensions == 2)
        block_add(summary, coordinates, weights, count, 2);
    else
        block_add(summary, coordinates, weights, count, 3);
    cells_fit(summary);
}

void cells_merge(struct summary *summary, struct summary *other)
{
    if (summary_is_empty(other))
        return;
    summary_open(summary);
    if (other->halvings < summary->halvings)
        cells_widen(summary, other->halvings);
    cells_join(summary, other->entries.entries, other->entries.count);
    cells_take_tally(summary, other->tally);
    cells_fit(summary);
}

void cells_settle(struct summary *summary)
{
    cells_take_tally(summary, summary->tally);
    free(summary->tally);
    summary->tally = NULL;
}

/*
 * Points spread evenly over a cell have a variance of width^2 / 12 around its middle. The blur is
 * the part of that which the cells' centres of weight do not account for.
 */
double summary_blur(const struct summary *summary)
{
    if (summary->sample_size || summary->halvings == HALVINGS_MAX)
        return 0;
    const struct key_table *cells = &summary->entries;
    struct quantiser quantiser = quantiser_of(summary);
    double shown = 0, total = 0, width = quantiser.cell * quantiser.unit;
    for (size_t i = 0; i < cells->count; i++) {
        const uint64_t *cell = key_table_at(cells, i), *sums = cell + cells->key_words;
        double weight = entry_weight(cells, cell);
        for (size_t j = 0; j < summary->dimensions; j++) {
            double share = (double)sum_get(sums, 1 + j) / (double)sum_get(sums, 0) / quantiser.cell;
            shown += weight * (share - 0.5) * (share - 0.5);
            total += weight;
        }
    }
    return shown < total / 12 ? (1.0 / 12 - shown / total) * width * width : 0;
}

void cells_point_set(const struct summary *summary, struct point_set *points)
{
    const struct key_table *cells = &summary->entries;
    double unit = quantiser_of(summary).unit, centre[GRID_DIMENSIONS_MAX];
    for (size_t i = 0; i < cells->count; i++) {
        const uint64_t *cell = key_table_at(cells, i), *sums = cell + cells->key_words;
        for (size_t j = 0; j < summary->dimensions; j++)
            centre[j] = double_of_word(cell[j]) +
                        (double)sum_get(sums, 1 + j) / (double)sum_get(sums, 0) * unit;
        point_set_add(points, centre, entry_weight(cells, cell));
    }
}
