/* What the functions and operators of expressions are made of, and what the evaluator lends them.
 */
#pragma once

#include "expr/evaluator.h"

enum { FUNCTION_ARGS_MAX = 4, DATUM_TEXT_MAX = 1 << 24 };

/* Rows of the evaluator's batch, at most EXPR_SLICE_ROWS. Values for them lie side by side. */
struct expr_slice {
    struct evaluator *evaluator;
    const uint32_t *rows;
    size_t count;
};

/* One row's call. No argument is NULL, and the result is NULL unless the function sets it. */
struct expr_invocation {
    struct evaluator *evaluator;
    const struct expr *expr;
    size_t row;
    struct datum args[FUNCTION_ARGS_MAX], result;
};

enum expr_syntax {
    SYNTAX_FUNCTION,
    SYNTAX_CASE,
    SYNTAX_CAST,
    SYNTAX_INFIX,
    SYNTAX_PREFIX,
    SYNTAX_POSTFIX,
};

struct expr_function {
    const char *name;
    /*
     * A letter for the result and one for each argument: a any, b boolean, i integer, n number,
     * t text, w time. Arguments after | are optional, and * repeats the last. A result of = is the
     * type that the arguments have in common.
     */
    const char *signature;
    int (*of_row)(struct expr_invocation *call);
    /* In place of that: evaluates its own arguments, and fills `out`. */
    int (*of_slice)(struct expr_slice slice, const struct expr *expr, struct datum *out);
    /* Checks a new node further, and may set its type and `prepared`. */
    bool (*prepare)(struct expr_pool *pool, struct expr *expr, struct error *error);
    enum expr_syntax syntax;
    int variant;            /* tells apart the functions that share their code */
    double (*real)(double); /* of those that libm computes */
};

/* Each list ends with an entry that has no name. */
extern const struct expr_function logic_functions[], comparison_functions[], number_functions[],
    string_functions[], pattern_functions[], time_functions[], time_format_functions[],
    size_functions[];

const struct expr_function *expr_function_find(const char *name);
/* Checks the arguments of a new call, and sets its type. */
bool expr_function_check(struct expr_pool *pool, struct expr *expr, struct error *error);
enum expr_type expr_type_common(enum expr_type a, enum expr_type b);
/* The type in which the signature wants an argument; `whole` says whether as an integer. */
enum expr_type expr_argument_type(const struct expr *expr, size_t index, bool *whole);

/* Evaluates for each row of the slice, and converts to the type. */
int slice_evaluate(struct expr_slice slice, const struct expr *expr, enum expr_type type,
                   struct datum *out);
/* Its first half, for a slice that has rows: the values are still of the expression's type. */
int slice_compute(struct expr_slice slice, const struct expr *expr, enum expr_type wanted,
                  struct datum *out);
/* Converts values of `expr` from its type to another. */
int slice_convert(struct expr_slice slice, const struct expr *expr, enum expr_type type,
                  struct datum *values);
/* Fails unless the number is whole, and makes it a DATUM_INT. */
int datum_make_whole(struct expr_invocation *call, struct datum *value);

/* Room for a slice's values. Give it back in reverse order; a failure gives back all. */
struct datum *evaluator_borrow(struct evaluator *evaluator);
void evaluator_give_back(struct evaluator *evaluator);
/* An empty buffer for making text, which evaluator_keep then copies. */
struct buffer *evaluator_scratch(struct evaluator *evaluator);
/* A copy that lasts until the next slice. */
struct datum evaluator_keep(struct evaluator *evaluator, struct span text);
/* Makes the scratch buffer's text the result, unless it is too long. */
int invocation_return_scratch(struct expr_invocation *call);
/* Reads text of the batch as a number; a kind of DATUM_TEXT says that it is none. */
struct datum evaluator_number(const struct evaluator *evaluator, struct span text);
/* Describes a fault in that row of the batch. Returns -1. */
PRINTF_LIKE(3) int evaluator_fail(struct evaluator *evaluator, size_t row, const char *format, ...);

/* Appends 2024-03-31 02:00:00, and microseconds if there are any. False if it is out of range. */
bool time_put(struct datum time, struct buffer *out);
/* The text in lower or upper case. */
struct datum text_change_case(struct evaluator *evaluator, struct span text, bool upper);
/* Orders two numbers exactly. NaN is the greatest. */
int datum_compare_numbers(struct datum a, struct datum b);
/* Appends bytes that are equal for values that `=` may find equal; `as_written` keeps 1.1
 * from 1.10. */
void datum_put_key(struct evaluator *evaluator, struct datum value, bool as_written,
                   struct buffer *out);

static inline struct datum datum_int(int64_t value)
{
    return (struct datum){.integer = value, .kind = DATUM_INT};
}

/* Adding zero turns -0 into 0, as which an integer would be written. */
static inline struct datum datum_float(double value)
{
    return (struct datum){.real = value + 0.0, .kind = DATUM_FLOAT};
}

/* An integer if the value is whole and fits. */
static inline struct datum datum_number(double value)
{
    bool fits = value >= -0x1p63 && value < 0x1p63 && value == (double)(int64_t)value;
    return fits ? datum_int((int64_t)value) : datum_float(value);
}

static inline struct datum datum_text(struct span text)
{
    return (struct datum){.text = text.data, .length = (uint32_t)text.length, .kind = DATUM_TEXT};
}

static inline struct span datum_span(struct datum value)
{
    return (struct span){value.text, value.length};
}

static inline double datum_real(struct datum value)
{
    return value.kind == DATUM_INT ? (double)value.integer : value.real;
}

/* Whether a value of that type is missing where a number is wanted: NULL, or a column's - or NA. */
static inline bool datum_is_missing(struct datum value, enum expr_type type)
{
    return value.kind == DATUM_NULL || (type == EXPR_ANY && value.kind == DATUM_TEXT &&
                                        (span_equal(datum_span(value), span_of("-")) ||
                                         span_equal(datum_span(value), span_of("NA"))));
}

static inline bool utf8_continues(char byte)
{
    return ((uint8_t)byte & 0xc0) == 0x80;
}

static inline size_t utf8_length(struct span text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++)
        count += !utf8_continues(text.data[i]);
    return count;
}
