/* Finds the node that a task should go to, in time logarithmic in the number of nodes. */
#pragma once

#include "place/placement.h"

enum strategy {
    STRATEGY_CONCENTRATE, /* in the first set with room, the node that comes nearest to full */
    STRATEGY_BALANCE,     /* of all that the task may use, the node with the least share in use */
};

struct node_index;

/* The index starts with no nodes. The placement is borrowed. */
struct node_index *node_index_new(struct placement *placement, enum strategy strategy);
void node_index_free(struct node_index *index);

/* Makes a node available. From then on its tasks may change only through the calls below. */
void node_index_consider(struct node_index *index, uint32_t node);
void node_index_place(struct node_index *index, uint32_t task, uint32_t node);
void node_index_place_on(struct node_index *index, uint32_t task, uint32_t node, uint64_t devices);
void node_index_withdraw(struct node_index *index, uint32_t task);

/* The node for a task that is not running, or NONE. Ties go to the first node. */
uint32_t node_index_find(const struct node_index *index, uint32_t task);
