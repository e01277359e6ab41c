/*
 * A live wave of one row leaves a leaf's reducer nothing to do. Under a plain tbon-reduce such
 * waves go straight to their node's reducer, and while a node has no others, that runs inside it.
 * The first wave of any other kind starts the usual process, which takes over for good.
 */
#ifndef LAUNCH_SHORTCUT_H
#define LAUNCH_SHORTCUT_H

#include "reduce/resident.h"
#include "tree/stream.h"

/* What a stream's leaves at one node share. All zeros is a stream without shortcuts. */
struct junction {
    struct resident *resident;
    bool used;   /* the resident has read the start of the node's feed */
    bool closed; /* waves that it cannot take may be in the feed */
    struct buffer frame;
};

/* Reduces what is in the feed, unless the junction is closed. Returns whether anything was. */
bool junction_step(struct junction *junction, struct stream *stream);
/* Ends the resident's answers, and appends what a process must read before the rest of the feed. */
void junction_hand_over(struct junction *junction, struct stream *stream, struct buffer *out);
void junction_free(struct junction *junction);

/* One leaf's way to the junction. Set the first group of members, and leave the rest zero. */
struct shortcut {
    struct junction *junction; /* NULL once the leaf has left it */
    struct stream *stream;
    struct branch *branch;

    bool started, has_tables, ended;
    uint64_t wave_count, bytes_out;
    struct buffer pending;
    struct portion portion;
    struct wave_mark mark;
};

/* Takes the command's output. Returns false at the first thing that needs the leaf's reducer. */
bool shortcut_feed(struct shortcut *shortcut, struct span bytes);
/* Whether all the output so far was one whole segment, and has gone on. */
bool shortcut_is_complete(const struct shortcut *shortcut);
/*
 * Leaves the junction, and appends the output that has not gone on, as a stream of its own. That
 * repeats the last wave's number, so that the reducer checks the next: drop its answer to it.
 */
void shortcut_leave(struct shortcut *shortcut, struct spool *out);
void shortcut_free(struct shortcut *shortcut);

#endif
