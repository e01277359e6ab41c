/*
 * The value of --where: an expression, or the short form COLUMN OP VALUE, in which neither side
 * needs quotes. Text that can be read both ways is settled by the columns that the input has.
 */
#pragma once

#include "expr/scope.h"

struct filter {
    const struct expr *first;  /* the reading to use if its columns exist */
    const struct expr *second; /* the other, or NULL */
    const struct expr *likely; /* whose columns help to find a header */
};

int filter_parse(struct expr_pool *pool, const char *text, struct filter *filter,
                 struct error *error);
const struct expr *filter_bind(struct scope *scope, const struct filter *filter);
