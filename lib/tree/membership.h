/* Which leaves' nodes are up, unreachable or lost. The others are still being connected to. */
#pragma once

#include "tree/outcome.h"

/* All zeros is empty. */
struct membership {
    struct rank_set up, unreachable, lost;
    double delay; /* the longest round trip from the root to any of their nodes */
};

/* Moves leaves to STATE_OK, STATE_UNREACHABLE or STATE_LOST. */
void membership_set(struct membership *membership, enum state state, uint32_t first, uint32_t end);
void membership_encode(const struct membership *membership, struct buffer *out);
/* Applies an encoded membership, which is newer and so overrules this one. */
void membership_merge(struct membership *membership, struct cursor *cursor);
void membership_free(struct membership *membership);
