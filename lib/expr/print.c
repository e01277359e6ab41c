/* Expressions as text again, which is how a plan hands them to its stages. */
#include "expr/function.h"
#include "expr/lexer.h"

void expr_put_quoted(struct span text, char quote, struct buffer *out)
{
    buffer_put_u8(out, (uint8_t)quote);
    for (size_t i = 0; i < text.length; i++) {
        if (text.data[i] == quote)
            buffer_put_u8(out, (uint8_t)quote);
        buffer_put_u8(out, (uint8_t)text.data[i]);
    }
    buffer_put_u8(out, (uint8_t)quote);
}

void expr_put_name(const char *name, struct buffer *out)
{
    if (sql_name_is_plain(name))
        buffer_put_text(out, name);
    else
        expr_put_quoted(span_of(name), '"', out);
}

static void operand_put(const struct expr *expr, struct buffer *out)
{
    bool is_compound = expr->kind == EXPR_CALL && expr->function->syntax >= SYNTAX_INFIX;
    if (is_compound)
        buffer_put_u8(out, '(');
    expr_put(expr, out);
    if (is_compound)
        buffer_put_u8(out, ')');
}

static void list_put(const struct expr *expr, size_t first, struct buffer *out)
{
    buffer_put_u8(out, '(');
    for (size_t i = first; i < expr->arg_count; i++) {
        buffer_put_text(out, i > first ? ", " : "");
        expr_put(expr->args[i], out);
    }
    buffer_put_u8(out, ')');
}

static void case_put(const struct expr *expr, struct buffer *out)
{
    buffer_put_text(out, "CASE");
    for (size_t i = 0; i < expr->arg_count; i++) {
        buffer_put_text(out, i % 2 ? " THEN " : i + 1 < expr->arg_count ? " WHEN " : " ELSE ");
        expr_put(expr->args[i], out);
    }
    buffer_put_text(out, " END");
}

static void call_put(const struct expr *expr, struct buffer *out)
{
    switch (expr->kind == EXPR_CALL ? expr->function->syntax : SYNTAX_FUNCTION) {
    case SYNTAX_FUNCTION:
        buffer_put_text(out, expr->name);
        list_put(expr, 0, out);
        break;
    case SYNTAX_CASE:
        case_put(expr, out);
        break;
    case SYNTAX_CAST:
        buffer_printf(out, "%.*s(", (int)strcspn(expr->name, " "), expr->name);
        expr_put(expr->args[0], out);
        buffer_printf(out, " AS%s)", strchr(expr->name, ' '));
        break;
    case SYNTAX_INFIX:
        for (size_t i = 0; i < expr->arg_count; i++) {
            if (i)
                buffer_printf(out, " %s ", expr->name);
            operand_put(expr->args[i], out);
        }
        break;
    case SYNTAX_PREFIX:
        buffer_put_text(out, expr->name);
        operand_put(expr->args[0], out);
        break;
    case SYNTAX_POSTFIX:
        operand_put(expr->args[0], out);
        buffer_printf(out, " %s", expr->name);
        if (expr->arg_count > 1)
            list_put(expr, 1, out);
    }
}

void expr_put(const struct expr *expr, struct buffer *out)
{
    if (expr->kind == EXPR_LITERAL) {
        buffer_put_text(out, expr->name);
    } else if (expr->kind == EXPR_COLUMN) {
        if (expr->qualifier) {
            expr_put_name(expr->qualifier, out);
            buffer_put_u8(out, '.');
        }
        expr_put_name(expr->name, out);
    } else {
        call_put(expr, out);
    }
}
