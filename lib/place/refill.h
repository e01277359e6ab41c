/*
 * The search for a placement on a given number of nodes. Tasks without a node wait in a pool,
 * and node after node is refilled with the dearest set of its own tasks and the pool's.
 */
#ifndef PLACE_REFILL_H
#define PLACE_REFILL_H

#include "place/knapsack.h"

struct refill;

/* All are borrowed. `nodes` has every node, the largest first. */
struct refill *refill_new(const struct problem *problem, const struct bulk *bulk,
                          const uint32_t *nodes);
void refill_free(struct refill *refill);

/*
 * Starts from a placement, and opens or closes nodes until there are `node_count`, which must
 * leave those with running tasks. The tasks that it lacks are taken on only if `take_unplaced`.
 */
void refill_aim(struct refill *refill, const struct placement *start, size_t node_count,
                bool take_unplaced, struct budget *budget);

/*
 * Goes on for at most so many passes over the nodes, within the budget's turn. Gives the node of
 * each task once the pool is empty, and otherwise NULL.
 */
const uint32_t *refill_search(struct refill *refill, size_t passes, struct budget *budget);
/* The node of each task as things stand: NONE for those in the pool. */
const uint32_t *refill_state(const struct refill *refill);

#endif
