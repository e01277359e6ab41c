/* What both kinds of summary share, and the sample. */
#include <math.h>

#include "cluster/summary_entry.h"

static struct key_table entries_new(size_t dimensions, size_t sum_count)
{
    return (struct key_table){.key_words = dimensions + 1,
                              .entry_words = dimensions + 1 + 2 * sum_count};
}

struct summary summary_grid(size_t dimensions, double cell_width)
{
    return (struct summary){.dimensions = dimensions,
                            .cell_width = cell_width,
                            .halvings = HALVINGS_MOST,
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

void summary_free(struct summary *summary)
{
    key_table_free(&summary->entries);
    key_table_free(&summary->totals);
    summary->threshold = INFINITY;
    summary->halvings = summary->sample_size ? 0 : HALVINGS_MOST;
}

/* Uniform in (0, 1] and divided by 2^class, so that heavy points tend to rank first. */
static double key_rank(const uint64_t *key, size_t dimensions)
{
    uint64_t hash = 0;
    for (size_t j = 0; j <= dimensions; j++)
        hash += hash_mix(key[j] + (j + 1) * HASH_GOLDEN);
    return ldexp((double)((hash_mix(hash) >> 11) + 1), -53 - (int)(int64_t)key[dimensions]);
}

struct ranked {
    double rank;
    const uint64_t *entry;
};

/* By rank, and then by position and class. */
static int ranked_compare(const void *left, const void *right, void *context)
{
    const struct ranked *a = left, *b = right;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    size_t last = *(const size_t *)context - 1;
    for (size_t j = 0; j < last; j++)
        if (a->entry[j] != b->entry[j])
            return double_of_word(a->entry[j]) < double_of_word(b->entry[j]) ? -1 : 1;
    return (int)((int64_t)a->entry[last] - (int64_t)b->entry[last]);
}

/* Keeps the first `most` entries, in order. */
static void entries_sort(struct key_table *table, bool by_rank, size_t most)
{
    struct ranked *order = memory_new(table->count, sizeof *order);
    for (size_t i = 0; i < table->count; i++) {
        order[i].entry = key_table_at(table, i);
        order[i].rank = by_rank ? key_rank(order[i].entry, table->key_words - 1) : 0;
    }
    qsort_r(order, table->count, sizeof *order, ranked_compare, &table->key_words);
    size_t entry_size = table->entry_words * sizeof(uint64_t);
    uint64_t *unsorted = table->entries;
    table->capacity = table->count = MIN(table->count, most);
    table->entries = memory_new(table->count, entry_size);
    for (size_t i = 0; i < table->count; i++)
        memcpy(key_table_at(table, i), order[i].entry, entry_size);
    key_table_reindex(table);
    free(unsorted);
    free(order);
}

/* A full sample has one entry more than its size, whose rank is the threshold. */
void summary_settle(struct summary *summary)
{
    size_t size = summary->sample_size;
    entries_sort(&summary->entries, size > 0, size ? size + 1 : SIZE_MAX);
    entries_sort(&summary->totals, false, SIZE_MAX);
    if (size && summary->entries.count > size)
        summary->threshold = key_rank(key_table_at(&summary->entries, size), summary->dimensions);
}

/* The sums of a key, for adding to; NULL if the key cannot be in the sample. */
static uint64_t *sample_admit(struct summary *summary, const uint64_t *key)
{
    struct key_table *entries = &summary->entries;
    if (entries->count > 2 * summary->sample_size)
        summary_settle(summary);
    if (key_rank(key, summary->dimensions) > summary->threshold)
        return NULL;
    return key_table_get(entries, key, entries->key_words) + entries->key_words;
}

static void sample_add(struct summary *summary, const struct cloud *points)
{
    uint64_t key[DIMENSIONS_MOST + 1];
    for (size_t i = 0; i < points->count; i++) {
        struct fixed_weight weight = weight_fix(points->weights[i], 1);
        for (size_t j = 0; j < points->dimensions; j++)
            key[j] = word_of_double(cloud_point(points, i)[j] + 0.0); /* -0 becomes 0 */
        key[points->dimensions] = weight.class;
        uint64_t *sums = sample_admit(summary, key);
        if (sums)
            sum_add(sums, 0, weight.units);
        sum_add(key_table_get(&summary->totals, &weight.class, 1) + 1, 0, weight.units);
    }
}

void summary_add(struct summary *summary, const struct cloud *points)
{
    if (summary->sample_size)
        sample_add(summary, points);
    else
        cells_add(summary, points);
}

wide summary_add_entry(struct summary *summary, const uint64_t *entry, unsigned halvings)
{
    if (!summary->sample_size)
        return cells_add_entry(summary, entry, halvings);
    uint64_t *sums = sample_admit(summary, entry);
    if (!sums)
        return 0;
    sum_add(sums, 0, sum_get(entry + summary->entries.key_words, 0));
    return sum_get(sums, 0);
}

wide summary_add_total(struct summary *summary, const uint64_t *total)
{
    uint64_t *sums = key_table_get(&summary->totals, total, 1) + 1;
    sum_add(sums, 0, sum_get(total + 1, 0));
    return sum_get(sums, 0);
}

void summary_merge(struct summary *summary, const struct summary *other)
{
    for (size_t i = 0; i < other->entries.count; i++)
        summary_add_entry(summary, key_table_at(&other->entries, i), other->halvings);
    for (size_t i = 0; i < other->totals.count; i++)
        summary_add_total(summary, key_table_at(&other->totals, i));
}

/* Each weight is divided by its chance of being kept, and all are scaled to the true total. */
static double sample_cloud(const struct summary *summary, struct cloud *cloud)
{
    const struct key_table *entries = &summary->entries;
    size_t count = MIN(entries->count, summary->sample_size), first = cloud_extend(cloud, count);
    double suggested = 0, total = 0, *weights = cloud->weights + first;
    for (size_t i = 0; i < count; i++) {
        const uint64_t *entry = key_table_at(entries, i);
        double chance = fmin(1, ldexp(summary->threshold, entry_class(entries, entry)));
        memcpy(cloud_point(cloud, first + i), entry, summary->dimensions * sizeof *entry);
        suggested += weights[i] = entry_weight(entries, entry) / chance;
    }
    if (count == entries->count || !summary->totals.count)
        return 1;
    for (size_t i = 0; i < summary->totals.count; i++)
        total += entry_weight(&summary->totals, key_table_at(&summary->totals, i));
    for (size_t i = 0; i < count; i++)
        weights[i] *= total / suggested;
    return total / suggested;
}

double summary_cloud(const struct summary *summary, struct cloud *cloud)
{
    if (summary->sample_size)
        return sample_cloud(summary, cloud);
    cells_cloud(summary, cloud);
    return 1;
}
