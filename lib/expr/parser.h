/* The one parser of expressions, and of the lists of them that SELECT and ORDER BY take. */
#pragma once

#include "expr/lexer.h"

enum { EXPR_LIST_MAX = 1024 };

/* An expression in a list. Each use of lists has only some of the fields. */
struct expr_item {
    const struct expr *expr; /* NULL for * */
    const char *name;        /* the alias; else the text as written, or NULL for a plain column */
    bool is_aliased;
    const char *qualifier;            /* of a * */
    const struct expr_list *excluded; /* the columns that a * leaves out, or NULL */
    bool descending, missing_first;
};

/* All zeros is empty. It lives in a pool. */
struct expr_list {
    struct expr_item *items;
    size_t count, capacity;
};

void expr_list_add(struct expr_pool *pool, struct expr_list *list, struct expr_item item);

/* These stop at the first token that is not theirs. A failure shows in the lexer, and as NULL. */
const struct expr *sql_expression(struct sql_lexer *lexer);
/* Expressions with commas between them. */
struct expr_list sql_expressions(struct sql_lexer *lexer);
/* The same, each with an optional alias, or a *. */
struct expr_list sql_select_list(struct sql_lexer *lexer);
/* The same, each with an optional direction. */
struct expr_list sql_order_list(struct sql_lexer *lexer);
/* Reads what may follow a sort key: ASC or DESC, and NULLS FIRST or LAST. */
void sql_direction(struct sql_lexer *lexer, struct expr_item *item);
/* An operand that has no operator: a literal, a column, a call, CASE, or parentheses. */
const struct expr *sql_primary(struct sql_lexer *lexer);
/* Reads the name of a type, and converts the value to it. */
const struct expr *sql_cast(struct sql_lexer *lexer, const struct expr *value);
/* Applies an operator. Months added to a time, and days to a date, go by the calendar. */
const struct expr *sql_binary(struct sql_lexer *lexer, const char *sign, const struct expr *left,
                              const struct expr *right, size_t at);
/* An expression without comparisons or logic. */
const struct expr *sql_sum(struct sql_lexer *lexer);
/* Calls a function on the expressions of a list. */
const struct expr *sql_call(struct sql_lexer *lexer, const char *name, struct expr_list args,
                            size_t at);
/* Fails unless the text has ended. Returns 0, or -1 after any failure. */
int sql_finish(struct sql_lexer *lexer);

/* Applies a function or operator, unless there was a failure. */
#define SQL_APPLY(lexer, name, at, ...)                                                            \
    sql_apply(lexer, name, (const struct expr *[]){__VA_ARGS__},                                   \
              sizeof((const struct expr *[]){__VA_ARGS__}) / sizeof(const struct expr *), at)
const struct expr *sql_apply(struct sql_lexer *lexer, const char *name,
                             const struct expr *const *args, size_t count, size_t at);

/* Parses the whole text as one expression. */
const struct expr *expr_parse(struct expr_pool *pool, const char *text, struct error *error);
/* Appends a list as sql_select_list or sql_order_list reads it. */
void expr_list_put(const struct expr_list *list, struct buffer *out);
