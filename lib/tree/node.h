/*
 * A node of the tree, as a state machine. It does no I/O and reads no clock: a driver brings it
 * bytes and the time, calls node_step, and sends what it finds in each link's `out`.
 * The root's upward links lead to clients, one a stream; any other node has one parent at a time.
 */
#ifndef TREE_NODE_H
#define TREE_NODE_H

#include "tree/census.h"
#include "tree/settings.h"

enum link_state {
    LINK_REACHING, /* down: the driver is connecting. Up: no greeting has come */
    LINK_GREETED,
    LINK_READY,
    LINK_FAILED, /* down: its subtree is yet to be adopted */
    LINK_CLOSED,
};

enum link_failure { FAILURE_NONE, FAILURE_ENDED, FAILURE_SILENT, FAILURE_GONE };

struct link {
    struct link *next;
    void *driver; /* the driver's own */
    enum link_state state;
    bool upward;
    struct buffer in, out;
    double heard_at, spoke_at;

    /* Of a link to a child. */
    struct plan *plan;
    enum history history;
    enum link_failure failure;
    unsigned tries;
    bool was_greeted, was_ready, settled;
    bool keep_stale; /* the child has not been told which streams are over */
};

struct stream;

/* None of these may call back into the node. */
struct node_driver {
    void *context;
    /* Start reaching link->plan's host; later call node_link_opened or node_link_lost. */
    void (*link_begin)(void *context, struct link *link);
    /* The link is about to be freed: send what is left in `out`, if that can be done, and close. */
    void (*link_end)(void *context, struct link *link);
    /* Between these two, the driver runs the stream's processes: see tree/stream.h. */
    void (*stream_begin)(void *context, struct stream *stream);
    void (*stream_end)(void *context, struct stream *stream);
    void (*stream_file)(void *context, struct stream *stream, struct span piece);
    /* Seconds of processor time that the node and its reducer have given to a stream. */
    double (*stream_cpu)(void *context, struct stream *stream);
    /* The time of day, for comparing clocks only. */
    double (*wall_clock)(void *context);
    /* Whether a silent child can be seen to be alive, and only kept waiting by its machine. */
    bool (*link_is_held_up)(void *context, const struct link *link);
};

enum fate {
    FATE_RUNNING,
    FATE_CLOSED,    /* by the root: no parent will look for this node again */
    FATE_CANCELLED, /* with its subtree, for want of a parent */
    FATE_FENCED,    /* alone: its children have, or will get, another parent */
};

struct node {
    struct node_driver driver;
    struct settings settings;
    struct plan *plan;
    char *name, *parent_name;
    unsigned height;
    enum fate fate;

    double now, born_at, stepped_at;
    double wake_at;     /* step again by then */
    bool backlog;       /* or as soon as an `out` is empty */
    double alone_since; /* with no parent or client; INFINITY while there is one */
    double patience;    /* how long it may be so */

    struct link *links, *parent;
    uint32_t epoch;
    struct stream *streams;
    struct rank_set stream_ids; /* of all that it ever opened */

    struct census census;
    bool census_stale, settled;
    double census_sent_at;
    uint32_t lost_sent; /* how many lost leaves the present parent has been told of */
    struct rank_set dropped;
    uint64_t *known; /* the plan_id of every node that it has tried, or been told, to reach */
    size_t known_count, known_capacity;
    struct buffer handed_up; /* the messages, to repeat to a new parent */
};

/* Takes the plan. The root ends when it has had no client for `idle` seconds. */
struct node *node_new_root(const struct node_driver *driver, const struct settings *settings,
                           struct plan *plan, double idle, double now);
/* Takes the greeting's plan. The greeting must still arrive on a link, as any later one does. */
struct node *node_new(const struct node_driver *driver, struct hello *hello, double now);
/* Ends its streams and links first. */
void node_free(struct node *node);

/* A new upward link. */
struct link *node_accept(struct node *node, void *driver);
void node_link_opened(struct node *node, struct link *link, double now);
void node_link_lost(struct node *node, struct link *link);
void node_receive(struct node *node, struct link *link, struct span bytes, double now);
/* A line for the user that belongs to no stream. It may be lost in a failure. */
void node_say(struct node *node, const char *text);
void node_quit(struct node *node, enum fate fate);

/* Does all that can be done now. */
void node_step(struct node *node, double now);
/* Only the heartbeats that are due, for a driver whose work between two steps takes long. */
void node_beat(struct node *node, double now);

#endif
