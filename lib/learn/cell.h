/*
 * One value of a feature in 32 bits: a float, or a NaN that stands for a missing value or for a
 * word. A large number, such as a time, also keeps its double. Training and prediction both read
 * values through here, so they agree on each.
 */
#pragma once

#include <float.h>
#include <math.h>

#include "table/batch.h"

/* Word number n is FEATURE_WORD + n. */
enum { FEATURE_MISSING = 0x7fc00000, FEATURE_WORD };

static inline bool feature_cell_is_number(uint32_t cell)
{
    return cell < FEATURE_MISSING || cell > INT32_MAX;
}

static inline float feature_cell_number(uint32_t cell)
{
    float value;
    memcpy(&value, &cell, sizeof value);
    return value;
}

/* Both zeros are one value, and what is too large for a float is the largest float. */
static inline uint32_t feature_cell_of(double value)
{
    if (isnan(value))
        return FEATURE_MISSING;
    float narrow = (float)(value > FLT_MAX ? FLT_MAX : value < -FLT_MAX ? -FLT_MAX : value) + 0.0F;
    uint32_t cell;
    memcpy(&cell, &narrow, sizeof cell);
    return cell;
}

/* Whether its float is from 2^24 up, where floats lack some whole numbers. */
static inline bool feature_is_large(double value)
{
    return fabs(value) >= 0x1p24 - 0.5;
}

/* What a feature keeps of a number: its float, or all of it if it is large. */
static inline double feature_round(double value)
{
    double narrow = feature_cell_number(feature_cell_of(value));
    return feature_is_large(narrow) && fabs(narrow) < FLT_MAX ? value : narrow;
}

/* A value of a batch that was read, rounded so. It is NaN if it is missing or a word. */
double feature_read(const struct batch *batch, const struct column *column, size_t row,
                    bool *is_word);
/* Appends the fewest digits that feature_round turns into this value. */
void feature_put(struct buffer *out, double value);
/* The name of a number as a category. It lasts until `scratch` changes. */
struct span category_of_number(double value, struct buffer *scratch);
/* The name of a value as a category or class: 1 and 1.0 are one. Empty if it is missing. */
struct span category_read(const struct column *column, size_t row, struct buffer *scratch);
/* Whether a word, among numbers, stands for a missing value: ?, n/a, null or none. */
bool word_means_missing(struct span word);
