/* Each leaf's text, kept until the run ends, for -b, --diff and --report. */
#pragma once

#include "cmd/spawn/outbuf.h"
#include "cmd/spawn/report.h"

enum collected_stream { COLLECTED_STDOUT, COLLECTED_STDERR, COLLECTED_COUNT };

/* Set `report`, and leave the rest zero. */
struct collection {
    const struct report *report;
    struct spool (*texts)[COLLECTED_COUNT]; /* by TBON_RANK; NULL until there are any */
};

void collection_put(struct collection *collection, uint32_t rank, enum collected_stream stream,
                    const struct spool *lane, const struct item *item);
/* Writes each output once, under the hosts that gave it: whole, or as it differs from the
 * commonest. */
void collection_write_classes(struct collection *collection, bool as_differences,
                              struct outbuf *out);
/* Writes the table host,state,exit,stdout,stderr as the whole output. */
void collection_write_report(struct collection *collection, struct tables *tables);
void collection_free(struct collection *collection);
