/* How a statement reads the result of its subquery. */
#pragma once

#include "query/statement.h"

/* Writes out the statement's * as the subquery's columns, if those are known. */
void subquery_expand_stars(struct expr_pool *pool, struct statement *statement);
/* Checks the columns that the statement reads, and merges the subquery into it if that is safe. */
int subquery_resolve(struct expr_pool *pool, struct statement *statement, struct error *error);

/* A stage passes on only values. This gives a column back the type that it had before. */
const struct expr *column_retype(struct expr_pool *pool, const struct expr *column,
                                 enum expr_type type, struct error *error);
