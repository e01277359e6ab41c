/* Parsing a run of chunks on the pool of threads. */
#pragma once

#include "table/reader.h"
#include "text/parser.h"

/* One thread reads at a time, so more would only wait, and hold memory. */
enum { TEXT_WORKERS_MAX = 16 };

/* The most rows in a batch. Small batches stay in cache; ordered ones are large, to wait less. */
static inline size_t text_batch_limit(const struct reader *reader)
{
    return reader_any_order(reader) ? 2048 : SIZE_MAX;
}

/* A format's way from chunks to batches. Each worker has a chunk of its own. */
struct chunk_parser {
    void *context;
    /* Replaces the worker's chunk, and returns its length, or SOURCE_END, _FAILED or _PAUSED. */
    ssize_t (*take)(void *context, unsigned worker, int wait_ms, struct error *error);
    /* Makes that chunk's next batch, of at most `limit` rows, and returns 1; or 0 at its end. */
    int (*next)(void *context, unsigned worker, size_t limit, const struct batch **batch,
                struct error *error);
};

/*
 * Gives the consumer every row of up to `chunk_count` chunks, stopping when the source pauses or
 * ends. A failure is that of the first bad row in the text.
 */
int chunks_parse_parallel(const struct chunk_parser *parser, size_t worker_count,
                          size_t chunk_count, struct reader *reader, struct error *error);
/* The same for delimited text, with a parser for each worker. */
int text_parse_parallel(struct text_chunker *chunker, struct text_parser *parsers,
                        size_t worker_count, size_t chunk_count, const struct text_plan *plan,
                        struct reader *reader, struct error *error);
