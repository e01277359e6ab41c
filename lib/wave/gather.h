/* Reading a program's inputs, records or text, as the children of one node: wave by wave. */
#ifndef WAVE_GATHER_H
#define WAVE_GATHER_H

#include "table/consumer.h"
#include "wave/sync.h"

struct gather_options {
    struct text_options text;
    struct sync_policy sync;
    uint64_t expect;      /* the number of leaves that every wave must cover; 0 for any */
    uint64_t every_rows;  /* cut raw rows into live waves of so many rows, */
    double every_seconds; /* or on the clock */
    bool prompt;          /* the first lines of slow text are not held back long for a guess */
    bool refuse_empty;    /* an input without a byte is an error even by itself */
};

/*
 * Feeds the consumer from the files; none, or "-", is stdin. Waves of equal number merge, across
 * files and segments. Returns -1 on failure, 1 if a wave lacked leaves, and 0 if all were complete.
 */
int gather_run(char *const *paths, size_t path_count, const struct gather_options *options,
               const struct consumer *consumer, struct error *error);

/* The same, a wave at a time. The arguments are borrowed. NULL is failure. */
struct gather *gather_new(char *const *paths, size_t path_count,
                          const struct gather_options *options, const struct consumer *consumer,
                          struct error *error);
/* Returns 1 after a wave, 0 at the end of the input, or -1. */
int gather_wave(struct gather *gather, struct error *error);
void gather_free(struct gather *gather);

#endif
