/*
 * A program's FILE operands, read at the same time: while one is awaited, the other pipes are read
 * ahead into spools. Files are opened when their turn comes, so there may be thousands.
 */
#pragma once

#include <poll.h>

#include "base/source.h"
#include "input/arrivals.h"
#include "input/gather.h"
#include "wave/spool.h"

struct input {
    const char *name;      /* for messages */
    struct source *source; /* once it is open: the backlog, and then the rest */
    uint64_t units_taken;  /* by its reader, as `arrivals` counts them */
    bool awaited;          /* its reader has paused, and will go on when there is more */

    struct inputs *all;
    const char *path;
    int fd;
    bool regular, opened;
    bool may_have_more; /* `raw` may have more, though poll does not say so */
    struct source *raw; /* what fills the backlog; NULL at its end, or with no backlog */
    struct spool backlog;
    struct arrivals arrivals;
};

struct inputs {
    struct input *each;
    size_t count, open_count, open_max;
    uint64_t every_rows; /* the lines in a part of text, or 0 for all */
    bool cuts;           /* --every was given */
    bool timed;          /* parts are read whole before they are used */
    uint64_t budget;     /* otherwise, the bytes that may be spooled for parts that are not whole */
    double started;
    struct pollfd *polls;
    struct input **polled;
};

/* Checks that the files exist. No paths, or "-", is stdin. Free the inputs on failure too. */
int inputs_start(struct inputs *inputs, char *const *paths, size_t count,
                 const struct gather_options *options, struct error *error);
/* Reads ahead until something has arrived, for an awaited input or another, or until `deadline`. */
int inputs_wait(struct inputs *inputs, double deadline, struct error *error);
void inputs_free(struct inputs *inputs);

/* Opens the input and sets its `source`, unless that is done already. */
int input_open(struct input *input, struct error *error);
/* If descriptors are short, spools the rest of a regular file and closes it. */
int input_drain(struct input *input, struct error *error);
/* Allocates an input, named as `like` is, whose bytes are those put in its backlog. */
struct input *input_of_backlog(const struct input *like);
void input_close(struct input *input);

/* Whether the input's next part, or its end, can be read without waiting. */
bool input_has_part(const struct input *input);
/* The time at which that part or end arrived. */
double input_part_time(struct input *input);
