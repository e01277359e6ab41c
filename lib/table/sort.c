/* The order of a batch's rows by the values in some of its columns. */
#include "table/sort.h"

#include <math.h>

#include "base/number.h"

#define SIGN_BIT ((uint64_t)1 << 63)

enum rank { RANK_NUMBER, RANK_SEQUENCE, RANK_MISSING };

/* What settles most comparisons without a look at the value itself. */
struct digest {
    uint64_t bits;
    enum rank rank;
};

struct entry {
    struct digest first;
    size_t row;
};

struct sorting {
    const struct batch *batch;
    const size_t *keys;
    size_t key_count;
    int direction;
};

static struct digest double_digest(double value)
{
    uint64_t bits;
    value += 0.0; /* -0 is 0 */
    memcpy(&bits, &value, sizeof bits);
    if (isnan(value))
        return (struct digest){0, RANK_MISSING};
    return (struct digest){bits & SIGN_BIT ? ~bits : bits | SIGN_BIT, RANK_NUMBER};
}

static struct digest text_digest(struct span text)
{
    struct number number;
    enum number_kind kind = number_parse(text, &number);
    if (kind == NUMBER_INVALID)
        kind = number_parse_time(text, &number);
    if ((kind == NUMBER_INT || kind == NUMBER_FLOAT) && isfinite(number.real))
        return double_digest(number.real);
    uint64_t bits = 0;
    for (size_t i = 0; i < sizeof bits; i++)
        bits = bits << 8 | (i < text.length ? (uint8_t)text.data[i] : 0);
    return (struct digest){bits, RANK_SEQUENCE};
}

static struct digest number_digest(const struct column *column, size_t row)
{
    if (column->type == COLUMN_INT)
        return (struct digest){((const uint64_t *)column->values)[row] ^ SIGN_BIT, RANK_NUMBER};
    return double_digest(column_double(column, row));
}

static struct digest value_digest(const struct column *column, size_t row)
{
    if (column_is_missing(column, row))
        return (struct digest){0, RANK_MISSING};
    if (column->type == COLUMN_TEXT)
        return text_digest(column_text(column, row));
    if (column_type_is_array(column->type))
        return (struct digest){0, RANK_SEQUENCE};
    return number_digest(column, row);
}

static int digests_compare(struct digest a, struct digest b)
{
    if (a.rank != b.rank)
        return a.rank < b.rank ? -1 : 1;
    return (a.bits > b.bits) - (a.bits < b.bits);
}

static int arrays_compare(const struct column *column, size_t a, size_t b)
{
    struct column elements = {.type = column_type_element(column->type), .values = column->values};
    size_t i = column->offsets[a], j = column->offsets[b];
    size_t a_end = column->offsets[a + 1], b_end = column->offsets[b + 1];
    for (; i < a_end && j < b_end; i++, j++) {
        int order = digests_compare(number_digest(&elements, i), number_digest(&elements, j));
        if (order)
            return order;
    }
    return (i < a_end) - (j < b_end);
}

static int values_compare(const struct column *column, struct entry a, struct entry b,
                          int direction)
{
    int order = digests_compare(a.first, b.first);
    if (a.first.rank == RANK_MISSING || b.first.rank == RANK_MISSING)
        return order;
    if (order == 0 && column->type == COLUMN_TEXT)
        order = span_compare(column_text(column, a.row), column_text(column, b.row));
    else if (order == 0 && column_type_is_array(column->type))
        order = arrays_compare(column, a.row, b.row);
    return order < 0 ? -direction : order > 0 ? direction : 0;
}

static int entries_compare(const void *first, const void *second, void *context)
{
    const struct sorting *sorting = context;
    struct entry a = *(const struct entry *)first, b = *(const struct entry *)second;
    for (size_t i = 0; i < sorting->key_count; i++) {
        const struct column *column = &sorting->batch->columns[sorting->keys[i]];
        if (i) {
            a.first = value_digest(column, a.row);
            b.first = value_digest(column, b.row);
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
    struct entry *entries = memory_new(count, sizeof *entries);
    for (size_t row = 0; row < count; row++)
        entries[row] = (struct entry){value_digest(&batch->columns[keys[0]], row), row};
    struct sorting sorting = {batch, keys, key_count, reverse ? -1 : 1};
    qsort_r(entries, count, sizeof *entries, entries_compare, &sorting);
    for (size_t i = 0; i < count; i++)
        order[i] = entries[i].row;
    free(entries);
    return order;
}
