/* The whole of a placement: the algorithm, then moves, with nodes kept spare. */
#pragma once

#include "place/moves.h"
#include "place/node_index.h"

struct place_options {
    bool searches; /* the algorithm best */
    bool partial;
    bool may_move, consolidates;
    enum strategy strategy;
    size_t max_moves;
    size_t deaths; /* the number of nodes that may die */
};

struct place_outcome {
    struct placement placement;
    struct move_list moves;
    size_t bound;         /* a lower bound on the nodes, if the search found one; otherwise 0 */
    bool *spare;          /* of each node: it is empty, and needed if others die; may be NULL */
    uint32_t unprotected; /* a node whose death might leave tasks without room, or NONE */
};

/* With moves or deaths, the problem must have `lists_tasks` set. It must outlast the outcome. */
void planner_run(struct place_outcome *outcome, const struct problem *problem,
                 const struct place_options *options, struct budget *budget);
/* A lower bound on the nodes that are in use or spare. */
size_t planner_bound(const struct place_outcome *outcome, const struct place_options *options);
void planner_free(struct place_outcome *outcome);
