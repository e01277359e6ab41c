/* A trained model: its features, its trees, and what training measured. */
#pragma once

#include "base/cursor.h"
#include "base/map.h"

/* Bin 0 of every feature has the missing values, and categories that are rare or were not seen. */
enum { FEATURE_BINS_MAX = 256, DECISION_DEPTH_MAX = 16 };

struct feature {
    char *name;
    bool is_categorical;
    bool reads_words;      /* --categorical named it, so even a number is read as a word */
    struct map categories; /* category n is in bin n + 1 */
};

struct decision {
    uint32_t left; /* the first child, which the second follows; 0 in a leaf */
    uint32_t feature;
    double threshold;                        /* of a numeric feature: values up to it go left */
    uint8_t left_bins[FEATURE_BINS_MAX / 8]; /* a stored numeric split has only bin 0's bit */
    double gain;
    uint64_t rows;
};

/* Nodes are in order of depth. Each has a value for each of the outputs that the tree adds to. */
struct decision_tree {
    size_t first_output, width;
    struct decision *nodes;
    double *values;
    size_t count, capacity, value_capacity;
};

/* How scores become predictions. */
enum model_link {
    MODEL_NUMBER,   /* the one score is the prediction */
    MODEL_SHARES,   /* the scores are the probabilities of the classes: one tree, by Gini's index */
    MODEL_LOGISTIC, /* the one score is the log odds of the second class */
    MODEL_SOFTMAX,
};

/* Mean squared errors after some iterations; of the probabilities, for classes. NaN is unknown. */
struct curve_point {
    double training, held_out;
};

/* All zeros is an empty model. */
struct model {
    enum model_link link;
    char *target;
    struct map classes;
    struct feature *features;
    size_t feature_count;
    double *base; /* each output's score before any tree */
    struct decision_tree *trees;
    size_t tree_count, tree_capacity;
    struct curve_point *curve; /* from 0 iterations on */
    size_t curve_count;
    size_t folds;
    double cv_error; /* the cross-validated mean squared error */
    double cv_score; /* accuracy, or R squared */
};

static inline size_t model_outputs(const struct model *model)
{
    return model->link == MODEL_NUMBER || model->link == MODEL_LOGISTIC ? 1 : model->classes.count;
}

static inline bool decision_sends_left(const struct decision *node, unsigned bin)
{
    return node->left_bins[bin / 8] >> bin % 8 & 1;
}

/* Appends a leaf whose values are zero, and returns its index. */
uint32_t decision_tree_add(struct decision_tree *tree);
/* Appends a tree without nodes. */
struct decision_tree *model_add_tree(struct model *model, size_t first_output, size_t width);
/* Keeps only the first `count` trees. */
void model_truncate(struct model *model, size_t count);

/*
 * Predicts one row, given as a value of feature_read for each numeric feature and a bin for each
 * categorical one. `values` gets the number, or the probability of each class.
 */
void model_predict(const struct model *model, const double *row, double *values);
/* Each feature's share of the gain of all splits, and its number of splits. */
void model_importances(const struct model *model, double *shares, int64_t *splits);

/* tbon-records(5) has the bytes. */
void model_encode(const struct model *model, struct buffer *out);
/* Fills an empty model. Malformed bytes fail the cursor; the model must be freed even so. */
void model_decode(struct model *model, struct cursor *cursor);
void model_free(struct model *model);
