/* All that tbon-reduce does between its reader and its writer, as a consumer. */
#pragma once

#include "output/writer.h"
#include "reduce/plan.h"

/* What fold can write in place of a table. */
enum drawing { DRAWING_NONE, DRAWING_FOLDED, DRAWING_DOT };

/* Where each wave's answer goes: to the writer, or as a drawing to the descriptor. */
struct reducer_output {
    struct writer *writer;
    enum drawing drawing;
    int fd;
    const char *name; /* of the descriptor, for messages */
    bool is_final;    /* records are to have no state */
};

struct reducer;

/* The plan and the writer are borrowed. The number of threads must be settled. */
struct reducer *reducer_new(struct reduce_plan *plan, struct reducer_output output);
/* Takes raw rows and state in any mixture, and answers each wave with one wave. */
const struct consumer *reducer_consumer(const struct reducer *reducer);
void reducer_free(struct reducer *reducer);
