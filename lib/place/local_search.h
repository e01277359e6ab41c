/*
 * Local search for a placement on a given number of nodes. Tasks without a node wait in a pool, and
 * one node after another is repacked with the most valuable set of its own and the pool's tasks.
 */
#pragma once

#include "place/knapsack.h"

struct local_search;

/* The arguments are borrowed. `nodes` lists every node, the largest first. */
struct local_search *local_search_new(const struct problem *problem,
                                      const struct surrogate *surrogate, const uint32_t *nodes);
void local_search_free(struct local_search *search);

/*
 * Starts from a placement, and opens or closes nodes until `node_count` are open. That must be
 * enough for the nodes with running tasks. Tasks that have no node in `start` stay out.
 */
void local_search_aim(struct local_search *search, const struct placement *start, size_t node_count,
                      struct budget *budget);
/* The same, but the open nodes are those that `open` marks, which include all with running tasks.
 */
void local_search_aim_at(struct local_search *search, const struct placement *start,
                         const bool *open, struct budget *budget);
/* Adds a task that has no node to the pool. */
void local_search_take(struct local_search *search, uint32_t task);

/* Makes at most `passes` passes over the nodes, within the budget's turn. True once the pool is
 * empty. */
bool local_search_run(struct local_search *search, size_t passes, struct budget *budget);
/* The placement as things stand, in which the tasks of the pool have no node. */
const struct placement *local_search_state(const struct local_search *search);
