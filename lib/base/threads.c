/* The process's one pool of threads. A thread starts when a loop first has work for it. */
#include "base/threads.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/cgroup.h"
#include "base/memory.h"

struct loop {
    void (*body)(void *context, unsigned worker, size_t index);
    void *context;
    size_t count;
    atomic_size_t next;
    unsigned joined, busy; /* helpers that have entered the loop, and those still in it */
};

static unsigned worker_count, helper_count;
static struct loop *open_loop;
static atomic_bool pool_taken;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t opened = PTHREAD_COND_INITIALIZER, left = PTHREAD_COND_INITIALIZER;

void threads_set_count(unsigned count)
{
    worker_count = MIN(MAX(count, 1), THREADS_MAX);
}

unsigned threads_count(void)
{
    if (!worker_count) {
        cpu_set_t allowed;
        bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
        unsigned count = known ? (unsigned)CPU_COUNT(&allowed) : 1;
        threads_set_count(count > 1 ? (unsigned)MIN(count, ceil(cgroup_quota())) : 1);
    }
    return worker_count;
}

static void loop_run(struct loop *loop, unsigned worker)
{
    for (size_t index; (index = atomic_fetch_add(&loop->next, 1)) < loop->count;)
        loop->body(loop->context, worker, index);
}

static void *helper_main(void *unused)
{
    pthread_mutex_lock(&lock);
    for (;;) {
        struct loop *loop = open_loop;
        if (!loop || loop->next >= loop->count || loop->joined + 1 >= worker_count) {
            pthread_cond_wait(&opened, &lock);
            continue;
        }
        unsigned worker = ++loop->joined;
        loop->busy++;
        pthread_mutex_unlock(&lock);
        loop_run(loop, worker);
        pthread_mutex_lock(&lock);
        if (--loop->busy == 0)
            pthread_cond_signal(&left);
    }
    return unused;
}

/* With fewer threads than were asked for, a loop only takes longer. */
static void helpers_start(size_t wanted)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, 1 << 20);
    pthread_t thread;
    while (helper_count < wanted && pthread_create(&thread, &attributes, helper_main, NULL) == 0)
        helper_count++;
    pthread_attr_destroy(&attributes);
}

void threads_for(size_t count, void (*body)(void *context, unsigned worker, size_t index),
                 void *context)
{
    struct loop loop = {.body = body, .context = context, .count = count};
    if (count < 2 || threads_count() < 2 || atomic_exchange(&pool_taken, true)) {
        loop_run(&loop, 0);
        return;
    }
    helpers_start(MIN(count, worker_count) - 1);
    pthread_mutex_lock(&lock);
    open_loop = &loop;
    pthread_cond_broadcast(&opened);
    pthread_mutex_unlock(&lock);
    loop_run(&loop, 0);
    pthread_mutex_lock(&lock);
    open_loop = NULL;
    while (loop.busy)
        pthread_cond_wait(&left, &lock);
    pthread_mutex_unlock(&lock);
    pool_taken = false;
}
