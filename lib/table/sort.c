/* The order of a batch's rows by the values in some of its columns. */
#include "table/sort.h"

#include "base/number_digits.h"
#include "table/order.h"
#include "table/value.h"

/* A row, and the sort key of its value in the column that is being compared. */
struct entry {
    struct sort_key key;
    size_t row;
};

struct sorting {
    const struct batch *batch;
    const size_t *keys;
    size_t key_count;
    int direction;
    bool *has_versions; /* for each key */
};

static int arrays_compare(const struct column *column, size_t a, size_t b)
{
    struct column elements = {.type = column_type_element(column->type), .values = column->values};
    size_t i = column->offsets[a], j = column->offsets[b];
    size_t a_end = column->offsets[a + 1], b_end = column->offsets[b + 1];
    for (; i < a_end && j < b_end; i++, j++) {
        int order = sort_key_compare(sort_key_of_row(&elements, i), sort_key_of_row(&elements, j));
        if (order)
            return order;
    }
    return (i < a_end) - (j < b_end);
}

static int values_compare(const struct column *column, struct entry a, struct entry b,
                          int direction)
{
    int order = sort_key_compare(a.key, b.key);
    if (a.key.class == SORT_MISSING || b.key.class == SORT_MISSING)
        return order;
    if (order == 0 && a.key.class == SORT_VERSION)
        order = version_compare(column_text(column, a.row), column_text(column, b.row));
    else if (order == 0 && column->type == COLUMN_TEXT)
        order = span_compare(column_text(column, a.row), column_text(column, b.row));
    else if (order == 0 && column_type_is_array(column->type))
        order = arrays_compare(column, a.row, b.row);
    return order < 0 ? -direction : order > 0 ? direction : 0;
}

/* Whether some text of the column is a version, and each number in it could be one, as 1.10. */
static bool column_has_versions(const struct column *column, size_t count)
{
    bool found = false;
    for (size_t row = 0; column->type == COLUMN_TEXT && row < count; row++) {
        if (column_is_missing(column, row))
            continue;
        struct span text = column_text(column, row);
        enum sort_class class = sort_key_of_text(text).class;
        found |= class == SORT_VERSION;
        for (size_t i = 0; class == SORT_NUMBER && i < text.length; i++)
            if (!is_digit(text.data[i]) && text.data[i] != '.')
                return false;
    }
    return found;
}

static struct sort_key entry_key(const struct sorting *sorting, size_t key, size_t row)
{
    struct sort_key found = sort_key_of_row(&sorting->batch->columns[sorting->keys[key]], row);
    bool is_version = sorting->has_versions[key] && found.class == SORT_NUMBER;
    return is_version ? (struct sort_key){.class = SORT_VERSION} : found;
}

static int entries_compare(const void *left, const void *right, void *context)
{
    const struct sorting *sorting = context;
    struct entry a = *(const struct entry *)left, b = *(const struct entry *)right;
    for (size_t i = 0; i < sorting->key_count; i++) {
        const struct column *column = &sorting->batch->columns[sorting->keys[i]];
        if (i) {
            a.key = entry_key(sorting, i, a.row);
            b.key = entry_key(sorting, i, b.row);
        }
        int order = values_compare(column, a, b, sorting->direction);
        if (order)
            return order;
    }
    return (a.row > b.row) - (a.row < b.row);
}

size_t *rows_sort(const struct batch *batch, const size_t *keys, size_t key_count, bool reverse)
{
    size_t count = batch->row_count, *order = memory_new(count, sizeof *order);
    if (key_count == 0) {
        for (size_t i = 0; i < count; i++)
            order[i] = reverse ? count - 1 - i : i;
        return order;
    }
    struct sorting sorting = {batch, keys, key_count, reverse ? -1 : 1,
                              memory_new(key_count, sizeof(bool))};
    for (size_t i = 0; i < key_count; i++)
        sorting.has_versions[i] = column_has_versions(&batch->columns[keys[i]], count);
    struct entry *entries = memory_new(count, sizeof *entries);
    for (size_t row = 0; row < count; row++)
        entries[row] = (struct entry){entry_key(&sorting, 0, row), row};
    qsort_r(entries, count, sizeof *entries, entries_compare, &sorting);
    for (size_t i = 0; i < count; i++)
        order[i] = entries[i].row;
    free(entries);
    free(sorting.has_versions);
    return order;
}

int column_check_order(const struct column *column, size_t count, const char *name,
                       struct error *error)
{
    struct span doubtful = {0};
    bool reading_matters = false;
    for (size_t row = 0; column->type == COLUMN_TEXT && row < count; row++) {
        struct number number;
        struct span text = column_is_missing(column, row) ? span_of("") : column_text(column, row);
        enum number_kind kind =
            text_number(text, (struct decimal_marks){0}, PROJECT_FLOAT, &number);
        if (kind != NUMBER_INVALID || !number.ambiguous) {
            reading_matters |= kind >= NUMBER_INT && number.real != 0;
            continue;
        }
        doubtful = text;
        /* Among themselves, values such as 5m or 3:04 have one order under any reading; dates do
         * not. */
        reading_matters |= number_parse_time(text, &number) == NUMBER_INVALID && number.ambiguous;
    }
    if (!doubtful.length || !reading_matters)
        return 0;
    return error_set(error, "cannot sort by %s: '%.*s' %s", name, (int)doubtful.length,
                     doubtful.data, text_number_fault(doubtful, (struct decimal_marks){0}));
}
