/* Passes finished values to a writer: some columns, in some order, so many rows of each wave. */
#pragma once

#include "output/sorter.h"
#include "output/writer.h"

/* Columns are named as for table_resolve. */
struct view_options {
    const char *const *names; /* the columns to write, and then the sort keys */
    size_t column_count;      /* 0 means all */
    size_t key_count;
    bool reverse;
    uint64_t limit, offset;

    /* In place of named keys: the input's last columns are the keys of an ORDER BY. */
    const struct sort_direction *order;
    size_t order_count;
    /* If set, the output is a part of a result: it has this maker, the keys, and no offset. */
    const char *maker;
    bool merges;     /* an input has been such a part */
    bool as_written; /* values are asked for as text */
};

struct view;

/* The options and the writer are borrowed. */
struct view *view_new(const struct view_options *options, struct writer *writer);
void view_free(struct view *view);

/* Whether no further row of this wave could be written. */
bool view_is_full(const struct view *view);

/* These are a consumer's callbacks, with the view as its context. */
int view_on_schema(void *context, struct schema *schema, struct error *error);
int view_rows(void *context, unsigned worker, const struct batch *batch, struct error *error);
int view_wave(void *context, const struct wave_mark *mark, struct error *error);
