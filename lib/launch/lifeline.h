/*
 * A child of the root outlives its connection, so the end of that cannot mean that the root has
 * died. A small process therefore holds each child's stdin too, and writes a farewell there if the
 * root is killed.
 */
#pragma once

#include "base/buffer.h"

/* The root calls these with the descriptor of a child's stdin, once it is open and before closing.
 */
void lifeline_add(int fd, uint64_t tree_id);
void lifeline_remove(int fd);
/* Ends the process, if there is one. */
void lifeline_finish(void);

/* Whether bytes from a parent end with the farewell. It may follow half of a message. */
bool lifeline_has_ended(struct span bytes, uint64_t tree_id);
