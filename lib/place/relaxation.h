/*
 * The linear relaxation of plain bin packing (Gilmore and Gomory): how many nodes of each pattern,
 * fractions allowed, hold the stock on the fewest nodes.
 */
#ifndef PLACE_RELAXATION_H
#define PLACE_RELAXATION_H

#include "place/pattern.h"

enum relaxed { RELAXED_WITHIN, RELAXED_OVER, RELAXED_UNKNOWN };

struct relaxation;

/* The stock is borrowed. NULL if its sizes are too many or too fine. */
struct relaxation *relaxation_new(const struct stock *stock);
void relaxation_free(struct relaxation *relaxation);

/*
 * Whether `node_count` nodes suffice for the stock's present counts, which are at most those that
 * it had at first. It goes on from its last solution. RELAXED_OVER proves that no packing exists.
 */
enum relaxed relaxation_solve(struct relaxation *relaxation, size_t node_count,
                              struct budget *budget);

/* A solution has as many terms as the stock has sizes. Each lasts until the next solution. */
const struct pattern *relaxation_term(const struct relaxation *relaxation, size_t term,
                                      double *amount);

#endif
