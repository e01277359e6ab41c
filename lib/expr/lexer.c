/* Cutting SQL into tokens. */
#include "expr/lexer.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>
#include <time.h>

static const char *const reserved[] = {"AND",
                                       "AS",
                                       "ASC",
                                       "BETWEEN",
                                       "CASE",
                                       "DESC",
                                       "DISTINCT",
                                       "ELSE",
                                       "END",
                                       "FALSE",
                                       "FROM",
                                       "GROUP",
                                       "HAVING",
                                       "ILIKE",
                                       "IN",
                                       "INNER",
                                       "IS",
                                       "JOIN",
                                       "LEFT",
                                       "LIKE",
                                       "LIMIT",
                                       "NOT",
                                       "NULL",
                                       "OFFSET",
                                       "ON",
                                       "OR",
                                       "ORDER",
                                       "QUALIFY",
                                       "SELECT",
                                       "THEN",
                                       "TRUE",
                                       "USING",
                                       "WHEN",
                                       "WHERE",
                                       "ALL",
                                       "CURRENT_DATE",
                                       "CURRENT_TIMESTAMP"};

/* Reserved words of SQL that we lack. */
static const char *const lacking[] = {
    "UNION",       "INTERSECT", "EXCEPT", "WINDOW", "OVER",    "RIGHT",   "FULL",   "CROSS",
    "NATURAL",     "ASOF",      "SEMI",   "ANTI",   "LATERAL", "COLLATE", "PIVOT",  "UNPIVOT",
    "TABLESAMPLE", "SIMILAR",   "GLOB",   "FETCH",  "INTO",    "WITH",    "ISNULL", "NOTNULL"};

static bool word_is_in(struct span word, const char *const *list, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strlen(list[i]) == word.length && strncasecmp(word.data, list[i], word.length) == 0)
            return true;
    return false;
}

static bool is_reserved(struct span word)
{
    return word_is_in(word, reserved, COUNT_OF(reserved)) ||
           word_is_in(word, lacking, COUNT_OF(lacking));
}

static bool is_letter(char byte)
{
    return isalpha((uint8_t)byte) || byte == '_' || (uint8_t)byte >= 0x80;
}

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (is_letter(text[length]) || isdigit((uint8_t)text[length]))
        length++;
    return length;
}

bool sql_name_is_plain(const char *name)
{
    return is_letter(*name) && !name[word_length(name)] && !is_reserved(span_of(name));
}

void *sql_fail(struct sql_lexer *lexer, size_t at, const char *format, ...)
{
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (!lexer->failed)
        expr_fail(lexer->pool, at, lexer->error, "%s", message);
    sql_made(lexer, NULL);
    return NULL;
}

const struct expr *sql_made(struct sql_lexer *lexer, const struct expr *expr)
{
    lexer->failed |= !expr;
    if (lexer->failed)
        lexer->token.kind = TOKEN_END;
    return lexer->failed ? NULL : expr;
}

void *sql_expected(struct sql_lexer *lexer, const char *what)
{
    struct sql_token token = lexer->token;
    int length = (int)MIN(token.text.length, 40);
    if (token.kind == TOKEN_END)
        return sql_fail(lexer, token.at, "expected %s at the end", what);
    if (token.kind == TOKEN_WORD && word_is_in(token.text, lacking, COUNT_OF(lacking)))
        return sql_fail(lexer, token.at, "%.*s is not supported", length, token.text.data);
    return sql_fail(lexer, token.at, "expected %s, not %.*s", what, length, token.text.data);
}

/* Passes over blanks and comments. It stops at a comment that does not end. */
static const char *blanks_skip(const char *at)
{
    for (const char *end;;) {
        if (isspace((uint8_t)*at))
            at++;
        else if (at[0] == '-' && at[1] == '-')
            at += strcspn(at, "\n");
        else if (at[0] == '/' && at[1] == '*' && (end = strstr(at + 2, "*/")))
            at = end + 2;
        else
            return at;
    }
}

/* 0 if the closing quote is lacking. */
static size_t quoted_length(const char *text)
{
    for (const char *at = text + 1; (at = strchr(at, *text)); at += 2)
        if (at[1] != *text)
            return (size_t)(at + 1 - text);
    return 0;
}

