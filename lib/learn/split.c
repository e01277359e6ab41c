/* The search for a split: each feature's bins are put in an order, and every cut of it is tried. */
#include "learn/split.h"

#include <float.h>
#include <math.h>

struct split_search {
    const struct split_rules *rules;
    const struct bin_sum *totals;
    struct decision *best;
    struct bin_sum *best_left;
    uint32_t feature;
    const struct bin_sum *bins; /* the feature's, in the first histogram */
    uint8_t order[FEATURE_BINS_MAX];
    size_t count;
};

/* The fall in the loss. Means that differ only by rounding give none. */
static double split_gain(const struct split_search *search, const struct bin_sum *left)
{
    double gain = 0;
    for (size_t k = 0; k < search->rules->width; k++) {
        struct bin_sum right = search->totals[k];
        bin_sum_add(&right, left[k], -1);
        double first = (double)left[k].gradient * (double)right.hessian,
               second = (double)right.gradient * (double)left[k].hessian;
        if (fabs(first - second) > 1e-12 * fabs(first + second))
            gain += (first - second) * (first - second) /
                    ((double)left[k].hessian * (double)right.hessian *
                     (double)search->totals[k].hessian);
    }
    return gain;
}

/* Tries each cut of the order. Returns the number of bins on the left if one is the best so far. */
static size_t cuts_try(const struct split_search *search)
{
    const struct split_rules *rules = search->rules;
    struct bin_sum left[CLASSES_MAX];
    memset(left, 0, rules->width * sizeof *left);
    size_t best = 0;
    for (size_t i = 0; i + 1 < search->count; i++) {
        for (size_t k = 0; k < rules->width; k++)
            bin_sum_add(&left[k], search->bins[k * rules->binning->bin_count + search->order[i]],
                        1);
        if (left->rows < rules->rows_least || left->hessian < rules->hessian_least)
            continue;
        if (left->rows > search->totals->rows - rules->rows_least ||
            left->hessian > search->totals->hessian - rules->hessian_least)
            break;
        double gain = split_gain(search, left);
        if (gain > search->best->gain) {
            search->best->gain = gain;
            memcpy(search->best_left, left, rules->width * sizeof *left);
            best = i + 1;
        }
    }
    if (best)
        *search->best = (struct decision){
            .feature = search->feature, .gain = search->best->gain, .rows = search->best->rows};
    return best;
}

static void bin_send_left(struct decision *node, unsigned bin)
{
    node->left_bins[bin / 8] |= (uint8_t)(1 << bin % 8);
}

static bool left_is_larger(const struct split_search *search)
{
    return search->best_left->rows > search->totals->rows - search->best_left->rows;
}

static void order_add_numbers(struct split_search *search, size_t bin_count)
{
    for (size_t bin = 1; bin < bin_count; bin++) {
        search->order[search->count] = (uint8_t)bin;
        search->count += search->bins[bin].rows > 0;
    }
}

/* The threshold is in the middle of the empty bins between the two sides. */
static void numbers_try(struct split_search *search, const struct feature_bins *bins,
                        bool missing_first)
{
    bool has_missing = search->bins[0].rows > 0;
    search->count = 0;
    if (missing_first)
        search->order[search->count++] = 0;
    order_add_numbers(search, bins->count);
    if (has_missing && !missing_first)
        search->order[search->count++] = 0;
    size_t cut = cuts_try(search);
    if (!cut)
        return;
    unsigned low = search->order[cut - 1], high = search->order[cut];
    unsigned last = high == 0 ? (unsigned)bins->count - 1 : low == 0 ? 0 : (low + high - 1) / 2;
    search->best->threshold = last ? fmin(bins->edges[last - 1], FLT_MAX) : -INFINITY;
    for (unsigned bin = 1; bin <= last; bin++)
        bin_send_left(search->best, bin);
    if (has_missing ? missing_first : left_is_larger(search))
        bin_send_left(search->best, 0);
}

static int means_compare(const void *left, const void *right, void *means)
{
    uint8_t a = *(const uint8_t *)left, b = *(const uint8_t *)right;
    double first = ((const double *)means)[a], second = ((const double *)means)[b];
    return first != second ? (first < second ? -1 : 1) : a - b;
}

/* Categories are ordered by one output's mean. Bin 0 is always on the right, as LightGBM has it. */
static void categories_try(struct split_search *search, size_t bin_count, size_t output)
{
    const struct bin_sum *bins = search->bins + output * search->rules->binning->bin_count;
    double means[FEATURE_BINS_MAX];
    double more =
        search->rules->smoothing * (double)search->totals->hessian / (double)search->totals->rows;
    search->count = 0;
    for (size_t bin = 0; bin < bin_count; bin++) {
        if (bins[bin].rows <= 0)
            continue;
        search->order[search->count++] = (uint8_t)bin;
        means[bin] = (double)bins[bin].gradient / fmax((double)bins[bin].hessian + more, 1);
    }
    qsort_r(search->order, search->count, 1, means_compare, means);
    size_t cut = cuts_try(search);
    if (!cut)
        return;
    bool swaps = bins[0].rows > 0 ? memchr(search->order, 0, cut) != NULL : left_is_larger(search);
    for (size_t i = swaps ? cut : 0; i < (swaps ? search->count : cut); i++)
        bin_send_left(search->best, search->order[i]);
    for (size_t k = 0; swaps && k < search->rules->width; k++) {
        struct bin_sum other = search->totals[k];
        bin_sum_add(&other, search->best_left[k], -1);
        search->best_left[k] = other;
    }
}

bool split_find(const struct split_rules *rules, const struct bin_sum *histograms,
                const struct bin_sum *totals, struct decision *node, struct bin_sum *left)
{
    struct split_search search = {
        .rules = rules, .totals = totals, .best = node, .best_left = left};
    for (; search.feature < rules->model->feature_count; search.feature++) {
        const struct feature_bins *bins = &rules->binning->features[search.feature];
        search.bins = histograms + bins->first;
        if (rules->model->features[search.feature].is_categorical) {
            for (size_t k = 0; k < rules->width; k++)
                categories_try(&search, bins->count, k);
            continue;
        }
        numbers_try(&search, bins, false);
        if (search.bins[0].rows > 0)
            numbers_try(&search, bins, true);
    }
    return node->gain > 0;
}
