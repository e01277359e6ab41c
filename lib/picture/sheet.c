/* The rows to be drawn: storing them, finding their columns, and grouping them. */
#include "picture/sheet.h"

#include <math.h>

#include "base/number.h"

static struct sheet_column *column_find(const struct sheet *sheet, const char *name)
{
    for (size_t i = 0; i < sheet->column_count; i++)
        if (strcasecmp(sheet->columns[i]->name, name) == 0)
            return sheet->columns[i];
    return NULL;
}

struct sheet_column *sheet_declare(struct sheet *sheet, const char *name)
{
    struct sheet_column *column = column_find(sheet, name);
    if (column)
        return column;
    column = memory_new(1, sizeof *column);
    column->name = memory_string(name);
    sheet->columns = memory_resize(sheet->columns, sheet->column_count + 1, sizeof(void *));
    return sheet->columns[sheet->column_count++] = column;
}

/* New rows are missing. */
static void column_extend(struct sheet_column *column, size_t rows)
{
    size_t before = column->capacity;
    column->numbers = memory_grow(column->numbers, &column->capacity, rows + 1, sizeof(double));
    if (column->words && column->capacity != before)
        column->words = memory_resize(column->words, column->capacity, sizeof(uint32_t));
    for (; column->filled < rows; column->filled++) {
        column->numbers[column->filled] = NAN;
        if (column->words)
            column->words[column->filled] = 0;
    }
}

static uint32_t word_number(struct sheet *sheet, struct span text)
{
    struct key_table *table = &sheet->word_numbers;
    table->key_words = 1;
    table->entry_words = 2;
    for (uint64_t key = hash_bytes(text.data, text.length);; key++) {
        uint64_t *entry = key_table_get(table, &key, 1);
        size_t index = key_table_index(table, entry);
        if (entry[1] == 0) {
            entry[1] = text.length;
            sheet->words =
                memory_grow(sheet->words, &sheet->word_capacity, index + 1, sizeof(char *));
            sheet->words[index] = memory_copy(text.data, text.length);
        }
        if (span_equal(text, (struct span){sheet->words[index], entry[1]}))
            return (uint32_t)index + 1;
    }
}

void sheet_put(struct sheet *sheet, struct sheet_column *column, const struct column *values,
               size_t count)
{
    size_t first = sheet->row_count;
    column_extend(column, first + count);
    for (size_t row = 0; row < count; row++) {
        if (column_is_missing(values, row))
            continue;
        if (values->type != COLUMN_TEXT) {
            column->numbers[first + row] = column_double(values, row);
        } else if (column_text(values, row).length) {
            if (!column->words)
                column->words = memory_new(column->capacity, sizeof(uint32_t));
            column->words[first + row] = word_number(sheet, column_text(values, row));
        }
    }
}

void sheet_fill(struct sheet *sheet, struct sheet_column *column, size_t first, double number)
{
    column_extend(column, sheet->row_count);
    for (size_t row = first; row < sheet->row_count; row++)
        column->numbers[row] = number;
}

/* Makes a column's words into seconds, if they are all times. */
static void times_convert(const struct sheet *sheet, struct sheet_column *column)
{
    for (int storing = 0; storing <= 1; storing++)
        for (size_t row = 0; row < sheet->row_count; row++) {
            struct number number;
            if (!column->words[row])
                continue;
            if (number_parse_time(span_of(sheet->words[column->words[row] - 1]), &number) <
                NUMBER_INT)
                return;
            if (storing)
                column->numbers[row] = number.real;
        }
    column->times = column->words;
    column->words = NULL;
}

void sheet_close(struct sheet *sheet)
{
    for (size_t i = 0; i < sheet->column_count; i++) {
        column_extend(sheet->columns[i], sheet->row_count);
        if (sheet->columns[i]->words)
            times_convert(sheet, sheet->columns[i]);
    }
}

void sheet_free(struct sheet *sheet)
{
    for (size_t i = 0; i < sheet->column_count; i++) {
        free(sheet->columns[i]->name);
        free(sheet->columns[i]->numbers);
        free(sheet->columns[i]->words);
        free(sheet->columns[i]->times);
        free(sheet->columns[i]);
    }
    for (size_t i = 0; i < sheet->word_numbers.count; i++)
        free(sheet->words[i]);
    free(sheet->columns);
    free(sheet->words);
    key_table_free(&sheet->word_numbers);
}

