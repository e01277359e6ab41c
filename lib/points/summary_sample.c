/* The sample: the entries that a hash ranks first. */
#include "base/memory.h"
#include "points/summary_entry.h"

/*
 * An entry's rank is a hash that is uniform in (0, 1], over 2^class so that heavy points come
 * first. It is held as its word, which has the same order.
 */
static uint64_t rank_make(const double *point, size_t dimensions, uint64_t class)
{
    uint64_t hash = 0, salt = HASH_GOLDEN;
    for (size_t j = 0; j < dimensions; j++, salt += HASH_GOLDEN)
        hash += hash_mix(word_of_double(point[j] + 0.0) + salt);
    hash = hash_mix(hash + hash_mix(class + salt));
    return word_of_double((double)(int64_t)((hash >> 11) + 1) *
                          double_of_word((1023 - 53 - class) << 52));
}

/* The table keeps each rank as its hash, turned so that the fraction's upper half picks the slot.
 */
enum { TURN = 26 };

static uint64_t hash_of_rank(uint64_t rank)
{
    return rank >> TURN | rank << (64 - TURN);
}

static uint64_t entry_rank(const struct key_table *table, size_t index)
{
    return table->hashes[index] << TURN | table->hashes[index] >> (64 - TURN);
}

/* Orders entries by rank, by position, and then by class. */
static int entry_compare(const void *left, const void *right, void *context)
{
    const struct key_table *table = context;
    size_t i = ((const struct radix_item *)left)->index,
           j = ((const struct radix_item *)right)->index;
    if (entry_rank(table, i) != entry_rank(table, j))
        return entry_rank(table, i) < entry_rank(table, j) ? -1 : 1;
    const uint64_t *a = key_table_at(table, i), *b = key_table_at(table, j);
    int by_position = point_compare((const void *)a, (const void *)b, table->key_words - 1);
    return by_position ? by_position : entry_class(table, a) - entry_class(table, b);
}

/* A radix sort on the ranks' leading bits leaves only short runs to be put in order by comparison.
 */
static struct radix_item *entries_order(struct key_table *table)
{
    enum { LEADING_BITS = 34 };
    struct radix_item *order = memory_resize(NULL, table->count, sizeof *order);
    for (size_t i = 0; i < table->count; i++)
        order[i] = (struct radix_item){entry_rank(table, i) >> (64 - LEADING_BITS), i};
    radix_sort(order, table->count);
    for (size_t first = 0, end = 0; first < table->count; first = end) {
        while (end < table->count && order[end].key == order[first].key)
            end++;
        if (end - first > 1)
            qsort_r(order + first, end - first, sizeof *order, entry_compare, table);
    }
    return order;
}

