/* The end mark of a wave, added up from those of its parts. */
#pragma once

#include "table/consumer.h"

/* All zeros covers nothing. */
struct coverage {
    struct wave_mark mark;
    struct buffer hosts, failed_hosts;
};

/* Empties it for the next wave, and keeps the memory. */
void coverage_clear(struct coverage *coverage);
void coverage_add_leaves(struct coverage *coverage, uint64_t count, const struct rank_set *ranks);
/* `hosts` may be NULL. */
void coverage_add_missing(struct coverage *coverage, uint64_t count, const char *hosts);
void coverage_add_failed(struct coverage *coverage, uint64_t count, const char *hosts);
/* Adds the leaves that the mark says are missing or have failed. */
void coverage_add_losses(struct coverage *coverage, const struct wave_mark *mark);
void coverage_free(struct coverage *coverage);
