/* Choosing classes, features and the edges of bins, and putting rows into the bins. */
#include "learn/bins.h"

#include <ctype.h>
#include <strings.h>

#include "learn/cell.h"
#include "table/order.h"
#include "table/value.h"

enum {
    /* Whole numbers that count up from 0 or 1 to at most this are taken for classes. */
    NUMBERED_CLASSES_MAX = 20,
    /* A column of words may have so many different numbers among them; more mean a stray word. */
    NUMBERS_AMONG_WORDS_MAX = 32,
    IDENTIFIER_ROWS_MIN = 20,
    CATEGORY_BINS_MAX = FEATURE_BINS_MAX - 1,
};

static uint64_t count_at(const struct map *counts, size_t index)
{
    return *(const uint64_t *)map_value(counts, index);
}

static int names_compare(const void *a, const void *b, void *counts)
{
    return text_compare(map_key(counts, *(const size_t *)a), map_key(counts, *(const size_t *)b));
}

static int counts_compare(const void *a, const void *b, void *counts)
{
    uint64_t first = count_at(counts, *(const size_t *)a),
             second = count_at(counts, *(const size_t *)b);
    return first != second ? (first > second ? -1 : 1) : names_compare(a, b, counts);
}

/* Adds the `most` commonest names, in the order of values. */
static void commonest_add(struct map *names, struct map *counts, size_t most)
{
    size_t *order = memory_new(counts->count, sizeof *order), kept = MIN(counts->count, most);
    for (size_t i = 0; i < counts->count; i++)
        order[i] = i;
    qsort_r(order, counts->count, sizeof *order, counts_compare, counts);
    qsort_r(order, kept, sizeof *order, names_compare, counts);
    for (size_t i = 0; i < kept; i++)
        map_add(names, map_key(counts, order[i]));
    free(order);
}

static int stray_word_error(const struct dataset *dataset, size_t column, const char *name,
                            const char *remedy, struct error *error)
{
    const struct error *place = dataset_first_word(dataset, column);
    if (place)
        return error_set(error, "%s; %s", place->text, remedy);
    return error_set(error, "column %s has both numbers and words; %s", name, remedy);
}

/* So many amounts are a number that could not be read, and as names would teach nothing. */
static bool words_are_amounts(const struct column_profile *column, size_t few)
{
    size_t count = 0;
    for (size_t i = 0; i < column->words.count; i++)
        count += text_amount(map_key(&column->words, i), &(double){0}) != AMOUNT_NONE ||
                 text_is_numeral(map_key(&column->words, i));
    return count > few && count > column->words.count - count;
}

/* Whether all that is no number among a target's values stands for a missing one. */
static bool words_are_gaps(const struct column_profile *target)
{
    uint64_t count = 0;
    for (size_t i = 0; i < target->words.count; i++)
        count += word_means_missing(map_key(&target->words, i)) ? count_at(&target->words, i) : 0;
    return target->number_count && count == target->word_count;
}

static bool looks_like_classes(const struct column_profile *target)
{
    size_t count = target->words.count;
    return target->word_count || count == 2 ||
           (!target->has_fraction && count <= NUMBERED_CLASSES_MAX &&
            (target->least == 0 || target->least == 1) &&
            target->most - target->least + 1 == (double)count);
}

int classes_choose(struct model *model, const struct column_profile *target, enum train_task task,
                   const struct dataset *dataset, struct error *error)
{
    model->target = memory_string(target->name);
    bool is_mostly_numbers =
        (target->number_count > target->word_count && target->words.count > NUMBERED_CLASSES_MAX) ||
        words_are_gaps(target) || words_are_amounts(target, NUMBERED_CLASSES_MAX);
    if (target->word_count && (task == TASK_REGRESS || (task == TASK_AUTO && is_mostly_numbers)))
        return stray_word_error(dataset, dataset->names.count, target->name,
                                "--objective classify takes every value for a class", error);
    if (target->words.count == 1)
        return error_set(error, "the target %s has only one class, %s: there is nothing to learn",
                         target->name, map_key(&target->words, 0).data);
    if (task == TASK_REGRESS || (task == TASK_AUTO && !looks_like_classes(target)))
        return 0;
    if (target->words.count > CLASSES_MAX)
        return error_set(error, "the target %s has more than the limit of %d classes", target->name,
                         CLASSES_MAX);
    struct map counts = target->words;
    commonest_add(&model->classes, &counts, CLASSES_MAX);
    return 0;
}

static bool has_real_words(const struct column_profile *column)
{
    for (size_t i = 0; i < column->words.count; i++)
        if (column->is_categorical || column->number_count == 0 ||
            !word_means_missing(map_key(&column->words, i)))
            return true;
    return false;
}

struct weighted_value {
    double value;
    uint64_t count;
};

static int values_compare(const void *left, const void *right)
{
    const struct weighted_value *a = left, *b = right;
    return (a->value > b->value) - (a->value < b->value);
}

