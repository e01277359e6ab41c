/* The rows that one process trains on, in blocks that are each the work of one thread at a time. */
#pragma once

#include "learn/cell.h"
#include "learn/profile.h"
#include "table/columns.h"
#include "table/consumer.h"

enum { TRAIN_BLOCK_ROWS = 1 << 15, GROUP_FEATURES = 4 };

struct train_block {
    size_t count;
    unsigned loader;  /* whose profile numbers the words in `cells` and `labels` */
    uint32_t **cells; /* for each column; replaced by `bins` */
    double **large;   /* likewise: the exact values of large cells, or NULL if it has none */
    double *targets;  /* NaN where the target is no number */
    uint16_t *labels; /* the target's word, and later its class */
    double *weights;  /* NULL if all are 1 */
    uint32_t *hashes; /* of each row's contents, if rows are held out */

    uint8_t *bins;              /* a byte a value: see block_feature_bins */
    double *scores;             /* output by output: the model so far */
    struct gradient *gradients; /* likewise */
    uint16_t *order;            /* the rows, node by node of the tree that is growing */
    struct row_share *ranges;   /* each node's part of `order` */
    size_t range_capacity;
};

/* A cell's number, or NaN. `large` is that of its column. */
static inline double block_number(const uint32_t *cells, const double *large, size_t row)
{
    double value = feature_cell_number(cells[row]);
    return large && feature_is_large(value) ? large[row] : value;
}

/* Frees the cells, once they are in bins. */
void block_free_cells(struct train_block *block, size_t column_count);

/* Features lie in groups, and a group row by row, so a feature's bins are GROUP_FEATURES apart. */
static inline uint8_t *block_feature_bins(const struct train_block *block, size_t feature)
{
    return block->bins + (feature - feature % GROUP_FEATURES) * block->count +
           feature % GROUP_FEATURES;
}

/* What one thread has read. */
struct loader {
    struct profile profile;
    struct train_block *blocks;
    size_t block_count, block_capacity;
    struct error **first_words; /* for each column and the target: where its first word is */
    struct buffer scratch;
};

/* Set the first group of members, and leave the rest zero. */
struct dataset {
    const char *target_name, *weight_name;
    struct column_list chosen, excluded, categorical;
    bool keeps_hashes;

    struct column_list names, given_names; /* of the columns that may be features; for the reader */
    bool has_columns;
    size_t *sources, target_source, weight_source; /* in the current input */
    struct loader *loaders;
    size_t loader_count;
};

/* Takes the rows. A missing target, or a weight that is missing or negative, is an error. */
struct consumer dataset_consumer(struct dataset *dataset);
/* Adds the summary of the rows to a profile. */
int dataset_profile(struct dataset *dataset, struct profile *profile, struct error *error);
/* Where a column's first word is, if this process has one. The target follows the last column. */
const struct error *dataset_first_word(const struct dataset *dataset, size_t column);
void dataset_free(struct dataset *dataset);
