/*
 * A node of the tree, as a state machine. It does no I/O and reads no clock: a driver brings it
 * bytes and the time, calls node_step, and sends what it finds in each link's `out`.
 * The root's upward links lead to clients, one a stream; any other node has one parent at a time.
 */
#pragma once

#include "base/map.h"
#include "tree/membership.h"
#include "tree/settings.h"

enum link_state {
    LINK_CONNECTING, /* The driver is connecting to a child, or a parent has yet to send HELLO. */
    LINK_GREETED,    /* The child has been sent HELLO, and has not answered. */
    LINK_READY,      /* The link carries streams. */
    LINK_FAILED,     /* The child is yet to be tried again, handed up or given up. */
    LINK_CLOSED,     /* The next step frees the link. */
};

enum link_failure {
    FAILURE_NONE,
    FAILURE_ENDED,   /* The connection ended, or could not be made. */
    FAILURE_REFUSED, /* The driver knows that another try from here is useless. */
    FAILURE_SILENT,  /* The child was not heard for as long as it is waited for. */
    FAILURE_DAMAGED, /* It sent something that is no message. */
    FAILURE_GONE,    /* Its node has died. */
    FAILURE_TAKEN,   /* A node nearer the root has adopted it. */
};

struct link {
    struct link *next;
    void *driver; /* the driver's own */
    enum link_state state;
    bool upward;
    struct buffer in, out;
    double heard_at, spoke_at;

    /* The rest is used only on a link to a child. */
    struct plan *plan;
    enum history history;
    enum link_failure failure;
    enum link_state failed_in;
    unsigned tries;  /* How many links to this child have failed since it was last ready. */
    double retry_at; /* The driver is not to connect before this time. */
    bool holds_node; /* The driver sets it if ending the connection would end the child too. */
    bool suspect;    /* The child is silent, and its children are being adopted. */
    bool given_up;   /* The child's own leaves are lost or unreachable. */
    /* While an adoption may still be called off, the plan_id of the suspect; otherwise 0. */
    uint64_t adopted_from;
    bool settled;    /* Every node of the subtree is either up or given up. */
    bool keep_stale; /* The child has not been told which streams are over. */
};

struct stream;

/* None of these may call back into the node. */
struct node_driver {
    void *context;
    /* Connects to link->plan's host, and later calls node_link_opened or node_link_lost. */
    void (*link_begin)(void *context, struct link *link);
    /* The link is about to be freed: send what is left in `out`, if that can be done, and close. */
    void (*link_end)(struct link *link);
    /* The driver runs a stream's processes between these two. The first returns stream->driver. */
    void *(*stream_begin)(void *context, struct stream *stream);
    void (*stream_end)(struct stream *stream);
    void (*stream_file)(struct stream *stream, struct span piece);
    /* Seconds of processor time that the node and its reducer have given to a stream. */
    double (*stream_cpu)(struct stream *stream);
    /* The time of day, for comparing clocks only. */
    double (*wall_clock)(void);
    /* Whether a silent child is known to be alive and waiting for a processor or the kernel. */
    bool (*link_is_held_up)(const struct link *link);
    bool clock_foreign; /* The leaves run on another host than the node, as under a proxy. */
};

enum exit_reason {
    NODE_RUNNING,
    NODE_CLOSED,    /* The root has ended the tree, so no parent will look for the node again. */
    NODE_CANCELLED, /* It has no parent, and ends with its subtree. */
    NODE_FENCED,    /* It ends alone, because its children have or will get another parent. */
};

struct node {
    struct node_driver driver;
    struct settings settings;
    struct plan *plan;
    char *name, *parent_name;
    unsigned height;
    enum exit_reason exit_reason;

    double now, born_at, stepped_at;
    double wake_at;     /* The driver must call node_step again by this time. */
    bool backlog;       /* It must also do so as soon as an `out` is empty. */
    double alone_since; /* When it lost its parent or last client, or INFINITY. */
    double patience;    /* How long it may be alone before it ends. */

    struct link *links, *parent;
    uint32_t epoch;
    struct stream *streams;
    struct rank_set stream_ids; /* The ids of all the streams that it has ever opened. */

    struct membership membership;
    bool membership_stale, settled;
    double membership_sent_at;
    uint32_t lost_sent; /* how many lost leaves the present parent has been told of */
    struct rank_set dropped;
    struct map known;        /* By plan_id, whether it has had or been handed a node as a child. */
    struct buffer handed_up; /* The HAND_UP messages so far, to repeat to a new parent. */

    struct link *asked;  /* The client that has yet to reply to node_ask, or NULL. */
    struct buffer reply; /* The line that it replied with; nothing if it declined or left. */
};

/* Takes the plan. The root ends when it has had no client for `idle` seconds. */
struct node *node_new_root(const struct node_driver *driver, const struct settings *settings,
                           struct plan *plan, double idle, double now);
/* Takes the greeting's plan. The greeting must still arrive on a link, as any later one does. */
struct node *node_new(const struct node_driver *driver, struct hello *hello, double now);
/* Ends the node's streams and links, and frees it. */
void node_free(struct node *node);

/* Adds a link to a client, or to a node that may become the parent. */
struct link *node_accept(struct node *node, void *driver);
void node_link_opened(struct node *node, struct link *link, double now);
void node_link_lost(struct node *node, struct link *link);
/* As node_link_lost, for a child that this node will never be let in to. */
void node_link_refused(struct link *link);
void node_receive(struct node *node, struct link *link, struct span bytes, double now);
/* Sends the user a line that belongs to no stream. It may be lost in a failure. */
void node_say(struct node *node, const char *text);
/* At the root, has the newest client put a question to its user. */
void node_ask(struct node *node, struct span question, bool echoes);
/* Wipes the reply, which may be a password. */
void node_forget_reply(struct node *node);
void node_quit(struct node *node, enum exit_reason reason);

/* Does all that can be done now. */
void node_step(struct node *node, double now);
/* Sends only the heartbeats that are due, for a driver that is busy between two steps. */
void node_beat(struct node *node, double now);
