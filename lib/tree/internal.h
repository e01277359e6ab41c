/* The functions that the files of the state machine share. Drivers do not include this. */
#pragma once

#include <assert.h>

#include "tree/message.h"
#include "tree/stream.h"

/* A link only moves forward. Only a link to a child is ever greeted or failed. */
static inline void link_enter(struct link *link, enum link_state state)
{
    assert(state > link->state || state == LINK_CLOSED);
    assert(!link->upward || state == LINK_READY || state == LINK_CLOSED);
    assert(link->upward || state != LINK_READY || link->state == LINK_GREETED);
    link->state = state;
}

static inline void branch_enter(struct branch *branch, enum branch_state state)
{
    assert(state > branch->state || state == BRANCH_ENDED);
    branch->state = state;
}

static inline bool branch_is_in(const struct branch *branch, uint64_t number)
{
    return branch->has_portion && branch->portion.number == number;
}

static inline bool node_is_root(const struct node *node)
{
    return node->plan->depth == 0;
}

static inline void node_wake(struct node *node, double at)
{
    node->wake_at = MIN(node->wake_at, at);
}

static inline double node_silence(const struct node *node)
{
    return node->settings.heartbeat * BEATS_MISSED_MAX;
}

/* Whether bulk data may be added to a link. If not, it sets node->backlog. */
static inline bool link_has_room(struct node *node, const struct link *link)
{
    node->backlog |= link->out.length >= CHUNK_BYTES;
    return link->out.length < CHUNK_BYTES;
}

/* Ends a message that was read from a spool, or removes it if any spool has lost bytes. */
static inline void message_end_spooled(struct buffer *out, size_t start)
{
    struct error ignored;
    if (spool_check(&ignored) < 0)
        out->length = start;
    else
        message_end(out, start);
}

/* node.c */
struct link *link_new(struct node *node);
struct stream *stream_find(const struct node *node, uint32_t id);
void membership_put(const struct node *node, struct link *link);

/* parent.c and clients.c. A function that takes a message returns false if it is malformed. */
bool parent_message(struct node *node, struct link *link, struct message *message);
void parent_lost(struct node *node, struct link *link);
bool client_link_message(struct node *node, struct link *link, struct message *message);
void client_link_greet(struct node *node, struct link *link);
void client_link_lost(struct node *node, struct link *link);

/* children.c */
void children_add(struct node *node, const struct plan *parent);
/* Takes the plan. In each stream, the new child goes on from where `before` got to. */
struct link *child_begin(struct node *node, struct plan *plan, enum history history,
                         const struct link *before);
/* Begins links to the children of `parent`. `suspect` is for their adopted_from. */
void children_adopt(struct node *node, const struct plan *parent, enum history history,
                    const struct link *before, uint64_t suspect);
bool child_message(struct node *node, struct link *link, struct message *message);
void child_fail(struct link *link, enum link_failure failure);
void child_close(struct node *node, struct link *link);
void children_drop(struct node *node, struct cursor *ranks);
void children_step(struct node *node);

/* recovery.c */
/* From now on the child is this node's, even if its old parent is heard again. */
void adoption_confirm(struct link *link);
/* Judges a child's silence, and deals with a link that has failed. */
void child_watch(struct node *node, struct link *link);

/* stream.c */
/* Takes the job. If `runs` is false, the stream ends at once with its leaves lost. */
struct stream *stream_open(struct node *node, uint32_t id, struct job *job, bool runs);
void stream_close(struct stream *stream);
struct branch *stream_branch(const struct stream *stream, const struct link *link);
/* Adds a branch for a child, if any of its leaves take part, resuming where `before` stopped. */
void stream_add_child(struct stream *stream, struct link *link, const struct branch *before);
/* Takes the child out of the stream. The whole items that it has sent still count. */
void branch_close(struct stream *stream, struct branch *branch);
void stream_leaves_absent(struct stream *stream, enum state state, uint32_t first, uint32_t end);
void stream_step(struct stream *stream);

/* traffic.c */
void stream_attach(struct stream *stream, struct link *uplink);
bool stream_message_from_above(struct stream *stream, struct message *message);
bool stream_message_from_below(struct stream *stream, struct branch *branch,
                               struct message *message);
void stream_send_up(struct stream *stream);
void stream_send_down(struct stream *stream, struct branch *branch);

/* join.c */
/* Appends the portions of stream->portion's wave in rank order, and describes them there. */
void portions_join(struct stream *stream, struct spool *target);

/* merge.c */
void portion_consume(struct branch *branch);
void merge_start(struct stream *stream);
void merge_step(struct stream *stream);

/* notes.c */
void notes_step(struct stream *stream);
/* Passes the portion that a leaf has waiting on as a note. */
void notes_put_wave(struct stream *stream, const struct branch *leaf);

/* down.c */
void down_receive(struct stream *stream, struct cursor *payload);
void down_send(struct stream *stream, struct branch *branch);
/* Drops the entries that all branches have used. Returns the number to send in DOWN_ACK. */
uint64_t down_trim(struct stream *stream);
