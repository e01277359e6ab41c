/* The first rows of a text, split in one dialect, for the choice of a layout to look at. */
#pragma once

#include "text/split.h"

/* A quantity has a unit, as 21G and 250ms have. */
enum cell_kind { CELL_MISSING, CELL_NUMERAL, CELL_QUANTITY, CELL_TIME, CELL_WORD, CELL_KINDS };

struct sample_cell {
    struct text_field field;
    enum cell_kind kind;
};

struct sample_row {
    struct span line;            /* with its newline */
    struct span comment;         /* the last comment between the row before and this one, if any */
    struct span earlier_comment; /* the one before that */
    struct sample_cell *cells;
    size_t width;  /* at most one over the limit */
    size_t filled; /* cells that are not empty */
    size_t kinds[CELL_KINDS];
    bool bad_quote;
    bool after_gap;    /* it follows an empty row */
    bool after_banner; /* it follows a line that parts tables, which is a gap too */
    bool after_rule;   /* it follows a line of dashes */
    bool before_rule;  /* a line of dashes follows it at once */
};

/* Empty rows, comments, rules and banners are left out. */
struct sample {
    struct text_dialect dialect;
    struct sample_row *rows;
    size_t row_count;
    bool has_rules; /* or banners */
};

/* Some rows that belong to a sample. */
struct row_range {
    const struct sample_row *rows;
    size_t count;
};

struct row_widths {
    size_t usual;   /* the commonest; of equally common ones, the earliest */
    size_t regular; /* how many rows have it */
    size_t widest;
};

enum cell_kind cell_kind_of(struct span text);

void sample_split(struct sample *sample, struct span text, struct text_dialect dialect);
void sample_free(struct sample *sample);
/* Appends a row, and takes over its cells. */
void sample_add(struct sample *sample, struct sample_row row);
/* Replaces the row's cells, without freeing them, by new ones with these fields. */
void sample_row_fill(struct sample_row *row, const struct text_field *fields, size_t count);

static inline struct row_range sample_range(const struct sample *sample, size_t first, size_t end)
{
    return first < end ? (struct row_range){sample->rows + first, end - first}
                       : (struct row_range){0};
}

struct row_widths rows_measure(struct row_range range);

static inline bool kind_is_value(enum cell_kind kind)
{
    return kind != CELL_MISSING && kind != CELL_WORD;
}

static inline size_t row_value_count(const struct sample_row *row)
{
    return row->width - row->kinds[CELL_MISSING] - row->kinds[CELL_WORD];
}

static inline struct span row_text(const struct sample_row *row, size_t column)
{
    return column < row->width ? row->cells[column].field.text : (struct span){"", 0};
}

static inline enum cell_kind row_kind(const struct sample_row *row, size_t column)
{
    return column < row->width ? row->cells[column].kind : CELL_MISSING;
}

/* The first column that is not empty, or the row's width. */
static inline size_t row_first_filled(const struct sample_row *row)
{
    size_t first = 0;
    while (first < row->width && !row->cells[first].field.text.length)
        first++;
    return first;
}

static inline struct span row_trimmed(const struct sample_row *row)
{
    return span_trimmed(row->line.data, row->line.data + row->line.length - 1);
}

/* Whether the row gives the types of the columns, as data frames do under their names. */
bool row_is_types(const struct sample_row *row);
/* Whether most of the column's cells that are not missing are numbers, quantities or times. */
bool rows_column_is_numeric(struct row_range range, size_t column);
