/* Tables in memory: named, typed columns, seen a batch of rows at a time. These own nothing. */
#ifndef TABLE_BATCH_H
#define TABLE_BATCH_H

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
    const void *values;
    const uint32_t *offsets; /* of text and arrays: row r is values[offsets[r]..offsets[r + 1]) */
    const uint8_t *missing;  /* a byte a row, 1 where it has no value; NULL if all have one */
};

/* Where rows come from. */
struct origin {
    const char *file; /* for messages */
    const char *host; /* the leaf's name: _host */
    int64_t rank;     /* and _rank */
};

struct batch {
    size_t table; /* index in the head */
    size_t row_count;
    const struct column *columns; /* one for each field of the table */
    const struct origin *origin;  /* set on batches that were read */
    const void *place;            /* the reader's own, for batch_error */
};

static inline bool column_is_missing(const struct column *column, size_t row)
{
    return column->missing && column->missing[row];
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

/* Finds a column by name, in any letter case, or by number from 1. The error lists the names. */
int table_find(const struct table *table, const char *name, size_t *index, struct error *error);

#endif
