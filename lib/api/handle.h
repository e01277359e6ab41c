/* What is behind the public handle. */
#pragma once

#include "api/tbon.h"
#include "input/gather.h"
#include "output/writer.h"
#include "table/builder.h"
#include "wave/coverage.h"

_Static_assert((int)TBON_INT == COLUMN_INT && (int)TBON_FLOAT_ARRAY == COLUMN_FLOAT_ARRAY,
               "the public types are numbered as the columns' are");

struct handle_input {
    const struct tbon_column *columns;
    size_t column_count;
    const char **names;
    struct gather_options options;
    struct consumer consumer;
    struct gather *gather;

    size_t *sources; /* each column's index in the input's table, or SIZE_MAX */
    struct tbon_value *values;
    struct buffer *elements; /* of each column: an array that had to be converted */
    void (*take)(void *context, const struct tbon_row *row);
    void *context;
    const struct batch *batch; /* while `take` runs, its row is `row` of this batch */
    size_t row;

    struct coverage last; /* the mark of the wave that was last read */
    struct tbon_wave wave;
    bool unanswered, live, partial;
};

struct handle_output {
    struct writer *writer;
    struct builder *rows;
    size_t held_bytes; /* roughly the size of `rows` */
    struct buffer narrowed;
    unsigned flags;
};

struct tbon {
    bool failed;
    struct error error;
    struct handle_input input;
    struct handle_output output;
};

/* Returns `status`. If that is -1, marks the handle as failed; its error must have been set. */
int handle_status(struct tbon *tbon, int status);
/* Fails if the handle has failed or `ready` is false; `needed` names the call that was missed. */
int handle_check(struct tbon *tbon, bool ready, const char *needed);
/* Fails if a column has no name, or a type that is not one; the bits of `ignored` do not count. */
int handle_check_columns(struct tbon *tbon, const struct tbon_column *columns, size_t count,
                         unsigned ignored);

void handle_input_free(struct handle_input *input);
int handle_output_finish(struct tbon *tbon);
void handle_output_free(struct handle_output *output);
