/*
 * The weight and the centre of weight of the points in each cell of a grid, in any dimension.
 * The grid is the finest of a fixed, nested series that leaves few enough cells occupied, so the
 * same points give the same strata, however they were divided and in whatever order they came.
 */
#pragma once

#include "base/cursor.h"
#include "points/key_table.h"
#include "points/point_set.h"

struct strata {
    size_t dimensions, most;
    /* Each level doubles the cells along one more dimension, in turn. */
    size_t level;
    /* An entry is a cell's index, its lowest point, and its moments. */
    struct key_table cells;
};

struct strata strata_new(size_t dimensions, size_t most);
/* Leaves the strata empty and usable. */
void strata_free(struct strata *strata);

void strata_add(struct strata *strata, const double *point, double weight);
/* Adds other strata of the same kind, and leaves those empty. */
void strata_merge(struct strata *strata, struct strata *other);
/* Brings the cells to their canonical size and order. The functions below need this first. */
void strata_settle(struct strata *strata);

/* Appends each stratum's centre of weight. */
void strata_point_set(const struct strata *strata, struct point_set *points);
/* A new array of the index of each point's stratum, or the number of strata if it is in none. */
size_t *strata_find_all(const struct strata *strata, const struct point_set *points);

void strata_put(const struct strata *strata, size_t index, struct buffer *out);
/* Adds a stratum that strata_put wrote. One that is malformed fails the cursor. */
void strata_take(struct strata *strata, struct cursor *cursor);
