/*
 * A stream is one job as one node sees it. Its branches are the node's own leaves and its children.
 * What goes up takes one of two lanes: waves are merged, and notes are passed on unchanged. The
 * functions here are for the driver, which runs the leaves, the reducer and the downward filter.
 */
#pragma once

#include "tree/job.h"
#include "tree/marks.h"
#include "tree/node.h"
#include "wave/cutter.h"
#include "wave/item.h"

/* A lane takes no more while it keeps so many bytes that the root has not acknowledged. */
enum { WAVE_WINDOW = 48 << 10, NOTE_WINDOW = 256 << 10, DOWN_WINDOW = 768 << 10 };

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
    NOTE_ASK,     /* sudo wants a password */
    /* This one never leaves the inbox of a leaf. Its description is its number, in 8 bytes. */
    ITEM_ROWS, /* a live wave that is rows of the stream's `rows_head` */
};

struct note {
    uint64_t origin, number; /* the node that made it, and its place among that node's notes */
    uint32_t rank;
    struct span name;
};

void note_decode(struct note *note, struct cursor *cursor);

/* The targets of a DOWN message, other than a single rank. */
#define DOWN_ALL UINT32_MAX
#define DOWN_END (UINT32_MAX - 1)
#define DOWN_FILE (UINT32_MAX - 2)
#define DOWN_FILES_END (UINT32_MAX - 3)

/* Appends a DOWN message of at most CHUNK_BYTES. Numbers must rise along a stream. */
void down_put(struct buffer *out, uint32_t stream, uint64_t number, uint32_t target,
              struct span bytes);

/* A stream's order only moves forward. */
enum permit_order {
    ORDER_GO,
    ORDER_HALT,   /* No leaf that is not yet permitted will start. */
    ORDER_CANCEL, /* Those that run are to end too, and no result is wanted. */
};

/* Appends a PERMIT message. `password` may be NULL. */
void permit_put(struct buffer *out, uint32_t id, uint32_t end_rank, enum permit_order order,
                const char *password);

struct inbox {
    struct spool spool;
    struct marks receipts; /* Maps this node's acknowledged output to that of the branch. */
    uint64_t acked;
};

enum branch_state {
    BRANCH_LIVE,     /* More may come from the leaf or child. */
    BRANCH_DRAINING, /* Nothing more will come, but the inbox may still hold waves. */
    BRANCH_ENDED,    /* Every wave that came has been used. */
};

struct branch {
    enum branch_state state;
    uint32_t first_rank, end_rank;
    uint32_t depth; /* of the child, or 0 for an own leaf */
    bool local;
    struct link *link; /* NULL once the child is out of the stream */
    bool opened;       /* This node has sent the child the job. */
    bool inherited;    /* An earlier parent or link may have sent it. */
    struct inbox inboxes[LANE_COUNT];

    uint64_t next_wave; /* Earlier waves have been counted, perhaps through a relay that died. */
    bool has_portion;
    struct item item;
    struct portion portion;
    struct marks arrivals; /* when the inbox reached each position, in microseconds */
    double arrived_at;

    uint64_t down_at, down_acked; /* a position in the log, and a number */
    uint32_t down_used;           /* how much of the entry at down_at a leaf has read */
    uint32_t permit_sent, permit_version_sent;

    unsigned pings;
    double ping_sent_at, clock_offset, clock_error;
};

struct lane {
    struct spool kept;
    uint64_t sent, link_base; /* where the present parent's count of bytes begins */
};

/* Bytes on their way to a process that the driver starts when there is first something to do. */
struct stdin_queue {
    struct spool bytes;
    /* The state only moves forward. A process is needed while it is OPEN or CLOSED. */
    enum queue_state { QUEUE_UNUSED, QUEUE_OPEN, QUEUE_CLOSED, QUEUE_READER_GONE } state;
};

enum { SPECIMEN_BYTES_MAX = 1 << 18 };

enum stream_state {
    STREAM_AWAITING_FILES, /* No process starts until the job's files have come. */
    STREAM_RUNNING,
    STREAM_DONE, /* The last item is in the lane, and the driver ends what still runs. */
};

/* A driver may read the members, but changes them only through the functions below. */
struct stream {
    struct stream *next;
    void *driver; /* the driver's own */
    struct node *node;
    struct job job;
    struct link *uplink;
    double opened_at, clock_offset, clock_error;
    uint32_t id;
    enum stream_state state;

