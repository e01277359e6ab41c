/* What tbon-reduce was asked for: its groups, OPS and conditions, and the columns that they read.
 */
#ifndef REDUCE_PLAN_H
#define REDUCE_PLAN_H

#include "reduce/condition.h"
#include "reduce/grid.h"

#define NO_INPUT SIZE_MAX
/* The 100th percentile, in the unit of measure.percentile. */
#define PERCENTILE_WHOLE UINT64_C(100000000000)

/* Of groups, and of ops. */
enum { PLAN_ITEMS_MOST = 1024 };

enum op {
    /* Measures: each gives one column. */
    OP_COUNT,
    OP_MIN,
    OP_MAX,
    OP_SUM,
    OP_MEAN,
    OP_VAR,
    OP_SD,
    OP_PERCENTILE,
    OP_DISTINCT,
    /* Shapes: they decide the rows, so a plan has one. Those after OP_ALIGN take no measures. */
    OP_GROUPS,
    OP_HIST,
    OP_ALIGN,
    OP_TOP,
    OP_CONCAT,
    OP_CLASSES,
    OP_FOLD,
};

/* A column that the plan reads. */
struct plan_input {
    char *name;  /* or number, as it was typed */
    char *label; /* what results call it: as an input spells it, once one has */
    bool is_spelled;
    bool as_text, as_number;
};

struct measure {
    enum op op;
    size_t input;        /* NO_INPUT for the count of rows */
    char *prefix;        /* of its column's name, before the input's label */
    uint64_t percentile; /* in billionths of a percent */
};

struct plan {
    char *maker; /* the same for plans whose state merges */
    struct plan_input *inputs;
    size_t *keys; /* the inputs of -g */
    struct measure *measures;
    struct condition *conditions;
    size_t input_count, key_count, measure_count, condition_count;
    size_t named_input_count; /* those on the command line, which come first */

    bool takes_only_column; /* a measure names none */

    enum op shape;
    size_t shape_input;  /* of hist, align and top */
    struct grid grid;    /* of hist and align */
    uint64_t top_count;  /* K */
    double span;         /* how long align's samples last, */
    size_t span_input;   /* unless a column says */
    double clock_offset; /* which align subtracts from the times of raw rows */
    bool shows_diff;     /* classes gives `diff` in place of `output` */
};

/* `groups` may be NULL. Errors are of usage. The plan is to be freed whatever the outcome. */
int plan_parse(struct plan *plan, const char *ops, const char *groups, char *const *conditions,
               size_t condition_count, struct error *error);
void plan_release(struct plan *plan);

/* Makes sum:COLUMN, for each of these, the measures of an align that came without any. */
void plan_set_sums(struct plan *plan, const char *const *columns, size_t count);
/* Takes note of how some input spells a column. The label does not depend on the order of calls. */
void plan_spell(struct plan *plan, size_t input, const char *spelling);
/* The same for the groups, which are the first columns of a result. */
void plan_spell_keys(struct plan *plan, const struct table *result);

#endif
