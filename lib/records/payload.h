/* Heads and batches as the payloads of TABLES and ROWS frames. */
#pragma once

#include "table/batch.h"

enum {
    HEAD_TABLES_MAX = 1 << 16,
    HEAD_FIELDS_MAX = 1 << 20, /* in all its tables together */
    BATCH_ROWS_MAX = 1 << 20,
};

/* A head that owns its parts. All zeros is none. */
struct stored_head {
    struct head head;
    struct buffer payload; /* which the names point into */
    struct table *tables;
    struct field *fields; /* of all the tables, in order */
    size_t field_count;
};

void head_encode(const struct head *head, struct buffer *out);
/* Replaces the stored head. After a failure, none is stored. */
int head_decode(struct stored_head *stored, struct span payload, struct error *error);
void stored_head_free(struct stored_head *stored);

/* Estimates the bytes that `count` rows from `first` take in a payload. */
size_t rows_size(const struct batch *batch, size_t field_count, size_t first, size_t count);
void rows_encode(const struct batch *batch, size_t field_count, size_t first, size_t count,
                 struct buffer *out);
/*
 * Makes a view of a payload that lies at a multiple of 8 in memory. `columns` has room for the
 * fields of any of the head's tables. The batch has no origin or place.
 */
int rows_decode(struct span payload, const struct head *head, struct column *columns,
                struct batch *batch, struct error *error);
