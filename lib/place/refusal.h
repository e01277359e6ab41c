/* Why a task has no node. */
#ifndef PLACE_REFUSAL_H
#define PLACE_REFUSAL_H

#include "place/placement.h"

struct refusal {
    enum {
        REFUSED_TOO_LARGE,           /* `wanted` of the resource is over any node's, the `most` */
        REFUSED_TOO_LARGE_CORRECTED, /* and so is its load, once corrected */
        REFUSED_TOO_MANY_STREAMS,    /* `wanted` streams are beyond the table's last, the `most` */
        REFUSED_NO_SET,              /* every node has video that it may not join */
        REFUSED_NO_ROOM,             /* of the resource, the `most` that is left is too little */
        REFUSED_BY_CORRECTION,       /* some node has room for its load, but for the correction */
        REFUSED_NO_ROOM_FOR_ALL,     /* there is room under each limit, but not on one node */
        REFUSED_WITH_SERVICE,        /* it fits, but the rest of its service does not */
    } cause;
    size_t resource;
    int64_t wanted, most;
};

/* Calls `tell` for each task that has no node, in input order. */
void refusals_explain(struct placement *placement,
                      void (*tell)(void *context, uint32_t task, const struct refusal *refusal),
                      void *context);

#endif
