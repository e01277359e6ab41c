/* The check that the leaves of a wave agree on what kind of value each column holds. */
#ifndef TABLE_AGREEMENT_H
#define TABLE_AGREEMENT_H

#include "table/consumer.h"

/* All zeros is ready. */
struct agreement {
    void *columns; /* a search tree, by name */
    uint64_t wave, batch;
};

/*
 * Numbers agree with numbers, arrays with arrays and text with text; the error names both sides.
 * Only wanted columns that have a value count. `retyped` says that the batch's writer changed the
 * types midway, as a column of text may.
 */
int agreement_check(struct agreement *agreement, const struct table *table, const enum want *wants,
                    const struct batch *batch, bool retyped, struct error *error);
/* Each wave is judged by itself. */
void agreement_next_wave(struct agreement *agreement);
void agreement_free(struct agreement *agreement);

#endif
