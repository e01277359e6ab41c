/* The formats that need all of a wave's rows before they can write any: the writer's third part. */
#pragma once

#include "table/builder.h"
#include "table/columns.h"
#include "table/layout.h"

/* All zeros holds nothing. */
struct export
{
    struct layout layout;
    struct builder *rows;
    struct column_list keys; /* the columns that name a row, as those of a group do */
    bool described;          /* Prometheus's HELP and TYPE lines have been written */
};

void export_free(struct export *export);
/* Holds the rows of a batch of the table that was last given to layout_set_input. */
int export_hold(struct export *export, const struct batch *batch, struct error *error);

/*
 * Appends the held rows in Prometheus's text format, and drops them. `wave` is the number of a
 * wave in a series, or NULL.
 */
int export_prom(struct export *export, const uint64_t *wave, struct buffer *out,
                struct error *error);
/* Appends the held rows as a .npy file. */
int export_npy(struct export *export, struct buffer *out, struct error *error);
