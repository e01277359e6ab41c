/* Which task is on which node, and the rules for what a node may hold. */
#ifndef PLACE_PLACEMENT_H
#define PLACE_PLACEMENT_H

#include "place/problem.h"

/* The tasks of one node, as far as the rules for streams care. */
struct mix {
    uint32_t tasks[STREAM_TYPES];
    uint64_t streams;
};

struct placement {
    const struct problem *problem;
    size_t unplaced_count;
    uint32_t *node_of; /* of each task, or NONE */
    struct mix *mixes; /* of each node */
    int64_t *used;     /* a row of resources for each node, without the correction */
};

/* At first, only the running tasks are placed. */
void placement_start(struct placement *placement, const struct problem *problem);
void placement_free(struct placement *placement);
/* Neither checks the rules. */
void placement_add(struct placement *placement, uint32_t task, uint32_t node);
void placement_remove(struct placement *placement, uint32_t task);
/* Moves every task to where `node_of` has it. */
void placement_assign(struct placement *placement, const uint32_t *node_of);

/* Whether the node could take the task as well. */
bool placement_fits(const struct placement *placement, uint32_t task, uint32_t node);
/* Whether an empty node could take all that another holds. */
bool placement_could_move(const struct placement *placement, uint32_t from, uint32_t to);
/* Whether the node breaks no rule. */
bool placement_is_sound(const struct placement *placement, uint32_t node);
/* The node's load with the correction. */
int64_t placement_predicted(const struct placement *placement, uint32_t node);
size_t placement_nodes_used(const struct placement *placement);

static inline const int64_t *placement_used(const struct placement *placement, uint32_t node)
{
    return placement->used + node * placement->problem->resource_count;
}

static inline bool mix_is_empty(const struct mix *mix)
{
    return !(mix->tasks[STREAM_PAL] | mix->tasks[STREAM_HD] | mix->tasks[STREAM_NIL]);
}

/* The set that the node is in: PAL, HD or NIL. */
static inline enum stream_type mix_set(const struct mix *mix)
{
    return mix->tasks[STREAM_HD] ? STREAM_HD : mix->tasks[STREAM_PAL] ? STREAM_PAL : STREAM_NIL;
}

/* An hd task shares its node with other video, which only running tasks can bring about. */
static inline bool mix_clashes(const struct mix *mix)
{
    return mix->tasks[STREAM_HD] && mix->tasks[STREAM_HD] + mix->tasks[STREAM_PAL] > 1;
}

static inline struct mix mix_with(struct mix mix, const struct task *task)
{
    mix.tasks[task->type]++;
    mix.streams += task->streams;
    return mix;
}

/* Whether a node of that capacity may hold this mix with this sum of loads. */
static inline bool mix_fits(const struct mix *mix, const struct correction *correction,
                            int64_t load, int64_t capacity)
{
    enum stream_type set = mix_set(mix);
    return !mix_clashes(mix) && correction_covers(correction, set, mix->streams) &&
           factor_fits(correction_factor(correction, set, mix->streams), load, capacity);
}

#endif