    struct branch **branches; /* in rank order */
    size_t branch_count, branch_capacity;
    struct lane lanes[LANE_COUNT];
    uint64_t bytes_in;

    bool reduces;
    uint64_t next_wave, waves_acked, waves_fed;
    struct marks wave_ends; /* the lane's position after each wave */
    struct stdin_queue reducer;
    struct spool asked; /* the waves that the reducer has yet to answer */
    struct cutter answers;
    bool fed_words;             /* the reducer was given text that is more than white space */
    bool refuted;               /* it does not accept its own output */
    struct buffer specimens[2]; /* at the root: the first lines of two unlike texts that it got */
    bool specimen_is_cut;       /* the first of them is not a whole text */
    struct splice splice;
    struct buffer rows_head; /* of all that stream_leaf_rows is given */
    struct portion portion;
    struct outcome outcome;
    struct spool usages;

    uint64_t note_count;
    struct map next_notes; /* from each origin to the lowest number not yet seen from it */
    size_t note_turn;

    struct spool down_log;
    uint64_t down_next, down_logged, down_ack_sent;
    uint64_t down_passed;       /* The log before this position no longer delays DOWN_ACK. */
    uint64_t down_slack;        /* The most by which down_passed may lead the log's start. */
    uint64_t down_ack_position; /* down_passed at the last DOWN_ACK */
    double down_ack_sent_at;
    uint64_t stalled_wave;
    double stalled_at;
    struct stdin_queue down_filter;

    struct rank_set finished, failed;
    bool progress_stale;
    double progress_sent_at;
    uint32_t permit; /* leaves of lower rank may start */
    enum permit_order order;
    char *password; /* for sudo; NULL until the user has been asked, and empty if there is none */
    uint32_t permit_version; /* counts the changes to the order and password */
    double cancelled_at;

    struct buffer scratch, description;
};

/* These three are for the state machine: they take, pass on and advance the permit. */
void permit_take(struct stream *stream, struct cursor *payload);
void permit_send(struct stream *stream, struct branch *branch);
void permit_step(struct stream *stream);

bool stream_leaf_may_start(const struct stream *stream, const struct branch *leaf);
/* Whether a leaf that has not started never will. */
bool stream_leaf_is_skipped(const struct stream *stream, const struct branch *leaf);
/* Whether the leaf should be left to block until the stream has caught up. */
bool stream_leaf_is_ahead(const struct branch *leaf);
void stream_leaf_wave(struct stream *stream, struct branch *leaf, struct portion *portion,
                      const struct spool *spool, uint64_t start, uint64_t end);
/*
 * Like stream_leaf_wave, for a live wave that is in memory as ROWS, and that the node's reducer is
 * to take. Every call on a stream must give the same TABLES frame as `head`.
 */
void stream_leaf_rows(struct stream *stream, struct branch *leaf, uint64_t number, struct span head,
                      struct span rows);
/* Reports how a leaf ended. It fills in the id and the clock of `usage`. */
void stream_leaf_end(struct stream *stream, struct branch *leaf, int exit, struct usage *usage);

/* The next bytes for a leaf's stdin, if any, which last until the next call on the stream. */
struct span stream_leaf_input(struct stream *stream, struct branch *leaf, bool *at_end);
void stream_leaf_input_used(struct branch *leaf, size_t length);

bool stream_notes_are_full(const struct stream *stream);
void stream_note(struct stream *stream, enum item_kind kind, uint32_t rank, const char *name,
                 struct span bytes);
PRINTF_LIKE(3) void stream_warn(struct stream *stream, const char *name, const char *format, ...);

/* Drops bytes that have been read from the front of the reducer's or the filter's queue. */
void stream_queue_drop(struct stream *stream, const struct stdin_queue *queue, uint64_t length);
void stream_reducer_output(struct stream *stream, struct span bytes);
/* `exit` is as a shell gives it. */
void stream_reducer_end(struct stream *stream, int exit, bool killed);
/* Is called before stream_reducer_end, if the reducer's text has proved to be no valid input to it.
 */
void stream_reducer_refute(struct stream *stream);
void stream_filter_output(struct stream *stream, struct span bytes);
void stream_filter_end(struct stream *stream, int exit);

/* Gives up on this node's part of the stream. The leaves under it are lost. */
PRINTF_LIKE(2) void stream_break(struct stream *stream, const char *format, ...);
