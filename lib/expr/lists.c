/* Reading and writing the lists of SELECT and ORDER BY. */
#include "expr/parser.h"

void expr_list_add(struct expr_pool *pool, struct expr_list *list, struct expr_item item)
{
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 4;
        struct expr_item *items = expr_pool_new(pool, list->capacity, sizeof *items);
        if (list->count)
            memcpy(items, list->items, list->count * sizeof *items);
        list->items = items;
    }
    list->items[list->count++] = item;
}

static struct expr_list list_parse(struct sql_lexer *lexer,
                                   struct expr_item (*item_parse)(struct sql_lexer *))
{
    struct expr_list list = {0};
    do {
        if (list.count == EXPR_LIST_MAX)
            sql_fail(lexer, lexer->token.at, "a list may have %d items", EXPR_LIST_MAX);
        expr_list_add(lexer->pool, &list, item_parse(lexer));
    } while (sql_accept(lexer, ",") && !sql_token_is(lexer->token, "FROM"));
    return list;
}

static struct expr_item plain_parse(struct sql_lexer *lexer)
{
    return (struct expr_item){.expr = sql_expression(lexer)};
}

struct expr_list sql_expressions(struct sql_lexer *lexer)
{
    return list_parse(lexer, plain_parse);
}

static struct expr_item column_parse(struct sql_lexer *lexer)
{
    size_t at = lexer->token.at;
    struct expr_item item = plain_parse(lexer);
    if (item.expr && item.expr->kind != EXPR_COLUMN)
        sql_fail(lexer, at, "EXCLUDE takes the names of columns");
    return item;
}

static bool star_parse(struct sql_lexer *lexer, struct expr_item *item)
{
    struct sql_lexer ahead = *lexer;
    if (sql_at_name(&ahead) && sql_token_is(sql_peek(&ahead), ".")) {
        item->qualifier = sql_take(&ahead);
        sql_advance(&ahead);
    }
    if (!sql_accept(&ahead, "*"))
        return false;
    *lexer = ahead;
    if (!sql_accept(lexer, "EXCLUDE"))
        return true;
    struct expr_list *excluded = expr_pool_new(lexer->pool, 1, sizeof *excluded);
    if (sql_accept(lexer, "(")) {
        *excluded = list_parse(lexer, column_parse);
        sql_expect(lexer, ")");
    } else {
        expr_list_add(lexer->pool, excluded, column_parse(lexer));
    }
    item->excluded = excluded;
    return true;
}

static struct expr_item selected_parse(struct sql_lexer *lexer)
{
    struct expr_item item = {0};
    if (star_parse(lexer, &item))
        return item;
    size_t start = lexer->token.at;
    item = plain_parse(lexer);
    if (!item.expr)
        return item;
    struct span written = {lexer->pool->source + start, lexer->taken_end - start};
    bool has_as = sql_accept(lexer, "AS");
    item.is_aliased =
        sql_at_name(lexer) ||
        (has_as && (lexer->token.kind == TOKEN_WORD ||
                    (lexer->token.kind == TOKEN_STRING && lexer->token.text.length > 2)));
    if (item.is_aliased)
        item.name = sql_take(lexer);
    else if (has_as)
        sql_expected(lexer, "a name");
    else if (item.expr->kind != EXPR_COLUMN)
        item.name = expr_pool_string(lexer->pool, written);
    return item;
}

struct expr_list sql_select_list(struct sql_lexer *lexer)
{
    return list_parse(lexer, selected_parse);
}

void sql_direction(struct sql_lexer *lexer, struct expr_item *item)
{
    item->descending = !sql_accept(lexer, "ASC") && sql_accept(lexer, "DESC");
    if (sql_accept(lexer, "NULLS") && !(item->missing_first = sql_accept(lexer, "FIRST")))
        sql_expect(lexer, "LAST");
}

static struct expr_item key_parse(struct sql_lexer *lexer)
{
    struct expr_item item = plain_parse(lexer);
    sql_direction(lexer, &item);
    return item;
}

struct expr_list sql_order_list(struct sql_lexer *lexer)
{
    return list_parse(lexer, key_parse);
}

static void star_put(const struct expr_item *item, struct buffer *out)
{
    if (item->qualifier)
        expr_put_name(item->qualifier, out);
    buffer_put_text(out, item->qualifier ? ".*" : "*");
    if (item->excluded && item->excluded->count) {
        buffer_put_text(out, " EXCLUDE (");
        expr_list_put(item->excluded, out);
        buffer_put_u8(out, ')');
    }
}

void expr_list_put(const struct expr_list *list, struct buffer *out)
{
    for (size_t i = 0; i < list->count; i++) {
        const struct expr_item *item = &list->items[i];
        buffer_put_text(out, i ? ", " : "");
        if (item->expr)
            expr_put(item->expr, out);
        else
            star_put(item, out);
        if (item->name) {
            buffer_put_text(out, " AS ");
            expr_put_name(item->name, out);
        }
        buffer_put_text(out, item->descending ? " DESC" : "");
        buffer_put_text(out, item->missing_first ? " NULLS FIRST" : "");
    }
}
