/* What the files of the state machine call in each other. Drivers have no need of it. */
#ifndef TREE_INTERNAL_H
#define TREE_INTERNAL_H

#include "tree/message.h"
#include "tree/stream.h"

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
    return node->settings.heartbeat * BEATS_MISSED_MOST;
}

/* Whether bulk data may be added to a link. If not, the driver is asked to come back. */
static inline bool link_has_room(struct node *node, const struct link *link)
{
    node->backlog |= link->out.length >= CHUNK_BYTES;
    return link->out.length < CHUNK_BYTES;
}

/* Ends a message that was read from a spool; or takes it back, if spools have lost bytes. */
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
void census_put(const struct node *node, struct link *link);

/* parent.c and clients.c: false if the message is malformed. */
bool parent_message(struct node *node, struct link *link, struct message *message);
void parent_lost(struct node *node, struct link *link);
bool client_message(struct node *node, struct link *link, struct message *message);
void client_greet(struct node *node, struct link *link);
void client_lost(struct node *node, struct link *link);

/* children.c */
void children_add(struct node *node, const struct plan *parent);
bool child_message(struct node *node, struct link *link, struct message *message);
void child_fail(struct link *link, enum link_failure failure);
void children_drop(struct node *node, struct cursor *ranks);
void children_step(struct node *node);

/* stream.c */
/* Takes the job. If `runs` is false, the stream ends at once with its leaves lost. */
struct stream *stream_open(struct node *node, uint32_t id, struct job *job, bool runs);
void stream_close(struct stream *stream);
struct branch *stream_branch(const struct stream *stream, const struct link *link);
/* A branch for a child, if any of its leaves take part; it goes on from where `before` got to. */
void stream_add_child(struct stream *stream, struct link *link, const struct branch *before);
/* The child is out of the stream. What has come whole from it still counts. */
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

/* merge.c */
void merge_start(struct stream *stream);
void merge_step(struct stream *stream);

/* notes.c */
void notes_step(struct stream *stream);
/* Passes the portion that a leaf has waiting on as a note. */
void notes_put_wave(struct stream *stream, const struct branch *leaf);

/* down.c */
void down_receive(struct stream *stream, struct cursor *payload);
void down_send(struct stream *stream, struct branch *branch);
/* Drops what everyone has had. Returns the number below which no input holds up more. */
uint64_t down_trim(struct stream *stream);

#endif
