/*
 * The calls that look at many rows: aggregates, and row_number().
 *
 * An aggregate's node is named for the op of tbon-reduce that computes it. FILTER is folded into
 * its first argument. A window's node has two arguments: the lists of its partition and its order.
 */
#pragma once

#include "expr/parser.h"

#define WINDOW_NAME "row_number"
#define WINDOW_DESCENDING "DESC"

/* A lexer's `aggregate` hook. */
const struct expr *aggregate_parse(struct sql_lexer *lexer, const char *name, size_t at);

/* The first aggregate in the tree, or the first window; or NULL. The tree may be NULL. */
const struct expr *aggregate_find(const struct expr *expr);
const struct expr *window_find(const struct expr *expr);
/* How many rows of each partition can pass a condition such as `rank <= 3`; else UINT64_MAX. */
uint64_t rank_bound(const struct expr *condition, const struct expr *rank);
