/* The output of a run: what comes up the tree, on its way to the user. */
#pragma once

#include "cmd/spawn/collect.h"
#include "cmd/spawn/fold.h"
#include "cmd/spawn/marks.h"
#include "cmd/spawn/outbuf.h"
#include "cmd/spawn/report.h"
#include "cmd/spawn/run.h"

struct run_output {
    struct run_options *run;
    struct report *report;
    int result_fd; /* stdout, or the file of -o */
    struct outbuf out, err;
    enum display display;
    struct fold fold;
    struct collection collection;
    enum { WROTE_NOTHING, WROTE_TEXT, WROTE_RECORDS } wrote;
    struct result_marks marks;
    struct splice splice;
    struct portion portion;
    struct rank_set missing; /* the leaves that the current wave lacks */
    struct buffer scratch;
    struct spool *looped; /* under --loop, it gets a copy of the records; otherwise NULL */
};

void run_output_start(struct run_output *output, struct run_options *run, struct report *report);
/* Takes a wave or a note. `description` is what follows the note's in the item's. */
void run_output_item(struct run_output *output, const struct note *note, struct cursor *description,
                     const struct spool *lane, const struct item *item);
/* Unless `all` is set, lines of stderr may still wait for their equals. */
void run_output_flush(struct run_output *output, bool all);
/* Shows what -b or --diff has collected, once the outcome is complete. */
void run_output_collected(struct run_output *output);
/* Is called after report_conclude. The file of -o is put in place if there is a result. */
void run_output_finish(struct run_output *output);
