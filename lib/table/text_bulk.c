/*
 * Parsing a run of chunks on the pool of threads. Each worker in turn reads a chunk into its own
 * cache, and then parses it while the next reads. Chunks are numbered as they are taken.
 */
#include "table/text_bulk.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/threads.h"

/* A pipe that is empty for no longer has not paused. */
enum { WAIT_MS = 2, TRIES_BEFORE_SLEEP = 200 };

struct bulk {
    struct text_parser *parsers;
    const struct text_plan *plan;
    const struct consumer *consumer;

    pthread_mutex_t reading; /* guards the next three */
    struct text_cutter *cutter;
    size_t taken, chunk_count;

    pthread_mutex_t lock; /* guards changes to the rest */
    pthread_cond_t turned;
    atomic_size_t turn;   /* the chunk whose rows an ordered consumer gets next */
    atomic_size_t failed; /* the first chunk that failed, or SIZE_MAX */
    struct error *error;
};

static void bulk_fail(struct bulk *bulk, size_t chunk, const struct error *error)
{
    pthread_mutex_lock(&bulk->lock);
    if (chunk < bulk->failed) {
        bulk->failed = chunk;
        *bulk->error = *error;
    }
    pthread_mutex_unlock(&bulk->lock);
}

/* A read takes less time than going to sleep and being woken. */
static void reading_lock(struct bulk *bulk)
{
    for (int i = 0; i < TRIES_BEFORE_SLEEP; i++, sched_yield())
        if (pthread_mutex_trylock(&bulk->reading) == 0)
            return;
    pthread_mutex_lock(&bulk->reading);
}

static bool chunk_take(struct bulk *bulk, struct text_parser *parser, size_t *chunk)
{
    struct error error;
    int status = SOURCE_END;
    reading_lock(bulk);
    *chunk = bulk->taken;
    if (bulk->taken < bulk->chunk_count && bulk->failed == SIZE_MAX)
        status = text_cutter_take(bulk->cutter, &parser->chunk, WAIT_MS, &error);
    bulk->taken += status > 0;
    /* A trickle is not worth the threads, and the caller has a clock to look at. */
    if (status <= 0 || parser->chunk.text.length < TEXT_CHUNK_BYTES / 64)
        bulk->chunk_count = bulk->taken;
    pthread_mutex_unlock(&bulk->reading);
    if (status == SOURCE_FAILED)
        bulk_fail(bulk, *chunk, &error);
    return status > 0;
}

static void turn_await(struct bulk *bulk, size_t chunk)
{
    for (int i = 0; i < TRIES_BEFORE_SLEEP && bulk->turn != chunk; i++)
        sched_yield();
    pthread_mutex_lock(&bulk->lock);
    while (bulk->turn != chunk)
        pthread_cond_wait(&bulk->turned, &bulk->lock);
    pthread_mutex_unlock(&bulk->lock);
}

static void turn_pass(struct bulk *bulk)
{
    pthread_mutex_lock(&bulk->lock);
    bulk->turn++;
    pthread_cond_broadcast(&bulk->turned);
    pthread_mutex_unlock(&bulk->lock);
}

static void chunk_deliver(struct bulk *bulk, struct text_parser *parser, unsigned worker,
                          size_t chunk)
{
    const struct consumer *consumer = bulk->consumer;
    size_t most = text_batch_most(consumer);
    struct error error;
    text_parser_rewind(parser);
    int status = text_parser_next(parser, bulk->plan, most, &error);
    if (!consumer->any_order) {
        turn_await(bulk, chunk);
        worker = 0;
    }
    while (status > 0 && chunk < bulk->failed) {
        status = consumer->rows(consumer->context, worker, &parser->batch, &error);
        if (status >= 0)
            status = text_parser_next(parser, bulk->plan, most, &error);
    }
    if (status < 0)
        bulk_fail(bulk, chunk, &error);
    if (!consumer->any_order)
        turn_pass(bulk);
}

/* The index serves as the worker's number: there are fewer of them, and no two share one. */
static void worker_run(void *context, unsigned worker, size_t index)
{
    (void)worker;
    struct bulk *bulk = context;
    for (size_t chunk; chunk_take(bulk, &bulk->parsers[index], &chunk);)
        chunk_deliver(bulk, &bulk->parsers[index], (unsigned)index, chunk);
}

int text_bulk_run(struct text_cutter *cutter, struct text_parser *parsers, size_t worker_count,
                  size_t chunk_count, const struct text_plan *plan, const struct consumer *consumer,
                  struct error *error)
{
    struct bulk bulk = {.parsers = parsers,
                        .plan = plan,
                        .consumer = consumer,
                        .reading = PTHREAD_MUTEX_INITIALIZER,
                        .cutter = cutter,
                        .chunk_count = chunk_count,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .turned = PTHREAD_COND_INITIALIZER,
                        .failed = SIZE_MAX,
                        .error = error};
    threads_for(worker_count, worker_run, &bulk);
    return bulk.failed == SIZE_MAX ? 0 : -1;
}
