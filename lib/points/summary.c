/* What both kinds of summary share. */
#include <math.h>

#include "base/memory.h"
#include "points/summary_entry.h"

static struct key_table entries_new(size_t dimensions, size_t sum_count)
{
    return (struct key_table){.key_words = dimensions + 1,
                              .entry_words = dimensions + 1 + 2 * sum_count};
}

struct summary summary_grid(size_t dimensions, double cell_width)
{
    return (struct summary){.dimensions = dimensions,
                            .cell_width = cell_width,
                            .halvings = HALVINGS_MAX,
                            .threshold = INFINITY,
                            .entries = entries_new(dimensions, 1 + dimensions),
                            .totals = entries_new(0, 1)};
}

struct summary summary_sample(size_t dimensions, size_t sample_size)
{
    struct key_table entries = entries_new(dimensions, 1);
    entries.keeps_hashes = true;
    return (struct summary){.dimensions = dimensions,
                            .sample_size = sample_size,
                            .threshold = INFINITY,
                            .entries = entries,
                            .totals = entries_new(0, 1)};
}

struct summary summary_stratified(size_t dimensions, size_t sample_size)
{
    enum { POINTS_PER_STRATUM = 32, STRATA_MAX = 4096 };
    struct summary summary = summary_sample(dimensions, sample_size);
    summary.strata =
        strata_new(dimensions, MAX(1, MIN(sample_size / POINTS_PER_STRATUM, STRATA_MAX)));
    return summary;
}

void summary_free(struct summary *summary)
{
    strata_free(&summary->strata);
    summary->stratified = false;
    key_table_free(&summary->entries);
    key_table_free(&summary->totals);
    free(summary->tally);
    summary->tally = NULL;
    summary->untallied = 0;
    summary->threshold = INFINITY;
    summary->halvings = summary->sample_size ? 0 : HALVINGS_MAX;
}

/* Orders entries by position, and then by class. */
static void entries_sort(struct key_table *table)
{
    const uint64_t sign = (uint64_t)1 << 63;
    struct radix_item *order = memory_resize(NULL, table->count, sizeof *order);
    for (size_t i = 0; i < table->count; i++)
        order[i].index = i;
    for (size_t j = table->key_words; j--;) {
        for (size_t i = 0; i < table->count; i++) {
            uint64_t word = key_table_at(table, order[i].index)[j];
            order[i].key = j + 1 < table->key_words && word & sign ? ~word : word ^ sign;
        }
        radix_sort(order, table->count);
    }
    key_table_arrange(table, order, table->count);
    free(order);
}

void summary_settle(struct summary *summary)
{
    if (summary->sample_size) {
        sample_settle(summary);
        entries_sort(&summary->totals);
    } else {
        cells_settle(summary);
        entries_sort(&summary->entries);
    }
}

void summary_open(struct summary *summary)
{
    if (summary->sample_size)
        sample_bound(summary);
    if (!summary->entries.slots)
        key_table_reserve(&summary->entries, summary->entries.count);
    if (!summary->totals.slots)
        key_table_reserve(&summary->totals, summary->totals.count);
}

void summary_add(struct summary *summary, const struct point_set *points)
{
    if (!summary->sample_size && summary_is_empty(summary))
        cells_foresee(summary, points);
    for (size_t first = 0; first < points->count; first += BLOCK_POINTS) {
        summary_open(summary);
        if (summary->sample_size)
            sample_add_block(summary, points, first);
        else
            cells_add_block(summary, points, first);
    }
}

uint128 summary_add_entry(struct summary *summary, const uint64_t *entry, unsigned halvings,
                          bool in_strata)
{
    summary_open(summary);
    return summary->sample_size ? sample_add_entry(summary, entry, in_strata)
                                : cells_add_entry(summary, entry, halvings);
}

uint128 summary_add_total(struct summary *summary, const uint64_t *total)
{
    summary_open(summary);
    uint64_t *sums = key_table_get(&summary->totals, total, 1) + 1;
    sum_add(sums, 0, sum_get(total + 1, 0));
    return sum_get(sums, 0);
}

void summary_merge(struct summary *summary, struct summary *other)
{
    if (other->entries.count > summary->entries.count ||
        (!summary->sample_size && summary_is_empty(summary))) {
        struct summary smaller = *summary;
        *summary = *other;
        *other = smaller;
    }
    if (summary->sample_size)
        sample_merge(summary, other);
    else
        cells_merge(summary, other);
    for (size_t i = 0; i < other->totals.count; i++)
        summary_add_total(summary, key_table_at(&other->totals, i));
    summary_free(other);
}

double summary_point_set(const struct summary *summary, struct point_set *points)
{
    if (summary->sample_size)
        return sample_point_set(summary, points);
    cells_point_set(summary, points);
    return 1;
}
