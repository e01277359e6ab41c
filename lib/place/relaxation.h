/*
 * The linear relaxation of plain bin packing (Gilmore and Gomory): how many nodes of each pattern,
 * with fractions allowed, hold the items on the fewest nodes.
 */
#pragma once

#include "place/pattern.h"

enum relaxation_result { RELAXATION_WITHIN, RELAXATION_OVER, RELAXATION_UNKNOWN };

struct relaxation;

/* The items are borrowed. Returns NULL if their sizes are too many or too fine. */
struct relaxation *relaxation_new(const struct item_set *items);
void relaxation_free(struct relaxation *relaxation);

/*
 * Whether `node_count` nodes suffice for the items' present counts, which must not exceed the
 * initial ones. It starts from the last solution. RELAXATION_OVER proves that no packing exists.
 */
enum relaxation_result relaxation_solve(struct relaxation *relaxation, size_t node_count,
                                        struct budget *budget);

/* A solution has one term, a pattern and its amount, for each size. It lasts until the next one. */
const struct pattern *relaxation_term(const struct relaxation *relaxation, size_t term,
                                      double *amount);
