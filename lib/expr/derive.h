/*
 * Deriving rows from rows, in front of any consumer: a join with a small table, then conditions,
 * then computed columns, and then perhaps a list of the columns to keep.
 */
#pragma once

#include "expr/parser.h"
#include "table/consumer.h"

enum derive_step {
    DERIVE_WHERE, /* a condition; there may be several */
    DERIVE_SET,   /* NAME=EXPR; there may be several */
    DERIVE_JOIN,  /* the path of the table */
    DERIVE_LEFT_JOIN,
    DERIVE_ON,
    DERIVE_USING, /* names with commas between them */
    DERIVE_SELECT,
    DERIVE_ORDER, /* sort keys, which become the last columns */
};

struct derivation;

struct derivation *derivation_new(void);
void derivation_free(struct derivation *derivation);

/* Adds what the option of that name says. Errors are of usage. */
int derivation_add(struct derivation *derivation, enum derive_step step, const char *text,
                   struct error *error);
bool derivation_is_empty(const struct derivation *derivation);
/* Appends " --where ..." and so on, as they were added, but without a joined table's path. */
void derivation_put_identity(const struct derivation *derivation, struct buffer *out);
/* The keys of DERIVE_ORDER. */
const struct expr_list *derivation_order(const struct derivation *derivation);
/*
 * Has input that is not raw read as text that this derivation made: its columns come in the
 * projections that are asked for, and those computed as text stay text.
 */
void derivation_retype_own(struct derivation *derivation);

/*
 * A consumer that gives `inner` the derived rows, as one table and in the projections that it asks
 * for; numbers are read only in rows that pass. An input for which `is_raw` is false goes to
 * `inner` untouched. `is_raw` is given inner's context, and may be NULL. Call this once.
 */
const struct consumer *
derivation_consumer(struct derivation *derivation, const struct consumer *inner,
                    bool (*is_raw)(void *context, const struct schema *schema));
