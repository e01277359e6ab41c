/*
 * A program's FILE operands, read at the same time: while one is awaited, what the others' pipes
 * bring is put by in spools. Files are opened when their turn comes, so there may be thousands.
 */
#ifndef WAVE_INPUTS_H
#define WAVE_INPUTS_H

#include <poll.h>

#include "table/source.h"
#include "wave/arrivals.h"
#include "wave/gather.h"
#include "wave/spool.h"

struct input {
    const char *name;      /* for messages */
    struct source *source; /* once it is open: all its bytes, in order */
    uint64_t units_taken;  /* by its reader, as `arrivals` counts them */
    bool awaited;          /* its reader has paused, and will go on when there is more */

    struct inputs *all;
    const char *path;
    int fd;
    bool regular, opened;
    bool stirred;       /* `raw` may have more, though poll does not say so */
    struct source *raw; /* behind the backlog, until it ends; NULL if there is no backlog */
    struct spool backlog;
    struct arrivals arrivals;
};

struct inputs {
    struct input *each;
    size_t count, open_count, open_most;
    uint64_t every_rows; /* the lines in a part of text, or 0 for all */
    bool timed;          /* parts are read whole before they are used */
    uint64_t budget;     /* otherwise, the bytes that may be put by for parts that are not whole */
    double started;
    struct pollfd *polls;
    struct input **polled;
};

/* No paths, or "-", is stdin. Free the inputs on failure too. */
int inputs_start(struct inputs *inputs, char *const *paths, size_t count,
                 const struct gather_options *options, struct error *error);
/* Reads ahead until something has arrived, for an awaited input or another, or until `deadline`. */
int inputs_wait(struct inputs *inputs, double deadline, struct error *error);
void inputs_free(struct inputs *inputs);

/* Gives it a source, if it has none. */
int input_open(struct input *input, struct error *error);
/* For an input that will wait a while: if descriptors are short, it is read to its end. */
int input_rest(struct input *input, struct error *error);
/* An input of the bytes that the caller puts in its backlog. */
void input_of_backlog(struct input *input, const char *name);
void input_close(struct input *input);

/* Whether its next part, or its end, can be read without waiting; and since when. */
bool input_has_part(const struct input *input);
double input_part_time(struct input *input);

#endif
