/* The rows to be drawn, as lib/table's cells. Inputs share a sheet's columns by their names. */
#pragma once

#include "table/cells.h"

struct sheet_column {
    char *name;
    struct cells cells;   /* floats until some row has text, and then text */
    struct cells seconds; /* the values of text that is all ISO 8601 times */

    /* These are set by sheet_close. */
    struct column values;  /* the view of `cells` */
    const double *numbers; /* NAN where a row has none; NULL if the column is text but not times */
};

/* All zeros is an empty sheet. */
struct sheet {
    size_t row_count, column_count;
    struct field *fields; /* the columns' names, in the form that lib/table searches */
    struct sheet_column **columns;
};

/* Adds a column with no values, unless there is one of that name. */
struct sheet_column *sheet_declare(struct sheet *sheet, const char *name);
/* Stores values for the `count` rows after the sheet's last. The caller then raises row_count. */
void sheet_put(const struct sheet *sheet, struct sheet_column *column, const struct column *values,
               size_t count);
/* Stores one number in all rows from `first` on for which the column has no value yet. */
void sheet_fill(const struct sheet *sheet, struct sheet_column *column, size_t first,
                double number);
/* Call this after the last row is stored, and before any is read. */
void sheet_close(struct sheet *sheet);
void sheet_free(struct sheet *sheet);

/* The column of that name, in any letter case, or NULL. */
const struct sheet_column *sheet_column(const struct sheet *sheet, const char *name);
/* The same for a column that holds no text. */
const struct sheet_column *sheet_numbers(const struct sheet *sheet, const char *name);
/* A column's place in the sheet; for NULL, the number of columns. */
size_t sheet_index(const struct sheet *sheet, const struct sheet_column *column);

enum { CHOICE_MAX = 16 };

struct column_choice {
    const struct sheet_column *columns[CHOICE_MAX];
    size_t count;
};

/* Adds a column, if it is not NULL and there is room. */
void choice_add(struct column_choice *choice, const struct sheet_column *column);
bool choice_has(const struct column_choice *choice, const struct sheet_column *column);
/* Adds the columns that an option lists. `list` may be NULL. With `numeric`, text is an error. */
int sheet_choose(const struct sheet *sheet, const char *option, const char *list, bool numeric,
                 struct column_choice *choice, struct error *error);

/* In a text column that is mostly numbers, the first cell that is not one; otherwise empty. */
struct span sheet_stray_text(const struct sheet *sheet, const struct sheet_column *column);

bool sheet_is_missing(const struct sheet_column *column, size_t row);
/* Appends a cell as text; nothing if it is missing. */
void sheet_cell_put(const struct sheet_column *column, size_t row, struct buffer *out);
/* The row's cells in those columns, or the columns' names, as a string that lives in `scratch`. */
const char *sheet_label(const struct column_choice *choice, size_t row, struct buffer *scratch);
const char *choice_names(const struct column_choice *choice, struct buffer *scratch);

/* Rows that agree in some columns. Group g has rows[starts[g]] up to rows[starts[g + 1]]. */
struct row_groups {
    size_t count;
    size_t *starts, *rows;
};

/* Groups are in the order of their cells, with n2 before n10. Their rows keep the sheet's order. */
struct row_groups sheet_group(const struct sheet *sheet, const struct column_choice *by);
void groups_free(struct row_groups *groups);

static inline size_t group_first(const struct row_groups *groups, size_t group)
{
    return groups->rows[groups->starts[group]];
}
