/* One input as a child of a node: it gives the consumer its part of each wave, a step at a time. */
#ifndef WAVE_CHILD_H
#define WAVE_CHILD_H

#include "table/feed.h"
#include "table/record_stream.h"
#include "table/text_reader.h"
#include "wave/coverage.h"
#include "wave/gather.h"
#include "wave/inputs.h"

/* What the children share. */
struct family {
    const struct gather_options *options;
    struct audience audience;
    struct inputs inputs;
    struct coverage coverage;              /* of the wave that is being gathered */
    uint64_t number;                       /* and its number */
    bool cuts;                             /* --every */
    bool in_order;                         /* each input is read after the one before it */
    int64_t extra_leaves;                  /* found so far, beyond one for each input */
    const char *empty_name, *records_name; /* an input of each of these kinds, or NULL */
};

enum child_step {
    CHILD_FAILED = -1,
    CHILD_MORE,   /* step again */
    CHILD_PAUSED, /* wait for its input, but no longer than until `wake_at` */
    CHILD_PART,   /* its part is whole, and is in the coverage; it may have ended too */
    CHILD_ENDED,  /* without a part */
};

struct child {
    struct child *next;
    struct family *family;
    struct input *input;
    struct origin origin;
    enum { CHILD_UNKNOWN, CHILD_TEXT, CHILD_BYTES, CHILD_RECORDS } form;
    bool ended;
    double wake_at;
    bool gave;      /* its part of this wave */
    uint64_t debts; /* late parts, to be dropped when they come */

    uint64_t part_count, rows_left;
    bool part_begun;
    struct buffer held; /* of unknown form, or bytes: what is read and not yet given */
    size_t held_given;

    struct text_reader *text;
    struct consumer relay; /* between the text reader and the consumer */

    struct record_stream stream;
    struct feed feed;
    bool patient; /* the next read may wait for ever */
    bool lack_told;
    uint64_t wave_due, segment_count;
    struct child *shelf, *last_shelf; /* that is being filled, and that was before */
    bool is_shelf;                    /* it holds the later waves of a segment that is not live */
};

struct child *child_new(struct family *family, struct input *input, const struct origin *origin);
void child_free(struct child *child);

/* Later waves of segments that are not live become new children, in the list after this one. */
enum child_step child_step(struct child *child, struct error *error);

/* Whether its rows are raw and cut by --every. */
bool child_is_cut(const struct child *child);
/* Ends the part of a child that is cut. */
void child_cut(struct child *child);
/* The leaves that it stands for, as far as is known. */
uint64_t child_leaf_count(const struct child *child);

/* The steps of each form, for child_step. They return CHILD_ENDED at the end of the input. */
enum child_step child_text_step(struct child *child, struct error *error);
enum child_step child_bytes_step(struct child *child, struct error *error);
enum child_step child_records_step(struct child *child, struct error *error);

#endif
