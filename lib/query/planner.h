/* A query as a pipeline of tbon-reduce and tbon-cat. */
#pragma once

#include "query/statement.h"

enum stage_kind { STAGE_CAT, STAGE_REDUCE };

struct stage {
    enum stage_kind kind;
    const struct join_clause *join; /* or NULL; its path is not among the arguments */
    struct buffer arguments;        /* as shell text, each after a blank */
    bool stops;                     /* it may end before its input does */
};

/* The first stage reads the source. It accepts its own output, so it can run at every node. */
struct query_plan {
    struct expr_pool pool;
    struct from_clause source;
    struct stage *stages;
    size_t stage_count;
};

struct query_settings {
    int64_t now;      /* what now() means */
    bool labels_keys; /* the result says which of its columns are keys, as --to prom needs */
};

/* The plan is to be freed whatever the outcome. */
int query_plan_make(struct query_plan *plan, const char *sql, struct query_settings settings,
                    struct error *error);
void query_plan_free(struct query_plan *plan);
