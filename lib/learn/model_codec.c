/* A model as bytes, and back. */
#include "learn/cell.h"
#include "learn/model.h"
#include "learn/profile.h"

enum { MODEL_VERSION = 1 };
enum { SPLIT_MISSING_LEFT = 1, SPLIT_DOUBLE = 2 };

static void names_encode(const struct map *names, struct buffer *out)
{
    buffer_put_varint(out, names->count);
    for (size_t i = 0; i < names->count; i++)
        buffer_put_span(out, map_key(names, i));
}

static void threshold_encode(const struct decision *node, struct buffer *out)
{
    float narrow = (float)node->threshold;
    bool is_wide = narrow != node->threshold;
    buffer_put_u8(out, (decision_sends_left(node, 0) ? SPLIT_MISSING_LEFT : 0) |
                           (is_wide ? SPLIT_DOUBLE : 0));
    if (is_wide)
        buffer_put_double(out, node->threshold);
    else
        buffer_put(out, &narrow, sizeof narrow);
}

static void tree_encode(const struct model *model, const struct decision_tree *tree,
                        struct buffer *out)
{
    buffer_put_varint(out, tree->first_output);
    for (size_t at = 0; at < tree->count; at++) {
        const struct decision *node = &tree->nodes[at];
        buffer_put_varint(out, node->rows);
        buffer_put(out, tree->values + at * tree->width, tree->width * sizeof *tree->values);
        buffer_put_varint(out, node->left ? node->feature + 1 : 0);
        if (!node->left)
            continue;
        buffer_put_double(out, node->gain);
        if (model->features[node->feature].is_categorical)
            buffer_put(out, node->left_bins, sizeof node->left_bins);
        else
            threshold_encode(node, out);
    }
}

void model_encode(const struct model *model, struct buffer *out)
{
    buffer_put_u8(out, MODEL_VERSION);
    buffer_put_u8(out, (uint8_t)model->link);
    buffer_put_span(out, span_of(model->target));
    names_encode(&model->classes, out);
    buffer_put_varint(out, model->feature_count);
    for (size_t i = 0; i < model->feature_count; i++) {
        buffer_put_span(out, span_of(model->features[i].name));
        buffer_put_u8(out, model->features[i].is_categorical + model->features[i].reads_words);
        names_encode(&model->features[i].categories, out);
    }
    buffer_put(out, model->base, model_outputs(model) * sizeof *model->base);
    buffer_put_varint(out, model->tree_count);
    for (size_t i = 0; i < model->tree_count; i++)
        tree_encode(model, &model->trees[i], out);
    buffer_put_varint(out, model->curve_count);
    buffer_put(out, model->curve, model->curve_count * sizeof *model->curve);
    buffer_put_varint(out, model->folds);
    buffer_put_double(out, model->cv_error);
    buffer_put_double(out, model->cv_score);
}

static char *name_decode(struct cursor *cursor)
{
    struct span name = cursor_span(cursor);
    return memory_copy(name.length ? name.data : "", name.length);
}

static void names_decode(struct map *names, size_t most, struct cursor *cursor)
{
    size_t count = cursor_bounded(cursor, most);
    for (size_t i = 0; i < count && !cursor->failed; i++)
        if (map_add(names, cursor_span(cursor)) != i)
            cursor_fail(cursor);
}

static double finite_decode(struct cursor *cursor)
{
    double value = cursor_double(cursor);
    if (!isfinite(value))
        cursor_fail(cursor);
    return value;
}

static void features_decode(struct model *model, struct cursor *cursor)
{
    model->feature_count = cursor_count(cursor);
    model->features = memory_new(model->feature_count, sizeof *model->features);
    for (size_t i = 0; i < model->feature_count && !cursor->failed; i++) {
        struct feature *feature = &model->features[i];
        feature->name = name_decode(cursor);
        unsigned kind = (unsigned)cursor_bounded(cursor, 2);
        feature->is_categorical = kind > 0;
        feature->reads_words = kind == 2;
        names_decode(&feature->categories, kind ? FEATURE_BINS_MAX - 1 : 0, cursor);
    }
}

static void threshold_decode(struct decision *node, struct cursor *cursor)
{
    uint8_t flags = cursor_u8(cursor);
    node->left_bins[0] = flags & SPLIT_MISSING_LEFT;
    node->threshold =
        flags & SPLIT_DOUBLE ? cursor_double(cursor) : feature_cell_number(cursor_u32(cursor));
}

/* Each split adds its two children to the end, so the tree is whole when every node is read. */
static void tree_decode(struct model *model, struct cursor *cursor)
{
    size_t outputs = model_outputs(model), width = model->link == MODEL_SHARES ? outputs : 1;
    struct decision_tree *tree =
        model_add_tree(model, cursor_bounded(cursor, outputs - width), width);
    decision_tree_add(tree);
    for (size_t at = 0; at < tree->count && !cursor->failed; at++) {
        struct decision node = {.rows = cursor_bounded(cursor, INT64_MAX)};
        for (size_t i = 0; i < width; i++)
            tree->values[at * width + i] = finite_decode(cursor);
        size_t feature = cursor_bounded(cursor, model->feature_count);
        if (feature) {
            node.feature = (uint32_t)feature - 1;
            node.gain = finite_decode(cursor);
            if (model->features[node.feature].is_categorical)
                cursor_copy(cursor, node.left_bins, sizeof node.left_bins);
            else
                threshold_decode(&node, cursor);
            node.left = decision_tree_add(tree);
            decision_tree_add(tree);
        }
        tree->nodes[at] = node;
    }
}

void model_decode(struct model *model, struct cursor *cursor)
{
    if (cursor_u8(cursor) != MODEL_VERSION)
        cursor_fail(cursor);
    model->link = (enum model_link)cursor_bounded(cursor, MODEL_SOFTMAX);
    model->target = name_decode(cursor);
    names_decode(&model->classes,
                 model->link == MODEL_NUMBER     ? 0
                 : model->link == MODEL_LOGISTIC ? 2
                                                 : CLASSES_MAX,
                 cursor);
    if (model->link != MODEL_NUMBER && model->classes.count < 2)
        cursor_fail(cursor);
    features_decode(model, cursor);
    model->base = memory_new(model_outputs(model), sizeof *model->base);
    for (size_t i = 0; i < model_outputs(model); i++)
        model->base[i] = finite_decode(cursor);
    for (size_t left = cursor_count(cursor); left > 0 && !cursor->failed; left--)
        tree_decode(model, cursor);
    model->curve_count = cursor_count(cursor);
    model->curve = memory_new(model->curve_count, sizeof *model->curve);
    cursor_copy(cursor, model->curve, model->curve_count * sizeof *model->curve);
    model->folds = cursor_varint(cursor);
    model->cv_error = cursor_double(cursor);
    model->cv_score = cursor_double(cursor);
}