/* The column's numbers in order. The least, which is often common, is added if it was not sampled.
 */
static struct weighted_value *values_sorted(const struct column_profile *column, size_t *count)
{
    struct weighted_value *values = memory_new(column->numbers.count + 1, sizeof *values);
    double least = column->least;
    uint64_t total = 0;
    for (*count = 0; *count < column->numbers.count; ++*count) {
        values[*count].value = column_profile_number(column, *count);
        total += values[*count].count = count_at(&column->numbers, *count);
    }
    if (*count && map_find(&column->numbers, MAP_KEY(least)) == MAP_ABSENT)
        values[(*count)++] = (struct weighted_value){least, total};
    qsort(values, *count, sizeof *values, values_compare);
    return values;
}

static bool all_are_single(const struct map *counts)
{
    for (size_t i = 0; i < counts->count; i++)
        if (count_at(counts, i) > 1)
            return false;
    return true;
}

static bool name_is_index(const char *name)
{
    static const char *const names[] = {"", "id", "index", "idx", "row", "rowid", "Unnamed: 0"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(name, names[i]) == 0)
            return true;
    return false;
}

static bool name_is_identifier(const char *name)
{
    size_t length = strlen(name);
    return name_is_index(name) || (length > 2 && (strcasecmp(name + length - 3, "_id") == 0 ||
                                                  strcmp(name + length - 2, "Id") == 0 ||
                                                  strcmp(name + length - 2, "ID") == 0));
}

/* Whether the numbers could count the rows of several files: none is commoner than a lower one. */
static bool counts_rows_of_parts(const struct column_profile *column)
{
    size_t count;
    struct weighted_value *values = values_sorted(column, &count);
    bool counts =
        count >= IDENTIFIER_ROWS_MIN && (column->least == 0 || column->least == 1) &&
        (count >= PROFILE_NUMBERS_MAX || column->most - column->least + 1 == (double)count);
    for (size_t i = 1; counts && i < count; i++)
        counts = values[i].count <= values[i - 1].count;
    free(values);
    return counts;
}

/* The values are words that never recur, or whole numbers that count rows or are called ids. */
static bool is_identifier(const struct profile *profile, size_t index)
{
    const struct column_profile *column = &profile->columns[index];
    bool is_many = profile->row_count >= IDENTIFIER_ROWS_MIN;
    if (column->is_named || column->has_fraction)
        return false;
    if (column->words.count > PROFILE_WORDS_MAX)
        return true;
    if (column->word_count > column->number_count)
        return all_are_single(&column->words) && (is_many || name_is_identifier(column->name));
    /* The reader calls a first column without a name c1, as it does where there is no header. */
    const char *target = profile->target.name;
    bool is_unnamed =
        strcmp(column->name, "c1") == 0 && !(*target == 'c' && isdigit((unsigned char)target[1]));
    if ((is_unnamed || name_is_index(column->name)) && counts_rows_of_parts(column))
        return true;
    bool counts_rows = index == 0 && profile->column_count > 1 && is_many && column->least <= 1 &&
                       column->most - column->least + 1 == (double)profile->row_count;
    /* Doubles cannot tell huge ids apart, so those may seem to recur. */
    return (counts_rows || name_is_identifier(column->name)) &&
           (all_are_single(&column->numbers) || column->most > 0x1p53);
}

/* Bins have about equal numbers of rows, and a value that would fill one has it to itself. */
static size_t edges_choose(const struct column_profile *column, double *edges)
{
    size_t count, edge_count = 0;
    struct weighted_value *values = values_sorted(column, &count);
    uint64_t rest = 0, held = 0;
    for (size_t i = 0; i < count; i++)
        rest += values[i].count;
    for (size_t i = 0; i + 1 < count && edge_count + 1 < CATEGORY_BINS_MAX; i++) {
        uint64_t bins_left = CATEGORY_BINS_MAX - edge_count;
        held += values[i].count;
        if (count - i > bins_left && MAX(held, values[i + 1].count) * bins_left < rest)
            continue;
        double middle = feature_round((values[i].value + values[i + 1].value) / 2);
        edges[edge_count++] = middle < values[i + 1].value ? middle : values[i].value;
        rest -= held;
        held = 0;
    }
    for (size_t i = edge_count; i < FEATURE_BINS_MAX; i++)
        edges[i] = INFINITY;
    free(values);
    return edge_count;
}

static void categories_choose(struct feature *feature, struct column_profile *column)
{
    struct buffer scratch = {0};
    for (size_t i = 0; i < column->numbers.count; i++) {
        double value = column_profile_number(column, i);
        *(uint64_t *)map_get(&column->words, category_of_number(value, &scratch)) +=
            count_at(&column->numbers, i);
    }
    commonest_add(&feature->categories, &column->words, CATEGORY_BINS_MAX);
    buffer_free(&scratch);
}

