/* The descriptors, and for a child the process, that carry a link's bytes. */
#ifndef LAUNCH_CHANNEL_H
#define LAUNCH_CHANNEL_H

#include "launch/process.h"
#include "launch/site.h"

enum channel_phase {
    CHANNEL_QUEUED, /* until `deadline`, and then until the launch window has room */
    CHANNEL_REACHING,
    CHANNEL_OPEN,
    CHANNEL_CLOSING, /* the link is gone, and its last bytes have until `deadline` */
};

struct channel {
    struct channel *next;
    struct site *site;
    struct link *link;
    enum channel_phase phase;
    double deadline;
    struct watch in, out, err;
    struct process *process;
    bool is_here;         /* the process is the child's node, not a remote shell */
    struct buffer unsent; /* while there is no link to hold it */
    struct buffer said;   /* on stderr */

    /* While reaching. */
    struct buffer heard;
    struct span image; /* what is left to send of the self-copy */
    unsigned attempts;
    double first_at;
    bool was_to_run, stands_in;
};

/* The node's link_begin, link_end and link_is_held_up. */
void channel_begin(void *site, struct link *link);
void channel_end(void *site, struct link *link);
bool channel_is_held_up(void *site, const struct link *link);
/* A new upward link on these descriptors. */
struct link *channel_accept(struct site *site, int in, int out);

/* Starts, retries, writes and closes, as far as can be done now. */
void channels_step(struct site *site);
/* Keeps the heartbeats going in the middle of a turn that has grown long. */
void channels_beat(struct site *site);
bool channels_are_closing(const struct site *site);
void channels_free(struct site *site);

/* For reach.c: takes a process that was just started, and gives one up. */
void channel_attach(struct channel *channel, struct process *process, const int pipes[3]);
void channel_detach(struct channel *channel, double seconds);

#endif
