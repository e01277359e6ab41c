/* The descriptors, and for a child the process, that carry a link's bytes. */
#pragma once

#include "launch/node_process.h"
#include "launch/process.h"
#include "launch/prompt.h"

enum channel_phase {
    CHANNEL_QUEUED,  /* It waits for `deadline`, and then for room in the launch window. */
    CHANNEL_ROUTING, /* The root is working out the routes of the child's subtree. */
    CHANNEL_CONNECTING,
    CHANNEL_OPEN,
    CHANNEL_CLOSING, /* the link is gone, and its last bytes have until `deadline` */
};

struct channel {
    struct channel *next;
    struct node_process *owner;
    struct link *link;
    enum channel_phase phase;
    double deadline;
    struct watch in, out, err;
    struct process *process;
    bool is_here;      /* the process is the child's node, not a remote shell */
    bool has_lifeline; /* see lifeline.h */
    struct prompt prompt;
    struct buffer unsent; /* bytes to send before the link opens, or after it has gone */
    struct buffer said;   /* the end of the process's stderr */

    /* The rest is used only while connecting. */
    struct buffer heard;
    struct span image;   /* what is left to send of the self-copy */
    size_t image_wanted; /* how much of that the host has asked for */
    unsigned attempts;
    double first_at;
    bool was_to_run, is_proxy;
};

/* The node's link_begin, link_end and link_is_held_up. */
void channel_begin(void *context, struct link *link);
void channel_end(struct link *link);
bool channel_is_held_up(const struct link *link);
/* Adds an upward link on these descriptors. */
struct link *channel_accept(struct node_process *owner, int in, int out);

/* Starts, retries, writes and closes, as far as can be done now. */
void channels_step(struct node_process *owner);
/* Keeps the heartbeats going in the middle of a turn that has grown long. */
void channels_beat(struct node_process *owner);
bool channels_are_closing(const struct node_process *owner);
void channels_free(struct node_process *owner);

/* The rest is for connect.c. Has the channel read routes from a pipe. */
void channel_attach_routes(struct channel *channel, int pipe);
/* The far process has begun to speak the protocol. */
void channel_open(struct channel *channel);
/* The first takes a process that was just started, and the second releases it. */
void channel_attach(struct channel *channel, struct process *process, const int pipes[3]);
void channel_detach(struct channel *channel, double seconds);
