/* The client's end of --copy and --rcopy. Each leaf's command is the other end. Failures exit. */
#pragma once

#include "cmd/spawn/down.h"
#include "cmd/spawn/report.h"
#include "launch/transfer.h"

struct transfer {
    const struct run_options *run;
    struct report *report;
    struct downward *down;
    struct transfer_sender sender; /* of --copy */
    struct transfer_leaf *leaves;  /* one for each that takes part */
    struct buffer out;
};

/* As mkdir -p. */
bool folders_make(const char *path);

/* Returns the command that the leaves run. */
char *transfer_command(const struct run_options *run);
/* Lists what --copy is to send, or makes the folder of --rcopy. */
void transfer_start(struct transfer *transfer, const struct run_options *run, struct report *report,
                    struct downward *down);
/* Takes more of a leaf's output. */
void transfer_take(struct transfer *transfer, uint32_t rank, const struct spool *lane,
                   const struct item *item);
/* Sends as much as may be sent now. */
void transfer_step(struct transfer *transfer);
/* Adds the leaves whose files could not all be stored here to the report's `rejected`. */
void transfer_finish(struct transfer *transfer);
