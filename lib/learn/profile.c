/* Counting a table's values, and merging the counts. */
#include "learn/profile.h"

#include "base/hash.h"
#include "base/radix.h"
#include "learn/cell.h"

/* Sums of counts stay far from overflow, even if the counts come from damaged records. */
#define COUNT_MAX (UINT64_C(1) << 48)

struct column_profile column_profile_new(const char *name)
{
    return (struct column_profile){.name = memory_string(name),
                                   .least = INFINITY,
                                   .most = -INFINITY,
                                   .numbers.value_size = sizeof(uint64_t),
                                   .hash_limit = UINT64_MAX,
                                   .words.value_size = sizeof(uint64_t)};
}

static void column_profile_free(struct column_profile *column)
{
    free(column->name);
    map_free(&column->numbers);
    map_free(&column->words);
}

double column_profile_number(const struct column_profile *column, size_t index)
{
    double value;
    memcpy(&value, map_key(&column->numbers, index).data, sizeof value);
    return value;
}

static uint64_t number_hash(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return hash_mix(bits + HASH_GOLDEN);
}

void column_profile_trim(struct column_profile *column)
{
    struct map *numbers = &column->numbers, kept = {.value_size = numbers->value_size};
    if (numbers->count <= PROFILE_NUMBERS_MAX)
        return;
    struct radix_item *items = memory_new(numbers->count, sizeof *items);
    for (size_t i = 0; i < numbers->count; i++)
        items[i] = (struct radix_item){number_hash(column_profile_number(column, i)), i};
    radix_sort(items, numbers->count);
    for (size_t i = 0; i < PROFILE_NUMBERS_MAX; i++)
        *(uint64_t *)map_get(&kept, map_key(numbers, items[i].index)) =
            *(uint64_t *)map_value(numbers, items[i].index);
    column->hash_limit = items[PROFILE_NUMBERS_MAX - 1].key;
    map_free(numbers);
    *numbers = kept;
    free(items);
}

static void number_count(struct column_profile *column, double value, uint64_t count)
{
    if (number_hash(value) > column->hash_limit)
        return;
    *(uint64_t *)map_get(&column->numbers, MAP_KEY(value)) += count;
    if (column->numbers.count == 2 * PROFILE_NUMBERS_MAX - 1)
        column_profile_trim(column);
}

void column_profile_add_number(struct column_profile *column, double value)
{
    column->number_count++;
    column->least = MIN(column->least, value);
    column->most = MAX(column->most, value);
    column->has_fraction = column->has_fraction || value != floor(value);
}

void column_profile_add_feature(struct column_profile *column, double value)
{
    if (isnan(value))
        return;
    column_profile_add_number(column, value);
    number_count(column, value, 1);
}

uint32_t column_profile_add_word(struct column_profile *column, struct span word, uint64_t count,
                                 size_t limit)
{
    if (column->words.count > limit)
        return 0;
    uint32_t number = map_add(&column->words, word);
    *(uint64_t *)map_value(&column->words, number) += count;
    return number;
}

static void counts_encode(const struct map *counts, struct buffer *out)
{
    buffer_put_varint(out, counts->count);
    for (size_t i = 0; i < counts->count; i++) {
        buffer_put_span(out, map_key(counts, i));
        buffer_put_varint(out, *(const uint64_t *)map_value(counts, i));
    }
}

static void column_encode(struct column_profile *column, struct buffer *out)
{
    column_profile_trim(column);
    buffer_put_span(out, span_of(column->name));
    buffer_put_u8(out, column->is_named);
    buffer_put_u8(out, column->is_categorical);
    buffer_put_u8(out, column->has_fraction);
    buffer_put_varint(out, column->number_count);
    buffer_put_varint(out, column->word_count);
    buffer_put_double(out, column->least);
    buffer_put_double(out, column->most);
    counts_encode(&column->numbers, out);
    counts_encode(&column->words, out);
}

void profile_encode(struct profile *profile, struct buffer *out)
{
    buffer_put_varint(out, profile->row_count);
    buffer_put_double(out, profile->weight_most);
    buffer_put_varint(out, profile->column_count);
    for (size_t i = 0; i < profile->column_count; i++)
        column_encode(&profile->columns[i], out);
    column_encode(&profile->target, out);
}

static void counts_merge(struct column_profile *column, struct cursor *cursor, size_t word_limit)
{
    for (size_t left = cursor_count(cursor); left > 0 && !cursor->failed; left--) {
        struct cursor key = cursor_of(cursor_span(cursor));
        double value = cursor_double(&key);
        uint64_t count = cursor_bounded(cursor, COUNT_MAX);
        if (cursor_done(&key) && fabs(value) <= FLT_MAX)
            number_count(column, value, count);
        else
            cursor_fail(cursor);
    }
    for (size_t left = cursor_count(cursor); left > 0 && !cursor->failed; left--) {
        struct span word = cursor_span(cursor);
        column_profile_add_word(column, word, cursor_bounded(cursor, COUNT_MAX), word_limit);
    }
}

static int column_merge(struct column_profile *column, struct cursor *cursor, size_t word_limit,
                        struct error *error)
{
    struct span encoded = cursor_span(cursor);
    char *name = memory_copy(encoded.length ? encoded.data : "", encoded.length);
    bool is_new = !column->name;
    if (is_new)
        *column = column_profile_new(name);
    int status = strcmp(column->name, name) == 0 || cursor->failed
                     ? 0
                     : error_set(error,
                                 "one leaf has the column '%s' where another has '%s'; name the "
                                 "features with -c",
                                 column->name, name);
    free(name);
    column->is_named |= cursor_u8(cursor) != 0;
    bool is_categorical = cursor_u8(cursor) != 0;
    if (status == 0 && !is_new && !cursor->failed && is_categorical != column->is_categorical)
        status =
            error_set(error, "the leaves disagree: only some have --categorical %s", column->name);
    column->is_categorical = is_categorical;
    column->has_fraction |= cursor_u8(cursor) != 0;
    column->number_count += cursor_bounded(cursor, COUNT_MAX);
    column->word_count += cursor_bounded(cursor, COUNT_MAX);
    column->least = fmin(column->least, cursor_double(cursor));
    column->most = fmax(column->most, cursor_double(cursor));
    counts_merge(column, cursor, word_limit);
    return status;
}

int profile_merge(struct profile *profile, struct cursor *cursor, struct error *error)
{
    profile->row_count += cursor_bounded(cursor, COUNT_MAX);
    profile->weight_most = fmax(profile->weight_most, cursor_double(cursor));
    size_t count = cursor_bounded(cursor, PROFILE_COLUMNS_MAX);
    if (!profile->columns) {
        profile->columns = memory_new(count, sizeof *profile->columns);
        profile->column_count = count;
    }
    if (count != profile->column_count && !cursor->failed)
        return error_set(error, "one leaf has %zu features and another %zu; name them with -c",
                         profile->column_count, count);
    for (size_t i = 0; i < count && !cursor->failed; i++)
        if (column_merge(&profile->columns[i], cursor, PROFILE_WORDS_MAX, error) < 0)
            return -1;
    return column_merge(&profile->target, cursor, CLASSES_MAX, error);
}

void profile_free(struct profile *profile)
{
    for (size_t i = 0; i < profile->column_count; i++)
        column_profile_free(&profile->columns[i]);
    column_profile_free(&profile->target);
    free(profile->columns);
    *profile = (struct profile){0};
}
