/* The ops of tbon-reduce, and what each measure takes and gives. */
#pragma once

#include <stdbool.h>

enum op {
    /* Measures, in any order: each gives one column. */
    OP_COUNT,
    OP_MIN,
    OP_MAX,
    OP_SUM,
    OP_MEAN,
    OP_VAR,
    OP_SD,
    OP_PERCENTILE,
    OP_DISTINCT,
    OP_VARP,
    OP_SDP,
    OP_QUANTILE,
    OP_UNIQUE,
    OP_CORR,
    OP_LEAST,
    OP_GREATEST,
    OP_ARGMIN,
    OP_ARGMAX,
    OP_HOSTS,
    /*
     * Shapes: they decide the rows, so a plan has one. Those after OP_ALIGN take no measures, and
     * those from OP_CLASSES no groups.
     */
    OP_GROUPS,
    OP_HIST,
    OP_ALIGN,
    OP_TOP,
    OP_FIRST,
    OP_CONCAT,
    OP_CLASSES,
    OP_FOLD,
};

enum op_property {
    OP_TAKES_TEXT = 1,
    OP_TAKES_ARRAYS = 2,
    OP_GIVES_COUNT = 4,
    OP_GIVES_INPUT_TYPE = 8, /* an integer, unless some input is a float */
    OP_GIVES_TEXT = 16,      /* a measure that gives none of these three gives a float */
    OP_KEEPS_BEST = 32,      /* its cell is one of reduce/best.h */
    OP_RUNS_IN_NODE = 64,    /* reduce/in_process.c may run it */
};

/* The switch has no default, so that the compiler asks for the properties of a new op. */
static inline bool op_has(enum op op, unsigned any_of)
{
    switch (op) {
    case OP_COUNT:
        return any_of & (OP_TAKES_TEXT | OP_TAKES_ARRAYS | OP_GIVES_COUNT | OP_RUNS_IN_NODE);
    case OP_MIN:
    case OP_MAX:
    case OP_SUM:
        return any_of & (OP_TAKES_ARRAYS | OP_GIVES_INPUT_TYPE | OP_RUNS_IN_NODE);
    case OP_MEAN:
        return any_of & (OP_TAKES_ARRAYS | OP_RUNS_IN_NODE);
    case OP_VAR:
    case OP_SD:
    case OP_PERCENTILE:
        return any_of & OP_RUNS_IN_NODE;
    case OP_DISTINCT:
        return any_of & (OP_TAKES_TEXT | OP_GIVES_COUNT | OP_RUNS_IN_NODE);
    case OP_UNIQUE:
        return any_of & (OP_TAKES_TEXT | OP_GIVES_COUNT);
    case OP_LEAST:
    case OP_GREATEST:
    case OP_ARGMIN:
    case OP_ARGMAX:
        return any_of & (OP_TAKES_TEXT | OP_GIVES_TEXT | OP_KEEPS_BEST);
    case OP_HOSTS:
        return any_of & (OP_TAKES_TEXT | OP_GIVES_TEXT);
    case OP_VARP:
    case OP_SDP:
    case OP_QUANTILE:
    case OP_CORR:
    case OP_GROUPS:
    case OP_HIST:
    case OP_ALIGN:
    case OP_TOP:
    case OP_FIRST:
    case OP_CONCAT:
    case OP_CLASSES:
    case OP_FOLD:
        break;
    }
    return false;
}
