/* Which leaves' nodes are up, and which never were or no longer are. The rest are being reached. */
#ifndef TREE_CENSUS_H
#define TREE_CENSUS_H

#include "tree/outcome.h"

/* All zeros is empty. */
struct census {
    struct rank_set up, unreachable, lost;
};

/* Moves leaves to STATE_OK, STATE_UNREACHABLE or STATE_LOST. */
void census_set(struct census *census, enum state state, uint32_t first, uint32_t end);
void census_encode(const struct census *census, struct buffer *out);
/* Lets an encoded census, which is newer, overrule this one. */
void census_merge(struct census *census, struct cursor *cursor);
void census_free(struct census *census);

#endif
