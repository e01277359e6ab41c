/* One level of a tree: completing its histograms, splitting its nodes, and opening their children.
 */
#include "learn/grower.h"

#include <math.h>

#include "base/threads.h"
#include "points/stable_math.h"

/* A node of the level that is being split. */
struct candidate {
    uint32_t node;
    const struct bin_sum *histograms;
    struct bin_sum *totals, *left; /* for each output */
    bool splits;
};

struct level {
    struct grower *grower;
    const struct bin_sum *measured;
    struct candidate *candidates; /* by node, from the level's first */
    size_t first;
};

void grower_free(struct grower *grower)
{
    for (size_t i = 0; i < grower->open_count; i++)
        free(grower->open[i].parent);
    free(grower->open);
    grower->open = NULL;
    grower->open_count = 0;
}

void grower_start(struct grower *grower, struct decision_tree *tree)
{
    grower_free(grower);
    grower->tree = tree;
    grower->depth = grower->first_unfollowed = 0;
    grower->open = memory_new(1, sizeof *grower->open);
    grower->open[grower->open_count++].node = decision_tree_add(tree);
}

static void node_fill(const struct grower *grower, uint32_t node, const struct bin_sum *sums)
{
    struct decision_tree *tree = grower->tree;
    tree->nodes[node].rows = (uint64_t)MAX(sums->rows, 0);
    for (size_t k = 0; k < tree->width; k++) {
        double value = sums[k].hessian > 0
                           ? -(double)sums[k].gradient / (double)sums[k].hessian * grower->step
                           : 0;
        value = fmax(-grower->value_most, fmin(value, grower->value_most));
        tree->values[node * tree->width + k] =
            grower->offset ? round_to_step(grower->offset[k] + value, grower->precision) : value;
    }
}

static void candidate_search(const struct level *level, uint32_t node,
                             const struct bin_sum *histograms)
{
    const struct grower *grower = level->grower;
    const struct split_rules *rules = &grower->rules;
    struct candidate *candidate = &level->candidates[node - level->first];
    struct bin_sum *totals = memory_new(2 * rules->width, sizeof *totals);
    *candidate = (struct candidate){node, histograms, totals, totals + rules->width, false};
    for (size_t k = 0; k < rules->width; k++)
        for (size_t bin = 0; bin < rules->binning->features[0].count; bin++)
            bin_sum_add(&totals[k], histograms[k * rules->binning->bin_count + bin], 1);
    if (node == 0)
        node_fill(grower, node, totals);
    candidate->splits =
        totals->rows >= 2 * rules->rows_least && totals->hessian > 0 &&
        split_find(rules, histograms, totals, &grower->tree->nodes[node], candidate->left);
}

static void pair_search(void *context, unsigned worker, size_t index)
{
    (void)worker;
    const struct level *level = context;
    const struct open_node *open = &level->grower->open[index];
    size_t size = grower_node_sums(level->grower);
    const struct bin_sum *measured = level->measured + index * size;
    candidate_search(level, open->node, measured);
    if (!open->parent)
        return;
    for (size_t i = 0; i < size; i++)
        bin_sum_add(&open->parent[i], measured[i], -1);
    candidate_search(level, open->sibling, open->parent);
}

/* Adds the children, and returns whether they are to be split in turn. */
static bool children_add(struct grower *grower, struct candidate *candidate, struct open_node *open)
{
    struct decision_tree *tree = grower->tree;
    uint32_t left = decision_tree_add(tree), right = decision_tree_add(tree);
    tree->nodes[candidate->node].left = left;
    tree->nodes[candidate->node].gain *= grower->gain_unit;
    for (size_t k = 0; k < tree->width; k++)
        bin_sum_add(&candidate->totals[k], candidate->left[k], -1);
    node_fill(grower, left, candidate->left);
    node_fill(grower, right, candidate->totals);
    if (grower->depth == grower->depth_most ||
        MAX(candidate->left->rows, candidate->totals->rows) < 2 * grower->rules.rows_least)
        return false;
    bool left_is_smaller = candidate->left->rows <= candidate->totals->rows;
    *open = (struct open_node){
        left_is_smaller ? left : right, left_is_smaller ? right : left,
        memory_copy(candidate->histograms, grower_node_sums(grower) * sizeof(struct bin_sum))};
    return true;
}

void grower_advance(struct grower *grower, const struct bin_sum *histograms)
{
    size_t first = MIN(grower->open[0].node, grower->open[0].sibling),
           count = grower->tree->count - first;
    struct level level = {grower, histograms, memory_new(count, sizeof *level.candidates), first};
    threads_for(grower->open_count, pair_search, &level);
    struct open_node *open = memory_new(count, sizeof *open);
    size_t open_count = 0;
    grower->depth++;
    for (size_t i = 0; i < count; i++) {
        if (level.candidates[i].splits)
            open_count += children_add(grower, &level.candidates[i], &open[open_count]);
        free(level.candidates[i].totals);
    }
    free(level.candidates);
    grower_free(grower);
    grower->first_unfollowed = first;
    grower->open = open;
    grower->open_count = open_count;
}
