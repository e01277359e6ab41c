/* Making, checking and comparing the nodes of expressions. */
#include "expr/tree.h"

#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

#include "expr/function.h"

enum { POOL_OBJECTS_MAX = 20 * EXPR_SIZE_MAX, QUOTED_BEFORE = 60, QUOTED_AFTER = 40 };

struct owned {
    void *object;
    void (*release)(void *);
};

void expr_pool_own(struct expr_pool *pool, void *object, void (*release)(void *))
{
    buffer_put(&pool->owned, &(struct owned){object, release}, sizeof(struct owned));
}

void *expr_pool_new(struct expr_pool *pool, size_t count, size_t size)
{
    void *object = memory_new(count, size);
    expr_pool_own(pool, object, free);
    return object;
}

char *expr_pool_string(struct expr_pool *pool, struct span text)
{
    char *copy = memory_copy(text.length ? text.data : "", text.length);
    expr_pool_own(pool, copy, free);
    return copy;
}

void expr_pool_free(struct expr_pool *pool)
{
    const struct owned *owned = (const void *)pool->owned.data;
    for (size_t i = pool->owned.length / sizeof *owned; i-- > 0;)
        owned[i].release(owned[i].object);
    buffer_free(&pool->owned);
}

static void place_put(const char *source, size_t at, struct buffer *out)
{
    size_t start = at, end = at;
    while (start > 0 && source[start - 1] != '\n' &&
           (at - start < QUOTED_BEFORE ||
            (at - start < 2 * (size_t)QUOTED_BEFORE && utf8_continues(source[start]))))
        start--;
    while (source[end] && source[end] != '\n' &&
           (end - at < QUOTED_AFTER || utf8_continues(source[end])))
        end++;
    buffer_put_text(out, "\n  ");
    for (size_t i = start; i < end; i++)
        buffer_put_u8(out, (uint8_t)source[i] < ' ' ? ' ' : (uint8_t)source[i]);
    int column = (int)utf8_length((struct span){source + start, at - start});
    buffer_printf(out, "\n  %*s^", column, "");
}

void *expr_fail(const struct expr_pool *pool, size_t at, struct error *error, const char *format,
                ...)
{
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    struct buffer place = {0};
    if (pool->source && at <= strlen(pool->source))
        place_put(pool->source, at, &place);
    error_describe(error, true, "%s%s", message, buffer_string(&place));
    buffer_free(&place);
    return NULL;
}

static struct expr *node_new(struct expr_pool *pool, enum expr_kind kind, const char *name,
                             size_t at)
{
    struct expr *expr = expr_pool_new(pool, 1, sizeof *expr);
    *expr = (struct expr){
        .kind = kind, .type = EXPR_ANY, .name = name, .at = at, .depth = 1, .size = 1};
    expr->is_constant = kind == EXPR_LITERAL || kind == EXPR_CALL;
    return expr;
}

const struct expr *expr_literal(struct expr_pool *pool, enum expr_type type, struct datum value,
                                const char *spelling, size_t at)
{
    struct expr *expr = node_new(pool, EXPR_LITERAL, expr_pool_string(pool, span_of(spelling)), at);
    expr->type = type;
    expr->value = value;
    expr->size += strlen(spelling) / 64;
    return expr;
}

const struct expr *expr_text(struct expr_pool *pool, struct span text, size_t at)
{
    struct buffer spelling = {0};
    expr_put_quoted(text, '\'', &spelling);
    text.data = expr_pool_string(pool, text);
    const struct expr *expr =
        expr_literal(pool, EXPR_TEXT, datum_text(text), buffer_string(&spelling), at);
    buffer_free(&spelling);
    return expr;
}

const struct expr *expr_integer(struct expr_pool *pool, int64_t value, size_t at)
{
    char spelling[24];
    snprintf(spelling, sizeof spelling, "%lld", (long long)value);
    return expr_literal(pool, EXPR_NUMBER, datum_int(value), spelling, at);
}

