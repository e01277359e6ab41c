/* The process's one pool of threads, and the parallel loop that runs on it. */
#pragma once

#include <stddef.h>

enum { THREADS_MAX = 256 };

/* Sets the number of workers, the calling thread among them, before the first loop. */
void threads_set_count(unsigned count);
/* By default, the processors that this process may use, within the quota of its cgroup. */
unsigned threads_count(void);

/*
 * Calls body for each index below count, and returns when all have. Indexes are taken in
 * ascending order; `worker` is below threads_count(), and no two calls at a time share it.
 * A loop begun while another runs stays on its own thread, as worker 0.
 */
void threads_for(size_t count, void (*body)(void *context, unsigned worker, size_t index),
                 void *context);
