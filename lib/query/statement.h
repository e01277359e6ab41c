/* A SELECT as it was written. It lives in the pool of its expressions. */
#pragma once

#include "expr/parser.h"

enum { QUERY_TEXT_MAX = 1 << 15, SUBQUERY_DEPTH_MAX = 16 };

enum from_kind { SOURCE_NONE, SOURCE_PATH, SOURCE_COMMAND, SOURCE_STDIN, SOURCE_SUBQUERY };

struct from_clause {
    enum from_kind kind;
    const char *text; /* the path or the command */
    struct statement *subquery;
    const char *alias; /* or NULL */
};

struct join_clause {
    const char *path; /* NULL if there is no join */
    const char *alias;
    bool is_left;
    const struct expr *on;
    struct expr_list keys; /* of USING */
};

/* A clause that is absent is NULL or empty. */
struct statement {
    size_t at;
    bool is_distinct, groups_by_all, orders_by_all;
    struct expr_list items, groups, order;
    struct from_clause from;
    struct join_clause join;
    const struct expr *where, *having, *qualify;
    bool *is_wrapped; /* of a subquery: which items its reader wants as text_wrap gives them */
    uint64_t limit, offset; /* no limit is UINT64_MAX */
};

/* `now` is what now() means. NULL is a failure. */
struct statement *statement_parse(struct expr_pool *pool, const char *text, int64_t now,
                                  struct error *error);
/*
 * Replaces aliases and ordinals by what they stand for, and merges each subquery that only filters
 * and computes into the statement around it.
 */
int statement_resolve(struct expr_pool *pool, struct statement *statement, struct error *error);
/* Whether it has GROUP BY, HAVING or an aggregate. */
bool statement_aggregates(const struct statement *statement);
/* Applies `rewrite` to each of its expressions, but not to those of a subquery. */
int statement_rewrite(struct statement *statement, expr_rewriter *rewrite, void *context);
/* The first call of row_number(), or NULL. */
const struct expr *statement_window(const struct statement *statement);
/* The first * among the items, or NULL. */
const struct expr_item *star_find(const struct expr_list *items);
/* Whether a column's name is that of #2 or the like. */
bool name_is_position(const char *name);
/* The name of an item's column in the result. */
const char *item_name(const struct expr_item *item);
