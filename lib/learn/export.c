/* A model's trees and errors as tables, and its trees in Graphviz's language. */
#include "learn/export.h"

#include <float.h>
#include <math.h>

#include "base/number.h"
#include "learn/cell.h"
#include "output/escape.h"
#include "points/stable_math.h"

enum { SHOWN_DIGITS = 6 };

/* The condition under which a row goes left. */
static void rule_put(const struct model *model, const struct decision *node, struct buffer *out)
{
    const struct feature *feature = &model->features[node->feature];
    buffer_put_text(out, feature->name);
    if (feature->is_categorical) {
        const char *before = " in ";
        for (unsigned i = 0; i < feature->categories.count; i++) {
            if (decision_sends_left(node, i + 1)) {
                buffer_printf(out, "%s%s", before, map_key(&feature->categories, i).data);
                before = ", ";
            }
        }
    } else if (fabs(node->threshold) >= FLT_MAX) {
        buffer_put_text(out, node->threshold > 0 ? " is not missing" : " is missing");
    } else {
        buffer_put_text(out, " <= ");
        feature_put(out, node->threshold);
    }
}

/* A single tree's class with its share, or else the number that the tree adds to the score. */
static void value_put(const struct model *model, const struct decision_tree *tree, size_t node,
                      struct buffer *out)
{
    const double *values = tree->values + node * tree->width;
    size_t best = 0;
    for (size_t k = 1; k < tree->width; k++)
        best = values[k] > values[best] ? k : best;
    if (model->link == MODEL_SHARES)
        buffer_printf(out, "%s (%.0f%%)", map_key(&model->classes, best).data, 100 * values[best]);
    else
        number_put_double(out, round_to_digits(values[0], SHOWN_DIGITS));
}

struct builder *model_nodes_table(const struct model *model, size_t count)
{
    enum { TREE, NODE, RULE, YES, NO, MISSING, ROWS, VALUE };
    static const struct field fields[] = {{"tree", COLUMN_INT},  {"node", COLUMN_INT},
                                          {"rule", COLUMN_TEXT}, {"yes", COLUMN_INT},
                                          {"no", COLUMN_INT},    {"missing", COLUMN_INT},
                                          {"rows", COLUMN_INT},  {"value", COLUMN_TEXT}};
    struct builder *rows = builder_new(&(struct table){"decisions", COUNT_OF(fields), fields});
    struct buffer text = {0};
    for (size_t at = 0; at < MIN(count, model->tree_count); at++) {
        for (size_t i = 0; i < model->trees[at].count; i++) {
            const struct decision *node = &model->trees[at].nodes[i];
            builder_int(rows, TREE, (int64_t)at);
            builder_int(rows, NODE, (int64_t)i);
            builder_int(rows, ROWS, (int64_t)node->rows);
            text.length = 0;
            value_put(model, &model->trees[at], i, &text);
            builder_text(rows, VALUE, buffer_span(&text));
            for (size_t column = RULE; !node->left && column <= MISSING; column++)
                builder_missing(rows, column);
            if (!node->left)
                continue;
            text.length = 0;
            rule_put(model, node, &text);
            builder_text(rows, RULE, buffer_span(&text));
            builder_int(rows, YES, node->left);
            builder_int(rows, NO, node->left + 1);
            builder_int(rows, MISSING, node->left + !decision_sends_left(node, 0));
        }
    }
    buffer_free(&text);
    return rows;
}

/* Graphviz would read backslashes and entities in a label. */
static void label_put(struct span text, struct buffer *out)
{
    struct buffer shown = {0};
    escape_terminal(&shown, text);
    for (size_t i = 0; i < shown.length; i++) {
        if (shown.data[i] == '"' || shown.data[i] == '\\')
            buffer_put_u8(out, '\\');
        buffer_put_u8(out, (uint8_t)shown.data[i]);
        if (shown.data[i] == '&')
            buffer_put_text(out, "amp;");
    }
    buffer_free(&shown);
}

void model_put_dot(const struct model *model, size_t count, struct buffer *out)
{
    struct buffer text = {0};
    buffer_put_text(out, "digraph model {\n    node [shape=box];\n");
    for (size_t at = 0; at < MIN(count, model->tree_count); at++) {
        for (size_t i = 0; i < model->trees[at].count; i++) {
            const struct decision *node = &model->trees[at].nodes[i];
            text.length = 0;
            if (node->left)
                rule_put(model, node, &text);
            else
                value_put(model, &model->trees[at], i, &text);
            buffer_printf(out, "    t%zun%zu [label=\"", at, i);
            label_put(buffer_span(&text), out);
            buffer_printf(out, "\\n%llu rows\"%s];\n", (unsigned long long)node->rows,
                          node->left ? "" : ", style=rounded");
            for (unsigned side = 0; node->left && side < 2; side++)
                buffer_printf(out, "    t%zun%zu -> t%zun%u [label=\"%s%s\"];\n", at, i, at,
                              node->left + side, side ? "no" : "yes",
                              decision_sends_left(node, 0) != side ? ", missing" : "");
        }
    }
    buffer_put_text(out, "}\n");
    buffer_free(&text);
}

struct builder *model_curve_table(const struct model *model)
{
    static const struct field fields[] = {
        {"trees", COLUMN_INT}, {"training", COLUMN_FLOAT}, {"held_out", COLUMN_FLOAT}};
    bool has_held_out = model->curve_count && !isnan(model->curve[0].held_out);
    struct builder *rows = builder_new(&(struct table){"learning", 2 + has_held_out, fields});
    for (size_t i = 0; i < model->curve_count; i++) {
        builder_int(rows, 0, (int64_t)i);
        builder_float(rows, 1, round_to_digits(model->curve[i].training, SHOWN_DIGITS));
        if (has_held_out)
            builder_float(rows, 2, round_to_digits(model->curve[i].held_out, SHOWN_DIGITS));
    }
    return rows;
}

struct builder *model_scores_table(const struct model *model)
{
    bool is_number = model->link == MODEL_NUMBER;
    const struct field fields[] = {{"folds", COLUMN_INT},
                                   {is_number ? "r2" : "accuracy", COLUMN_FLOAT},
                                   {is_number ? "rmse" : "brier", COLUMN_FLOAT}};
    struct builder *rows = builder_new(&(struct table){"scores", COUNT_OF(fields), fields});
    builder_int(rows, 0, (int64_t)model->folds);
    builder_float(rows, 1, round_to_digits(model->cv_score, SHOWN_DIGITS));
    builder_float(
        rows, 2,
        round_to_digits(is_number ? sqrt(model->cv_error) : model->cv_error, SHOWN_DIGITS));
    return rows;
}
