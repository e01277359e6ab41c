/* Parsing a run of chunks on the pool of threads. */
#ifndef TABLE_TEXT_BULK_H
#define TABLE_TEXT_BULK_H

#include "table/text_parser.h"

/* One thread reads at a time, so more would only wait, and hold memory. */
enum { TEXT_WORKERS_MOST = 16 };

/* The most rows in a batch. Few stay in the first-level cache, but only many are worth a turn. */
static inline size_t text_batch_most(const struct consumer *consumer)
{
    return consumer->any_order ? 2048 : SIZE_MAX;
}

/*
 * Gives the consumer every row of up to `chunk_count` chunks, stopping when the source pauses or
 * ends. There is a parser for each worker. A failure is that of the first bad row in the text.
 */
int text_bulk_run(struct text_cutter *cutter, struct text_parser *parsers, size_t worker_count,
                  size_t chunk_count, const struct text_plan *plan, const struct consumer *consumer,
                  struct error *error);

#endif
