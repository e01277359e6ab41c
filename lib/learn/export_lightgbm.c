/* A model in LightGBM's text format. */
#include <float.h>
#include <math.h>

#include "base/number.h"
#include "learn/cell.h"
#include "learn/export.h"
#include "output/escape.h"

enum {
    CATEGORICAL = 1,
    MISSING_GOES_LEFT = 2,
    MISSING_IS_NAN = 8,
    SET_WORDS = FEATURE_BINS_MAX / 32
};

/* Each of these lines has a word for each split, or for each leaf, or for each set of categories.
 */
enum {
    FEATURES,
    GAINS,
    THRESHOLDS,
    TYPES,
    LEFTS,
    RIGHTS,
    SPLIT_ROWS,
    VALUES,
    LEAF_ROWS,
    BOUNDARIES,
    SETS,
    LINES
};
static const char *const keys[LINES] = {
    "split_feature",  "split_gain", "threshold",  "decision_type",  "left_child",   "right_child",
    "internal_count", "leaf_value", "leaf_count", "cat_boundaries", "cat_threshold"};

static void word_put(struct buffer *line, double value)
{
    if (line->length)
        buffer_put_u8(line, ' ');
    number_put_double(line, value);
}

/* LightGBM does not round small numbers: this is the largest double that rounds to the threshold.
 */
static double threshold_widen(double threshold)
{
    if (!(fabs(threshold) < FLT_MAX))
        return copysign(DBL_MAX, threshold);
    if (feature_is_large(threshold))
        return threshold;
    double middle = (threshold + nextafterf((float)threshold, INFINITY)) / 2;
    return (float)middle <= threshold ? middle : nextafter(middle, -INFINITY);
}

static void split_put(const struct model *model, const struct decision *node, size_t *set_count,
                      struct buffer *lines)
{
    word_put(&lines[FEATURES], node->feature);
    word_put(&lines[SPLIT_ROWS], fmin((double)node->rows, INT32_MAX));
    if (!model->features[node->feature].is_categorical) {
        word_put(&lines[THRESHOLDS], threshold_widen(node->threshold));
        word_put(&lines[TYPES],
                 MISSING_IS_NAN + (decision_sends_left(node, 0) ? MISSING_GOES_LEFT : 0));
        return;
    }
    uint32_t set[SET_WORDS] = {0};
    for (unsigned code = 0; code + 1 < FEATURE_BINS_MAX; code++)
        set[code / 32] |= (uint32_t)decision_sends_left(node, code + 1) << code % 32;
    for (size_t i = 0; i < SET_WORDS; i++)
        word_put(&lines[SETS], set[i]);
    word_put(&lines[THRESHOLDS], (double)(*set_count)++);
    word_put(&lines[BOUNDARIES], (double)(*set_count * SET_WORDS));
    word_put(&lines[TYPES], MISSING_IS_NAN + CATEGORICAL);
}

/* LightGBM has no base score, so the first trees hold it; and no shares, but it has their logs. */
static double leaf_value(const struct model *model, size_t tree, size_t node, size_t k)
{
    const struct decision_tree *from = &model->trees[tree];
    double value = from->values[node * from->width + k];
    if (model->link == MODEL_SHARES)
        return log(fmax(value, 1e-15));
    return value + (tree < model_outputs(model) ? model->base[from->first_output] : 0);
}

static void tree_put(const struct model *model, size_t at, size_t k, struct buffer *out)
{
    const struct decision_tree *tree = &model->trees[at];
    struct buffer lines[LINES] = {0};
    double *numbers =
        memory_new(tree->count, sizeof *numbers); /* splits from 0, leaves from -1 down */
    size_t split_count = 0, leaf_count = 0, set_count = 0;
    for (size_t i = 0; i < tree->count; i++)
        numbers[i] = tree->nodes[i].left ? (double)split_count++ : -(double)++leaf_count;
    word_put(&lines[BOUNDARIES], 0);
    for (size_t i = 0; i < tree->count; i++) {
        const struct decision *node = &tree->nodes[i];
        if (node->left) {
            split_put(model, node, &set_count, lines);
            word_put(&lines[GAINS], fmin(node->gain, FLT_MAX));
            word_put(&lines[LEFTS], numbers[node->left]);
            word_put(&lines[RIGHTS], numbers[node->left + 1]);
        } else {
            word_put(&lines[VALUES], leaf_value(model, at, i, k));
            word_put(&lines[LEAF_ROWS], fmin((double)node->rows, INT32_MAX));
        }
    }
    buffer_printf(out, "Tree=%zu\nnum_leaves=%zu\nnum_cat=%zu\n", at * tree->width + k, leaf_count,
                  set_count);
    for (size_t i = 0; i < LINES; i++) {
        if (i < BOUNDARIES || set_count)
            buffer_printf(out, "%s=%s\n", keys[i], buffer_string(&lines[i]));
        buffer_free(&lines[i]);
    }
    buffer_put_text(out, "shrinkage=1\n\n\n");
    free(numbers);
}

/* Names are parted by blanks, and LightGBM refuses the punctuation of JSON in them. */
static void features_put(const struct model *model, struct buffer *out)
{
    buffer_put_text(out, "feature_names=");
    for (size_t i = 0; i < model->feature_count; i++) {
        const char *name = *model->features[i].name ? model->features[i].name : "_";
        buffer_put_text(out, i ? " " : "");
        for (; *name; name++)
            buffer_put_u8(out, (unsigned char)*name <= ' ' || strchr("\",:[]{}", *name)
                                   ? '_'
                                   : (uint8_t)*name);
    }
    buffer_put_text(out, "\nfeature_infos=");
    for (size_t i = 0; i < model->feature_count; i++)
        buffer_put_text(out, i ? " none" : "none");
    buffer_put_text(out, "\n\n");
}

/* With this line, LightGBM finds the codes of a data frame's categories by their names. */
static void categories_put(const struct model *model, struct buffer *out)
{
    const char *before = "";
    buffer_put_text(out, "pandas_categorical:[");
    for (const struct feature *feature = model->features;
         feature < model->features + model->feature_count; feature++) {
        if (!feature->is_categorical)
            continue;
        buffer_printf(out, "%s[", before);
        for (size_t i = 0; i < feature->categories.count; i++) {
            buffer_put_text(out, i ? ", " : "");
            escape_json(out, map_key(&feature->categories, i));
        }
        buffer_put_u8(out, ']');
        before = ", ";
    }
    buffer_put_text(out, "]\n");
}

void model_put_lightgbm(const struct model *model, struct buffer *out)
{
    size_t outputs = model_outputs(model);
    buffer_printf(out,
                  "tree\nversion=v4\nnum_class=%zu\nnum_tree_per_iteration=%zu\nlabel_index=0\nmax_"
                  "feature_idx=%zu\n",
                  outputs, outputs, model->feature_count - 1);
    if (outputs > 1)
        buffer_printf(out, "objective=multiclass num_class:%zu\n", outputs);
    else
        buffer_put_text(out, model->link == MODEL_NUMBER ? "objective=regression\n"
                                                         : "objective=binary sigmoid:1\n");
    features_put(model, out);
    for (size_t at = 0; at < model->tree_count; at++)
        for (size_t k = 0; k < model->trees[at].width; k++)
            tree_put(model, at, k, out);
    buffer_put_text(out, "end of trees\n\n");
    categories_put(model, out);
}
