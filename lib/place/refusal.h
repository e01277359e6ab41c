/* Why a task has no node. */
#pragma once

#include "place/placement.h"

struct task_refusal {
    enum {
        REFUSED_TOO_LARGE,           /* `wanted` exceeds the largest capacity, `most` */
        REFUSED_TOO_LARGE_CORRECTED, /* the same, but only after the correction */
        REFUSED_TOO_MANY_STREAMS,    /* `wanted` streams exceed the table's last row, `most` */
        REFUSED_NO_SET,              /* every node has video that it may not join */
        REFUSED_NO_ROOM,             /* the largest room left, `most`, is too little */
        REFUSED_BY_CORRECTION,       /* it would fit on some node without the correction */
        REFUSED_NO_ROOM_FOR_ALL,     /* there is room under each limit, but not on one node */
        REFUSED_ALL_CLOSED,          /* every node that its labels allow is closed */
        REFUSED_NO_MATCH,            /* its labels allow no node */
        REFUSED_NOT_APART,           /* where it would fit, its group already is */
        REFUSED_NO_DEVICE,           /* it fits a node's total, but not its single devices */
        REFUSED_WITH_SERVICE,        /* it fits, but the rest of its service does not */
    } cause;
    size_t resource;
    int64_t wanted, most;
};

/* Calls `tell` for each task that has no node, in input order. */
void refusals_explain(struct placement *placement,
                      void (*tell)(void *context, uint32_t task,
                                   const struct task_refusal *refusal),
                      void *context);