static size_t number_length(const char *text)
{
    size_t length = 0;
    for (;; length++) {
        length += word_length(text + length);
        bool is_exponent = length > 1 && tolower((uint8_t)text[length - 1]) == 'e' &&
                           (text[length] == '-' || text[length] == '+') &&
                           isdigit((uint8_t)text[length + 1]);
        if (text[length] != '.' && !is_exponent)
            return length;
    }
}

static struct sql_token token_read(const char *source, size_t from)
{
    static const char *const symbols[] = {"<=", ">=", "<>", "!=", "==", "=~",
                                          "!~", "||", "//", "**", "::", "/*"};
    const char *at = blanks_skip(source + from);
    struct sql_token token = {
        *at ? TOKEN_SYMBOL : TOKEN_END, {at, *at != 0}, (size_t)(at - source)};
    if (*at == '\'' || *at == '"') {
        token.kind = *at == '"' ? TOKEN_NAME : TOKEN_STRING;
        token.text.length = quoted_length(at);
    } else if (isdigit((uint8_t)*at) || (*at == '.' && isdigit((uint8_t)at[1]))) {
        token.kind = TOKEN_NUMBER;
        token.text.length = number_length(at);
    } else if (is_letter(*at)) {
        token.kind = TOKEN_WORD;
        token.text.length = word_length(at);
    } else if (*at && word_is_in((struct span){at, 2}, symbols, COUNT_OF(symbols))) {
        token.text.length = 2;
    }
    return token;
}

struct sql_token sql_peek(const struct sql_lexer *lexer)
{
    return token_read(lexer->pool->source, lexer->token.at + lexer->token.text.length);
}

void sql_advance(struct sql_lexer *lexer)
{
    if (lexer->failed)
        return;
    lexer->taken_end = lexer->token.at + lexer->token.text.length;
    lexer->token = sql_peek(lexer);
    if (lexer->token.kind != TOKEN_END && lexer->token.text.length == 0)
        sql_fail(lexer, lexer->token.at, "this quote is never closed");
    else if (sql_token_is(lexer->token, "/*"))
        sql_fail(lexer, lexer->token.at, "this comment is never closed");
}

struct sql_lexer sql_start(struct expr_pool *pool, const char *text, struct error *error)
{
    struct sql_lexer lexer = {.pool = pool, .error = error, .now = time(NULL)};
    pool->source = expr_pool_string(pool, span_of(text));
    if (strlen(text) > EXPR_TEXT_MAX)
        sql_fail(&lexer, EXPR_TEXT_MAX, "this is longer than %d KiB", EXPR_TEXT_MAX >> 10);
    sql_advance(&lexer);
    return lexer;
}

bool sql_token_is(struct sql_token token, const char *text)
{
    return (token.kind == TOKEN_WORD || token.kind == TOKEN_SYMBOL) &&
           word_is_in(token.text, &text, 1);
}

bool sql_accept(struct sql_lexer *lexer, const char *text)
{
    bool matches = sql_token_is(lexer->token, text);
    if (matches)
        sql_advance(lexer);
    return matches;
}

const char *sql_accept_any(struct sql_lexer *lexer, const char *const *texts)
{
    while (*texts && !sql_accept(lexer, *texts))
        texts++;
    return *texts;
}

bool sql_expect(struct sql_lexer *lexer, const char *text)
{
    return sql_accept(lexer, text) || sql_expected(lexer, text);
}

bool sql_at_name(const struct sql_lexer *lexer)
{
    struct sql_token token = lexer->token;
    return (token.kind == TOKEN_NAME && token.text.length > 2) ||
           (token.kind == TOKEN_WORD && !is_reserved(token.text));
}

const char *sql_take(struct sql_lexer *lexer)
{
    struct sql_token token = lexer->token;
    char *text = expr_pool_string(lexer->pool, token.text), *to = text;
    if (token.kind == TOKEN_NAME || token.kind == TOKEN_STRING) {
        for (size_t i = 1; i + 1 < token.text.length; i++) {
            *to++ = token.text.data[i];
            i += token.text.data[i] == token.text.data[0];
        }
        *to = '\0';
    }
    sql_advance(lexer);
    return text;
}
