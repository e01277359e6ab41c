/* Taking a column for bytes where it meets a size such as 10G, in the unit that its table states.
 */
#include "expr/sizes.h"

#include "base/number.h"
#include "table/columns.h"
#include "table/units.h"

static bool size_parse(struct span text, struct number *number)
{
    struct number_style style = {.point = '.', .size = true};
    return number_parse_quantity(text, style, number) >= NUMBER_INT && number->unit == UNIT_BYTES;
}

static bool is_size_literal(const struct expr *expr)
{
    struct number number;
    return expr->kind == EXPR_LITERAL && expr->type == EXPR_NUMBER &&
           size_parse(span_of(expr->name), &number);
}

bool call_wants_bytes(const struct expr *call)
{
    bool wants_bytes = expr_is_call(call, "format_bytes") || expr_is_call(call, "as_bytes");
    for (size_t i = 0; call->kind == EXPR_CALL && i < call->arg_count; i++)
        wants_bytes |= is_size_literal(call->args[i]) && !expr_is_call(call, "*");
    return wants_bytes;
}

/* Whether a call's result is in the unit of that argument. */
static bool call_keeps_unit(const struct expr *call, size_t index)
{
    static const char *const names[] = {
        "+", "-", "abs", "least", "greatest", "coalesce", "nullif", "CAST BIGINT", "CAST DOUBLE"};
    bool keeps = expr_is_call(call, "CASE") && (index % 2 || index + 1 == call->arg_count);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        keeps |= expr_is_call(call, names[i]);
    return keeps;
}

/* The bytes in a unit such as MiB, or 1 if the text is none. Linux means 1024 by kB. */
static double unit_size(struct evaluator *evaluator, struct datum unit)
{
    if (unit.kind != DATUM_TEXT || unit.length > strlen("KiB"))
        return 1;
    struct buffer *one = evaluator_scratch(evaluator);
    buffer_printf(one, "1%.*s", (int)unit.length, unit.text);
    struct number number;
    if (span_equal(datum_span(unit), span_of("kB")))
        return 1024;
    return unit.length > 1 && size_parse(buffer_span(one), &number) ? number.real : 1;
}

/* Its arguments are a column and its unit: a number of bytes, 0 if unknown, or another column. */
static int in_bytes_evaluate(struct expr_slice slice, const struct expr *expr, struct datum *out)
{
    struct evaluator *evaluator = slice.evaluator;
    const struct expr *column = expr->args[0], *unit = expr->args[1];
    struct datum *units = evaluator_borrow(evaluator);
    if (slice_evaluate(slice, column, EXPR_ANY, out) < 0 ||
        slice_evaluate(slice, unit, EXPR_ANY, units) < 0)
        return -1;
    for (size_t i = 0; i < slice.count; i++) {
        struct number number;
        struct datum *value = &out[i];
        bool ends_in_unit = value->kind == DATUM_TEXT && value->text[value->length - 1] > '9';
        if (ends_in_unit && !memchr(value->text, ',', value->length) &&
            size_parse(datum_span(*value), &number)) {
            *value = datum_number(number.real);
            continue;
        }
        struct expr_slice one = {evaluator, slice.rows + i, 1};
        if (slice_convert(one, column, EXPR_NUMBER, value) < 0)
            return -1;
        if (ends_in_unit || value->kind == DATUM_NULL || datum_real(*value) == 0)
            continue;
        double bytes =
            unit->kind == EXPR_LITERAL ? datum_real(units[i]) : unit_size(evaluator, units[i]);
        if (bytes == 0)
            return evaluator_fail(evaluator, slice.rows[i],
                                  "column %s does not state its unit, and a size is bytes; write "
                                  "\"%s\" * 1K if it counts KiB, or * 1M or * 1B",
                                  column->name, column->name);
        if (bytes != 1)
            *value = datum_number(datum_real(*value) * bytes);
    }
    evaluator_give_back(evaluator);
    return 0;
}

static int as_bytes_evaluate(struct expr_invocation *call)
{
    call->result = call->args[0];
    return 0;
}

const struct expr_function size_functions[] = {
    {"in bytes", "naa", .of_slice = in_bytes_evaluate},
    {"as_bytes", "nn", .of_row = as_bytes_evaluate},
    {0},
};

static const struct expr *column_convert(const struct scope *scope, const struct expr *column)
{
    if (field_is_virtual(column->field))
        return column;
    struct size_unit unit = column_size_unit(scope->table, column->field);
    if (unit.kind == SIZES_UNMARKED && scope->table->fields[column->field].type != COLUMN_TEXT)
        return column;
    int64_t bytes = unit.kind == SIZES_UNMARKED ? 1 : (int64_t)unit.bytes;
    return EXPR_APPLY(scope->pool, "in bytes", column->at, scope->error, column,
                      unit.kind == SIZES_BESIDE ? scope_field(scope, column->field + 1)
                                                : expr_integer(scope->pool, bytes, column->at));
}

static const struct expr *args_convert(const struct scope *scope, const struct expr *call, bool all)
{
    const struct expr **args =
        expr_pool_new(scope->pool, call->arg_count, sizeof(const struct expr *));
    bool changes = false;
    for (size_t i = 0; i < call->arg_count; i++) {
        const struct expr *arg = args[i] = call->args[i];
        if (!all && !call_keeps_unit(call, i))
            continue;
        if (arg->kind == EXPR_COLUMN)
            args[i] = column_convert(scope, arg);
        else if (arg->kind == EXPR_CALL && !call_wants_bytes(arg))
            args[i] = args_convert(scope, arg, false);
        if (!args[i])
            return NULL;
        changes |= args[i] != arg;
    }
    return changes ? expr_call(scope->pool, call->function->name, args, call->arg_count, call->at,
                               scope->error)
                   : call;
}

const struct expr *sizes_bind(const struct scope *scope, const struct expr *call)
{
    return call_wants_bytes(call) ? args_convert(scope, call, !expr_is_call(call, "CASE")) : call;
}
