/* What both kinds of summary share, and the sample. */
#include <math.h>

#include "base/radix.h"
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
    return (struct summary){.dimensions = dimensions,
                            .sample_size = sample_size,
                            .threshold = INFINITY,
                            .entries = entries_new(dimensions, 1),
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
    summary->threshold = INFINITY;
    summary->halvings = summary->sample_size ? 0 : HALVINGS_MAX;
}

/*
 * An entry's rank: a hash that is uniform in (0, 1], over 2^class so that heavy points come first.
 */
static double key_rank(const uint64_t *key, size_t dimensions)
{
    uint64_t hash = 0;
    for (size_t j = 0; j <= dimensions; j++)
        hash += hash_mix(key[j] + (j + 1) * HASH_GOLDEN);
    double scale = double_of_word((1023 - 53 - key[dimensions]) << 52);
    return (double)(int64_t)((hash_mix(hash) >> 11) + 1) * scale;
}

/* Orders entries by position, and then by class. */
static int position_compare(const void *left, const void *right, void *context)
{
    const struct key_table *table = context;
    const uint64_t *a = key_table_at(table, ((const struct radix_item *)left)->index),
                   *b = key_table_at(table, ((const struct radix_item *)right)->index);
    size_t last = table->key_words - 1;
    for (size_t j = 0; j < last; j++)
        if (a[j] != b[j])
            return double_of_word(a[j]) < double_of_word(b[j]) ? -1 : 1;
    return (int)((int64_t)a[last] - (int64_t)b[last]);
}

static int rank_compare(const void *left, const void *right, void *context)
{
    const struct key_table *table = context;
    double a = key_rank(key_table_at(table, ((const struct radix_item *)left)->index),
                        table->key_words - 1),
           b = key_rank(key_table_at(table, ((const struct radix_item *)right)->index),
                        table->key_words - 1);
    return a < b ? -1 : a > b ? 1 : position_compare(left, right, context);
}

/* Moves each of the first `count` in `order` to its place, by swapping it with what is there. */
static void entries_arrange(struct key_table *table, struct radix_item *order, size_t count)
{
    size_t entry_size = table->entry_words * sizeof(uint64_t);
    uint32_t *destinations = memory_new(table->count, sizeof *destinations); /* plus one */
    for (size_t i = 0; i < count; i++)
        destinations[order[i].index] = (uint32_t)(i + 1);
    for (size_t i = 0; i < count; i++) {
        size_t source = order[i].index;
        if (source == i)
            continue;
        uint64_t held[DIMENSIONS_MAX + 3];
        memcpy(held, key_table_at(table, source), entry_size);
        destinations[source] = destinations[i];
        if (destinations[i]) {
            memcpy(key_table_at(table, source), key_table_at(table, i), entry_size);
            order[destinations[i] - 1].index = source;
        }
        memcpy(key_table_at(table, i), held, entry_size);
    }
    free(destinations);
}

/*
 * Keeps the first `most` entries, by rank or by position. A radix sort on the ranks' leading bits
 * leaves only short runs to be put in order by comparison.
 */
static void entries_sort(struct key_table *table, bool by_rank, size_t most)
{
    enum { LEADING_BITS = 36 };
    struct radix_item *order = memory_resize(NULL, table->count, sizeof *order);
    for (size_t i = 0; i < table->count; i++) {
        double rank = by_rank ? key_rank(key_table_at(table, i), table->key_words - 1) : 0;
        order[i] = (struct radix_item){word_of_double(rank) >> (64 - LEADING_BITS), i};
    }
    radix_sort(order, table->count);
    for (size_t first = 0, end = 0; first < table->count; first = end) {
        while (end < table->count && order[end].key == order[first].key)
            end++;
        if (end - first > 1)
            qsort_r(order + first, end - first, sizeof *order,
                    by_rank ? rank_compare : position_compare, table);
    }
    entries_arrange(table, order, MIN(table->count, most));
    table->count = MIN(table->count, most);
    key_table_unindex(table);
    free(order);
}

/* The weight is added in pieces that doubles hold exactly. */
static void entry_stratify(struct summary *summary, const uint64_t *entry)
{
    enum { PIECE_BITS = 52 };
    const struct key_table *entries = &summary->entries;
    uint128 units = sum_get(entry + entries->key_words, 0);
    for (int exponent = entry_class(entries, entry) - WEIGHT_POINT; units;
         units >>= PIECE_BITS, exponent += PIECE_BITS) {
        uint64_t piece = (uint64_t)units & (((uint64_t)1 << PIECE_BITS) - 1);
        if (piece)
            strata_add(&summary->strata, (const void *)entry, ldexp((double)piece, exponent));
    }
}

