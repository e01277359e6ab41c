/* The steps of planning. Each adds a stage, and leaves in the statement what remains to be done. */
#pragma once

#include "query/planner.h"

struct planner {
    struct query_plan *plan;
    struct expr_pool *pool;
    struct error *error;
    struct statement *statement;
    bool labels_keys;
    struct expr_list labels; /* the items that are keys of groups */
    bool is_whole;           /* the last stage's output is the statement's result */
};

/* Adds a stage that does the statement's join and WHERE, which leave the statement. */
struct stage *stage_begin(struct planner *planner, enum stage_kind kind);
/* Appends an option and its value, which is then emptied. */
void stage_put(struct stage *stage, const char *option, struct buffer *value);
/* The name of a column in which --set computes the expression. */
const char *stage_compute(struct planner *planner, struct expr_list *inputs,
                          const struct expr *expr);
/* The same, or the input's own column if the expression is one. */
const char *stage_input(struct planner *planner, struct expr_list *inputs, const struct expr *expr);

/*
 * Between stages, text that looks like a number sorts as one, and empty text is missing. So text
 * that is known to be text travels with a letter before it, which text_unwrap removes.
 */
const struct expr *text_wrap(struct planner *planner, const struct expr *expr);
/* The column of that name, as the value of that type that was put into it. */
const struct expr *text_unwrap(struct planner *planner, const char *name, enum expr_type type);

int grouping_plan(struct planner *planner);
int window_plan(struct planner *planner);
