/*
 * Filters and leaves for the tbon toolchain, in C or C++; tbon(3) is the manual.
 *
 * A handle reads rows from files or stdin, and writes rows to stdout. Its first failure stays, and
 * makes every later call fail, so it is enough to check what tbon_finish returns.
 */
#ifndef TBON_H
#define TBON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    TBON_INT = 1,
    TBON_FLOAT32,
    TBON_FLOAT,
    TBON_TEXT,
    TBON_INT_ARRAY,
    TBON_FLOAT32_ARRAY,
    TBON_FLOAT_ARRAY,
    TBON_OPTIONAL = 0x100 /* added to an input type: an absent column reads as missing */
};

struct tbon_column {
    const char *name;
    unsigned type;
};

/* Only `missing` and the members for the column's type are meaningful. */
struct tbon_value {
    bool missing;
    int64_t integer;         /* TBON_INT */
    double real;             /* TBON_FLOAT and TBON_FLOAT32 */
    const char *text;        /* TBON_TEXT: `length` bytes, with no NUL after them */
    const int64_t *integers; /* TBON_INT_ARRAY: `length` of them */
    const double *reals;     /* TBON_FLOAT_ARRAY and TBON_FLOAT32_ARRAY: `length` of them */
    size_t length;
};

/* A row that was read. It lasts for the call that it is given to. */
struct tbon_row {
    const struct tbon_value *values; /* one for each input column */
    const char *host;                /* the leaf that it is from */
    int64_t rank;
};

struct tbon_wave {
    uint64_t number;
    uint64_t leaves, missing;  /* how many it covers, and how many it lacks */
    const char *missing_hosts; /* "" for none */
};

/* Flags for tbon_output. */
enum {
    TBON_LIVE = 1,     /* the waves are a series, and each goes on at once */
    TBON_BUFFERED = 2, /* tbon_end_wave does not flush */
    TBON_DEFLATE = 4
};

struct tbon;

struct tbon *tbon_new(void);
void tbon_free(struct tbon *tbon);
/* Returns the message of the first failure, or NULL. */
const char *tbon_error(const struct tbon *tbon);
/* Makes the handle fail. Within a row's callback, the message gets the row's file and line. */
void tbon_fail(struct tbon *tbon, const char *message);
/* Ends the output. Returns the exit status: 0, 1 on failure, or 3 if the input lacked leaves. */
int tbon_finish(struct tbon *tbon);

/* Names the columns to read, and the files (stdin if none). Both must outlast the handle. */
int tbon_input(struct tbon *tbon, const struct tbon_column *columns, size_t column_count,
               char *const *paths, size_t path_count);
/*
 * Calls `take` for each row of the next wave, and returns its description, which lasts until the
 * next call. NULL is the end of the input, or failure. Output is flushed before any wait.
 */
const struct tbon_wave *tbon_read_wave(struct tbon *tbon,
                                       void (*take)(void *context, const struct tbon_row *row),
                                       void *context);

/* Names the columns to write. Records are written, or an aligned table on a terminal. */
int tbon_output(struct tbon *tbon, const struct tbon_column *columns, size_t column_count,
                unsigned flags);
/* Writes a row; `values` has one for each output column. */
int tbon_write_row(struct tbon *tbon, const struct tbon_value *values);
/* For a leaf: ends a wave of its own, and flushes. */
int tbon_end_wave(struct tbon *tbon);
/* For a filter: ends the answer to the wave last read, with that wave's number and leaves. */
int tbon_answer_wave(struct tbon *tbon);
int tbon_flush(struct tbon *tbon);

#ifdef __cplusplus
}
#endif

#endif
