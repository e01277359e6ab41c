/*
 * One job's passage through one node. Its branches are the node's own leaves and its children.
 * What goes up takes two lanes: waves, which are merged, and notes, which are passed on as they
 * are. The functions here are the driver's, which runs the leaves, the reducer and the downward
 * filter.
 */
#ifndef TREE_STREAM_H
#define TREE_STREAM_H

#include "tree/job.h"
#include "tree/marks.h"
#include "tree/node.h"
#include "wave/cutter.h"
#include "wave/item.h"

/* A lane takes no more while it keeps so many bytes that the root has not acknowledged. */
enum { WAVE_WINDOW = 48 << 10, NOTE_WINDOW = 256 << 10, DOWN_WINDOW = 512 << 10 };

/* No further wave is released while the reducer has so many bytes to read. */
enum { FEED_WINDOW = 64 << 10 };

enum lane_name { LANE_WAVES, LANE_NOTES, LANE_COUNT };

enum item_kind {
    ITEM_WAVE = 1, /* described by a portion */
    ITEM_DONE,     /* described by an outcome; the body is usages */
    /* Notes, each described by a struct note. */
    NOTE_STDOUT,  /* whole lines */
    NOTE_STDERR,  /* whole lines */
    NOTE_RAW,     /* the next bytes of a leaf's output */
    NOTE_WAVE,    /* of one leaf, under --sync none; a portion follows in the description */
    NOTE_WARNING, /* from the node itself */
};

struct note {
    uint64_t origin, number; /* the node that made it, and its place among that node's notes */
    uint32_t rank;
    struct span name;
};

void note_decode(struct note *note, struct cursor *cursor);

/* Whom bytes that come down are for, if not for one rank. */
#define DOWN_ALL UINT32_MAX
#define DOWN_END (UINT32_MAX - 1)
#define DOWN_FILE (UINT32_MAX - 2)
#define DOWN_FILES_END (UINT32_MAX - 3)

/* A whole message, of at most CHUNK_BYTES. Numbers rise along a stream. */
void down_put(struct buffer *out, uint32_t stream, uint64_t number, uint32_t target,
              struct span bytes);

struct inbox {
    struct spool spool;
    struct marks receipts; /* once our own output is acknowledged so far, so is the branch's */
    uint64_t acked;
};

struct branch {
    uint32_t first_rank, end_rank;
    bool local;
    struct link *link; /* NULL once the child is out of the stream */
    bool opened;       /* the child has been told the job */
    bool inherited;    /* or may have been, by another parent */
    bool closed;       /* nothing more will come */
    bool ended;        /* and every wave that came has been used */
    struct inbox inboxes[LANE_COUNT];

    uint64_t next_wave; /* earlier ones were counted through a relay that has died */
    bool has_portion;
    struct item item;
    struct portion portion;
    struct marks arrivals; /* when the inbox reached each position, in microseconds */
    double arrived_at;

    uint64_t down_at, down_acked; /* a position in the log, and a number */
    uint32_t down_used;           /* by a leaf, of the entry there */
    uint32_t permit_sent;

    unsigned pings;
    double ping_sent_at, clock_offset, clock_error;
};

struct lane {
    struct spool kept;
    uint64_t sent, link_base; /* where the present parent's count of bytes begins */
};

/* Bytes on their way to a process that the driver starts when there is first something to do. */
struct supply {
    struct spool bytes;
    bool wanted, closed;
    bool ended; /* the process has */
};

struct stream {
    struct stream *next;
    void *driver; /* the driver's own */
    struct node *node;
    struct job job;
    struct link *uplink;
    double opened_at, clock_offset, clock_error;
    uint32_t id;
    bool done;          /* every process of it that still runs is to be ended */
    bool clock_foreign; /* set by the driver: the node's clock is not that of its leaves' host */

    struct branch **branches; /* in rank order */
    size_t branch_count, branch_capacity;
    struct lane lanes[LANE_COUNT];
    uint64_t bytes_in;

    bool reduces;
    uint64_t next_wave, waves_acked, waves_fed;
    struct marks wave_ends; /* the lane's position after each wave */
    struct supply reducer;
    struct spool asked; /* the waves that the reducer has yet to answer */
    struct cutter answers;
    struct splice splice;
    struct portion portion;
    struct outcome outcome;
    struct spool usages;

    uint64_t note_count;
    struct note_tally *tallies;
    size_t tally_count, tally_capacity, note_turn;

    struct spool down_log;
    uint64_t down_next, down_logged, down_ack_sent;
    uint64_t down_passed; /* the log before this position holds up no more input */
    uint64_t down_slack;  /* how far that may be from its start */
    uint64_t stalled_wave;
    double stalled_at;
    bool files_ready;
    struct supply down_filter;

    struct rank_set finished, failed;
    bool progress_stale;
    double progress_sent_at;
    uint32_t permit; /* leaves of lower rank may start */

    struct buffer scratch, description;
};

bool stream_leaf_may_start(const struct stream *stream, const struct branch *leaf);
/* Whether the leaf should be left to block until the stream has caught up. */
bool stream_leaf_is_ahead(const struct branch *leaf);
void stream_leaf_wave(struct stream *stream, struct branch *leaf, struct portion *portion,
                      const struct spool *spool, uint64_t start, uint64_t end);
/* The same for a wave that is in memory, as a TABLES frame and its ROWS. */
void stream_leaf_rows(struct stream *stream, struct branch *leaf, struct portion *portion,
                      struct span head, struct span rows);
/* The usage's id is filled in. */
void stream_leaf_end(struct stream *stream, struct branch *leaf, int exit, struct usage *usage);

/* The next bytes for a leaf's stdin, if any, which last until the next call on the stream. */
struct span stream_leaf_input(struct stream *stream, struct branch *leaf, bool *at_end);
void stream_leaf_input_used(struct branch *leaf, size_t length);

bool stream_notes_are_full(const struct stream *stream);
void stream_note(struct stream *stream, enum item_kind kind, uint32_t rank, const char *name,
                 struct span bytes);
PRINTF_LIKE(3) void stream_warn(struct stream *stream, const char *name, const char *format, ...);

void stream_reducer_output(struct stream *stream, struct span bytes);
/* `exit` is as a shell gives it. */
void stream_reducer_end(struct stream *stream, int exit, bool killed);
void stream_filter_output(struct stream *stream, struct span bytes);
void stream_filter_end(struct stream *stream, int exit);

/* Gives up on this node's part of the stream. The leaves under it are lost. */
PRINTF_LIKE(2) void stream_break(struct stream *stream, const char *format, ...);

#endif
