/* Walking an expression once for each slice of a batch, and the memory that this takes. */
#include <stdarg.h>
#include <stdio.h>

#include "expr/function.h"
#include "table/columns.h"
#include "table/value.h"

enum { BLOCK_BYTES = 1 << 15 };

static void pointers_free(struct buffer *list)
{
    for (size_t i = 0; i < list->length / sizeof(void *); i++)
        free(((void **)list->data)[i]);
    list->length = 0;
}

static void *pointer_add(struct buffer *list, size_t size)
{
    void *block = memory_resize(NULL, size, 1);
    buffer_put(list, (const void *)&block, sizeof block);
    return block;
}

struct datum *evaluator_borrow(struct evaluator *evaluator)
{
    if (evaluator->borrowed == evaluator->spares.length / sizeof(void *))
        pointer_add(&evaluator->spares, EXPR_SLICE_ROWS * sizeof(struct datum));
    return ((void **)evaluator->spares.data)[evaluator->borrowed++];
}

void evaluator_give_back(struct evaluator *evaluator)
{
    evaluator->borrowed--;
}

struct buffer *evaluator_scratch(struct evaluator *evaluator)
{
    evaluator->scratch.length = 0;
    return &evaluator->scratch;
}

struct datum evaluator_keep(struct evaluator *evaluator, struct span text)
{
    if (text.length == 0)
        return datum_text(span_of(""));
    if (text.length > evaluator->room_left) {
        evaluator->room_left = MAX(text.length, BLOCK_BYTES);
        evaluator->room = pointer_add(&evaluator->blocks, evaluator->room_left);
    }
    text.data = memcpy(evaluator->room, text.data, text.length);
    evaluator->room += text.length;
    evaluator->room_left -= text.length;
    return datum_text(text);
}

int invocation_return_scratch(struct expr_invocation *call)
{
    struct evaluator *evaluator = call->evaluator;
    if (evaluator->scratch.length > DATUM_TEXT_MAX)
        return evaluator_fail(evaluator, call->row, "%s would make a text of more than %d MiB",
                              call->expr->name, DATUM_TEXT_MAX >> 20);
    call->result = evaluator_keep(evaluator, buffer_span(&evaluator->scratch));
    return 0;
}

int evaluator_fail(struct evaluator *evaluator, size_t row, const char *format, ...)
{
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return batch_error(evaluator->batch, row, evaluator->error, "%s", message);
}

void evaluator_begin(struct evaluator *evaluator, const struct batch *batch, struct error *error)
{
    evaluator->batch = batch;
    evaluator->error = error;
    evaluator->borrowed = evaluator->room_left = 0;
    pointers_free(&evaluator->blocks);
}

void evaluator_free(struct evaluator *evaluator)
{
    pointers_free(&evaluator->blocks);
    pointers_free(&evaluator->spares);
    buffer_free(&evaluator->blocks);
    buffer_free(&evaluator->spares);
    buffer_free(&evaluator->scratch);
    if (evaluator->match)
        evaluator->match_free(evaluator->match);
}

/* A 32-bit float counts as the decimal that it is written as, and the rest as their text. */
static struct datum written_load(struct evaluator *evaluator, const struct column *column,
                                 size_t row)
{
    struct buffer *scratch = evaluator_scratch(evaluator);
    column_put_text(column, row, scratch);
    return column->type == COLUMN_FLOAT32 ? evaluator_number(evaluator, buffer_span(scratch))
                                          : evaluator_keep(evaluator, buffer_span(scratch));
}

static void values_load(struct expr_slice slice, const struct column *column, struct datum *out)
{
    if (column->type == COLUMN_TEXT) {
        for (size_t i = 0; i < slice.count; i++) {
            out[i] = datum_text(column_text(column, slice.rows[i]));
            out[i].kind = out[i].length ? DATUM_TEXT : DATUM_NULL;
        }
    } else if (column->type == COLUMN_INT) {
        for (size_t i = 0; i < slice.count; i++)
            out[i] = datum_int(((const int64_t *)column->values)[slice.rows[i]]);
    } else if (column->type == COLUMN_FLOAT &&
               (!column->spellings || slice.evaluator->wanted > EXPR_TEXT)) {
        for (size_t i = 0; i < slice.count; i++)
            out[i] = (struct datum){.real = ((const double *)column->values)[slice.rows[i]],
                                    .kind = DATUM_FLOAT};
    } else {
        for (size_t i = 0; i < slice.count; i++)
            out[i] = written_load(slice.evaluator, column, slice.rows[i]);
    }
    for (size_t i = 0; column->missing && i < slice.count; i++)
        if (column->missing[slice.rows[i]])
            out[i].kind = DATUM_NULL;
}

