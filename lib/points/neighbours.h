/* The nearest neighbours of each point of a set. */
#pragma once

#include <stdint.h>

#include "points/point_set.h"

enum { NEIGHBOURS_MAX = 80 };

#define NEIGHBOUR_NONE UINT32_MAX

struct neighbour {
    uint32_t index;
    float squared; /* the squared distance, held between FLT_MIN and FLT_MAX */
};

/* Each point has `width` others in its list, by ascending distance and then index. */
struct neighbours {
    size_t count, width;
    struct neighbour *lists;
};

static inline struct neighbour *neighbours_of(const struct neighbours *neighbours, size_t point)
{
    return neighbours->lists + point * neighbours->width;
}

/* The width is `wanted`, up to NEIGHBOURS_MAX, if there are so many other points. */
struct neighbours neighbours_find(const struct point_set *points, size_t wanted);
/*
 * The same for a part of the points, reusing the lists that lie within it. `places` has for each
 * point of the whole its index in the part, or NEIGHBOUR_NONE. The part keeps the whole's order.
 */
struct neighbours neighbours_within(const struct neighbours *whole, const uint32_t *places,
                                    const struct point_set *part);
void neighbours_free(struct neighbours *neighbours);
