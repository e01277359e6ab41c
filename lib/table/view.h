/* Passes finished values to a writer: some columns, in some order, so many rows of each wave. */
#ifndef TABLE_VIEW_H
#define TABLE_VIEW_H

#include "table/writer.h"

/* Columns are named as for table_find, or are _host or _rank. */
struct view_options {
    const char *const *names; /* the picked columns, and then the keys */
    size_t pick_count;        /* 0 picks all */
    size_t key_count;
    bool reverse;
    uint64_t limit;
};

struct view;

/* The options and the writer are borrowed. */
struct view *view_new(const struct view_options *options, struct writer *writer);
void view_free(struct view *view);

/* These are a consumer's callbacks, with the view as its context. */
int view_offer(void *context, struct offer *offer, struct error *error);
int view_rows(void *context, unsigned worker, const struct batch *batch, struct error *error);
int view_wave(void *context, const struct wave_mark *mark, struct error *error);

#endif