const struct sheet_column *sheet_column(const struct sheet *sheet, const char *name)
{
    return column_find(sheet, name);
}

const struct sheet_column *sheet_numbers(const struct sheet *sheet, const char *name)
{
    const struct sheet_column *column = column_find(sheet, name);
    return column && !column->words ? column : NULL;
}

size_t sheet_index(const struct sheet *sheet, const struct sheet_column *column)
{
    size_t index = 0;
    while (index < sheet->column_count && sheet->columns[index] != column)
        index++;
    return index;
}

void choice_add(struct choice *choice, const struct sheet_column *column)
{
    if (column && choice->count < CHOICE_MOST)
        choice->columns[choice->count++] = column;
}

bool choice_has(const struct choice *choice, const struct sheet_column *column)
{
    for (size_t i = 0; i < choice->count; i++)
        if (choice->columns[i] == column)
            return true;
    return false;
}

/* As 1,234,567 or 1 234. */
static bool text_has_thousands(const char *text)
{
    size_t first = strspn(text, "0123456789"), at = first;
    while (text[at] && strchr(",. '", text[at]) && strspn(text + at + 1, "0123456789") == 3)
        at += 4;
    return first >= 1 && first <= 3 && at > first && !text[at];
}

const char *sheet_stray_text(const struct sheet *sheet, const struct sheet_column *column)
{
    const char *stray = NULL;
    size_t strays = 0, numbers = 0;
    for (size_t row = 0; column->words && row < sheet->row_count; row++) {
        const char *text = column->words[row] ? sheet->words[column->words[row] - 1] : "";
        struct number number;
        enum number_kind kind = number_parse(span_of(text), &number);
        numbers += kind >= NUMBER_INT || !isnan(column->numbers[row]);
        if (kind != NUMBER_INVALID)
            continue;
        ++*(text_has_thousands(text) ? &numbers : &strays);
        stray = stray ? stray : text;
    }
    return strays < numbers ? stray : NULL;
}

static int numbers_check(const struct sheet *sheet, const struct sheet_column *column,
                         struct error *error)
{
    for (size_t row = 0; column->words && row < sheet->row_count; row++) {
        const char *text = column->words[row] ? sheet->words[column->words[row] - 1] : "";
        struct number number;
        if (number_parse(span_of(text), &number) == NUMBER_INVALID)
            return error_set(error, "row %zu: '%.100s' in column %s is not a number", row + 1, text,
                             column->name);
    }
    return column->words ? error_set(error, "column %s holds text", column->name) : 0;
}

int sheet_choose(const struct sheet *sheet, const char *list, bool numeric, struct choice *choice,
                 struct error *error)
{
    struct field *fields = memory_new(sheet->column_count, sizeof *fields);
    for (size_t i = 0; i < sheet->column_count; i++)
        fields[i].name = sheet->columns[i]->name;
    struct table table = {"", sheet->column_count, fields};
    char *names = memory_string(list ? list : ""), *rest = list ? names : NULL;
    int result = 0;
    while (rest && result == 0) {
        size_t index = 0;
        if (choice->count == CHOICE_MOST)
            result = error_usage(error, "at most %d columns can be chosen", CHOICE_MOST);
        else if (table_find(&table, strsep(&rest, ","), &index, error) < 0 ||
                 (numeric && numbers_check(sheet, sheet->columns[index], error) < 0))
            result = -1;
        else
            choice_add(choice, sheet->columns[index]);
    }
    free(names);
    free(fields);
    return result;
}

static const char *cell_word(const struct sheet *sheet, const struct sheet_column *column,
                             size_t row)
{
    const uint32_t *words = column->times ? column->times : column->words;
    return words && words[row] ? sheet->words[words[row] - 1] : NULL;
}

bool sheet_is_missing(const struct sheet_column *column, size_t row)
{
    return isnan(column->numbers[row]) && !(column->words && column->words[row]);
}

