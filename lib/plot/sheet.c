/* The rows to be drawn: their values as numbers, the user's choice of columns, and groups. */
#include "plot/sheet.h"

#include <ctype.h>
#include <math.h>

#include "base/map.h"
#include "base/number.h"
#include "table/columns.h"
#include "table/order.h"

static struct table sheet_table(const struct sheet *sheet)
{
    return (struct table){"", sheet->column_count, sheet->fields};
}

static struct sheet_column *column_find(const struct sheet *sheet, const char *name)
{
    struct table table = sheet_table(sheet);
    size_t index = 0;
    return table_find_exact(&table, name, &index) ? sheet->columns[index] : NULL;
}

struct sheet_column *sheet_declare(struct sheet *sheet, const char *name)
{
    struct sheet_column *column = column_find(sheet, name);
    if (column)
        return column;
    column = memory_new(1, sizeof *column);
    column->name = memory_string(name);
    column->cells.type = column->seconds.type = COLUMN_FLOAT;
    size_t index = sheet->column_count++;
    sheet->fields = memory_resize(sheet->fields, index + 1, sizeof *sheet->fields);
    sheet->fields[index] = (struct field){.name = column->name};
    sheet->columns = memory_resize(sheet->columns, index + 1, sizeof(void *));
    return sheet->columns[index] = column;
}

static void column_pad(struct sheet_column *column, size_t rows)
{
    while (column->cells.count < rows)
        cells_put_missing(&column->cells);
}

void sheet_put(const struct sheet *sheet, struct sheet_column *column, const struct column *values,
               size_t count)
{
    column_pad(column, sheet->row_count);
    if (values->type != COLUMN_TEXT) {
        cells_append(&column->cells, values, 0, count);
        return;
    }
    for (size_t row = 0; row < count; row++) {
        struct span text = column_text(values, row);
        if (column_is_missing(values, row) || !text.length) {
            cells_put_missing(&column->cells);
        } else {
            if (column->cells.type != COLUMN_TEXT)
                cells_retype(&column->cells, COLUMN_TEXT);
            cells_put(&column->cells, text.data, text.length);
        }
    }
}

void sheet_fill(const struct sheet *sheet, struct sheet_column *column, size_t first, double number)
{
    column_pad(column, first);
    while (column->cells.count < sheet->row_count)
        cells_append(&column->cells, &(struct column){.type = COLUMN_FLOAT, .values = &number}, 0,
                     1);
}

/*
 * Fills `seconds` from a column of text. Returns false unless its cells are times. Numbers among
 * them, as another file may have, count as seconds since 1970.
 */
static bool times_parse(struct sheet_column *column)
{
    bool any = false;
    for (size_t row = 0; row < column->cells.count; row++) {
        struct number number = {.real = NAN};
        struct span text = column_text(&column->values, row);
        bool is_number = text.length && number_parse(text, &number) >= NUMBER_INT;
        any |= !is_number && text.length;
        if (text.length && !is_number && number_parse_time(text, &number) < NUMBER_INT) {
            cells_free(&column->seconds);
            return false;
        }
        cells_put(&column->seconds, &number.real, 1);
    }
    return any;
}

void sheet_close(struct sheet *sheet)
{
    for (size_t i = 0; i < sheet->column_count; i++) {
        struct sheet_column *column = sheet->columns[i];
        column_pad(column, sheet->row_count);
        column->values = cells_column(&column->cells);
        if (column->values.type == COLUMN_TEXT) {
            column->numbers = times_parse(column) ? cells_column(&column->seconds).values : NULL;
            continue;
        }
        double *numbers = (void *)column->cells.values.data;
        for (size_t row = 0; column->values.missing && row < sheet->row_count; row++)
            if (column->values.missing[row])
                numbers[row] = NAN;
        column->numbers = numbers;
    }
}

