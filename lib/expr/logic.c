/* AND, OR, NOT, IS NULL, CASE and coalesce. An operand sees only the rows that it can affect. */
#include "expr/function.h"

/* The rows of a slice that are not yet decided, and the position of each in that slice. */
struct undecided {
    uint32_t rows[EXPR_SLICE_ROWS];
    uint16_t positions[EXPR_SLICE_ROWS];
    struct expr_slice slice;
};

static void undecided_start(struct undecided *open, struct expr_slice slice)
{
    for (size_t i = 0; i < slice.count; i++) {
        open->rows[i] = slice.rows[i];
        open->positions[i] = (uint16_t)i;
    }
    open->slice = (struct expr_slice){slice.evaluator, open->rows, slice.count};
}

/* Appends row `i` of `from`, which may be `to` itself while it is being thinned. */
static void undecided_add(struct undecided *to, const struct undecided *from, size_t i)
{
    to->rows[to->slice.count] = from->rows[i];
    to->positions[to->slice.count++] = from->positions[i];
}

/* The variant is the value that decides: 0 for AND, and 1 for OR. */
static int connective_evaluate(struct expr_slice slice, const struct expr *expr, struct datum *out)
{
    int decisive = expr->function->variant;
    struct undecided open;
    undecided_start(&open, slice);
    struct datum *values = evaluator_borrow(slice.evaluator);
    for (size_t i = 0; i < slice.count; i++)
        out[i] = datum_int(!decisive);
    for (size_t k = 0; k < expr->arg_count; k++) {
        if (slice_evaluate(open.slice, expr->args[k], EXPR_BOOLEAN, values) < 0)
            return -1;
        size_t count = open.slice.count;
        open.slice.count = 0;
        for (size_t i = 0; i < count; i++) {
            bool decides = values[i].kind && values[i].integer == decisive;
            if (decides || !values[i].kind)
                out[open.positions[i]] = values[i];
            if (!decides)
                undecided_add(&open, &open, i);
        }
    }
    evaluator_give_back(slice.evaluator);
    return 0;
}

static int not_evaluate(struct expr_invocation *call)
{
    call->result = datum_int(!call->args[0].integer);
    return 0;
}

/* The variant says that - and NA count too. */
static int is_null_evaluate(struct expr_slice slice, const struct expr *expr, struct datum *out)
{
    const struct expr *arg = expr->args[0];
    if (slice_evaluate(slice, arg, arg->type, out) < 0)
        return -1;
    for (size_t i = 0; i < slice.count; i++)
        out[i] =
            datum_int(expr->function->variant ? datum_is_missing(out[i], arg->type) : !out[i].kind);
    return 0;
}

static int branch_evaluate(const struct undecided *taken, const struct expr *branch,
                           enum expr_type type, struct datum *values, struct datum *out)
{
    if (slice_evaluate(taken->slice, branch, type, values) < 0)
        return -1;
    for (size_t i = 0; i < taken->slice.count; i++)
        out[taken->positions[i]] = values[i];
    return 0;
}

/* The arguments are conditions, each with its value, and then perhaps the value of ELSE. */
static int case_evaluate(struct expr_slice slice, const struct expr *expr, struct datum *out)
{
    struct undecided open, taken;
    undecided_start(&open, slice);
    struct datum *values = evaluator_borrow(slice.evaluator);
    memset(out, 0, slice.count * sizeof *out);
    for (size_t k = 0; k + 1 < expr->arg_count; k += 2) {
        if (slice_evaluate(open.slice, expr->args[k], EXPR_BOOLEAN, values) < 0)
            return -1;
        size_t count = open.slice.count;
        open.slice.count = 0;
        taken.slice = (struct expr_slice){slice.evaluator, taken.rows, 0};
        for (size_t i = 0; i < count; i++)
            undecided_add(values[i].kind && values[i].integer ? &taken : &open, &open, i);
        if (branch_evaluate(&taken, expr->args[k + 1], expr->type, values, out) < 0)
            return -1;
    }
    if (expr->arg_count % 2 &&
        branch_evaluate(&open, expr->args[expr->arg_count - 1], expr->type, values, out) < 0)
        return -1;
    evaluator_give_back(slice.evaluator);
    return 0;
}

