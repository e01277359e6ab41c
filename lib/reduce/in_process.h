/* A plain tbon-reduce that lives in another program, which brings it frames that are checked. */
#pragma once

#include "records/frame.h"

/* The arguments of a tbon-reduce, and what all the reducers that are made from them share. */
struct plain_reduction;

/* NULL unless the words are OPS and perhaps -g COLS, and the work is bounded by the input's size.
 */
struct plain_reduction *plain_reduction_new(char *const *words);
/*
 * Whether a leaf's rows of this TABLES frame may go unreduced to a reducer that merges, because no
 * value in them can be an error. Only the first suitable table is admitted.
 */
bool plain_reduction_admits(struct plain_reduction *reduction, const struct frame *tables);
/* Whether a wave may that is this ROWS frame of that table. Only one row may, unless `is_small`. */
bool plain_reduction_passes(const struct plain_reduction *reduction, const struct frame *rows,
                            bool is_small);
/* The admitted frame, or an empty span. */
struct span plain_reduction_tables(const struct plain_reduction *reduction);
void plain_reduction_free(struct plain_reduction *reduction);

struct in_process_reducer;

/* `leaf` says whose rows it reduces. If that is NULL, it merges state and admitted rows. */
struct in_process_reducer *in_process_reducer_new(const struct plain_reduction *reduction,
                                                  const struct origin *leaf);
/* Takes a frame of a wave but its end, at a multiple of 8 in memory. A failure is final. */
int in_process_reducer_take(struct in_process_reducer *reducer, const struct frame *frame,
                            struct error *error);
/* Ends the wave. The frames of the answer last until the next call on the reducer. */
int in_process_reducer_answer(struct in_process_reducer *reducer, uint64_t number,
                              struct span *answer, struct error *error);
/* Appends the frames that tell another reducer how the text of the waves so far was read. */
void in_process_reducer_put_reading(const struct in_process_reducer *reducer, struct buffer *out);
void in_process_reducer_free(struct in_process_reducer *reducer);