/* A rank that `count` entries do not exceed, and few more. Its digits are found from the top. */
static uint64_t rank_bound(const struct key_table *table, size_t count)
{
    enum { DIGIT_BITS = 11, LAST_SHIFT = 63 - 3 * DIGIT_BITS };
    uint64_t found = 0;
    for (unsigned shift = 63 - DIGIT_BITS; shift >= LAST_SHIFT; shift -= DIGIT_BITS) {
        uint32_t counts[(1 << DIGIT_BITS) + 1] = {0};
        found <<= DIGIT_BITS;
        for (size_t i = 0; i < table->count; i++)
            counts[MIN((entry_rank(table, i) >> shift) - found, 1 << DIGIT_BITS)]++;
        for (size_t digit = 0; counts[digit] < count; found++)
            count -= counts[digit++];
    }
    return ((found + 1) << LAST_SHIFT) - 1;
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
void sample_settle(struct summary *summary)
{
    struct key_table *entries = &summary->entries;
    if (summary_is_estimate(summary))
        summary_stratify(summary);
    if (summary->stratified)
        strata_settle(&summary->strata);
    struct radix_item *order = entries_order(entries);
    key_table_arrange(entries, order, MIN(entries->count, summary->sample_size + 1));
    free(order);
    if (summary_is_estimate(summary))
        summary->threshold = double_of_word(entry_rank(entries, summary->sample_size));
}

void sample_bound(struct summary *summary)
{
    enum { GROWTH = 16 }; /* wide entries are costly to move, and untouched room costs nothing */
    struct key_table *entries = &summary->entries;
    size_t most = summary->sample_size + summary->sample_size / 4 + BLOCK_POINTS;
    if (entries->count + BLOCK_POINTS > entries->capacity)
        key_table_reserve(entries, MIN(GROWTH * entries->count, most) + 2 * BLOCK_POINTS);
    if (entries->count <= most)
        return;
    summary_stratify(summary);
    uint64_t bound = rank_bound(entries, summary->sample_size + 1);
    summary->threshold = fmin(summary->threshold, double_of_word(bound));
    for (size_t i = entries->count; i--;)
        if (entry_rank(entries, i) > bound)
            key_table_drop(entries, i);
}

static uint128 weight_add(struct key_table *entries, const uint64_t *key, uint64_t rank,
                          uint128 units)
{
    uint64_t *sums = key_table_get_hashed(entries, key, entries->key_words, hash_of_rank(rank)) +
                     entries->key_words;
    sum_add(sums, 0, units);
    return sum_get(sums, 0);
}

/* First finds the points that may be in the sample, so that the waits for their slots overlap. */
void sample_add_block(struct summary *summary, const struct point_set *points, size_t first)
{
    uint64_t key[DIMENSIONS_MAX + 1], ranks[BLOCK_POINTS];
    size_t admitted[BLOCK_POINTS], count = 0, dimensions = points->dimensions;
    for (size_t i = first; i < MIN(first + BLOCK_POINTS, points->count); i++) {
        struct fixed_weight weight = weight_fix(points->weights[i], 1);
        sum_add(key_table_get(&summary->totals, &weight.class, 1) + 1, 0, weight.units);
        if (summary->stratified)
            strata_add(&summary->strata, point_set_point(points, i), points->weights[i]);
        ranks[count] = rank_make(point_set_point(points, i), dimensions, weight.class);
        if (double_of_word(ranks[count]) > summary->threshold)
            continue;
        key_table_prefetch_slot(&summary->entries, (uint32_t)hash_of_rank(ranks[count]));
        admitted[count++] = i;
    }
    for (size_t i = 0; i < count; i++) {
        struct fixed_weight weight = weight_fix(points->weights[admitted[i]], 1);
        const double *point = point_set_point(points, admitted[i]);
        for (size_t j = 0; j < dimensions; j++)
            key[j] = word_of_double(point[j] + 0.0); /* -0 becomes 0 */
        key[dimensions] = weight.class;
        weight_add(&summary->entries, key, ranks[i], weight.units);
    }
}

static uint128 entry_offer(struct summary *summary, const uint64_t *entry, uint64_t rank,
                           bool in_strata)
{
    if (in_strata)
        summary_stratify(summary);
    else if (summary->stratified)
        entry_stratify(summary, entry);
    if (double_of_word(rank) > summary->threshold)
        return 0;
    return weight_add(&summary->entries, entry, rank, sum_get(entry + summary->dimensions + 1, 0));
}

uint128 sample_add_entry(struct summary *summary, const uint64_t *entry, bool in_strata)
{
    size_t dimensions = summary->dimensions;
    return entry_offer(summary, entry,
                       rank_make((const void *)entry, dimensions, entry[dimensions]), in_strata);
}

void sample_merge(struct summary *summary, struct summary *other)
{
    for (size_t i = 0; i < other->entries.count; i++) {
        summary_open(summary);
        entry_offer(summary, key_table_at(&other->entries, i), entry_rank(&other->entries, i),
                    other->stratified);
    }
    strata_merge(&summary->strata, &other->strata);
}
