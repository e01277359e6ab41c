/* Writing rows again with the column peak, for peaks-label and meanshift --label. */
#pragma once

#include "cli/coordinates.h"
#include "meanshift/solution.h"

/* Asks for every column of every row. Call it after coordinates_on_schema. */
void label_project(struct schema *schema);
/* Writes the head of a table that is to be labelled. */
int label_head(struct writer *writer, const struct table *table, const struct origin *origin,
               struct error *error);
/*
 * Writes rows of that table with their labels: -1 for a row with a gap, and for one that has no
 * peak within the length `most`. The coordinates are in the solution's space.
 */
int label_rows(struct writer *writer, const struct table *table, const struct batch *batch,
               const struct coordinates *coordinates, struct solution *solution, double most,
               struct error *error);

/* Rows that wait for their peaks. All zeros is none. */
struct held_rows {
    struct held_batch *batches;
    size_t count, capacity;
    struct table *table; /* of the rows that are coming */
};

void held_rows_on_schema(struct held_rows *held, struct schema *schema);
void held_rows_add(struct held_rows *held, const struct batch *batch,
                   const struct coordinates *coordinates);
/* Labels and writes the rows, and drops them. The space is the solution's. */
int held_rows_write(struct held_rows *held, struct writer *writer, const struct space *space,
                    struct solution *solution, struct error *error);
void held_rows_free(struct held_rows *held);
