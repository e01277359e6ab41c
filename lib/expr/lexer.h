/* SQL as a sequence of tokens, read one ahead. The first error ends it. */
#pragma once

#include "expr/tree.h"

enum sql_token_kind {
    TOKEN_END,
    TOKEN_WORD,
    TOKEN_NAME, /* in double quotes */
    TOKEN_STRING,
    TOKEN_NUMBER, /* begins with a digit, and may have a unit */
    TOKEN_SYMBOL,
};

struct sql_token {
    enum sql_token_kind kind;
    struct span text; /* as written, with any quotes */
    size_t at;
};

struct sql_lexer {
    struct expr_pool *pool;
    struct error *error;
    bool failed;
    struct sql_token token; /* the next one; TOKEN_END after a failure */
    size_t taken_end;       /* where the token before it ends */
    size_t depth;           /* of the parser's recursion */
    int64_t now;            /* what now() means, in seconds */
    /* Parses a call after its "name(", or returns NULL without failing if the name is not its. */
    const struct expr *(*aggregate)(struct sql_lexer *lexer, const char *name, size_t at);
};

/* Starts on the text, which becomes the pool's source. */
struct sql_lexer sql_start(struct expr_pool *pool, const char *text, struct error *error);
void sql_advance(struct sql_lexer *lexer);
/* The token after the next. */
struct sql_token sql_peek(const struct sql_lexer *lexer);
/* Whether the token is this symbol, or this word in any letter case. */
bool sql_token_is(struct sql_token token, const char *text);
/* Passes over the next token if it is that. */
bool sql_accept(struct sql_lexer *lexer, const char *text);
/* The same for a list that ends with NULL. Returns the one that was taken, or NULL. */
const char *sql_accept_any(struct sql_lexer *lexer, const char *const *texts);
/* The same, but anything else is a failure. */
bool sql_expect(struct sql_lexer *lexer, const char *text);

/* Fails with "expected WHAT" at the next token, or names it if it is SQL that we lack. */
void *sql_expected(struct sql_lexer *lexer, const char *what);
/* Fails at that offset, unless there was a failure before. Both return NULL. */
PRINTF_LIKE(3) void *sql_fail(struct sql_lexer *lexer, size_t at, const char *format, ...);
/* Takes note of a failure to make a node, and returns the node. */
const struct expr *sql_made(struct sql_lexer *lexer, const struct expr *expr);

/* Whether the next token can be a name: one in quotes, or a word that is not reserved. */
bool sql_at_name(const struct sql_lexer *lexer);
/* Takes the next token, and returns its text without quotes. */
const char *sql_take(struct sql_lexer *lexer);
/* Whether a name may be written without quotes. */
bool sql_name_is_plain(const char *name);
