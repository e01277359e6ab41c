/* Which leaves' nodes are up. */
#include "tree/membership.h"

void membership_set(struct membership *membership, enum state state, uint32_t first, uint32_t end)
{
    (state == STATE_OK ? rank_set_add : rank_set_remove)(&membership->up, first, end);
    (state == STATE_UNREACHABLE ? rank_set_add : rank_set_remove)(&membership->unreachable, first,
                                                                  end);
    (state == STATE_LOST ? rank_set_add : rank_set_remove)(&membership->lost, first, end);
}

void membership_encode(const struct membership *membership, struct buffer *out)
{
    rank_set_encode(&membership->up, out);
    rank_set_encode(&membership->unreachable, out);
    rank_set_encode(&membership->lost, out);
    buffer_put_double(out, membership->delay);
}

void membership_merge(struct membership *membership, struct cursor *cursor)
{
    static const enum state states[] = {STATE_OK, STATE_UNREACHABLE, STATE_LOST};
    struct rank_set ranks = {0};
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        rank_set_decode(&ranks, cursor);
        for (size_t run = 0; run < ranks.count; run++)
            membership_set(membership, states[i], ranks.runs[run].first, ranks.runs[run].end);
    }
    rank_set_free(&ranks);
    double delay = cursor_double(cursor);
    if (delay > membership->delay)
        membership->delay = delay;
}

void membership_free(struct membership *membership)
{
    rank_set_free(&membership->up);
    rank_set_free(&membership->unreachable);
    rank_set_free(&membership->lost);
}