static void values_fill(struct datum *out, size_t count, struct datum value)
{
    for (size_t i = 0; i < count; i++)
        out[i] = value;
}

static void column_load(struct expr_slice slice, size_t field, struct datum *out)
{
    const struct batch *batch = slice.evaluator->batch;
    if (!field_is_virtual(field)) {
        values_load(slice, &batch->columns[field], out);
        return;
    }
    uint32_t offsets[2], first = 0;
    struct column column = origin_column(batch->origin, field, offsets);
    values_load((struct expr_slice){slice.evaluator, &first, 1}, &column, out);
    values_fill(out, slice.count, out[0]);
}

static int rows_call(struct expr_slice slice, const struct expr *expr, struct datum *out)
{
    struct datum *args[FUNCTION_ARGS_MAX];
    bool whole[FUNCTION_ARGS_MAX];
    size_t count = expr->arg_count;
    for (size_t k = 0; k < count; k++) {
        args[k] = evaluator_borrow(slice.evaluator);
        enum expr_type type = expr_argument_type(expr, k, &whole[k]);
        if (slice_evaluate(slice, expr->args[k], type, args[k]) < 0)
            return -1;
    }
    struct expr_invocation call = {.evaluator = slice.evaluator, .expr = expr};
    for (size_t i = 0; i < slice.count; i++) {
        bool has_null = false;
        call.row = slice.rows[i];
        call.result.kind = DATUM_NULL;
        for (size_t k = 0; k < count; k++) {
            call.args[k] = args[k][i];
            has_null |= args[k][i].kind == DATUM_NULL;
            if (whole[k] && datum_make_whole(&call, &call.args[k]) < 0)
                return -1;
        }
        if (!has_null && expr->function->of_row(&call) < 0)
            return -1;
        out[i] = call.result;
    }
    slice.evaluator->borrowed -= count;
    return 0;
}

int slice_compute(struct expr_slice slice, const struct expr *expr, enum expr_type wanted,
                  struct datum *out)
{
    slice.evaluator->wanted = wanted;
    if (expr->kind == EXPR_CALL)
        return (expr->function->of_slice ? expr->function->of_slice : rows_call)(slice, expr, out);
    if (expr->kind == EXPR_COLUMN)
        column_load(slice, expr->field, out);
    else
        values_fill(out, slice.count, expr->value);
    return 0;
}

int slice_evaluate(struct expr_slice slice, const struct expr *expr, enum expr_type type,
                   struct datum *out)
{
    size_t count = slice.count;
    if (count == 0)
        return 0;
    slice.count = expr->is_constant ? 1 : count;
    if (slice_compute(slice, expr, type, out) < 0 || slice_convert(slice, expr, type, out) < 0)
        return -1;
    values_fill(out + slice.count, count - slice.count, out[0]);
    return 0;
}

void selection_fill(struct row_selection *selection, size_t count)
{
    selection->rows =
        memory_grow(selection->rows, &selection->capacity, count + 1, sizeof *selection->rows);
    for (size_t i = 0; i < count; i++)
        selection->rows[i] = (uint32_t)i;
    selection->count = count;
}

int evaluator_filter(struct evaluator *evaluator, const struct expr *condition,
                     const struct batch *batch, struct row_selection *selection,
                     struct error *error)
{
    /* A row is dropped by the first term that is not true, so later terms never see it. */
    if (expr_is_call(condition, "AND")) {
        for (size_t i = 0; i < condition->arg_count; i++)
            if (evaluator_filter(evaluator, condition->args[i], batch, selection, error) < 0)
                return -1;
        return 0;
    }
    size_t kept = 0;
    for (size_t first = 0; first < selection->count; first += EXPR_SLICE_ROWS) {
        struct expr_slice slice = {evaluator, selection->rows + first,
                                   MIN(selection->count - first, EXPR_SLICE_ROWS)};
        evaluator_begin(evaluator, batch, error);
        struct datum *values = evaluator_borrow(evaluator);
        if (slice_evaluate(slice, condition, EXPR_BOOLEAN, values) < 0)
            return -1;
        for (size_t i = 0; i < slice.count; i++) {
            selection->rows[kept] = slice.rows[i];
            kept += values[i].kind == DATUM_INT && values[i].integer;
        }
    }
    selection->count = kept;
    return 0;
}