void summary_stratify(struct summary *summary)
{
    if (summary->stratified || !summary->strata.most)
        return;
    summary->stratified = true;
    for (size_t i = 0; i < summary->entries.count; i++)
        entry_stratify(summary, key_table_at(&summary->entries, i));
}

/* A full sample has one entry more than its size, whose rank is the threshold. */
void summary_settle(struct summary *summary)
{
    size_t size = summary->sample_size;
    if (summary_is_estimate(summary))
        summary_stratify(summary);
    if (summary->stratified)
        strata_settle(&summary->strata);
    entries_sort(&summary->entries, size > 0, size ? size + 1 : SIZE_MAX);
    entries_sort(&summary->totals, false, SIZE_MAX);
    if (size && summary->entries.count > size)
        summary->threshold = key_rank(key_table_at(&summary->entries, size), summary->dimensions);
}

/* Readies a summary, which may have been settled, for more entries. */
static void summary_open(struct summary *summary)
{
    if (summary->sample_size && summary->entries.count > 2 * summary->sample_size)
        summary_settle(summary);
    if (!summary->entries.slots)
        key_table_reserve(&summary->entries, summary->entries.count);
    if (!summary->totals.slots)
        key_table_reserve(&summary->totals, summary->totals.count);
}

static struct fixed_weight point_key(const struct point_set *points, size_t index, uint64_t *key)
{
    struct fixed_weight weight = weight_fix(points->weights[index], 1);
    for (size_t j = 0; j < points->dimensions; j++)
        key[j] = word_of_double(point_set_point(points, index)[j] + 0.0); /* -0 becomes 0 */
    key[points->dimensions] = weight.class;
    return weight;
}

/* First finds the points that may be in the sample, so that the waits for their slots overlap. */
static void sample_add_block(struct summary *summary, const struct point_set *points, size_t first)
{
    struct key_table *entries = &summary->entries;
    uint64_t key[DIMENSIONS_MAX + 1] = {0};
    size_t admitted[BLOCK_POINTS], count = 0;
    uint32_t hashes[BLOCK_POINTS];
    for (size_t i = first; i < MIN(first + BLOCK_POINTS, points->count); i++) {
        struct fixed_weight weight = point_key(points, i, key);
        sum_add(key_table_get(&summary->totals, &weight.class, 1) + 1, 0, weight.units);
        if (summary->stratified)
            strata_add(&summary->strata, point_set_point(points, i), points->weights[i]);
        if (isfinite(summary->threshold) && key_rank(key, points->dimensions) > summary->threshold)
            continue;
        hashes[count] = key_hash(key, entries->key_words);
        key_table_prefetch_slot(entries, hashes[count]);
        admitted[count++] = i;
    }
    for (size_t i = 0; i < count; i++) {
        struct fixed_weight weight = point_key(points, admitted[i], key);
        uint64_t *entry = key_table_probe(entries, key, entries->key_words, hashes[i]);
        sum_add((entry ? entry : key_table_add(entries, key)) + entries->key_words, 0,
                weight.units);
    }
}

void summary_add(struct summary *summary, const struct point_set *points)
{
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
    struct key_table *entries = &summary->entries;
    summary_open(summary);
    if (!summary->sample_size)
        return cells_add_entry(summary, entry, halvings);
    if (in_strata)
        summary_stratify(summary);
    else if (summary->stratified)
        entry_stratify(summary, entry);
    if (isfinite(summary->threshold) && key_rank(entry, summary->dimensions) > summary->threshold)
        return 0;
    uint64_t *sums = key_table_get(entries, entry, entries->key_words) + entries->key_words;
    sum_add(sums, 0, sum_get(entry + entries->key_words, 0));
    return sum_get(sums, 0);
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
    if (other->entries.count > summary->entries.count) {
        struct summary smaller = *summary;
        *summary = *other;
        *other = smaller;
    }
    for (size_t i = 0; i < other->entries.count; i++)
        summary_add_entry(summary, key_table_at(&other->entries, i), other->halvings,
                          other->stratified);
    strata_merge(&summary->strata, &other->strata);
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
