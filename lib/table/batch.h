/* Tables in memory: named, typed columns, seen a batch of rows at a time. These own nothing. */
#pragma once

#include "base/buffer.h"

enum column_type {
    COLUMN_INT = 1, /* int64_t */
    COLUMN_FLOAT32, /* float */
    COLUMN_FLOAT,   /* double */
    COLUMN_TEXT,    /* bytes */
    COLUMN_INT_ARRAY,
    COLUMN_FLOAT32_ARRAY,
    COLUMN_FLOAT_ARRAY,
};

struct field {
    const char *name;
    enum column_type type;
};

struct table {
    const char *name;
    size_t field_count;
    const struct field *fields;
};

/*
 * The tables of a stream. Table 0 holds the finished values, which are what text shows and what
 * other programs read. Any further tables hold mergeable state for the reducer that `maker` names.
 */
struct head {
    const char *maker; /* the program and the options that its state depends on, or "" */
    size_t table_count;
    const struct table *tables;
};

struct column {
    enum column_type type;
    bool spelled_alike; /* the first of the spellings is that of every row */
    const void *values;
    const uint32_t *offsets; /* of text and arrays: row r is values[offsets[r]..offsets[r + 1]) */
    const uint8_t *missing;  /* a byte a row, 1 where it has no value; NULL if all have one */
    /*
     * How values were written, a byte a row; NULL if all are 0. Of a float it is the number of
     * places, so that 1.10 is not written as 1.1, or 0 for the shortest text. Of text it is 0 or
     * SPELLING_BARE, and of a missing number 0 or SPELLING_NA.
     */
    const uint8_t *spellings;
};

enum {
    SPELLING_BARE = 1, /* the text is true or false, and has no quotes in JSON */
    SPELLING_NA = 31,  /* it was written NA, which as a key may be a code */
};

/* Where rows come from. */
struct origin {
    const char *file; /* for messages */
    const char *host; /* the leaf's name, which is the column _host */
    int64_t rank;     /* the column _rank */
    bool in_tree; /* a tree gave the host and rank; otherwise they are a file's name and position */
};

struct batch {
    size_t table; /* index in the head */
    size_t row_count;
    const struct column *columns; /* one for each field of the table */
    const struct origin *origin;  /* set on batches that were read */
    const void *place;            /* the reader's struct place, or NULL */
};

static inline bool column_is_missing(const struct column *column, size_t row)
{
    return column->missing && column->missing[row];
}

static inline uint8_t column_spelling(const struct column *column, size_t row)
{
    return column->spellings ? column->spellings[column->spelled_alike ? 0 : row] : 0;
}

static inline struct span column_text(const struct column *column, size_t row)
{
    return (struct span){(const char *)column->values + column->offsets[row],
                         column->offsets[row + 1] - column->offsets[row]};
}

/* A value of any of the three numeric types. */
static inline double column_double(const struct column *column, size_t row)
{
    if (column->type == COLUMN_INT)
        return (double)((const int64_t *)column->values)[row];
    if (column->type == COLUMN_FLOAT32)
        return ((const float *)column->values)[row];
    return ((const double *)column->values)[row];
}

static inline bool column_type_is_number(enum column_type type)
{
    return type <= COLUMN_FLOAT;
}

static inline bool column_type_is_array(enum column_type type)
{
    return type >= COLUMN_INT_ARRAY;
}

/* The type of an array's elements; any other type is its own. */
static inline enum column_type column_type_element(enum column_type type)
{
    return column_type_is_array(type) ? type - COLUMN_INT_ARRAY + COLUMN_INT : type;
}

/* The bytes in each of a column's `values`. */
static inline size_t column_type_width(enum column_type type)
{
    return type == COLUMN_TEXT ? 1 : column_type_element(type) == COLUMN_FLOAT32 ? 4 : 8;
}

/* For messages: "integer", "text", "float array". */
const char *column_type_name(enum column_type type);
/* The type that holds the values of both: floats for unlike numbers, and text as a last resort. */
enum column_type column_type_widen(enum column_type a, enum column_type b);

/* The same column, from that row on. */
struct column column_from_row(const struct column *column, size_t row);
/* Whether any of the first `row_count` rows is not missing. */
bool column_has_values(const struct column *column, size_t row_count);

/* A copy with its names, in one block that the caller frees. */
struct table *table_copy(const struct table *table);
/* Whether the names and types are the same. `a` may be NULL, which equals no table. */
bool table_equal(const struct table *a, const struct table *b);
/* Appends "a, b, c", cut short if there are many. */
void table_put_names(const struct table *table, struct buffer *out);
/* Appends "file", or "file (host)" where they differ. */
void origin_put_name(const struct origin *origin, struct buffer *out);
/* Puts that name before the description in the error. Returns -1. */
int origin_error(const struct origin *origin, struct error *error);

/*
 * Finds a column by name, in any letter case and with _ for a blank; by number from 1; or by the
 * first words of its name. The error lists the names.
 */
int table_find(const struct table *table, const char *name, size_t *index, struct error *error);
