/*
 * The driver of two-way algorithms, such as k-means. In each round every process that holds data
 * reports on it, the reports are merged, and every such process advances by the merged report.
 * A process runs alone, or as a leaf of tbon-spawn --loop, or as that tree's reducer.
 */
#pragma once

#include "output/writer.h"

/* An algorithm's state holds one report, which is empty at first and after `clear`. */
struct round_algorithm {
    const char *result_name; /* a plural for messages, such as "centroids" */
    /* Fills the empty report from this process's data. Without data, it may stay empty. */
    int (*report)(void *state, struct error *error);
    /* Add what `write` wrote elsewhere to the report: a head, then batches of tables 1 and up. */
    int (*merge_head)(void *state, const struct head *head, struct error *error);
    int (*merge_rows)(void *state, const struct batch *batch, struct error *error);
    /* Whether the report is of the last round, and so holds the result. */
    bool (*is_last)(const void *state);
    /* Takes one step by a merged report that is not the last. It may be empty. */
    int (*advance)(void *state, struct error *error);
    /* Writes a head, the result as table 0 in the last round, and if asked the report. */
    int (*write)(void *state, bool with_report, struct writer *writer, struct error *error);
    void (*clear)(void *state);
};

struct rounds {
    const struct round_algorithm *algorithm;
    void *state;
    void (*progress)(const void *state); /* called after each step of a run alone; may be NULL */
    struct writer *writer;
    bool writes_reports; /* every round is written, as a tree needs, and not just the result */

    bool finished;     /* the merged report of the last round was seen */
    uint32_t low_rank; /* at a leaf: the lowest rank that the last round covered */
};

/* Runs all the rounds on this process's data, and writes the result. */
int rounds_alone(struct rounds *rounds, struct error *error);
/* Writes each round's report, and reads the merged one from stdin, until that is the last. */
int rounds_leaf(struct rounds *rounds, struct error *error);
/* The reducer: merges the reports of each wave that it is given, and writes the sum. */
struct consumer rounds_reducer(struct rounds *rounds);
