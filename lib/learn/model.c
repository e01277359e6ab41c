/* Building a model's trees, and predicting with them. */
#include "learn/model.h"

#include <math.h>

#include "points/stable_math.h"

uint32_t decision_tree_add(struct decision_tree *tree)
{
    tree->nodes = memory_grow(tree->nodes, &tree->capacity, tree->count + 1, sizeof *tree->nodes);
    tree->values = memory_grow(tree->values, &tree->value_capacity, (tree->count + 1) * tree->width,
                               sizeof *tree->values);
    tree->nodes[tree->count] = (struct decision){0};
    memset(tree->values + tree->count * tree->width, 0, tree->width * sizeof *tree->values);
    return (uint32_t)tree->count++;
}

struct decision_tree *model_add_tree(struct model *model, size_t first_output, size_t width)
{
    model->trees = memory_grow(model->trees, &model->tree_capacity, model->tree_count + 1,
                               sizeof *model->trees);
    model->trees[model->tree_count] =
        (struct decision_tree){.first_output = first_output, .width = width};
    return &model->trees[model->tree_count++];
}

void model_truncate(struct model *model, size_t count)
{
    for (; model->tree_count > count; model->tree_count--) {
        free(model->trees[model->tree_count - 1].nodes);
        free(model->trees[model->tree_count - 1].values);
    }
}

static const double *leaf_values(const struct model *model, const struct decision_tree *tree,
                                 const double *row)
{
    const struct decision *node = tree->nodes;
    while (node->left) {
        double value = row[node->feature];
        bool goes_left = model->features[node->feature].is_categorical
                             ? decision_sends_left(node, (unsigned)value)
                         : isnan(value) ? decision_sends_left(node, 0)
                                        : value <= node->threshold;
        node = &tree->nodes[node->left + !goes_left];
    }
    return tree->values + (size_t)(node - tree->nodes) * tree->width;
}

static void softmax(double *values, size_t count)
{
    double most = values[0], sum = 0;
    for (size_t i = 1; i < count; i++)
        most = MAX(most, values[i]);
    for (size_t i = 0; i < count; i++)
        sum += values[i] = stable_exp(values[i] - most);
    for (size_t i = 0; i < count; i++)
        values[i] /= sum;
}

void model_predict(const struct model *model, const double *row, double *values)
{
    memcpy(values, model->base, model_outputs(model) * sizeof *values);
    for (size_t at = 0; at < model->tree_count; at++) {
        const struct decision_tree *tree = &model->trees[at];
        const double *leaf = leaf_values(model, tree, row);
        for (size_t i = 0; i < tree->width; i++)
            values[tree->first_output + i] += leaf[i];
    }
    if (model->link == MODEL_LOGISTIC) {
        values[1] = values[0];
        values[0] = 0;
    }
    if (model->link == MODEL_LOGISTIC || model->link == MODEL_SOFTMAX)
        softmax(values, model->classes.count);
}

void model_importances(const struct model *model, double *shares, int64_t *splits)
{
    double total = 0;
    for (size_t at = 0; at < model->tree_count; at++) {
        for (size_t i = 0; i < model->trees[at].count; i++) {
            const struct decision *node = &model->trees[at].nodes[i];
            if (!node->left)
                continue;
            shares[node->feature] += node->gain;
            splits[node->feature]++;
            total += node->gain;
        }
    }
    for (size_t i = 0; total > 0 && i < model->feature_count; i++)
        shares[i] /= total;
}

void model_free(struct model *model)
{
    model_truncate(model, 0);
    for (size_t i = 0; i < model->feature_count; i++) {
        free(model->features[i].name);
        map_free(&model->features[i].categories);
    }
    map_free(&model->classes);
    free(model->target);
    free(model->features);
    free(model->base);
    free(model->trees);
    free(model->curve);
    *model = (struct model){0};
}
