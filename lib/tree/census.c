/* Which leaves' nodes are up. */
#include "tree/census.h"

void census_set(struct census *census, enum state state, uint32_t first, uint32_t end)
{
    (state == STATE_OK ? rank_set_add : rank_set_remove)(&census->up, first, end);
    (state == STATE_UNREACHABLE ? rank_set_add : rank_set_remove)(&census->unreachable, first, end);
    (state == STATE_LOST ? rank_set_add : rank_set_remove)(&census->lost, first, end);
}

void census_encode(const struct census *census, struct buffer *out)
{
    rank_set_encode(&census->up, out);
    rank_set_encode(&census->unreachable, out);
    rank_set_encode(&census->lost, out);
}

void census_merge(struct census *census, struct cursor *cursor)
{
    static const enum state states[] = {STATE_OK, STATE_UNREACHABLE, STATE_LOST};
    struct rank_set ranks = {0};
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        rank_set_decode(&ranks, cursor);
        for (size_t run = 0; run < ranks.count; run++)
            census_set(census, states[i], ranks.runs[run].first, ranks.runs[run].end);
    }
    rank_set_free(&ranks);
}

void census_free(struct census *census)
{
    rank_set_free(&census->up);
    rank_set_free(&census->unreachable);
    rank_set_free(&census->lost);
}
