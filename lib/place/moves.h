/*
 * Moving running tasks. A task moves at most once, and its new node must have room at that moment,
 * so two full nodes cannot swap tasks. The problem must have `lists_tasks` set.
 */
#pragma once

#include "place/budget.h"
#include "place/placement.h"

/* Set the first two fields, and leave the others zero. The caller frees `order`. */
struct move_list {
    bool consolidates; /* empty as many nodes as possible; otherwise only make room */
    size_t most;
    uint32_t *order; /* the tasks that move, in an order that overloads no node */
    size_t count;
};

/* Moves few tasks, so that those left out fit, and then so that nodes become empty. */
void moves_search(struct placement *placement, struct move_list *moves, struct budget *budget);

/*
 * Tries every sequence of moves, the shortest first, for as long as the budget lasts. It replaces
 * the placement and the moves by any that are better. It is part of moves_search.
 */
void moves_enumerate(struct placement *placement, struct move_list *moves, struct budget *budget);

/* Whether, from the running tasks, those tasks can go to their places in that order. */
bool moves_are_safe(const struct placement *placement, const uint32_t *order, size_t count);
