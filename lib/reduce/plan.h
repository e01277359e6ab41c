/* What tbon-reduce was asked for: its groups and OPS, and the columns they read. */
#pragma once

#include "expr/derive.h"
#include "reduce/intervals.h"
#include "reduce/op.h"
#include "table/columns.h"

#define NO_INPUT SIZE_MAX
/* The 100th percentile, in the unit of measure.percentile. */
#define PERCENTILE_WHOLE UINT64_C(100000000000)

/* The limit on group columns, and also on ops. */
enum { PLAN_ITEMS_MAX = 1024 };

/* A column that the plan reads. */
struct plan_input {
    char *name;  /* the name or number, as it was typed */
    char *label; /* its name in results; an input's spelling replaces the typed one */
    bool is_spelled;
    bool as_text, as_number;
};

struct measure {
    enum op op;
    size_t input;        /* NO_INPUT for the count of rows */
    size_t second_input; /* of corr, argmin and argmax; otherwise NO_INPUT */
    char *prefix;        /* its column is called this and then the input's label */
    bool has_whole_name; /* the prefix is all of that name */
    uint64_t percentile; /* in billionths of a percent */
    double quantile;
};

/* An item of --order. */
struct order_key {
    size_t input;
    bool is_descending;
};

/* The words of the command. Only `ops` is required. */
struct plan_request {
    const char *ops, *groups, *order, *keep, *number;
    struct derivation *derivation; /* --where, --set and --join; it passes to the plan */
    bool follows_sql;
};

struct reduce_plan {
    char *maker; /* the same for plans whose state merges */
    struct plan_input *inputs;
    size_t *keys; /* the inputs of -g */
    struct measure *measures;
    struct order_key *order;
    size_t *kept; /* the inputs of --keep */
    size_t input_count, key_count, measure_count, order_count, kept_count;
    bool keeps_all;                /* --keep is absent, or has a star */
    struct derivation *derivation; /* NULL if raw rows are taken as they are */
    bool follows_sql; /* a sum of none is missing, missing keys are last, and concat adds no host */
    size_t named_input_count; /* those on the command line, which come first */

    bool takes_only_column; /* a measure names no column, so the input must have only one */

    enum op shape;
    size_t shape_input;         /* of hist, align and top */
    struct intervals intervals; /* of hist and align */
    uint64_t top_count;         /* K */
    const char *number;         /* the column that numbers the rows of each group, or NULL */
    double span;                /* how long align's samples last, in seconds */
    size_t span_input;          /* the input that gives each span instead, or NO_INPUT */
    double clock_offset;        /* which align subtracts from the times of raw rows */
    bool shows_diff;            /* classes gives `diff` in place of `output` */
};

/* Errors are of usage. The plan is to be freed whatever the outcome. */
int plan_parse(struct reduce_plan *plan, const struct plan_request *request, struct error *error);
void plan_release(struct reduce_plan *plan);

/* Makes sum:COLUMN, for each of these, the measures of an align that came without any. */
void plan_set_sums(struct reduce_plan *plan, const char *const *columns, size_t count);
/* Takes note of how some input spells a column. The label does not depend on the order of calls. */
void plan_spell(struct reduce_plan *plan, size_t input, const char *spelling);
/* The same for the groups, which are the first columns of a result. */
void plan_spell_keys(struct reduce_plan *plan, const struct table *result);
