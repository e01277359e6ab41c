/*
 * The summary of a table from which leaves agree on features, bins and classes. It merges exactly:
 * equal rows give equal contents, however they were divided.
 */
#pragma once

#include "base/cursor.h"
#include "base/map.h"

enum {
    PROFILE_NUMBERS_MAX = 2048,  /* different numbers that are kept of a column */
    PROFILE_WORDS_MAX = 1 << 16, /* different words in a column */
    PROFILE_COLUMNS_MAX = 1 << 16,
    CLASSES_MAX = 256,
};

struct column_profile {
    char *name;
    bool is_named;       /* the user chose it */
    bool is_categorical; /* the user said so, and every value is a word */
    uint64_t number_count, word_count;
    double least, most;
    bool has_fraction;
    /* How often each double was seen, for those whose hash is least. */
    struct map numbers;
    uint64_t hash_limit;
    /* How often each word was seen. A full map has one more than its limit, and counts no more. */
    struct map words;
};

/* All zeros is the profile of no rows. */
struct profile {
    uint64_t row_count;
    double weight_most;
    struct column_profile *columns;
    size_t column_count;
    /* Its words are all its values; its word_count is of those that are no numbers. */
    struct column_profile target;
};

struct column_profile column_profile_new(const char *name);
void column_profile_add_number(struct column_profile *column, double value);
/* Adds a feature's number, unless it is NaN, to the sample too. */
void column_profile_add_feature(struct column_profile *column, double value);
/* One of the numbers of the sample. */
double column_profile_number(const struct column_profile *column, size_t index);
/* Counts a word, and gives its number, which is 0 once there are more than `limit`. */
uint32_t column_profile_add_word(struct column_profile *column, struct span word, uint64_t count,
                                 size_t limit);
/* Drops all but PROFILE_NUMBERS_MAX numbers. It comes before the numbers are read. */
void column_profile_trim(struct column_profile *column);

void profile_encode(struct profile *profile, struct buffer *out);
/* Adds an encoded profile. Other columns are an error; malformed bytes fail the cursor. */
int profile_merge(struct profile *profile, struct cursor *cursor, struct error *error);
void profile_free(struct profile *profile);