int features_choose(struct model *model, struct binning *binning, struct profile *profile,
                    const struct dataset *dataset, struct error *error)
{
    model->features = memory_new(profile->column_count, sizeof *model->features);
    binning->features = memory_new(profile->column_count, sizeof *binning->features);
    for (size_t i = 0; i < profile->column_count; i++) {
        struct column_profile *column = &profile->columns[i];
        column_profile_trim(column);
        if (is_identifier(profile, i)) {
            column_list_add(&binning->left_out, span_of(column->name));
            continue;
        }
        bool is_categorical = has_real_words(column);
        if (column->words.count > PROFILE_WORDS_MAX)
            return error_set(error, "column %s has more than the limit of %d categories",
                             column->name, PROFILE_WORDS_MAX);
        if (is_categorical && !column->is_categorical &&
            (column->numbers.count > NUMBERS_AMONG_WORDS_MAX ||
             words_are_amounts(column, NUMBERS_AMONG_WORDS_MAX)))
            return stray_word_error(dataset, i, column->name,
                                    "--categorical takes every value for a category, and --exclude "
                                    "leaves the column out",
                                    error);
        struct feature_bins *bins = &binning->features[model->feature_count];
        struct feature *feature = &model->features[model->feature_count++];
        *feature = (struct feature){
            memory_string(column->name), is_categorical, column->is_categorical, {0}};
        if (is_categorical)
            categories_choose(feature, column);
        bins->column = i;
        bins->first = binning->bin_count;
        bins->count = 1 + (is_categorical ? feature->categories.count
                                          : edges_choose(column, bins->edges) + 1);
        binning->bin_count += bins->count;
    }
    return model->feature_count
               ? 0
               : error_set(error, "no column is left to be a feature; name some with -c");
}

unsigned category_bin(const struct feature *feature, struct span name)
{
    uint32_t number = map_find(&feature->categories, name);
    return number == MAP_ABSENT ? 0 : number + 1;
}

/* The searches of several rows go side by side, so that none waits for the one before. */
static void numbers_bin(const uint32_t *cells, const double *large, size_t count,
                        const double *edges, uint8_t *bins)
{
    enum { AT_ONCE = 8 };
    _Static_assert(TRAIN_BLOCK_ROWS % AT_ONCE == 0, "cells past the count can be read");
    for (size_t first = 0; first < count; first += AT_ONCE) {
        size_t below[AT_ONCE] = {0};
        double values[AT_ONCE];
        for (size_t i = 0; i < AT_ONCE; i++)
            values[i] = block_number(cells, large, first + i);
        for (size_t step = FEATURE_BINS_MAX / 2; step; step /= 2) {
#pragma GCC unroll 8
            for (size_t i = 0; i < AT_ONCE; i++)
                below[i] += step * (values[i] > edges[below[i] + step - 1]);
        }
        for (size_t i = 0; i < AT_ONCE && first + i < count; i++)
            bins[(first + i) * GROUP_FEATURES] =
                (uint8_t)(below[i] + feature_cell_is_number(cells[first + i]));
    }
}

static void categories_bin(const uint32_t *cells, const double *large, size_t count,
                           const struct feature *feature, const struct map *words, uint8_t *bins)
{
    struct buffer scratch = {0};
    for (size_t row = 0; row < count; row++) {
        if (feature_cell_is_number(cells[row]))
            bins[row * GROUP_FEATURES] = (uint8_t)category_bin(
                feature, category_of_number(block_number(cells, large, row), &scratch));
        else if (cells[row] != FEATURE_MISSING)
            bins[row * GROUP_FEATURES] =
                (uint8_t)category_bin(feature, map_key(words, cells[row] - FEATURE_WORD));
    }
    buffer_free(&scratch);
}

void block_bin(struct train_block *block, const struct profile *loaded, const struct model *model,
               const struct binning *binning)
{
    block->bins = memory_new(block->count * GROUP_FEATURES,
                             (model->feature_count + GROUP_FEATURES - 1) / GROUP_FEATURES);
    for (size_t i = 0; i < model->feature_count; i++) {
        const struct feature_bins *bins = &binning->features[i];
        const uint32_t *cells = block->cells[bins->column];
        const double *large = block->large[bins->column];
        if (model->features[i].is_categorical)
            categories_bin(cells, large, block->count, &model->features[i],
                           &loaded->columns[bins->column].words, block_feature_bins(block, i));
        else
            numbers_bin(cells, large, block->count, bins->edges, block_feature_bins(block, i));
    }
    block_free_cells(block, loaded->column_count);
    for (size_t row = 0; model->classes.count && row < block->count; row++)
        block->labels[row] =
            (uint16_t)map_find(&model->classes, map_key(&loaded->target.words, block->labels[row]));
}

void binning_free(struct binning *binning)
{
    free(binning->features);
    column_list_free(&binning->left_out);
}