void sheet_free(struct sheet *sheet)
{
    for (size_t i = 0; i < sheet->column_count; i++) {
        free(sheet->columns[i]->name);
        cells_free(&sheet->columns[i]->cells);
        cells_free(&sheet->columns[i]->seconds);
        free(sheet->columns[i]);
    }
    free(sheet->fields);
    free(sheet->columns);
}

const struct sheet_column *sheet_column(const struct sheet *sheet, const char *name)
{
    return column_find(sheet, name);
}

const struct sheet_column *sheet_numbers(const struct sheet *sheet, const char *name)
{
    const struct sheet_column *column = column_find(sheet, name);
    return column && column->numbers ? column : NULL;
}

size_t sheet_index(const struct sheet *sheet, const struct sheet_column *column)
{
    size_t index = 0;
    while (index < sheet->column_count && sheet->columns[index] != column)
        index++;
    return index;
}

void choice_add(struct column_choice *choice, const struct sheet_column *column)
{
    if (column && choice->count < CHOICE_MAX)
        choice->columns[choice->count++] = column;
}

bool choice_has(const struct column_choice *choice, const struct sheet_column *column)
{
    for (size_t i = 0; i < choice->count; i++)
        if (choice->columns[i] == column)
            return true;
    return false;
}

/* Whether text is a number with separators of thousands, such as 1,234,567 or 1 234. */
static bool text_has_thousands(struct span text)
{
    size_t first = text.length % 4;
    for (size_t i = 0; i < text.length; i++)
        if (i % 4 == first ? !strchr(",. '", text.data[i]) : !isdigit((uint8_t)text.data[i]))
            return false;
    return first > 0 && text.length > 4;
}

struct span sheet_stray_text(const struct sheet *sheet, const struct sheet_column *column)
{
    struct span stray = {0};
    size_t strays = 0, numbers = 0;
    for (size_t row = 0; !column->numbers && row < sheet->row_count; row++) {
        struct span text = column_text(&column->values, row);
        struct number number;
        enum number_kind kind = number_parse(text, &number);
        numbers += kind >= NUMBER_INT;
        if (kind != NUMBER_INVALID)
            continue;
        ++*(text_has_thousands(text) ? &numbers : &strays);
        stray = stray.length ? stray : text;
    }
    return strays < numbers ? stray : (struct span){0};
}

static int numbers_check(const struct sheet *sheet, const struct sheet_column *column,
                         struct error *error)
{
    for (size_t row = 0; !column->numbers && row < sheet->row_count; row++) {
        struct span text = column_text(&column->values, row);
        struct number number;
        if (number_parse(text, &number) == NUMBER_INVALID)
            return error_set(error, "row %zu: '%.*s' in column %s is not a number", row + 1,
                             (int)MIN(text.length, 100), text.data, column->name);
    }
    return column->numbers ? 0 : error_set(error, "column %s holds text", column->name);
}

int sheet_choose(const struct sheet *sheet, const char *option, const char *list, bool numeric,
                 struct column_choice *choice, struct error *error)
{
    struct table table = sheet_table(sheet);
    struct column_list names = {0};
    int result = column_list_parse(&names, option, list, error);
    for (size_t i = 0, index = 0; i < names.count && result == 0; i++)
        if (choice->count == CHOICE_MAX)
            result = error_usage(error, "at most %d columns can be chosen", CHOICE_MAX);
        else if (table_find(&table, names.names[i], &index, error) < 0 ||
                 (numeric && numbers_check(sheet, sheet->columns[index], error) < 0))
            result = -1;
        else
            choice_add(choice, sheet->columns[index]);
    column_list_free(&names);
    return result;
}

bool sheet_is_missing(const struct sheet_column *column, size_t row)
{
    return column->numbers ? isnan(column->numbers[row]) : column_is_missing(&column->values, row);
}

void sheet_cell_put(const struct sheet_column *column, size_t row, struct buffer *out)
{
    if (!sheet_is_missing(column, row))
        column_put_text(&column->values, row, out);
}

