/* Reading a program's inputs, records or text, as the children of one node: wave by wave. */
#pragma once

#include "table/consumer.h"
#include "wave/sync.h"

struct gather_options {
    struct text_options text;
    struct sync_policy sync;
    uint64_t expect;      /* the number of leaves that every wave must cover; 0 for any */
    uint64_t every_rows;  /* --every N: cut raw rows into live waves of this many */
    double every_seconds; /* --every TIME: cut them at this interval */
    bool prompt;          /* guess the layout of slow text early, so that rows flow */
    bool refuse_empty;    /* an input without a byte is an error even by itself */
};

/*
 * Feeds the consumer from the files; none, or "-", is stdin. Waves of equal number merge, across
 * files and segments. Returns -1 on failure, 1 if a wave lacked leaves, and 0 if all were complete.
 */
int gather_run(char *const *paths, size_t path_count, const struct gather_options *options,
               const struct consumer *consumer, struct error *error);

/* Starts to do the same a wave at a time. The arguments are borrowed. Returns NULL on failure. */
struct gather *gather_new(char *const *paths, size_t path_count,
                          const struct gather_options *options, const struct consumer *consumer,
                          struct error *error);
/* Returns 1 after a wave, 0 at the end of the input, or -1. */
int gather_wave(struct gather *gather, struct error *error);
void gather_free(struct gather *gather);
