/* The rows to be drawn. Inputs with different columns share a sheet, by the columns' names. */
#ifndef PICTURE_SHEET_H
#define PICTURE_SHEET_H

#include "cluster/key_table.h"
#include "table/batch.h"

struct sheet_column {
    char *name;
    double *numbers; /* NAN where a row has no number */
    uint32_t *words; /* NULL if no row has text; else the text's number in the sheet, or 0 */
    uint32_t *times; /* in the place of words that were all ISO 8601 times, and are now numbers */
    size_t filled, capacity;
};

/* All zeros is an empty sheet. */
struct sheet {
    size_t row_count, column_count;
    struct sheet_column **columns;
    struct key_table word_numbers; /* by the hash of the text */
    char **words;
    size_t word_capacity;
};

/* Adds a column with no values, unless there is one of that name. */
struct sheet_column *sheet_declare(struct sheet *sheet, const char *name);
/* Gives a column values for the rows that follow the sheet's; row_count is the caller's to raise.
 */
void sheet_put(struct sheet *sheet, struct sheet_column *column, const struct column *values,
               size_t count);
/* Gives one number to the rows from `first` on. */
void sheet_fill(struct sheet *sheet, struct sheet_column *column, size_t first, double number);
/* Comes after the last row, and before any is read. */
void sheet_close(struct sheet *sheet);
void sheet_free(struct sheet *sheet);

/* The column of that name, in any letter case, or NULL. */
const struct sheet_column *sheet_column(const struct sheet *sheet, const char *name);
/* The same for a column that holds no text. */
const struct sheet_column *sheet_numbers(const struct sheet *sheet, const char *name);
/* A column's place in the sheet; for NULL, the number of columns. */
size_t sheet_index(const struct sheet *sheet, const struct sheet_column *column);

enum { CHOICE_MOST = 16 };

struct choice {
    const struct sheet_column *columns[CHOICE_MOST];
    size_t count;
};

/* Adds a column, if it is not NULL and there is room. */
void choice_add(struct choice *choice, const struct sheet_column *column);
bool choice_has(const struct choice *choice, const struct sheet_column *column);
/* Adds the columns of a user's list of names and numbers, which may be NULL. */
int sheet_choose(const struct sheet *sheet, const char *list, bool numeric, struct choice *choice,
                 struct error *error);

/* In a column that is mostly numbers, the first text that is not one; else NULL. */
const char *sheet_stray_text(const struct sheet *sheet, const struct sheet_column *column);

bool sheet_is_missing(const struct sheet_column *column, size_t row);
/* Equal cells have equal keys, in any columns. */
uint64_t sheet_key(const struct sheet_column *column, size_t row);
/* Appends a cell as text; nothing if it is missing. */
void sheet_cell_put(const struct sheet *sheet, const struct sheet_column *column, size_t row,
                    struct buffer *out);
/* The row's cells in those columns, or the columns' names, as a string that lives in `scratch`. */
const char *sheet_label(const struct sheet *sheet, const struct choice *choice, size_t row,
                        struct buffer *scratch);
const char *choice_names(const struct choice *choice, struct buffer *scratch);

/* Rows that agree in some columns. Group g has rows[starts[g]] up to rows[starts[g + 1]]. */
struct groups {
    size_t count;
    size_t *starts, *rows;
};

/* Groups are in the order of their cells, with n2 before n10. Their rows keep the sheet's order. */
struct groups sheet_group(const struct sheet *sheet, const struct choice *by);
void groups_free(struct groups *groups);

static inline size_t group_first(const struct groups *groups, size_t group)
{
    return groups->rows[groups->starts[group]];
}

#endif
