/* Which task is on which node, and the rules for what a node may hold. */
#pragma once

#include "place/problem.h"

/* What the rules for streams need to know about the tasks of one node. */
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

    /* The tasks of each node as a doubly linked list, if the problem has task rules or prices, or
     * asks. */
    uint32_t *first, *next, *previous;
    /* These two are NULL without devices. */
    uint64_t *devices_of;  /* of each task */
    int32_t *device_rooms; /* a row of devices.most for each node */
};

/* At first, only the running tasks are placed. */
void placement_start(struct placement *placement, const struct problem *problem);
void placement_free(struct placement *placement);
/* These do not check the rules. placement_add chooses the task's devices. */
void placement_add(struct placement *placement, uint32_t task, uint32_t node);
void placement_add_on(struct placement *placement, uint32_t task, uint32_t node, uint64_t devices);
void placement_remove(struct placement *placement, uint32_t task);
/* Moves every task to where `node_of` has it. The problem must have no devices. */
void placement_assign(struct placement *placement, const uint32_t *node_of);
/* Moves every task to where another placement of the same tasks and nodes has it. */
void placement_copy(struct placement *placement, const struct placement *from);
/* Moves the tasks of each node to `moved_to` of that node. */
void placement_relocate(struct placement *placement, const uint32_t *moved_to);

/* Whether the node could take the task as well. */
bool placement_fits(const struct placement *placement, uint32_t task, uint32_t node);
/* The same, on those devices. */
bool placement_fits_on(const struct placement *placement, uint32_t task, uint32_t node,
                       uint64_t devices);
/* Whether the node holds no task that this one must be kept apart from. */
bool placement_keeps_apart(const struct placement *placement, uint32_t task, uint32_t node);
/* Whether enough of the node's devices have room for the task. */
bool placement_has_devices(const struct placement *placement, uint32_t task, uint32_t node);
/* Whether the node `to`, if it were empty and open, could take all that another holds. */
bool placement_could_move(const struct placement *placement, uint32_t from, uint32_t to);
/* Whether the node and its devices are within their limits, and its streams go together. */
bool placement_is_sound(const struct placement *placement, uint32_t node);
/* The node's load with the correction. */
int64_t placement_predicted(const struct placement *placement, uint32_t node);
size_t placement_nodes_used(const struct placement *placement);
/* The total price of the nodes in use. */
double placement_bill(const struct placement *placement);

static inline uint64_t placement_devices(const struct placement *placement, uint32_t task)
{
    return placement->devices_of ? placement->devices_of[task] : 0;
}

static inline int32_t *placement_device_rooms(const struct placement *placement, uint32_t node)
{
    return placement->device_rooms + node * placement->problem->devices.most;
}

static inline const int64_t *placement_used(const struct placement *placement, uint32_t node)
{
    return placement->used + node * placement->problem->resource_count;
}

static inline bool mix_is_empty(const struct mix *mix)
{
    return !(mix->tasks[STREAM_PAL] | mix->tasks[STREAM_HD] | mix->tasks[STREAM_NIL]);
}

static inline size_t mix_count(const struct mix *mix)
{
    return (size_t)mix->tasks[STREAM_PAL] + mix->tasks[STREAM_HD] + mix->tasks[STREAM_NIL];
}

/* The set that the node is in: PAL, HD or NIL. */
static inline enum stream_type mix_set(const struct mix *mix)
{
    return mix->tasks[STREAM_HD] ? STREAM_HD : mix->tasks[STREAM_PAL] ? STREAM_PAL : STREAM_NIL;
}

/* Whether an hd task shares the node with other video. Only running tasks can cause that. */
static inline bool mix_clashes(const struct mix *mix)
{
    return mix->tasks[STREAM_HD] && mix->tasks[STREAM_HD] + mix->tasks[STREAM_PAL] > 1;
}

static inline struct mix mix_with(struct mix mix, const struct place_task *task)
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
