/* A model in forms for people and for other programs. */
#pragma once

#include "learn/model.h"
#include "table/builder.h"

/* Appends LightGBM's text format. A category's code is its place in the feature's list, from 0. */
void model_put_lightgbm(const struct model *model, struct buffer *out);
/* Appends the first `count` trees in Graphviz's language. */
void model_put_dot(const struct model *model, size_t count, struct buffer *out);

/* Each gives a new table. The nodes of the first `count` trees: */
struct builder *model_nodes_table(const struct model *model, size_t count);
/* The errors after each iteration: */
struct builder *model_curve_table(const struct model *model);
/* And the cross-validated scores, for a model that has folds: */
struct builder *model_scores_table(const struct model *model);
