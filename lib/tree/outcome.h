/* How the leaves of a stream ended, grouped by state and exit status, and what each node used. */
#pragma once

#include "base/rank_set.h"

enum state {
    STATE_OK,
    STATE_FAILED,
    STATE_TIMEOUT,
    STATE_UNREACHABLE,
    STATE_LOST,
    STATE_INTERRUPTED,
    STATE_SKIPPED, /* the run was halted or interrupted before its turn */
    STATE_LAST = STATE_SKIPPED,
};

const char *state_name(enum state state);

enum { EXIT_NONE = -1 };

struct outcome_group {
    enum state state;
    int exit; /* as a shell gives it, or EXIT_NONE */
    struct rank_set ranks;
};

/* A leaf that is in no group is lost. All zeros is empty. */
struct outcome {
    struct outcome_group *groups;
    size_t count, capacity;
    bool fault; /* a reducer above the leaves answered, and then failed */
};

/* The set of leaves that ended in this way. The caller may add to it. */
struct rank_set *outcome_ranks(struct outcome *outcome, enum state state, int exit);
/* Adds the leaves that ended in this state, with any exit status, to `ranks`. */
void outcome_collect(const struct outcome *outcome, enum state state, struct rank_set *ranks);
/* The group that has the leaf, or NULL. */
const struct outcome_group *outcome_find(const struct outcome *outcome, uint32_t rank);
void outcome_encode(const struct outcome *outcome, struct buffer *out);
/* These add an encoded set of ranks, or an encoded outcome, to the one given. */
void ranks_merge(struct rank_set *set, struct cursor *cursor);
void outcome_merge(struct outcome *outcome, struct cursor *cursor);
void outcome_free(struct outcome *outcome);

/* What a node, or a leaf under it, used. */
struct usage {
    uint64_t id; /* plan_id of a node, or usage_leaf_id */
    enum state state;
    struct span parent; /* the name of a node's last parent */
    uint64_t bytes_in, bytes_out;
    double cpu, wall;
    double clock_offset, clock_error;
};

static inline uint64_t usage_leaf_id(uint32_t rank)
{
    return (uint64_t)rank << 32 | UINT32_MAX;
}

void usage_encode(const struct usage *usage, struct buffer *out);
void usage_decode(struct usage *usage, struct cursor *cursor);