uint64_t sheet_key(const struct sheet_column *column, size_t row)
{
    if (!isnan(column->numbers[row]))
        return word_of_double(column->numbers[row] + 0.0);
    return word_of_double(NAN) | (column->words ? column->words[row] : 0);
}

void sheet_cell_put(const struct sheet *sheet, const struct sheet_column *column, size_t row,
                    struct buffer *out)
{
    if (cell_word(sheet, column, row))
        buffer_put_text(out, cell_word(sheet, column, row));
    else if (!isnan(column->numbers[row]))
        number_put_double(out, column->numbers[row]);
}

const char *sheet_label(const struct sheet *sheet, const struct choice *choice, size_t row,
                        struct buffer *scratch)
{
    scratch->length = 0;
    for (size_t i = 0; i < choice->count; i++) {
        buffer_put_text(scratch, i ? ", " : "");
        if (sheet_is_missing(choice->columns[i], row))
            buffer_put_text(scratch, "-");
        sheet_cell_put(sheet, choice->columns[i], row, scratch);
    }
    return buffer_string(scratch);
}

const char *choice_names(const struct choice *choice, struct buffer *scratch)
{
    scratch->length = 0;
    for (size_t i = 0; i < choice->count; i++)
        buffer_printf(scratch, "%s%s", i ? ", " : "", choice->columns[i]->name);
    return buffer_string(scratch);
}

struct row_order {
    const struct sheet *sheet;
    const struct choice *by;
};

/* Numbers come first, then missing cells, then text. */
static int rows_compare(const void *a, const void *b, void *context)
{
    const struct row_order *order = context;
    size_t first = *(const size_t *)a, second = *(const size_t *)b;
    int sign = 0;
    for (size_t i = 0; i < order->by->count && sign == 0; i++) {
        const struct sheet_column *column = order->by->columns[i];
        double x = column->numbers[first], y = column->numbers[second];
        const char *p = cell_word(order->sheet, column, first);
        const char *q = cell_word(order->sheet, column, second);
        if (isnan(x) && isnan(y))
            sign = strverscmp(p ? p : "", q ? q : "");
        else
            sign = isnan(x) || isnan(y) ? (isnan(x) ? 1 : -1) : (x > y) - (x < y);
    }
    return sign;
}

/* Sets firsts[row] to the first row that agrees with it. */
static void firsts_find(const struct sheet *sheet, const struct choice *by, size_t *firsts)
{
    struct key_table seen = {.key_words = 2, .entry_words = 3};
    for (size_t i = 0; i < by->count; i++) {
        for (size_t row = 0; row < sheet->row_count; row++) {
            uint64_t key[2] = {firsts[row], sheet_key(by->columns[i], row)};
            uint64_t *entry = key_table_get(&seen, key, 2);
            if (entry[2] == 0)
                entry[2] = row + 1;
            firsts[row] = entry[2] - 1;
        }
        key_table_free(&seen);
    }
}

struct groups sheet_group(const struct sheet *sheet, const struct choice *by)
{
    size_t rows = sheet->row_count;
    size_t *firsts = memory_new(rows, sizeof(size_t)), *next = memory_new(rows, sizeof(size_t));
    struct groups groups = {.rows = memory_new(rows, sizeof(size_t))};
    firsts_find(sheet, by, firsts);
    for (size_t row = 0; row < rows; row++)
        if (next[firsts[row]]++ == 0)
            groups.rows[groups.count++] = row;
    qsort_r(groups.rows, groups.count, sizeof(size_t), rows_compare,
            &(struct row_order){sheet, by});
    groups.starts = memory_new(groups.count + 1, sizeof(size_t));
    for (size_t group = 0; group < groups.count; group++) {
        groups.starts[group + 1] = groups.starts[group] + next[groups.rows[group]];
        next[groups.rows[group]] = groups.starts[group];
    }
    for (size_t row = 0; row < rows; row++)
        groups.rows[next[firsts[row]]++] = row;
    free(firsts);
    free(next);
    return groups;
}

void groups_free(struct groups *groups)
{
    free(groups->starts);
    free(groups->rows);
}
