/* One input as a child of a node: it gives the consumer its part of each wave, a step at a time. */
#pragma once

#include "input/inputs.h"
#include "table/reader.h"
#include "wave/coverage.h"

/* What the children share. */
struct input_set {
    const struct gather_options *options;
    struct sink sink;
    struct inputs inputs;
    struct coverage coverage;              /* of the wave that is being gathered */
    uint64_t number;                       /* of that wave */
    bool in_order;                         /* each input is read after the one before it */
    int64_t extra_leaves;                  /* the leaves found so far, beyond one for each input */
    const char *empty_name, *records_name; /* an input of each of these kinds, or NULL */
};

struct child {
    struct reader reader; /* comes first, so that the reader of records can find its child */
    struct child *next;
    struct input_set *set;
    struct input *input;
    enum { CHILD_SNIFFING, CHILD_READING, CHILD_ENDED } state;
    struct buffer start;               /* while sniffing: the bytes read so far */
    const struct input_format *format; /* while reading */
    void *format_state;
    double wake_at;      /* when to hurry a reader that is unsure, or INFINITY */
    bool gave_part;      /* of the current wave */
    uint64_t late_parts; /* the parts that missed their waves, and are dropped when they come */
    bool is_deferred;    /* it replays waves that another child set aside, and owns its input */
    struct child *last_deferred; /* the last child that this one has added in the current wave */
};

/* Records. Only this format knows about children, because it carries waves and leaves. */
extern const struct input_format records_format;

struct child *child_new(struct input_set *set, struct input *input, const struct origin *origin);
/* Starts reading in a format, and returns its state. child_step does this after sniffing. */
void *child_open(struct child *child, const struct input_format *format);
void child_free(struct child *child);

/*
 * Reads a little. After READ_PAUSED, wait for the input, but not past `wake_at`. After READ_PART,
 * the part is in the coverage, and the child may have ended too; READ_ENDED is an end without a
 * part. It never returns READ_UNSURE. It may add deferred children to the list after this one.
 */
enum read_step child_step(struct child *child, struct error *error);

/* Whether --every decides where the child's parts end. */
bool child_is_cut(const struct child *child);
/* Ends the current part of a child whose format does not, and adds it to the coverage. */
void child_cut(struct child *child);
/* The number of leaves that the child stands for, as far as is known. */
uint64_t child_leaf_count(const struct child *child);
