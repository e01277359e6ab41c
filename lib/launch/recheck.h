/*
 * The root's check of a reducer of text. Given its own output, it must write the same lines; and
 * given three texts, it must not matter which two of them it has reduced first.
 */
#pragma once

#include "launch/task.h"

/* A summary of the lines of a text that does not depend on their order. All zeros is no text. */
struct line_digest {
    uint64_t sum;  /* of the hashes of the lines that have ended */
    uint64_t line; /* the hash of the open line so far */
};

enum { RECHECK_TRIALS = 7 };

/* All zeros has seen no result. */
struct recheck {
    struct task task;
    struct stdin_queue feed; /* at first the result */
    struct line_digest first, second;
    size_t runs; /* started so far: one on the result, and then the trials */
    struct buffer outputs[RECHECK_TRIALS];
};

struct run;

/* Notes more of the result. */
void recheck_put(struct recheck *recheck, struct span bytes);
/* Runs the reducer again if there is a result to check. Returns true when the check is over. */
bool recheck_step(struct run *run, struct recheck *recheck);
void recheck_free(struct recheck *recheck);
