/* Devices such as GPUs. A task takes some of them whole, or the same share of each. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { DEVICES_MAX = 64, DEVICE_WHOLE = 1000000 };

struct device_need {
    uint32_t count;
    int32_t share; /* of each device, from 1 to DEVICE_WHOLE */
};

/* A set of one node's devices is a mask, in which bit d stands for device d. */
struct device_rule {
    struct device_need *needs; /* of each task; NULL if the problem has no devices */
    uint64_t *running_on;      /* of each task: its devices, or 0 if they are not known */
    uint8_t *counts;           /* of each node */
    size_t most;               /* the largest of the counts */
    size_t resource;           /* the resource that is the total over a node's devices */
};

/* Chooses the fullest devices that still have room. Returns 0 if too few have. */
static inline uint64_t devices_choose(const int32_t *rooms, size_t count, struct device_need need)
{
    uint64_t chosen = 0;
    for (uint32_t i = 0; i < need.count; i++) {
        size_t best = count;
        for (size_t d = 0; d < count; d++)
            if (rooms[d] >= need.share && !(chosen >> d & 1) &&
                (best == count || rooms[d] < rooms[best]))
                best = d;
        if (best == count)
            return 0;
        chosen |= (uint64_t)1 << best;
    }
    return chosen;
}

static inline void devices_take(int32_t *rooms, uint64_t devices, int32_t share)
{
    for (; devices; devices &= devices - 1)
        rooms[__builtin_ctzll(devices)] -= share;
}
