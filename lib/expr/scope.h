/* Binding the names in an expression to the columns of a table. */
#pragma once

#include "expr/parser.h"
#include "table/columns.h"

/* In a join, these qualify the columns of the input and of the small table. */
#define SCOPE_INPUT "input"
#define SCOPE_LOCAL "local"

struct scope {
    struct expr_pool *pool;
    struct error *error;
    const struct table *table;
    size_t local_count;             /* the last so many fields are of a joined table */
    const struct column_list *keys; /* of USING, which name the input's columns; or NULL */
    struct expr_list computed;      /* bound expressions that have names, the latest last */
    bool prefers_computed;          /* they hide columns of the same name */
};

/* The expression with each column bound, or NULL. `scope` is a struct scope. */
const struct expr *scope_bind(void *scope, const struct expr *expr);
/* A bound column. */
const struct expr *scope_field(const struct scope *scope, size_t field);
/* Whether a * with this qualifier, which may be NULL, takes in the field. */
bool scope_star_has(const struct scope *scope, const char *qualifier, size_t field);
/* Sets `used` for each real field that a bound expression reads. */
void expr_mark_fields(const struct expr *expr, bool *used);
/* Adds the names of the columns that an expression needs, but not those of a join's other side. */
void expr_list_columns(const struct expr *expr, struct column_list *names, bool of_local);
/* Finds a name in any letter case. */
bool names_have(const struct column_list *names, const char *name);
