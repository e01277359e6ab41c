/*
 * Parsing a run of chunks on the pool of threads. Each worker in turn reads a chunk into its own
 * cache, and then parses it while the next reads. Chunks are numbered as they are taken.
 */
#include "text/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/threads.h"

/* A pipe counts as paused only when it has been empty for WAIT_MS. */
enum { WAIT_MS = 2, TRIES_BEFORE_SLEEP = 200 };

struct parallel_run {
    const struct chunk_parser *parser;
    struct reader *reader;

    pthread_mutex_t reading; /* guards the parser's `take`, and the next two */
    size_t taken, chunk_count;

    pthread_mutex_t lock; /* guards changes to the rest */
    pthread_cond_t turned;
    atomic_size_t turn;   /* the chunk whose rows an ordered consumer gets next */
    atomic_size_t failed; /* the first chunk that failed, or SIZE_MAX */
    struct error *error;
};

static void run_fail(struct parallel_run *run, size_t chunk, const struct error *error)
{
    pthread_mutex_lock(&run->lock);
    if (chunk < run->failed) {
        run->failed = chunk;
        *run->error = *error;
    }
    pthread_mutex_unlock(&run->lock);
}

/* Spins first, because a read takes less time than going to sleep and being woken. */
static void reading_lock(struct parallel_run *run)
{
    for (int i = 0; i < TRIES_BEFORE_SLEEP; i++, sched_yield())
        if (pthread_mutex_trylock(&run->reading) == 0)
            return;
    pthread_mutex_lock(&run->reading);
}

static bool chunk_take(struct parallel_run *run, unsigned worker, size_t *chunk)
{
    struct error error;
    ssize_t status = SOURCE_END;
    reading_lock(run);
    *chunk = run->taken;
    if (run->taken < run->chunk_count && run->failed == SIZE_MAX)
        status = run->parser->take(run->parser->context, worker, WAIT_MS, &error);
    run->taken += status > 0;
    /* Slow input ends the run: it needs no threads, and the caller may have a deadline. */
    if (status < TEXT_CHUNK_BYTES / 64)
        run->chunk_count = run->taken;
    pthread_mutex_unlock(&run->reading);
    if (status == SOURCE_FAILED)
        run_fail(run, *chunk, &error);
    return status > 0;
}

static void turn_await(struct parallel_run *run, size_t chunk)
{
    for (int i = 0; i < TRIES_BEFORE_SLEEP && run->turn != chunk; i++)
        sched_yield();
    pthread_mutex_lock(&run->lock);
    while (run->turn != chunk)
        pthread_cond_wait(&run->turned, &run->lock);
    pthread_mutex_unlock(&run->lock);
}

static void turn_pass(struct parallel_run *run)
{
    pthread_mutex_lock(&run->lock);
    run->turn++;
    pthread_cond_broadcast(&run->turned);
    pthread_mutex_unlock(&run->lock);
}

static void chunk_deliver(struct parallel_run *run, unsigned worker, size_t chunk)
{
    const struct chunk_parser *parser = run->parser;
    const struct batch *batch;
    bool ordered = !reader_any_order(run->reader);
    size_t limit = text_batch_limit(run->reader);
    struct error error;
    int status = parser->next(parser->context, worker, limit, &batch, &error);
    if (ordered)
        turn_await(run, chunk);
    while (status > 0 && chunk < run->failed) {
        status = reader_put_rows(run->reader, ordered ? 0 : worker, batch, &error);
        if (status >= 0)
            status = parser->next(parser->context, worker, limit, &batch, &error);
    }
    if (status < 0)
        run_fail(run, chunk, &error);
    if (ordered)
        turn_pass(run);
}

/* The task's index is used as the worker's number, since it is unique and picks a parser. */
static void worker_run(void *context, unsigned worker, size_t index)
{
    (void)worker;
    struct parallel_run *run = context;
    for (size_t chunk; chunk_take(run, (unsigned)index, &chunk);)
        chunk_deliver(run, (unsigned)index, chunk);
}

int chunks_parse_parallel(const struct chunk_parser *parser, size_t worker_count,
                          size_t chunk_count, struct reader *reader, struct error *error)
{
    struct parallel_run run = {.parser = parser,
                               .reader = reader,
                               .reading = PTHREAD_MUTEX_INITIALIZER,
                               .chunk_count = chunk_count,
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .turned = PTHREAD_COND_INITIALIZER,
                               .failed = SIZE_MAX,
                               .error = error};
    threads_for(worker_count, worker_run, &run);
    return run.failed == SIZE_MAX ? 0 : -1;
}

struct delimited_run {
    struct text_chunker *chunker;
    struct text_parser *parsers;
    const struct text_plan *plan;
};

static ssize_t delimited_take(void *context, unsigned worker, int wait_ms, struct error *error)
{
    const struct delimited_run *run = context;
    struct text_parser *parser = &run->parsers[worker];
    int status = text_chunker_take(run->chunker, &parser->chunk, wait_ms, error);
    if (status <= 0)
        return status;
    text_parser_rewind(parser);
    return (ssize_t)parser->chunk.text.length;
}

static int delimited_next(void *context, unsigned worker, size_t limit, const struct batch **batch,
                          struct error *error)
{
    const struct delimited_run *run = context;
    *batch = &run->parsers[worker].batch;
    return text_parser_next(&run->parsers[worker], run->plan, limit, error);
}

int text_parse_parallel(struct text_chunker *chunker, struct text_parser *parsers,
                        size_t worker_count, size_t chunk_count, const struct text_plan *plan,
                        struct reader *reader, struct error *error)
{
    struct delimited_run run = {chunker, parsers, plan};
    return chunks_parse_parallel(&(struct chunk_parser){&run, delimited_take, delimited_next},
                                 worker_count, chunk_count, reader, error);
}