static bool case_prepare(struct expr_pool *pool, struct expr *expr, struct error *error)
{
    (void)pool, (void)error;
    expr->type = EXPR_NULL;
    for (size_t k = 0; k < expr->arg_count; k++)
        if (k % 2 || k + 1 == expr->arg_count)
            expr->type = expr_type_common(expr->type, expr->args[k]->type);
    return true;
}

static int coalesce_evaluate(struct expr_slice slice, const struct expr *expr, struct datum *out)
{
    bool of_numbers = slice.evaluator->wanted >= EXPR_NUMBER;
    for (size_t k = 0; k < expr->arg_count; k++)
        of_numbers |= expr->args[k]->type >= EXPR_NUMBER;
    struct undecided open;
    undecided_start(&open, slice);
    struct datum *values = evaluator_borrow(slice.evaluator);
    for (size_t k = 0; k < expr->arg_count; k++) {
        if (slice_evaluate(open.slice, expr->args[k], expr->type, values) < 0)
            return -1;
        size_t count = open.slice.count;
        open.slice.count = 0;
        for (size_t i = 0; i < count; i++) {
            out[open.positions[i]] = values[i];
            if (of_numbers ? datum_is_missing(values[i], expr->args[k]->type) : !values[i].kind) {
                out[open.positions[i]].kind = DATUM_NULL;
                undecided_add(&open, &open, i);
            }
        }
    }
    evaluator_give_back(slice.evaluator);
    return 0;
}

/* The variant is the type. */
static int cast_evaluate(struct expr_slice slice, const struct expr *expr, struct datum *out)
{
    return slice_evaluate(slice, expr->args[0], (enum expr_type)expr->function->variant, out);
}

static int or_empty_evaluate(struct expr_slice slice, const struct expr *expr, struct datum *out)
{
    if (slice_evaluate(slice, expr->args[0], EXPR_TEXT, out) < 0)
        return -1;
    for (size_t i = 0; i < slice.count; i++)
        if (!out[i].kind)
            out[i] = datum_text(span_of(""));
    return 0;
}

static int try_evaluate(struct expr_slice slice, const struct expr *expr, struct datum *out)
{
    bool was_lenient = slice.evaluator->lenient;
    slice.evaluator->lenient = true;
    int status = slice_evaluate(slice, expr->args[0], expr->type, out);
    slice.evaluator->lenient = was_lenient;
    return status;
}

const struct expr_function logic_functions[] = {
    {"AND", "bb*", .of_slice = connective_evaluate, .syntax = SYNTAX_INFIX, .variant = 0},
    {"OR", "bb*", .of_slice = connective_evaluate, .syntax = SYNTAX_INFIX, .variant = 1},
    {"NOT ", "bb", not_evaluate, .syntax = SYNTAX_PREFIX},
    {"IS NULL", "ba", .of_slice = is_null_evaluate, .syntax = SYNTAX_POSTFIX},
    {"is missing", "ba", .of_slice = is_null_evaluate, .variant = true},
    {"CASE", "=aa*", .of_slice = case_evaluate, .prepare = case_prepare, .syntax = SYNTAX_CASE},
    {"coalesce", "=a*", .of_slice = coalesce_evaluate},
    /* The first argument if the input has that column, else the second. Binding chooses. */
    {"column_or", "aaa", .of_slice = coalesce_evaluate},
    /* Text that is equal only for equal rows. Binding writes it out. */
    {"whole_row", "a", .of_slice = coalesce_evaluate},
    {"CAST VARCHAR", "ta", .of_slice = cast_evaluate, .syntax = SYNTAX_CAST, .variant = EXPR_TEXT},
    {"CAST BOOLEAN", "ba", .of_slice = cast_evaluate, .syntax = SYNTAX_CAST,
     .variant = EXPR_BOOLEAN},
    {"CAST TIMESTAMP", "wa", .of_slice = cast_evaluate, .syntax = SYNTAX_CAST,
     .variant = EXPR_TIME},
    {"to_timestamp", "wn", .of_slice = cast_evaluate, .variant = EXPR_NUMBER},
    {"epoch", "nw", .of_slice = cast_evaluate, .variant = EXPR_TIME},
    {"or empty", "tt", .of_slice = or_empty_evaluate},
    {"try", "=a", .of_slice = try_evaluate},
    {0},
};
