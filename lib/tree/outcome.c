/* How the leaves of a stream ended, and what each node used. */
#include "tree/outcome.h"

enum { EXIT_MAX = 255 };

const char *state_name(enum state state)
{
    static const char *const names[] = {"ok",   "failed",      "timeout", "unreachable",
                                        "lost", "interrupted", "skipped"};
    return names[state];
}

struct rank_set *outcome_ranks(struct outcome *outcome, enum state state, int exit)
{
    size_t at = 0;
    for (; at < outcome->count; at++) {
        struct outcome_group *group = &outcome->groups[at];
        if (group->state == state && group->exit == exit)
            return &group->ranks;
        if (group->state > state || (group->state == state && group->exit > exit))
            break;
    }
    outcome->groups = memory_grow(outcome->groups, &outcome->capacity, outcome->count + 1,
                                  sizeof *outcome->groups);
    struct outcome_group *group = outcome->groups + at;
    memmove(group + 1, group, (outcome->count++ - at) * sizeof *group);
    *group = (struct outcome_group){state, exit, {0}};
    return &group->ranks;
}

void outcome_collect(const struct outcome *outcome, enum state state, struct rank_set *ranks)
{
    for (size_t i = 0; i < outcome->count; i++)
        if (outcome->groups[i].state == state)
            rank_set_union(ranks, &outcome->groups[i].ranks);
}

const struct outcome_group *outcome_find(const struct outcome *outcome, uint32_t rank)
{
    for (size_t i = 0; i < outcome->count; i++)
        if (rank_set_has(&outcome->groups[i].ranks, rank))
            return &outcome->groups[i];
    return NULL;
}

void outcome_encode(const struct outcome *outcome, struct buffer *out)
{
    buffer_put_u8(out, outcome->fault);
    buffer_put_varint(out, outcome->count);
    for (size_t i = 0; i < outcome->count; i++) {
        buffer_put_varint(out, outcome->groups[i].state);
        buffer_put_varint(out, (unsigned)(outcome->groups[i].exit - EXIT_NONE));
        rank_set_encode(&outcome->groups[i].ranks, out);
    }
}

void ranks_merge(struct rank_set *set, struct cursor *cursor)
{
    struct rank_set ranks = {0};
    rank_set_decode(&ranks, cursor);
    rank_set_union(set, &ranks);
    rank_set_free(&ranks);
}

void outcome_merge(struct outcome *outcome, struct cursor *cursor)
{
    outcome->fault |= cursor_u8(cursor);
    for (size_t left = cursor_count(cursor); left > 0 && !cursor->failed; left--) {
        enum state state = (enum state)cursor_bounded(cursor, STATE_LAST);
        int exit = (int)cursor_bounded(cursor, EXIT_MAX - EXIT_NONE) + EXIT_NONE;
        ranks_merge(outcome_ranks(outcome, state, exit), cursor);
    }
}

void outcome_free(struct outcome *outcome)
{
    for (size_t i = 0; i < outcome->count; i++)
        rank_set_free(&outcome->groups[i].ranks);
    free(outcome->groups);
    *outcome = (struct outcome){0};
}

void usage_encode(const struct usage *usage, struct buffer *out)
{
    buffer_put_u64(out, usage->id);
    buffer_put_varint(out, usage->state);
    buffer_put_span(out, usage->parent);
    buffer_put_varint(out, usage->bytes_in);
    buffer_put_varint(out, usage->bytes_out);
    const double times[] = {usage->cpu, usage->wall, usage->clock_offset, usage->clock_error};
    buffer_put(out, times, sizeof times);
}

void usage_decode(struct usage *usage, struct cursor *cursor)
{
    usage->id = cursor_u64(cursor);
    usage->state = (enum state)cursor_bounded(cursor, STATE_LAST);
    usage->parent = cursor_span(cursor);
    usage->bytes_in = cursor_varint(cursor);
    usage->bytes_out = cursor_varint(cursor);
    usage->cpu = cursor_double(cursor);
    usage->wall = cursor_double(cursor);
    usage->clock_offset = cursor_double(cursor);
    usage->clock_error = cursor_double(cursor);
}
