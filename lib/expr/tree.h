/* Expressions as typed trees. Nodes never change, may be shared, and last as long as their pool. */
#pragma once

#include "base/buffer.h"

enum {
    EXPR_TEXT_MAX = 1 << 17, /* bytes of source */
    EXPR_DEPTH_MAX = 200,
    EXPR_SIZE_MAX = 50000, /* nodes, counting a shared one each time that it is used */
};

enum expr_type {
    EXPR_NULL,
    EXPR_ANY, /* a column's value, which takes its type from its use */
    EXPR_TEXT,
    EXPR_NUMBER,
    EXPR_BOOLEAN,  /* the integers 0 and 1 */
    EXPR_TIME,     /* seconds since 1970 */
    EXPR_INTERVAL, /* seconds */
};

/* Each value has its own kind, so that no result depends on the other rows of its batch. */
struct datum {
    union {
        int64_t integer;
        double real;
        const char *text;
    };
    uint32_t length;
    enum { DATUM_NULL, DATUM_INT, DATUM_FLOAT, DATUM_TEXT } kind;
};

enum expr_kind {
    EXPR_LITERAL,
    EXPR_COLUMN,
    EXPR_CALL,      /* of a function or an operator */
    EXPR_AGGREGATE, /* a call that only the query planner understands */
};

struct expr {
    enum expr_kind kind;
    enum expr_type type;
    const char *name;      /* of a column, function or operator; a literal's spelling */
    const char *qualifier; /* what stands before the point in a column's name, or NULL */
    size_t field;          /* of a column, once it is bound to a table */
    struct datum value;    /* of a literal */
    const struct expr_function *function;
    const void *prepared; /* what the function made of its literal arguments */
    const struct expr *const *args;
    size_t arg_count;
    size_t at; /* offset in the source */
    size_t depth, size;
    bool is_constant; /* it has one value for all rows */
};

/* Owns nodes and their strings. All zeros is empty. */
struct expr_pool {
    struct buffer owned;
    const char *source; /* the text that errors quote; may be NULL */
};

/* Zeroed memory that lasts as long as the pool. */
void *expr_pool_new(struct expr_pool *pool, size_t count, size_t size);
char *expr_pool_string(struct expr_pool *pool, struct span text);
/* Has the pool release an object when it is freed. */
void expr_pool_own(struct expr_pool *pool, void *object, void (*release)(void *));
void expr_pool_free(struct expr_pool *pool);

/* Describes a usage error, with the source's line and a mark under offset `at`. Returns NULL. */
PRINTF_LIKE(4)
void *expr_fail(const struct expr_pool *pool, size_t at, struct error *error, const char *format,
                ...);

const struct expr *expr_literal(struct expr_pool *pool, enum expr_type type, struct datum value,
                                const char *spelling, size_t at);
const struct expr *expr_text(struct expr_pool *pool, struct span text, size_t at);
const struct expr *expr_integer(struct expr_pool *pool, int64_t value, size_t at);
const struct expr *expr_null(struct expr_pool *pool, size_t at);
struct expr *expr_column(struct expr_pool *pool, const char *qualifier, const char *name,
                         size_t at);
/*
 * A checked call of a function or operator. NULL is a failure, and so is a NULL among the
 * arguments, which leaves the error as it was.
 */
const struct expr *expr_call(struct expr_pool *pool, const char *name,
                             const struct expr *const *args, size_t count, size_t at,
                             struct error *error);
const struct expr *expr_aggregate(struct expr_pool *pool, const char *name,
                                  const struct expr *const *args, size_t count, size_t at,
                                  struct error *error);

/* As expr_call, with the arguments written out. */
#define EXPR_APPLY(pool, name, at, error, ...)                                                     \
    expr_call(pool, name, (const struct expr *[]){__VA_ARGS__},                                    \
              sizeof((const struct expr *[]){__VA_ARGS__}) / sizeof(const struct expr *), at,      \
              error)

/* Gives what replaces a node, or NULL on failure. */
typedef const struct expr *expr_rewriter(void *context, const struct expr *expr);
/* The same node with each argument rewritten. */
const struct expr *expr_rewrite_args(struct expr_pool *pool, const struct expr *expr,
                                     expr_rewriter *rewrite, void *context, struct error *error);

bool expr_equal(const struct expr *a, const struct expr *b);
bool expr_is_call(const struct expr *expr, const char *name);
/* The first node of that kind in the tree, or NULL. */
const struct expr *expr_find(const struct expr *expr, enum expr_kind kind);

/* Appends text that parses to an equal tree. */
void expr_put(const struct expr *expr, struct buffer *out);
/* Appends a name, in double quotes if it needs them. */
void expr_put_name(const char *name, struct buffer *out);
/* Appends the text between two quotes, with each quote inside it doubled. */
void expr_put_quoted(struct span text, char quote, struct buffer *out);