const char *sheet_label(const struct column_choice *choice, size_t row, struct buffer *scratch)
{
    scratch->length = 0;
    for (size_t i = 0; i < choice->count; i++) {
        buffer_put_text(scratch, i ? ", " : "");
        if (sheet_is_missing(choice->columns[i], row))
            buffer_put_text(scratch, "-");
        sheet_cell_put(choice->columns[i], row, scratch);
    }
    return buffer_string(scratch);
}

const char *choice_names(const struct column_choice *choice, struct buffer *scratch)
{
    scratch->length = 0;
    for (size_t i = 0; i < choice->count; i++)
        buffer_printf(scratch, "%s%s", i ? ", " : "", choice->columns[i]->name);
    return buffer_string(scratch);
}

/* A group's key has the ordinal of each number, and each text followed by a NUL. */
static struct span key_make(const struct column_choice *by, size_t row, struct buffer *key)
{
    if (by->count == 1 && !by->columns[0]->numbers)
        return column_text(&by->columns[0]->values, row); /* the map adds the NUL */
    key->length = 0;
    for (size_t i = 0; i < by->count; i++) {
        const struct sheet_column *column = by->columns[i];
        if (column->numbers) {
            buffer_put_u64(key, (uint64_t)ordinal_of(column->numbers[row]));
        } else {
            struct span text = column_text(&column->values, row);
            buffer_put(key, text.data, strnlen(text.data, text.length));
            buffer_put_u8(key, 0);
        }
    }
    return buffer_span(key);
}

struct grouping {
    const struct column_choice *by;
    struct map keys; /* from a group's key to its count of rows, and later to its next free place */
};

/* Text is compared as versions are, because a picture of hosts should have n2 before n10. */
static int groups_compare(const void *a, const void *b, void *context)
{
    const struct grouping *grouping = context;
    const char *first = map_key(&grouping->keys, *(const size_t *)a).data;
    const char *second = map_key(&grouping->keys, *(const size_t *)b).data;
    int sign = 0;
    for (size_t i = 0, at = 0; i < grouping->by->count && sign == 0; i++) {
        if (grouping->by->columns[i]->numbers) {
            int64_t x, y;
            memcpy(&x, first + at, sizeof x);
            memcpy(&y, second + at, sizeof y);
            sign = (x > y) - (x < y);
            at += sizeof x;
        } else {
            sign = strverscmp(first + at, second + at);
            at += strlen(first + at) + 1;
        }
    }
    return sign;
}

struct row_groups sheet_group(const struct sheet *sheet, const struct column_choice *by)
{
    struct grouping grouping = {by, {.value_size = sizeof(size_t)}};
    struct buffer key = {0};
    uint32_t *group_of = memory_new(sheet->row_count, sizeof *group_of);
    for (size_t row = 0; row < sheet->row_count; row++) {
        if (by->count || row == 0)
            group_of[row] = map_add(&grouping.keys, key_make(by, row, &key));
        ++*(size_t *)map_value(&grouping.keys, group_of[row]);
    }
    size_t count = grouping.keys.count, *next = (void *)grouping.keys.values.data;
    struct row_groups groups = {count, memory_new(count + 1, sizeof(size_t)),
                                memory_new(sheet->row_count, sizeof(size_t))};
    size_t *order = groups.rows; /* borrowed until the rows are put there */
    for (size_t group = 0; group < count; group++)
        order[group] = group;
    qsort_r(order, count, sizeof *order, groups_compare, &grouping);
    for (size_t i = 0; i < count; i++) {
        groups.starts[i + 1] = groups.starts[i] + next[order[i]];
        next[order[i]] = groups.starts[i];
    }
    for (size_t row = 0; row < sheet->row_count; row++)
        groups.rows[next[group_of[row]]++] = row;
    free(group_of);
    buffer_free(&key);
    map_free(&grouping.keys);
    return groups;
}

void groups_free(struct row_groups *groups)
{
    free(groups->starts);
    free(groups->rows);
}
