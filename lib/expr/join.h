/* Joining batches with a small table that is held in memory. */
#pragma once

#include "expr/scope.h"
#include "table/consumer.h"

struct join_options {
    const char *path;
    const struct expr *condition; /* of ON, or NULL */
    struct column_list keys;      /* of USING */
    bool keeps_unmatched;         /* a LEFT JOIN */
};

struct join;

/* Reads the table. The options are borrowed. NULL is a failure. */
struct join *join_new(const struct join_options *options, struct error *error);
void join_free(struct join *join);

/* The columns of the small table. */
const struct table *join_table(const struct join *join);
/* Makes the scope's table the joined one, and binds the condition in it. Returns 0 or -1. */
int join_bind(struct join *join, struct scope *scope);
/* Says which fields of the joined table are read later, and adds those that the condition reads. */
void join_choose_fields(struct join *join, bool *used);
/* Gives `next` the joined rows, in the order of the input. `number` is the worker's. */
int join_rows(struct join *join, unsigned number, const struct batch *batch,
              const struct consumer *next, struct error *error);
