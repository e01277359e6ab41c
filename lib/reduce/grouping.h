/*
 * All the groups of a reduction. Each thread adds to a hash table of its own. A table that outgrows
 * its share of memory is sorted into a run, and the runs are merged in the end, on all threads.
 */
#pragma once

#include "reduce/groups.h"
#include "reduce/key.h"
#include "reduce/result.h"

/* A group, as it is shown to the callbacks below. No two calls at a time share a `worker`. */
struct group {
    struct span key;
    char *cells;
    unsigned worker;
};

/* What the cells of a group are. */
struct cell_type {
    void *context;
    size_t size;
    /* Appends a piece of the cells, the first or a later one. Returns whether any is left. */
    bool (*save)(void *context, const struct group *group, bool is_first, struct buffer *out);
    /* Merges one such piece into the cells. */
    int (*load)(void *context, char *cells, struct cursor *piece, struct error *error);
    void (*release)(void *context, char *cells);
};

/* `result` is NULL in a survey. */
typedef int group_visitor(void *context, const struct group *group, struct result *result,
                          struct error *error);

struct grouping *grouping_new(struct cell_type kind, struct key_form form);
void grouping_free(struct grouping *grouping);

/* The table for a thread to add to. Until grouping_leave, what its cells allocate is counted. */
struct groups *grouping_enter(struct grouping *grouping, unsigned worker);
/* Says how many rows were added. The table may be emptied into a run. */
int grouping_leave(struct grouping *grouping, unsigned worker, size_t row_count,
                   struct error *error);

/* Ends the adding. Returns 1 if all the groups have been saved in runs, 0 if none has, or -1. */
int grouping_settle(struct grouping *grouping, struct error *error);
/* After that: shows each whole group to the visitor, in any order. */
int grouping_survey(struct grouping *grouping, group_visitor *visit, struct error *error);
/* Or has it put each in a result, in order. This may use the cells up. */
int grouping_write(struct grouping *grouping, group_visitor *visit, struct result *result,
                   struct error *error);
/* Drops the groups. */
void grouping_clear(struct grouping *grouping);