const struct expr *expr_null(struct expr_pool *pool, size_t at)
{
    return expr_literal(pool, EXPR_NULL, (struct datum){0}, "NULL", at);
}

struct expr *expr_column(struct expr_pool *pool, const char *qualifier, const char *name, size_t at)
{
    struct expr *expr = node_new(pool, EXPR_COLUMN, name, at);
    expr->qualifier = qualifier;
    expr->size += strlen(name) / 64;
    return expr;
}

static struct expr *parent_new(struct expr_pool *pool, enum expr_kind kind, const char *name,
                               const struct expr *const *args, size_t count, size_t at,
                               struct error *error)
{
    struct expr *expr = node_new(pool, kind, name, at);
    const struct expr **copies = expr_pool_new(pool, count, sizeof(const struct expr *));
    for (size_t i = 0; i < count; i++) {
        if (!args[i])
            return NULL;
        copies[i] = args[i];
        expr->depth = MAX(expr->depth, args[i]->depth + 1);
        expr->size += args[i]->size;
        expr->is_constant &= args[i]->is_constant;
    }
    expr->args = copies;
    expr->arg_count = count;
    if (expr->depth > EXPR_DEPTH_MAX)
        return expr_fail(pool, at, error, "this is nested more than %d deep", EXPR_DEPTH_MAX);
    if (expr->size > EXPR_SIZE_MAX || pool->owned.length / sizeof(struct owned) > POOL_OBJECTS_MAX)
        return expr_fail(pool, at, error, "written out, this has more than %d terms",
                         EXPR_SIZE_MAX);
    return expr;
}

const struct expr *expr_aggregate(struct expr_pool *pool, const char *name,
                                  const struct expr *const *args, size_t count, size_t at,
                                  struct error *error)
{
    return parent_new(pool, EXPR_AGGREGATE, name, args, count, at, error);
}

const struct expr *expr_call(struct expr_pool *pool, const char *name,
                             const struct expr *const *args, size_t count, size_t at,
                             struct error *error)
{
    struct expr *expr = parent_new(pool, EXPR_CALL, name, args, count, at, error);
    if (!expr)
        return NULL;
    expr->function = expr_function_find(name);
    if (!expr->function)
        return expr_fail(pool, at, error, "there is no function %.80s()", name);
    expr->name = expr->function->name;
    return expr_function_check(pool, expr, error) ? expr : NULL;
}

const struct expr *expr_rewrite_args(struct expr_pool *pool, const struct expr *expr,
                                     expr_rewriter *rewrite, void *context, struct error *error)
{
    const struct expr **args = memory_new(expr->arg_count, sizeof(const struct expr *));
    bool changed = false, failed = false;
    for (size_t i = 0; i < expr->arg_count && !failed; i++) {
        args[i] = rewrite(context, expr->args[i]);
        changed |= args[i] != expr->args[i];
        failed = !args[i];
    }
    if (changed)
        expr = (expr->kind == EXPR_CALL ? expr_call : expr_aggregate)(
            pool, expr->name, args, expr->arg_count, expr->at, error);
    free(args);
    return expr;
}

bool expr_equal(const struct expr *a, const struct expr *b)
{
    if (a->kind != b->kind || a->arg_count != b->arg_count ||
        (a->kind == EXPR_LITERAL ? strcmp : strcasecmp)(a->name, b->name) != 0 ||
        strcasecmp(a->qualifier ? a->qualifier : "", b->qualifier ? b->qualifier : "") != 0)
        return false;
    for (size_t i = 0; i < a->arg_count; i++)
        if (!expr_equal(a->args[i], b->args[i]))
            return false;
    return true;
}

bool expr_is_call(const struct expr *expr, const char *name)
{
    return expr->kind == EXPR_CALL && strcmp(expr->name, name) == 0;
}

const struct expr *expr_find(const struct expr *expr, enum expr_kind kind)
{
    const struct expr *found = expr->kind == kind ? expr : NULL;
    for (size_t i = 0; i < expr->arg_count && !found; i++)
        found = expr_find(expr->args[i], kind);
    return found;
}
