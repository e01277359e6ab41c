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
    double scale = double_of_word((1023 - 53 - key[dimensions]) << 52);
    return (double)(int64_t)((hash_mix(hash) >> 11) + 1) * scale;
}

struct ranked {
    double rank;
    uint64_t *entry;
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

/* A radix sort on the leading bits leaves only close neighbours to be put in order. */
static void ranked_sort(struct ranked *order, size_t count, size_t key_words)
{
    enum { DIGIT_BITS = 9, DIGITS = 1 << DIGIT_BITS, PASSES = 4 };
    struct ranked *spare = memory_resize(NULL, count, sizeof *spare), *from = order, *to = spare;
    for (unsigned shift = 64 - PASSES * DIGIT_BITS; shift < 64; shift += DIGIT_BITS) {
        size_t starts[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(word_of_double(from[i].rank) >> shift) % DIGITS + 1]++;
        for (size_t digit = 1; digit < DIGITS; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[starts[(word_of_double(from[i].rank) >> shift) % DIGITS]++] = from[i];
        to = from;
        from = from == order ? spare : order;
    }
    free(spare);
    for (size_t first = 0, end = 0; first < count; first = end) {
        uint64_t bits = word_of_double(order[first].rank);
        while (end < count &&
               !((word_of_double(order[end].rank) ^ bits) >> (64 - PASSES * DIGIT_BITS)))
            end++;
        if (end - first > 1)
            qsort_r(order + first, end - first, sizeof *order, ranked_compare, &key_words);
    }
}

/* Moves each of the first `count` in `order` to its place, by swapping it with what is there. */
static void entries_arrange(struct key_table *table, struct ranked *order, size_t count)
{
    size_t entry_size = table->entry_words * sizeof(uint64_t);
    uint32_t *destinations = memory_new(table->count, sizeof *destinations); /* plus one */
    for (size_t i = 0; i < count; i++)
        destinations[key_table_index(table, order[i].entry)] = (uint32_t)(i + 1);
    for (size_t i = 0; i < count; i++) {
        uint64_t *place = key_table_at(table, i), *source = order[i].entry;
        if (source == place)
            continue;
        uint64_t held[DIMENSIONS_MOST + 3];
        memcpy(held, source, entry_size);
        if (destinations[i]) {
            memcpy(source, place, entry_size);
            order[destinations[i] - 1].entry = source;
            destinations[key_table_index(table, source)] = destinations[i];
        } else {
            destinations[key_table_index(table, source)] = 0;
        }
        memcpy(place, held, entry_size);
    }
    free(destinations);
}

/* Keeps the first `most` entries, in order. */
static void entries_sort(struct key_table *table, bool by_rank, size_t most)
{
    struct ranked *order = memory_resize(NULL, table->count, sizeof *order);
    for (size_t i = 0; i < table->count; i++) {
        order[i].entry = key_table_at(table, i);
        order[i].rank = by_rank ? key_rank(order[i].entry, table->key_words - 1) : 0;
    }
    ranked_sort(order, table->count, table->key_words);
    entries_arrange(table, order, MIN(table->count, most));
    table->count = MIN(table->count, most);
    key_table_unindex(table);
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

static struct fixed_weight point_key(const struct cloud *points, size_t index, uint64_t *key)
{
    struct fixed_weight weight = weight_fix(points->weights[index], 1);
    for (size_t j = 0; j < points->dimensions; j++)
        key[j] = word_of_double(cloud_point(points, index)[j] + 0.0); /* -0 becomes 0 */
    key[points->dimensions] = weight.class;
    return weight;
}

/* First finds the points that may be in the sample, so that the waits for their slots overlap. */
static void sample_add_block(struct summary *summary, const struct cloud *points, size_t first)
{
    struct key_table *entries = &summary->entries;
    uint64_t key[DIMENSIONS_MOST + 1];
    size_t admitted[BLOCK_POINTS], count = 0;
    uint32_t hashes[BLOCK_POINTS];
    for (size_t i = first; i < MIN(first + BLOCK_POINTS, points->count); i++) {
        struct fixed_weight weight = point_key(points, i, key);
        sum_add(key_table_get(&summary->totals, &weight.class, 1) + 1, 0, weight.units);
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

void summary_add(struct summary *summary, const struct cloud *points)
{
    for (size_t first = 0; first < points->count; first += BLOCK_POINTS) {
        summary_open(summary);
        if (summary->sample_size)
            sample_add_block(summary, points, first);
        else
            cells_add_block(summary, points, first);
    }
}

wide summary_add_entry(struct summary *summary, const uint64_t *entry, unsigned halvings)
{
    struct key_table *entries = &summary->entries;
    summary_open(summary);
    if (!summary->sample_size)
        return cells_add_entry(summary, entry, halvings);
    if (isfinite(summary->threshold) && key_rank(entry, summary->dimensions) > summary->threshold)
        return 0;
    uint64_t *sums = key_table_get(entries, entry, entries->key_words) + entries->key_words;
    sum_add(sums, 0, sum_get(entry + entries->key_words, 0));
    return sum_get(sums, 0);
}

wide summary_add_total(struct summary *summary, const uint64_t *total)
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
        summary_add_entry(summary, key_table_at(&other->entries, i), other->halvings);
    for (size_t i = 0; i < other->totals.count; i++)
        summary_add_total(summary, key_table_at(&other->totals, i));
    summary_free(other);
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
