/* The loops over a block's rows that training spends its time in. */
#include "learn/histogram.h"

/* A gradient as one vector, so that a bin takes one addition. */
typedef uint64_t gradient_vector __attribute__((vector_size(sizeof(struct gradient)), may_alias));

void block_set_scores(struct train_block *block, const double *scores, size_t outputs)
{
    if (!block->scores) {
        block->scores = memory_new(block->count * outputs, sizeof *block->scores);
        block->gradients = memory_new(block->count * outputs, sizeof *block->gradients);
        block->order = memory_new(block->count, sizeof *block->order);
    }
    for (size_t k = 0; k < outputs; k++)
        for (size_t row = 0; row < block->count; row++)
            block->scores[k * block->count + row] = scores[k];
}

void block_plant(struct train_block *block)
{
    for (size_t row = 0; row < block->count; row++)
        block->order[row] = (uint16_t)row;
    block->ranges = memory_grow(block->ranges, &block->range_capacity, 1, sizeof *block->ranges);
    block->ranges[0] = (struct row_share){0, (uint32_t)block->count};
}

/* Keeps the rows' order on each side, and has no branch that depends on them. Counts the left. */
static uint32_t rows_partition(uint16_t *rows, size_t count, const uint8_t *bins,
                               const struct decision *node)
{
    uint16_t right[TRAIN_BLOCK_ROWS];
    uint8_t bin_goes_left[FEATURE_BINS_MAX], goes_left[TRAIN_BLOCK_ROWS];
    for (unsigned bin = 0; bin < FEATURE_BINS_MAX; bin++)
        bin_goes_left[bin] = decision_sends_left(node, bin);
        /* In a loop of their own, many of these loads are under way at once. */
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        goes_left[i] = bin_goes_left[bins[(size_t)rows[i] * GROUP_FEATURES]];
    size_t left_count = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint16_t row = rows[i];
        size_t step = goes_left[i];
        right[i - left_count] = rows[left_count] = row;
        left_count += step;
    }
    memcpy(rows + left_count, right, (count - left_count) * sizeof *rows);
    return (uint32_t)left_count;
}

void block_follow(struct train_block *block, const struct decision_tree *tree, size_t first)
{
    block->ranges =
        memory_grow(block->ranges, &block->range_capacity, tree->count, sizeof *block->ranges);
    for (size_t at = first; at < tree->count; at++) {
        const struct decision *node = &tree->nodes[at];
        if (!node->left)
            continue;
        struct row_share range = block->ranges[at];
        uint32_t middle =
            range.first + rows_partition(block->order + range.first, range.end - range.first,
                                         block_feature_bins(block, node->feature), node);
        block->ranges[node->left] = (struct row_share){range.first, middle};
        block->ranges[node->left + 1] = (struct row_share){middle, range.end};
    }
}

void block_add_leaves(struct train_block *block, const struct decision_tree *tree)
{
    for (size_t at = 0; at < tree->count; at++) {
        for (size_t k = 0; !tree->nodes[at].left && k < tree->width; k++) {
            double *scores = block->scores + (tree->first_output + k) * block->count;
            double value = tree->values[at * tree->width + k];
            for (size_t i = block->ranges[at].first; i < block->ranges[at].end; i++)
                scores[block->order[i]] += value;
        }
    }
}

/* Adds some rows to the bins of the first `width` features of a group. */
static inline __attribute__((always_inline)) void
group_add(const uint16_t *rows, size_t count, const uint8_t *bins, const gradient_vector *gradients,
          const struct feature_bins *features, size_t width, struct gradient *histogram)
{
    gradient_vector *sums[GROUP_FEATURES];
    for (size_t j = 0; j < width; j++)
        sums[j] = (gradient_vector *)histogram + features[j].first;
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        uint32_t word;
        memcpy(&word, bins + (size_t)rows[i] * GROUP_FEATURES, sizeof word);
        gradient_vector gradient = gradients[i];
#pragma GCC unroll 4
        for (size_t j = 0; j < width; j++)
            sums[j][word >> 8 * j & 0xff] += gradient;
    }
}

/* The gradients of the nodes' rows, one node after the other. The root's are in order already. */
static const gradient_vector *gradients_gather(const struct train_block *block,
                                               const struct histogram_job *job)
{
    const struct gradient *all = block->gradients + job->output * block->count;
    struct gradient *to = job->scratch;
    if (job->nodes[0].node == 0)
        return (const gradient_vector *)all;
    for (size_t at = 0; at < job->node_count; at++)
        for (struct row_share range = block->ranges[job->nodes[at].node]; range.first < range.end;
             range.first++)
            *to++ = all[block->order[range.first]];
    return (const gradient_vector *)job->scratch;
}

/* A group's bins stay in the second-level cache for all the nodes, and its sums in the first. */
void block_histograms(const struct train_block *block, const struct histogram_job *job)
{
    const gradient_vector *gathered = gradients_gather(block, job);
    for (size_t first = 0; first < job->feature_count; first += GROUP_FEATURES) {
        const uint8_t *bins = block_feature_bins(block, first);
        const struct feature_bins *features = job->binning->features + first;
        const gradient_vector *gradients = gathered;
        /* Reading the group from end to end brings it into the cache sooner than rows would. */
        for (size_t at = 0; job->nodes[0].node && at < block->count * GROUP_FEATURES; at += 64)
            __builtin_prefetch(bins + at, 0, 2);
        for (size_t at = 0; at < job->node_count; at++) {
            struct row_share range = block->ranges[job->nodes[at].node];
            const uint16_t *rows = block->order + range.first;
            size_t count = range.end - range.first, width = job->feature_count - first;
            struct gradient *histogram = job->histograms + at * job->node_stride;
            if (width >= GROUP_FEATURES)
                group_add(rows, count, bins, gradients, features, GROUP_FEATURES, histogram);
            else
                group_add(rows, count, bins, gradients, features, width, histogram);
            gradients += count;
        }
    }
}
