/* What is behind the public handle. */
#ifndef API_HANDLE_H
#define API_HANDLE_H

#include "api/tbon.h"
#include "table/builder.h"
#include "table/writer.h"
#include "wave/coverage.h"
#include "wave/gather.h"

_Static_assert((int)TBON_INT == COLUMN_INT && (int)TBON_FLOAT_ARRAY == COLUMN_FLOAT_ARRAY,
               "the public types are numbered as the columns' are");

struct handle_input {
    const struct tbon_column *columns;
    size_t column_count;
    const char **names;
    struct gather_options options;
    struct consumer consumer;
    struct gather *gather;

    size_t *sources; /* of each column in the offered table; SIZE_MAX for none */
    struct tbon_value *values;
    struct buffer *elements; /* of each column: an array that had to be converted */
    void (*take)(void *context, const struct tbon_row *row);
    void *context;
    const struct batch *batch; /* and the row in it, while `take` runs */
    size_t row;

    struct coverage last; /* the mark of the wave that was last read */
    struct tbon_wave wave;
    bool unanswered, live, partial;
};

struct handle_output {
    struct writer *writer;
    struct builder *rows;
    size_t held_bytes; /* about */
    struct buffer narrowed;
    unsigned flags;
};

struct tbon {
    bool failed;
    struct error error;
    struct handle_input input;
    struct handle_output output;
};

/* Takes a status of 0 or -1, whose error is in the handle, and returns it. */
int handle_status(struct tbon *tbon, int status);
/* Fails unless the handle is sound and `ready`; `needed` names the call that would make it so. */
int handle_check(struct tbon *tbon, bool ready, const char *needed);
/* Fails if a column has no name, or a type that is not one; the bits of `ignored` do not count. */
int handle_check_columns(struct tbon *tbon, const struct tbon_column *columns, size_t count,
                         unsigned ignored);

void handle_input_free(struct handle_input *input);
int handle_output_finish(struct tbon *tbon);
void handle_output_free(struct handle_output *output);

#endif
